//! What Argo CD makes of an Application.

use std::path::{Path, PathBuf};

use globset::Glob;

use crate::deploy::fields::{copied_fields, is_on, items, text};
use crate::deploy::layout::Depth;
use crate::deploy::locate::{Locator, Place, Reference, Whereabouts, source_key};
use crate::deploy::request::{Destination, Draft, Kustomize, Source};
use crate::fleet::Apply;
use crate::render::Cause;
use crate::render::helm::{Installer, Release, Setting, Values};
use crate::render::kustomize::Restrictor;
use crate::source::{EntryKind, normalize};
use crate::yaml::{self, Entry, Node};

pub fn plan(application: &Node, draft: &mut Draft) {
    let Some(spec) = application.get("spec") else { return };
    let has_option =
        |wanted: &str| items(spec, &["syncPolicy", "syncOptions"]).iter().any(|it| it.text() == Some(wanted));
    let unit = &mut draft.request.unit;
    unit.namespace = text(spec, &["destination", "namespace"]).map(Into::into);
    unit.apply = match has_option("ServerSideApply=true") {
        _ if has_option("Replace=true") => Apply::Unknown,
        true => Apply::ServerSide,
        false => Apply::ClientSide,
    };
    unit.deployer.recreates = has_option("Replace=true") || has_option("Force=true");
    if has_option("RespectIgnoreDifferences=true") {
        unit.deployer.ignored_differences = items(spec, &["ignoreDifferences"]).to_vec();
    }
    draft.request.destination = destination(spec);
    let wave = text(application, &["metadata", "annotations", "argocd.argoproj.io/sync-wave"]);
    draft.request.wave = wave.and_then(|wave| wave.parse().ok()).unwrap_or_default();
    for source in sources_of(spec) {
        if let Some(chart) = text(source, &["chart"]) {
            draft.leave_gap(Cause::RemoteChart, format!("the chart {chart} is not fetched"));
        } else if source.get("path").is_some()
            && let Some(place) = draft.locate(&reference(draft.locator, source))
        {
            let planned = plan_source(application, source, &place, draft);
            draft.request.sources.extend(planned);
        }
    }
}

fn destination(spec: &Node) -> Destination {
    let written = text(spec, &["destination", "server"]).or(text(spec, &["destination", "name"]));
    match written.map(|address| address.trim_end_matches('/')) {
        None | Some("in-cluster") => Destination::Home,
        Some(address) if address.starts_with("https://kubernetes.default") => Destination::Home,
        Some(template) if template.contains(['{', '$', '<']) => Destination::Local(template.to_owned()),
        Some(address) => Destination::Shared(address.to_owned()),
    }
}

fn sources_of(spec: &Node) -> &[Node] {
    match items(spec, &["sources"]) {
        [] => spec.get("source").map_or(&[], std::slice::from_ref),
        several => several,
    }
}

fn reference<'a>(locator: &Locator, source: &'a Node) -> Reference<'a> {
    let url = text(source, &["repoURL"]).unwrap_or_default();
    let follows_the_default_branch =
        matches!(text(source, &["targetRevision"]), None | Some("HEAD" | "main" | "master"));
    let origin = match locator.origin_of(url) {
        origin if origin == Whereabouts::Elsewhere || follows_the_default_branch => origin,
        _ => Whereabouts::Snapshot,
    };
    let symptom = "the Application shows a ComparisonError: app path does not exist";
    Reference { source: source_key(url), origin, holder: source, prefix: "", symptom }
}

/// A tool's own key decides; without one, the files in the folder do.
fn plan_source(application: &Node, source: &Node, place: &Place, draft: &mut Draft) -> Option<Source> {
    let project = draft.locator.project;
    let files = |depth| -> Vec<PathBuf> {
        project.list(&place.folder, depth).into_iter().flat_map(|folder| folder.files).collect()
    };
    let has_kustomization = project.kustomization(&place.folder).is_some();
    let is_directory = source.get("directory").is_some_and(|it| !it.entries().is_empty());
    if source.get("plugin").is_some() {
        draft.leave_gap(Cause::Plugin, "a plugin renders it");
        // A plugin usually runs Kustomize or Helm, and then the folder is worth checking by itself.
        return (!has_kustomization && !project.is_chart(&place.folder))
            .then(|| Source::Plugin(files(Depth::OneLevel)));
    }
    let is_kustomized = source.get("kustomize").is_some() || (has_kustomization && source.get("helm").is_none());
    if project.is_chart(&place.folder) && !is_directory && !is_kustomized {
        return release(application, source, place, draft).map(Source::Chart);
    }
    if has_kustomization && !is_on(source, &["directory", "recurse"]) {
        return Some(Source::Kustomize(kustomize(source.get("kustomize"), place, draft)));
    }
    let listing = project.tree().filesystem.list(&place.folder).unwrap_or_default();
    if listing.iter().any(|(name, _)| name.as_encoded_bytes().ends_with(b".jsonnet")) {
        draft.leave_gap(Cause::Plugin, "Jsonnet is not evaluated");
    }
    let mut files = files(if is_on(source, &["directory", "recurse"]) { Depth::AllLevels } else { Depth::OneLevel });
    let glob = |key| Some(Glob::new(text(source, &["directory", key])?).ok()?.compile_matcher());
    let (include, exclude) = (glob("include"), glob("exclude"));
    files.retain(|file| {
        let name = file.strip_prefix(&place.folder).unwrap_or(file);
        include.as_ref().is_none_or(|glob| glob.is_match(name))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(name))
            && !project.tree().load(file).is_ok_and(|it| it.text.contains("+argocd:skip-file-rendering"))
    });
    Some(Source::Files(files))
}

