//! Which files below a chart's folder are the chart's own. A chart at the top of a repository has many others.

use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::project::Project;
use crate::render::helm::{CHART_FILE, VALUES_FILE};
use crate::source::EntryKind;

const OWN_FOLDERS: [&str; 4] = ["templates", "charts", "crds", "ci"];
const OWN_FILES: [&str; 2] = [CHART_FILE, "requirements.yaml"];

/// For each chart, the texts that may name a file for `.Files`.
#[derive(Default)]
pub struct ChartContents<'a>(HashMap<PathBuf, Vec<&'a str>>);

impl<'a> ChartContents<'a> {
    pub fn owns(&mut self, project: &Project<'a>, chart: &Path, file: &Path) -> bool {
        let mut names = file.strip_prefix(chart).into_iter().flatten().map(|name| name.to_string_lossy());
        let Some(first) = names.next() else { return false };
        let is_folder = names.next().is_some();
        let is_own = if is_folder { OWN_FOLDERS.contains(&&*first) } else { OWN_FILES.contains(&&*first) };
        if is_own || has_values_name(file) {
            return true;
        }
        let mention = if is_folder { format!("{first}/") } else { first.into_owned() };
        let texts = self.0.entry(chart.to_owned()).or_insert_with(|| texts_naming_files(project, chart));
        texts.iter().any(|text| text.contains(&mention))
    }
}

/// The templates that use `.Files`, and then the values too, which may hold a name for them.
fn texts_naming_files<'a>(project: &Project<'a>, chart: &Path) -> Vec<&'a str> {
    let (mut waiting, mut texts) = (vec![chart.join("templates")], Vec::new());
    while let Some(folder) = waiting.pop() {
        for (name, kind) in project.tree.filesystem.list(&folder).unwrap_or_default() {
            match kind {
                EntryKind::Folder => waiting.push(folder.join(name)),
                EntryKind::File => texts.extend(project.text_of(&folder.join(name)).filter(|it| it.contains(".Files"))),
                EntryKind::Symlink | EntryKind::Special => {}
            }
        }
    }
    if !texts.is_empty() {
        texts.extend(project.text_of(&chart.join(VALUES_FILE)));
    }
    texts
}

fn has_values_name(file: &Path) -> bool {
    file.file_name().is_some_and(|name| name.to_string_lossy().contains("values"))
}

/// Such as `values-prod.yaml` or `ci/test-values.yaml`, which Helm reads only when it is told to.
pub fn is_alternative_values(chart: &Path, file: &Path) -> bool {
    has_values_name(file)
        && file.extension().is_some_and(|extension| extension != "json")
        && file != chart.join(VALUES_FILE)
        && !["templates", "charts"].iter().any(|folder| file.starts_with(chart.join(folder)))
}
