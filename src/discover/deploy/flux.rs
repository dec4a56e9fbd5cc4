//! What Flux's kustomize-controller makes of a Kustomization.

use std::path::{Path, PathBuf};

use super::lineage::Draft;
use super::locate::{Origin, Reference};
use super::variables::Sources;
use super::{copied_fields, entries, envsubst, is_on, items, text};
use crate::discover::deployer::marked;
use crate::discover::plan::{Kustomize, Source};
use crate::discover::project::Project;
use crate::discover::walk::Purpose;
use crate::discover::{Apply, Unit, ignores};
use crate::render::kustomize::Restrictor;
use crate::source::{FileTree, normalize};
use crate::yaml::{Entry, Node};

/// The name that `flux bootstrap` gives to the repository that it is run from.
const OWN_SOURCE: &str = "flux-system";
const SUBSTITUTE_SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";

pub fn plan(kustomization: &Node, draft: &mut Draft) {
    let Some(spec) = kustomization.get("spec") else { return };
    draft.unit.apply = Apply::ServerSide;
    draft.unit.deployer.recreates = is_on(spec, &["force"]);
    let (kind, name) = (text(spec, &["sourceRef", "kind"]), text(spec, &["sourceRef", "name"]).unwrap_or_default());
    let origin = match kind {
        Some("GitRepository") if name == OWN_SOURCE => Origin::ThisRepository,
        Some("GitRepository") => Origin::Unknown,
        _ => Origin::Snapshot,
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
    if project.kustomizations.of(&source.folder).is_none() {
        let span = spec.entry("path").map_or(spec.span(), Entry::span);
        let resources = generate_resources(project, &mut source);
        fields.push(Entry::new("resources", Node::list(resources.into_iter().map(|it| Node::string(it, span)), span)));
    }
    source.overlay = Some(Node::map(fields, spec.span()));
    draft.sources.push(Source::Kustomize(source));
}

/// For a folder with no kustomization, Flux lists the YAML files below it, and the folders that have one.
fn generate_resources(project: &Project, source: &mut Kustomize) -> Vec<String> {
    let mut resources: Vec<PathBuf> = Vec::new();
    for folder in project.walk(&source.folder, Purpose::Resources, ignores::GIT_AND_FLUX) {
        if folder.has_kustomization {
            // A component that lies in the way is one that the entry point or a kustomization there includes.
            if project.kustomizations.of(&folder.path).is_some_and(|it| !it.is_component) {
                source.folders.push(folder.path.clone());
                resources.push(folder.path);
            }
        } else if folder.chart.is_none() {
            let files = folder.files.into_iter().map(|file| file.path).filter(|path| is_resource(project.tree, path));
            source.files.extend(files);
        }
    }
    resources.extend(source.files.iter().cloned());
    resources.sort();
    resources.iter().map(|path| relative(path, &source.folder)).collect()
}

/// Other YAML is taken to be left out by the `ignore` of the source.
fn is_resource(tree: &FileTree, path: &Path) -> bool {
    let has_key = |text: &str, key: &str| text.lines().any(|line| line.starts_with(key));
    path.extension().is_some_and(|extension| extension == "yaml" || extension == "yml")
        && tree.load(path).is_ok_and(|file| has_key(&file.text, "kind:") || has_key(&file.text, "apiVersion:"))
}

fn relative(path: &Path, folder: &Path) -> String {
    let steps = folder.ancestors().enumerate().find_map(|(up, above)| Some((up, path.strip_prefix(above).ok()?)));
    steps.map_or_else(String::new, |(up, below)| format!("./{}{}", "../".repeat(up), below.to_string_lossy()))
}

/// What Flux does to the objects between the build and the server.
pub fn post_build(tree: &FileTree, kustomization: &Node, sources: &Sources, is_unpatched: bool, unit: &mut Unit) {
    let variables = sources.variables_of(kustomization, is_unpatched);
    for object in &mut unit.objects {
        if let Some(variables) = variables.as_ref().filter(|_| !marked(object, SUBSTITUTE_SWITCH, "disabled")) {
            envsubst::substitute(tree.sources, object, variables, &mut unit.filled);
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