fn kustomize(settings: Option<&Node>, place: &Place, draft: &Draft) -> Kustomize {
    let restrictor =
        if draft.locator.project.argo_lifts_restrictor() { Restrictor::None } else { Restrictor::RootOnly };
    let mut source = Kustomize { folder: place.folder.clone(), restrictor, ..Kustomize::default() };
    let Some(settings) = settings else { return source };
    let same = ["namePrefix", "nameSuffix", "namespace", "commonAnnotations", "patches"];
    let mut fields = copied_fields(settings, &same.map(|name| (name, name)));
    let mut add_list = |name: &str, items: Vec<Node>| {
        let span = items.first().map(Node::span);
        fields.extend(span.map(|span| Entry::new(name, Node::list(items, span))));
    };
    let mut components = items(settings, &["components"]).to_vec();
    components.retain(|component| {
        let found = draft.locator.project.resolve(&normalize(&place.folder.join(component.text().unwrap_or_default())));
        let is_kept = found.is_some() || !is_on(settings, &["ignoreMissingComponents"]);
        source.folders.extend(found.map(|(folder, _)| folder));
        is_kept
    });
    add_list("components", components);
    add_list("images", items(settings, &["images"]).iter().filter_map(image).collect());
    add_list("replicas", items(settings, &["replicas"]).iter().map(with_numeric_count).collect());
    let labels = settings.get("commonLabels").map(|pairs| {
        let switch = |name, is_on: bool| {
            Entry::new(name, Node::plain(is_on.to_string(), yaml::Dialect::Kustomize, pairs.span()))
        };
        let selectors = switch("includeSelectors", !is_on(settings, &["labelWithoutSelector"]));
        let templates = switch("includeTemplates", is_on(settings, &["labelIncludeTemplates"]));
        Node::map([Entry::new("pairs", pairs.clone()), selectors, templates], pairs.span())
    });
    add_list("labels", labels.into_iter().collect());
    source.overlay = (!fields.is_empty()).then(|| Node::map(fields, settings.span()));
    source
}

/// `name:tag` or `old=new:tag`, as `kustomize edit set image` takes them.
fn image(written: &Node) -> Option<Node> {
    let (old, new) = written.text()?.split_once('=').map_or((None, written.text()?), |(old, new)| (Some(old), new));
    let (name, version) = match (new.split_once('@'), new.rsplit_once(':')) {
        (Some((name, digest)), _) => (name, Some(("digest", digest))),
        (None, Some((name, tag))) if !tag.contains('/') => (name, Some(("newTag", tag))),
        _ => (new, None),
    };
    let fields = [Some(("name", old.unwrap_or(name))), old.map(|_| ("newName", name)), version].into_iter().flatten();
    Some(Node::map(fields.map(|(key, value)| Entry::new(key, Node::string(value, written.span()))), written.span()))
}

fn with_numeric_count(replicas: &Node) -> Node {
    let mut replicas = replicas.clone();
    if let Some(count) = replicas.get_mut("count") {
        *count = Node::plain(count.text().unwrap_or_default(), yaml::Dialect::Kustomize, count.span());
    }
    replicas
}

