//! The paths that kustomizations and entry points name.

use std::path::Path;

use super::analysis::Analysis;
use super::links::{Destination, Link};
use crate::render::kustomize::KUSTOMIZATION_NAMES;
use crate::source::{EntryKind, FileSystem, normalize};
use crate::yaml::{self, Dialect, Node};

/// The keys of a kustomization, at any depth, that hold a path or a list of them.
const PATH_KEYS: [&str; 15] = [
    "resources",
    "bases",
    "components",
    "crds",
    "configurations",
    "generators",
    "transformers",
    "validators",
    "patchesStrategicMerge",
    "path",
    "files",
    "envs",
    "env",
    "valuesFile",
    "additionalValuesFiles",
];

pub fn path_links(analysis: &Analysis, filesystem: &dyn FileSystem, links: &mut Vec<Link>) {
    for file in analysis.sources().iter() {
        let is_kustomization = |path: &&Path| KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name));
        let Some(folder) = file.path.as_deref().filter(is_kustomization).and_then(Path::parent) else { continue };
        let mut written = Vec::new();
        let documents = yaml::parse(file, Dialect::Kustomize).documents;
        documents.iter().for_each(|document| collect_paths(document, "", &mut written));
        for (node, path) in written {
            let to = destination(&normalize(&folder.join(path)), filesystem);
            links.extend(to.map(|to| Link { from: node.span(), to }));
        }
    }
    for unit in analysis.inputs.members().map(|member| member.unit) {
        let Some(spec) = unit.deployer.entry_point.as_ref().and_then(|object| object.get("spec")) else { continue };
        let Some(path) = spec.get("source").unwrap_or(spec).entry("path") else { continue };
        let roots = unit.roots.iter().filter_map(|root| destination(root, filesystem));
        links.extend(roots.map(|to| Link { from: path.span(), to }));
    }
}

fn collect_paths<'n>(node: &'n Node, key: &str, paths: &mut Vec<(&'n Node, &'n str)>) {
    if let Some(text) = node.as_str().filter(|text| PATH_KEYS.contains(&key) && !text.is_empty()) {
        // A generator may give a file another name, as in `key=path`.
        paths.push((node, text.split_once('=').filter(|_| key == "files").map_or(text, |(_, path)| path)));
    }
    node.items().iter().for_each(|item| collect_paths(item, key, paths));
    node.entries().iter().for_each(|entry| collect_paths(&entry.value, entry.name(), paths));
}

/// A folder stands for its kustomization or its chart.
fn destination(path: &Path, filesystem: &dyn FileSystem) -> Option<Destination> {
    let inside = KUSTOMIZATION_NAMES.iter().chain([&crate::render::helm::CHART_FILE]).map(|name| path.join(name));
    let mut files = std::iter::once(path.to_owned()).chain(inside);
    let file = files.find(|file| filesystem.kind(file).is_ok_and(|kind| kind == EntryKind::File))?;
    filesystem.real_path(&file).ok().map(Destination::File)
}
