//! The patches that a release lays over its chart's objects.

use super::environment::{is_template, whole};
use super::paths::Lookup;
use super::run::{Run, Step};
use super::scope::Scope;
use super::values;
use crate::deploy::fields::items;
use crate::render::helm::Release;
use crate::yaml::{self, Entry, Node};

/// As the `patches` of a kustomization.
pub fn read(run: &mut Run, release: &Node, lookup: Lookup, scope: &Scope, helm: &mut Release) -> Step<Vec<Node>> {
    let mut all = Vec::new();
    for field in ["jsonPatches", "strategicMergePatches"] {
        for entry in items(release, &[field]).iter().filter(|entry| !entry.is_null()) {
            let mut patches = Vec::from_iter(entry.is_map().then(|| entry.clone()));
            let found = if entry.is_map() { Some(Vec::new()) } else { run.find(entry, "patch", lookup)? };
            helm.is_approximate |= found.is_none();
            for path in found.into_iter().flatten() {
                let mut file = run.read(&path, Some(entry))?;
                if is_template(&path) {
                    file = run.render(whole(file), path.parent().unwrap_or(&path), scope)?;
                }
                patches.extend(run.parse(whole(file))?);
            }
            for patch in patches {
                if values::holds_unknown(run, &patch) || (field == "jsonPatches" && patch.get("patch").is_none()) {
                    helm.is_approximate = true;
                    run.give_up(patch.span());
                    continue;
                }
                let as_text = |node: &Node| {
                    let mut text = String::new();
                    yaml::emit(node, &mut text);
                    Entry::new("patch", Node::string(text, node.span()))
                };
                let fields = match patch.get("patch").filter(|_| field == "jsonPatches") {
                    Some(steps) => patch.entry("target").cloned().into_iter().chain([as_text(steps)]).collect(),
                    None => vec![as_text(&patch)],
                };
                all.push(Node::map(fields, patch.span()));
            }
        }
    }
    Ok(all)
}