fn release(application: &Node, source: &Node, place: &Place, draft: &mut Draft) -> Option<Release> {
    let mut release = Release::new(&place.folder);
    let tree = draft.locator.project.tree();
    // An Application that a chart made from its defaults alone may hand on values that are not the real ones.
    let maker = tree.sources.file(application.span().file).trail();
    release.has_final_values = maker.is_none_or(|trail| !trail.provenance.may_lack_values);
    release.installer = Installer::Template;
    release.kube_version = text(source, &["helm", "kubeVersion"]).map(Into::into);
    release.api_versions =
        items(source, &["helm", "apiVersions"]).iter().filter_map(Node::text).map(Into::into).collect();
    release.skips_crds = is_on(source, &["helm", "skipCrds"]);
    release.skips_schema = is_on(source, &["helm", "skipSchemaValidation"]);
    let name = text(application, &["metadata", "name"]).filter(|name| !name.contains("{{"));
    release.name = text(source, &["helm", "releaseName"]).filter(|name| !name.contains("{{")).or(name).map(Into::into);
    release.namespace =
        text(source, &["helm", "namespace"]).or(draft.request.unit.namespace.as_deref()).map(Into::into);
    let namespace = draft.request.unit.namespace.clone();
    let filled = |written: &str| with_variables(written, name, namespace.as_deref());
    let overrides = [".argocd-source.yaml".to_owned(), format!(".argocd-source-{}.yaml", name.unwrap_or_default())];
    if let Some(file) = overrides.iter().find(|file| draft.locator.project.resolve(&place.folder.join(file)).is_some())
    {
        draft.leave_gap(Cause::Values, format!("the parameters in {file} are not read"));
        return None;
    }
    for written in items(source, &["helm", "valueFiles"]).iter().filter_map(Node::text) {
        let path = values_path(application, &filled(written), place, draft);
        let file = path.as_ref().and_then(|path| draft.locator.project.resolve(&normalize(path)));
        match file {
            Some((file, EntryKind::File)) => release.values.push(Values::File(file)),
            _ if path.is_some() && is_on(source, &["helm", "ignoreMissingValueFiles"]) => {}
            _ => {
                draft.leave_gap(Cause::OtherRepository, format!("its values file {written} is not in this repository"));
                return None;
            }
        }
    }
    let inline = source.get_path(&["helm", "valuesObject"]).or(source.get_path(&["helm", "values"]));
    release.values.extend(inline.cloned().map(Values::Inline));
    for parameter in items(source, &["helm", "parameters"]) {
        let (name, value) = (text(parameter, &["name"])?, filled(text(parameter, &["value"]).unwrap_or_default()));
        let value = if value.starts_with('{') { value } else { value.replace("\\,", ",").replace(',', "\\,") };
        release.settings.push(Setting {
            assignment: format!("{name}={value}"),
            is_text: is_on(parameter, &["forceString"]),
            span: Some(parameter.get("value").unwrap_or(parameter).span()),
        });
    }
    for parameter in items(source, &["helm", "fileParameters"]) {
        let path = values_path(application, text(parameter, &["path"])?, place, draft);
        let found = path.and_then(|path| draft.locator.project.resolve(&normalize(&path)));
        match found.filter(|(_, kind)| *kind == EntryKind::File).and_then(|(path, _)| tree.load(&path).ok()) {
            Some(file) => release.set_text(text(parameter, &["name"])?, &file.text, parameter.span()),
            None => release.has_final_values = false,
        }
    }
    Some(release)
}

/// Fills in `$ARGOCD_…` and `${ARGOCD_…}`. A word stands for the values that only Argo CD knows.
fn with_variables(written: &str, name: Option<&str>, namespace: Option<&str>) -> String {
    let mut pieces = written.split('$');
    let start = pieces.next().unwrap_or_default().to_owned();
    pieces.fold(start, |filled, piece| {
        let bare = piece.strip_prefix('{').unwrap_or(piece);
        let (variable, rest) =
            bare.split_at(bare.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(bare.len()));
        let value = match variable {
            "ARGOCD_APP_NAME" => name,
            "ARGOCD_APP_NAMESPACE" => namespace,
            _ if variable.starts_with("ARGOCD_") => None,
            _ => return filled + "$" + piece,
        };
        filled + value.unwrap_or("argocd") + rest.strip_prefix('}').filter(|_| piece.starts_with('{')).unwrap_or(rest)
    })
}

/// Relative to the chart, to the top of its repository, or with `$ref/` to that of another source.
/// `None` when that source may be another repository.
fn values_path(application: &Node, written: &str, place: &Place, draft: &Draft) -> Option<PathBuf> {
    match written.strip_prefix('$').and_then(|rest| rest.split_once('/')) {
        Some((name, path)) => {
            let lender =
                sources_of(application.get("spec")?).iter().find(|source| text(source, &["ref"]) == Some(name))?;
            let url = text(lender, &["repoURL"])?;
            let is_here =
                source_key(url) == place.source || draft.locator.origin_of(url) == Whereabouts::ThisRepository;
            is_here.then(|| draft.base_of(&source_key(url)).join(path))
        }
        None if written.starts_with('/') => Some(place.base.join(written.trim_start_matches('/'))),
        None => Some(place.folder.join(Path::new(written))),
    }
}
