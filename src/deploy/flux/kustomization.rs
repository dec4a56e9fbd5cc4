//! What Flux's kustomize-controller makes of a Kustomization.

use std::path::{Path, PathBuf};

use super::envsubst;
use super::variables::VariableSources;
use crate::deploy::fields::{copied_fields, entries, is_on, items, text};
use crate::deploy::layout::{Depth, Layout};
use crate::deploy::locate::{Reference, Whereabouts};
use crate::deploy::request::{Destination, Draft, Kustomize, Source};
use crate::diagnostic::Diagnostic;
use crate::fleet::{Apply, Unit, marked};
use crate::render::kustomize::Restrictor;
use crate::source::{FileTree, normalize};
use crate::support::limits;
use crate::yaml::{Entry, Node};

/// The name that `flux bootstrap` gives to the repository that it is run from.
const OWN_SOURCE: &str = "flux-system";
const SUBSTITUTE_SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub fn plan(kustomization: &Node, draft: &mut Draft) {
    let Some(spec) = kustomization.get("spec") else { return };
    draft.request.unit.apply = Apply::ServerSide;
    draft.request.unit.deployer.recreates = is_on(spec, &["force"]);
    let kubeconfig = ["secretRef", "configMapRef"].iter().find_map(|kind| text(spec, &["kubeConfig", kind, "name"]));
    if let Some(name) = kubeconfig {
        let namespace = text(kustomization, &["metadata", "namespace"]).unwrap_or_default();
        draft.request.destination = Destination::Local(format!("{namespace}/{name}"));
    }
    let dependencies = items(spec, &["dependsOn"]).iter().filter_map(|dependency| text(dependency, &["name"]));
    draft.request.depends_on = dependencies.map(str::to_owned).collect();
    let (kind, name) = (text(spec, &["sourceRef", "kind"]), text(spec, &["sourceRef", "name"]).unwrap_or_default());
    let origin = match kind {
        Some("GitRepository") if name == OWN_SOURCE => Whereabouts::ThisRepository,
        Some("GitRepository") => Whereabouts::Unknown,
        _ => Whereabouts::Snapshot,
    };
    let Some(place) = draft.locate(&Reference {
        source: format!("{}/{name}", kind.unwrap_or_default()),
        origin,
        holder: spec,
        // An artifact that is cut out of the repository is usually named after its folder.
        prefix: if kind == Some("ExternalArtifact") { name } else { "" },
        symptom: "the Kustomization is not Ready: kustomization path not found",
    }) else {
        return;
    };

    let project = draft.locator.project;
    let mut source = Kustomize { folder: place.folder, restrictor: Restrictor::None, ..Kustomize::default() };
    let same = ["namePrefix", "nameSuffix", "patches", "images"].map(|name| (name, name));
    let mut fields = copied_fields(spec, &[&same[..], &[("targetNamespace", "namespace")]].concat());
    let mut components = Vec::new();
    for component in items(spec, &["components"]) {
        let found = project.resolve(&normalize(&source.folder.join(component.text().unwrap_or_default())));
        if found.is_some() || !is_on(spec, &["ignoreMissingComponents"]) {
            components.push(component.clone());
        }
        source.folders.extend(found.map(|(folder, _)| folder));
    }
    if let Some(written) = spec.get("components") {
        fields.push(Entry::new("components", Node::list(components, written.span())));
    }
    if project.kustomization(&source.folder).is_none() {
        let span = spec.entry("path").map_or(spec.span(), Entry::span);
        let resources = generate_resources(project, &mut source);
        fields.push(Entry::new("resources", Node::list(resources.into_iter().map(|it| Node::string(it, span)), span)));
    }
    source.overlay = Some(Node::map(fields, spec.span()));
    draft.request.sources.push(Source::Kustomize(source));
}

/// For a folder with no kustomization, Flux lists the YAML files below it, and the folders that have one.
fn generate_resources(project: &dyn Layout, source: &mut Kustomize) -> Vec<String> {
    let mut resources: Vec<PathBuf> = Vec::new();
    for folder in project.list(&source.folder, Depth::FluxResources) {
        if folder.has_kustomization {
            // A component that lies in the way is one that the entry point or a kustomization there includes.
            if project.kustomization(&folder.path).is_some_and(|it| !it.is_component) {
                source.folders.push(folder.path.clone());
                resources.push(folder.path);
            }
        } else if !folder.is_in_chart {
            let files = folder.files.into_iter().filter(|path| is_resource(project.tree(), path));
            source.files.extend(files);
        }
    }
    resources.extend(source.files.iter().cloned());
    resources.sort();
    resources.iter().map(|path| relative(path, &source.folder)).collect()
}

/// Other YAML is taken to be left out by the `ignore` of the source.
fn is_resource(tree: &FileTree, path: &Path) -> bool {
    let starts_object = |line: &str| {
        let key = line.trim_start_matches('{').split(':').next().unwrap_or_default();
        matches!(key.trim_end().trim_matches(['"', '\'']), "kind" | "apiVersion")
    };
    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
        && tree.load(path).is_ok_and(|file| file.text.lines().any(starts_object))
}

fn relative(path: &Path, folder: &Path) -> String {
    let steps = folder.ancestors().enumerate().find_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?)));
    steps.map_or_else(String::new, |(up, below)| format!("./{}{}", "../".repeat(up), below.to_string_lossy()))
}

/// What Flux does to the objects between the build and the server.
pub fn post_build(
    tree: &FileTree,
    kustomization: &Node,
    sources: &VariableSources,
    is_unpatched: bool,
    unit: &mut Unit,
) {
    let variables = sources.variables_of(kustomization, is_unpatched);
    unit.steering_files.extend(sources.of(kustomization).flat_map(Node::files).map(|file| tree.path_of(file)));
    for object in &mut unit.objects {
        if let Some(variables) = variables.as_ref().filter(|_| !marked(object, SUBSTITUTE_SWITCH, "disabled"))
            && let Some(span) = envsubst::substitute(tree.sources, object, variables, &mut unit.filled)
        {
            let (mebibytes, depth) = (limits::SUBSTITUTED_BYTES >> 20, limits::NESTING);
            let message = format!("variables grow this value past the limit of {mebibytes} MiB or {depth} levels");
            unit.diagnostics.push(Diagnostic::past_limit(span, message, "use fewer or shorter variables"));
        }
        for map in ["labels", "annotations"] {
            for common in entries(kustomization, &["spec", "commonMetadata", map]) {
                let Some(metadata) = object.get_mut("metadata") else { continue };
                let mut values = metadata.get(map).cloned().unwrap_or_else(|| Node::map([], common.span()));
                values.set_entry(common.clone());
                metadata.set(map, values);
            }
        }
    }
}
