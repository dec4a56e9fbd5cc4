//! Which chart a HelmRelease means, and where that lies.

use std::path::Path;

use super::release::HelmRelease;
use super::source::{declared, whereabouts};
use crate::deploy::fields::{is_on, is_template, items, span_at, text};
use crate::deploy::locate::{ENTRY_POINT_PATH, Missing, Place, Reference};
use crate::deploy::request::Draft;
use crate::diagnostic::{Diagnostic, Severity};
use crate::render::helm::{Release, VALUES_FILE, Values};
use crate::render::{Cause, RemoteChart};
use crate::source::{EntryKind, Span, normalize};
use crate::yaml::{Entry, Node};

/// That of a GitRepository with no `ref`.
const DEFAULT_BRANCH: &str = "master";

pub enum ChartSource<'a> {
    /// The `spec` of a HelmChart, or the like within the HelmRelease, with the source that it names if that is at hand.
    Named { spec: &'a Node, source: Option<&'a Node>, named_at: Span },
    /// An OCIRepository that is a chart.
    Artifact { source: &'a Node, named_at: Span },
}

impl<'a> ChartSource<'a> {
    /// With `None`, the unit has got a gap.
    pub fn of(release: &HelmRelease<'a>, draft: &mut Draft<'a>) -> Option<Self> {
        let found = Self::find(release, draft);
        if found.is_none() {
            draft.leave_gap(Cause::OtherRepository, "the source of its chart is not in this repository");
        }
        found
    }

    fn find(release: &HelmRelease<'a>, draft: &mut Draft<'a>) -> Option<Self> {
        let mut source_of = |reference: &'a Node, namespace: Option<&str>| {
            let declared = || declared(&key_of(reference), draft);
            let source = release.find(reference, namespace).map(|input| input.object).or_else(declared)?;
            draft.steered_by(source);
            Some(source)
        };
        let (spec, namespace, named_at) = match release.object.get_path(&["spec", "chartRef"]) {
            Some(reference) if reference.is_map() => {
                let (source, named_at) = (source_of(reference, release.namespace())?, span_at(reference, &["name"]));
                if source.get_str("kind") == Some("OCIRepository") {
                    return Some(Self::Artifact { source, named_at });
                }
                (source.get("spec")?, text(source, &["metadata", "namespace"]), named_at)
            }
            _ => {
                let spec = release.object.get_path(&["spec", "chart", "spec"])?;
                (spec, release.namespace(), span_at(spec, &["chart"]))
            }
        };
        text(spec, &["chart"])?;
        Some(Self::Named { spec, source: source_of(spec.get("sourceRef")?, namespace), named_at })
    }

    /// With `None`, the unit has got a gap.
    pub fn release(&self, draft: &mut Draft) -> Option<Release> {
        let (spec, source, named_at) = match *self {
            Self::Artifact { source, named_at } => return draft.remote_release(artifact_chart(source), named_at),
            Self::Named { spec, source, named_at } => (spec, source, named_at),
        };
        if text(spec, &["sourceRef", "kind"]) != Some("HelmRepository") {
            return release_of_folder(spec, source, named_at, draft);
        }
        let chart = RemoteChart {
            repository: source.and_then(|source| text(source, &["spec", "url"])).unwrap_or_default().to_owned(),
            name: text(spec, &["chart"])?.to_owned(),
            version: text(spec, &["version"]).unwrap_or_default().to_owned(),
        };
        let mut release = draft.remote_release(chart, named_at)?;
        let is_optional = is_on(spec, &["ignoreMissingValuesFiles"]);
        let files: Vec<_> = values_files(spec).collect();
        if let Some((first, rest)) = files.split_first() {
            // The chart's defaults count only where they are listed.
            release.drops_defaults =
                first.text().is_none_or(|path| normalize(Path::new(path)) != Path::new(VALUES_FILE));
            let given = if release.drops_defaults { &files[..] } else { rest };
            release.values.extend(given.iter().map(|path| Values::InChart { path: (*path).clone(), is_optional }));
        }
        Some(release)
    }
}

fn key_of(reference: &Node) -> String {
    ["kind", "name"].map(|key| text(reference, &[key]).unwrap_or_default()).join("/")
}

fn values_files(spec: &Node) -> impl Iterator<Item = &Node> {
    spec.get("valuesFile").into_iter().chain(items(spec, &["valuesFiles"])).filter(|path| path.as_str().is_some())
}

