//! Finds the files that `helm.valueFiles` names.

use std::path::{Path, PathBuf};

use globset::GlobBuilder;

use super::environment::with_variables;
use super::repository::{ARGO_SOURCE, NO_MANIFESTS, is_pinned, sources_of};
use crate::deploy::fields::{is_on, is_template, items, text};
use crate::deploy::layout::Depth;
use crate::deploy::locate::{Missing, Place, Whereabouts, source_key};
use crate::deploy::request::Draft;
use crate::diagnostic::{Diagnostic, Severity};
use crate::render::Cause;
use crate::render::helm::Values;
use crate::source::{EntryKind, normalize};
use crate::support::spelling;
use crate::support::wording::listed;
use crate::yaml::Node;

/// A path in one of the Application's sources.
pub struct ValuesPath<'a> {
    pub path: PathBuf,
    /// The source that holds it.
    holder: &'a Node,
    is_local: bool,
}

/// In order. `chart` is where the chart lies, unless it is remote. With `None`, the unit has got a gap.
pub fn values_files(
    application: &Node,
    source: &Node,
    chart: Option<&Place>,
    draft: &mut Draft,
) -> Option<Vec<Values>> {
    let (mut files, mut lacking) = (Vec::new(), None);
    let is_optional = is_on(source, &["helm", "ignoreMissingValueFiles"]);
    for item in items(source, &["helm", "valueFiles"]) {
        let written = with_variables(item.text().unwrap_or_default(), application);
        if let Some(error) = unknown_reference(application, item, &written) {
            draft.refuse(error);
            return None;
        }
        if chart.is_none() && !written.contains(['$', '*', '{', ':']) {
            files.push(Values::InChart { path: Node::string(written, item.span()), is_optional });
            continue;
        }
        let place = values_path(application, source, &written, chart, draft);
        let found = place.as_ref().map(|place| files_at(&place.path, draft)).unwrap_or_default();
        if found.is_empty() && !(is_optional && place.as_ref().is_some_and(|place| place.is_local || chart.is_some())) {
            let is_known = !is_optional && !is_template(&written) && item.text() == Some(&written);
            draft.request.missing.extend(place.filter(|_| is_known).and_then(|place| missing(item, &place, draft)));
            lacking.get_or_insert(written);
        }
        files.extend(found.into_iter().map(Values::File));
    }
    if let Some(written) = &lacking {
        draft.leave_gap(Cause::OtherRepository, format!("its values file {written} is not in this repository"));
    }
    lacking.is_none().then_some(files)
}

fn lender<'a>(application: &'a Node, name: &str) -> Option<&'a Node> {
    sources_of(application.get("spec")?).iter().find(|source| text(source, &["ref"]) == Some(name))
}

fn unknown_reference(application: &Node, item: &Node, written: &str) -> Option<Diagnostic> {
    let (name, _) = written.strip_prefix('$')?.split_once('/')?;
    let sources = items(application, &["spec", "sources"]);
    let names: Vec<&str> = sources.iter().filter_map(|source| text(source, &["ref"])).collect();
    if sources.is_empty() || name.starts_with('{') || names.iter().any(|known| *known == name || is_template(known)) {
        return None;
    }
    let help = match names.is_empty() {
        true => format!("add `ref: {name}` to the source that holds the file"),
        false => format!("the sources have {}", listed(names.iter().map(|known| format!("`ref: {known}`")))),
    };
    let error = Diagnostic::new(&ARGO_SOURCE, Severity::Error, item.span(), format!("no source has `ref: {name}`"));
    Some(error.with_symptom(NO_MANIFESTS).with_help(help))
}

/// Relative to the chart, to the top of its repository, or with `$ref/` to that of another source.
/// `None` when that is not this repository.
pub fn values_path<'a>(
    application: &'a Node,
    source: &'a Node,
    written: &str,
    chart: Option<&Place>,
    draft: &Draft,
) -> Option<ValuesPath<'a>> {
    let (holder, path) = match written.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
        _ if written.contains("://") => return None,
        Some((name, path)) => {
            let holder = lender(application, name)?;
            let url = text(holder, &["repoURL"])?;
            let (key, origin) = (source_key(url), draft.locator.origin_of(url));
            let known = chart.into_iter().chain(draft.outer).find(|place| place.source == key);
            // If the chart was found here under another address, that one is this repository's.
            let is_foreign = origin == Whereabouts::Elsewhere || (origin == Whereabouts::Unknown && chart.is_some());
            if known.is_none() && is_foreign && !draft.locator.project.is_mirror(&key) {
                return None;
            }
            let is_local = known.is_some() || origin == Whereabouts::ThisRepository;
            let mut bases = draft.locator.bases(application.span(), known).into_iter().map(|base| base.join(path));
            let first = bases.clone().next()?;
            let found = bases.find(|path| !files_at(path, draft).is_empty());
            return Some(ValuesPath { path: normalize(&found.unwrap_or(first)), holder, is_local });
        }
        None if written.starts_with('/') => (source, chart?.base.join(written.trim_start_matches('/'))),
        None => (source, chart?.folder.join(written)),
    };
    Some(ValuesPath { path: normalize(&path), holder, is_local: true })
}

/// The file, or those that a pattern matches.
fn files_at(path: &Path, draft: &Draft) -> Vec<PathBuf> {
    let project = draft.locator.project;
    if let Some((file, EntryKind::File)) = project.resolve(&normalize(path)) {
        return vec![file];
    }
    let below_top = |path: &Path| path.strip_prefix(project.top()).unwrap_or(path).to_string_lossy().replace('\\', "/");
    let is_pattern = |path: &Path| below_top(path).contains(['*', '?', '[']);
    let start = path.ancestors().find(|above| !is_pattern(above)).filter(|_| is_pattern(path));
    let glob = GlobBuilder::new(&below_top(path)).literal_separator(true).build();
    let (Some((start, _)), Ok(glob)) = (start.and_then(|start| project.resolve(start)), glob) else {
        return Vec::new();
    };
    let glob = glob.compile_matcher();
    let files = project.list(&start, Depth::AllLevels).into_iter().flat_map(|folder| folder.files);
    files.filter(|file| glob.is_match(below_top(file))).collect()
}

fn missing(item: &Node, place: &ValuesPath, draft: &Draft) -> Option<Missing> {
    if is_pinned(text(place.holder, &["targetRevision"])) || draft.rests_on_chart_defaults() {
        return None;
    }
    let tree = draft.locator.project.tree();
    let folder = draft.locator.project.resolve(place.path.parent()?);
    let listing = folder.and_then(|(folder, _)| tree.filesystem.list(&folder).ok()).unwrap_or_default();
    let mut names: Vec<&str> = listing.iter().filter_map(|(name, _)| name.to_str()).collect();
    names.sort_unstable();
    let help = match spelling::closest(place.path.file_name()?.to_str()?, names) {
        Some(meant) => format!("did you mean {meant}?"),
        None => "add the file, or set `ignoreMissingValueFiles: true`".into(),
    };
    let message = format!("the values file {} is not in this repository", tree.name_of(&place.path));
    let warning = Diagnostic::new(&ARGO_SOURCE, Severity::Warning, item.span(), message);
    let source = source_key(text(place.holder, &["repoURL"])?);
    Some(Missing {
        source,
        is_local: place.is_local,
        is_misplaced: false,
        diagnostic: warning.with_symptom(NO_MANIFESTS).with_help(help),
    })
}
