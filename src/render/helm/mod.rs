//! Renders a chart with `helm template`, the one program that a check runs on a project's files.

mod command;
mod failure;
mod workspace;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

pub use failure::Failure;

use self::workspace::Workspace;
use crate::config::Options;
use crate::source::{FileId, FileTree, SourceFile, normalize};
use crate::support::workers;

pub const CHART_FILE: &str = "Chart.yaml";
pub const VALUES_FILE: &str = "values.yaml";

pub enum Values {
    File(PathBuf),
    Text(String),
}

pub struct Setting {
    /// `KEY=VALUE`.
    pub assignment: String,
    /// The value stays a string, whatever it looks like.
    pub is_text: bool,
}

/// A chart with what it is given.
#[derive(Default)]
pub struct Release {
    pub chart: PathBuf,
    pub name: Option<String>,
    pub namespace: Option<String>,
    /// Later ones win.
    pub values: Vec<Values>,
    pub settings: Vec<Setting>,
    /// It is installed with exactly these values, so a template that fails is a fault.
    pub has_final_values: bool,
}

impl Release {
    pub fn new(chart: &Path) -> Self {
        Self { chart: chart.to_owned(), ..Self::default() }
    }

    pub fn values_files(&self) -> impl Iterator<Item = &Path> {
        self.values.iter().filter_map(|values| match values {
            Values::File(path) => Some(path.as_path()),
            Values::Text(_) => None,
        })
    }
}

pub struct Helm<'a> {
    tree: &'a FileTree<'a>,
    root: PathBuf,
    options: &'a Options,
    /// Releases that render a template alike share its text, so that a fault in it is one finding.
    outputs: Mutex<HashMap<String, Vec<FileId>>>,
}

impl<'a> Helm<'a> {
    pub fn new(tree: &'a FileTree<'a>, root: &Path, options: &'a Options) -> Self {
        Self { tree, root: root.to_owned(), options, outputs: Mutex::default() }
    }

    /// Adds `--values` and `--set`.
    pub fn with_user_values(&self, mut release: Release) -> Release {
        let given = &self.options.helm;
        release.values.extend(given.values.iter().map(|path| Values::File(self.tree.absolute(path))));
        release.settings.extend(given.set.iter().map(|it| Setting { assignment: it.clone(), is_text: false }));
        release.has_final_values = !release.values.is_empty() || !release.settings.is_empty();
        release
    }

    /// The output of each template, under the template's name.
    pub fn render(&self, release: &Release) -> Result<Vec<&'a SourceFile>, Failure> {
        if self.options.helm.is_disabled {
            return Err(Failure::NotRendered("the chart is not rendered under --no-helm".into()));
        }
        let program = command::find().ok_or_else(|| Failure::NotRendered("`helm` is not on the PATH".into()))?;
        // Other charts can be rendered while this thread waits.
        workers::start();
        let workspace = Workspace::new(self, release).map_err(Failure::NotRendered)?;
        let finished = command::run(&program, &workspace, release, self.options).map_err(Failure::NotRendered)?;
        let output = finished.map_err(|complaint| Failure::from_complaint(self, release, &complaint))?;
        Ok(by_template(&output)
            .into_iter()
            .map(|(template, text)| self.register(&release.chart, template, text))
            .collect())
    }

    fn register(&self, chart: &Path, template: &str, text: String) -> &'a SourceFile {
        let (name, sources) = (self.tree.name_of(&path_in(chart, template)), self.tree.sources);
        let mut outputs = self.outputs.lock().unwrap_or_else(PoisonError::into_inner);
        let versions = outputs.entry(name.clone()).or_default();
        versions.iter().map(|&id| sources.file(id)).find(|known| *known.text == text).unwrap_or_else(|| {
            let file = sources.add_text(name, text);
            versions.push(file.id);
            file
        })
    }
}

/// Helm starts a template's path with the chart's name, which need not be its folder's.
fn path_in(chart: &Path, template: &str) -> PathBuf {
    let path = normalize(&chart.join(template.split_once('/').map_or(template, |(_, below)| below)));
    if path.starts_with(chart) { path } else { chart.join(CHART_FILE) }
}

/// Helm sorts documents by kind and heads each with the name of its template.
fn by_template(output: &str) -> Vec<(&str, String)> {
    const HEADING: &str = "---\n# Source: ";
    let mut templates: Vec<(&str, String)> = Vec::new();
    let mut positions = HashMap::default();
    for (count, piece) in output.split(HEADING).enumerate() {
        let (template, text) =
            if count == 0 { (CHART_FILE, piece) } else { piece.split_once('\n').unwrap_or((piece, "")) };
        if text.trim().is_empty() {
            continue;
        }
        let position = *positions.entry(template).or_insert(templates.len());
        match templates.get_mut(position) {
            Some((_, earlier)) => earlier.extend(["---\n", text]),
            None => templates.push((template, text.to_owned())),
        }
    }
    templates
}