/// A registry spells the `+` of a version as `_`.
fn artifact_chart(source: &Node) -> RemoteChart {
    let url = text(source, &["spec", "url"]).unwrap_or_default().trim_end_matches('/');
    let (repository, name) = url.rsplit_once('/').unwrap_or_default();
    let of_ref = |key| text(source, &["spec", "ref", key]);
    let version = match (of_ref("digest"), of_ref("semver"), of_ref("tag")) {
        (None, Some(range), _) => range.to_owned(),
        (None, _, Some(tag)) => tag.replace('_', "+"),
        (Some(digest), _, Some(tag)) => format!("{}@{digest}", tag.replace('_', "+")),
        (Some(digest), _, None) => digest.to_owned(),
        (None, None, None) => "latest".to_owned(),
    };
    RemoteChart { repository: repository.to_owned(), name: name.to_owned(), version }
}

/// The chart is a path in a GitRepository or a Bucket, and so are its values files.
fn release_of_folder(spec: &Node, source: Option<&Node>, named_at: Span, draft: &mut Draft) -> Option<Release> {
    let (project, chart) = (draft.locator.project, spec.entry("chart")?);
    let [kind, name] = ["kind", "name"].map(|key| text(spec, &["sourceRef", key]).unwrap_or_default());
    let holder = Node::map([Entry { key: Node::string("path", chart.key.span()), ..chart.clone() }], spec.span());
    let reference = Reference {
        source: format!("{kind}/{name}"),
        origin: whereabouts(kind, name, draft),
        holder: &holder,
        prefix: "",
        symptom: "the HelmRelease is not Ready: no chart found at path",
    };
    let Some(place) = draft.locate(&reference) else {
        let source = source.filter(|_| kind == "GitRepository")?;
        return release_of_other_repository(spec, source, &reference, named_at, draft);
    };
    let mut release = Release::new(&place.folder);
    release.drops_defaults = values_files(spec).next().is_some();
    for written in values_files(spec) {
        let path = written.text()?;
        match project.resolve(&normalize(&place.base.join(path.trim_start_matches('/')))) {
            Some((file, _)) if file == place.folder.join(VALUES_FILE) && release.values.is_empty() => {
                release.drops_defaults = false;
            }
            Some((file, EntryKind::File)) => release.values.push(Values::File(file)),
            _ if is_template(path) => release.values.push(Values::Unknown),
            _ if is_on(spec, &["ignoreMissingValuesFiles"]) => {}
            _ => {
                let reason = format!("its values file {path} is not in this repository");
                draft.leave_gap(Cause::OtherRepository, reason);
                draft.request.missing.push(missing_values_file(written, &place));
                return None;
            }
        }
    }
    Some(release)
}

fn release_of_other_repository(
    spec: &Node,
    source: &Node,
    reference: &Reference,
    named_at: Span,
    draft: &mut Draft,
) -> Option<Release> {
    let mut by_precedence = ["commit", "name", "semver", "tag", "branch"].into_iter();
    let revision = by_precedence.find_map(|key| text(source, &["spec", "ref", key])).unwrap_or(DEFAULT_BRANCH);
    let mut release = draft.release_in_repository(reference, [text(source, &["spec", "url"])?, revision], named_at)?;
    let from_top = |path: &str| normalize(Path::new(path.trim_start_matches('/')));
    let (defaults, is_optional) =
        (from_top(reference.path_text()).join(VALUES_FILE), is_on(spec, &["ignoreMissingValuesFiles"]));
    release.drops_defaults = values_files(spec).next().is_some();
    for written in values_files(spec) {
        let path = written.text().unwrap_or_default();
        if from_top(path) == defaults && release.values.is_empty() {
            release.drops_defaults = false;
        } else if is_template(path) {
            release.values.push(Values::Unknown);
        } else {
            release
                .values
                .push(Values::InChart { path: Node::string(format!("/{path}"), written.span()), is_optional });
        }
    }
    Some(release)
}

fn missing_values_file(written: &Node, chart: &Place) -> Missing {
    let message = format!("the values file {} is not in this repository", written.text().unwrap_or_default());
    let diagnostic = Diagnostic::new(&ENTRY_POINT_PATH, Severity::Warning, written.span(), message)
        .with_symptom("the HelmRelease is not Ready: no values file found at path")
        .with_help("give the path from the top of the repository, or set `ignoreMissingValuesFiles: true`");
    Missing { source: chart.source.clone(), is_local: true, is_misplaced: false, diagnostic }
}
