//! The folders that belong to another tool, known by what stands beside them.

use std::path::Path;

use foldhash::HashSet;

use super::signs::is_playbook;
use super::{Evidence, Seen};
use crate::fleet::{Role, Usage};
use crate::render::kustomize::KUSTOMIZATION_NAMES;
use crate::source::{EntryKind, FileTree};

const FIXTURE_FOLDERS: [&str; 11] = [
    "testdata",
    "test-data",
    "test_data",
    "fixture",
    "fixtures",
    "__fixtures__",
    "test-fixtures",
    "test_fixtures",
    "testfixtures",
    "golden",
    "__snapshots__",
];
/// Where operator-sdk keeps the kustomization that it makes a bundle from.
const BUNDLE_FOLDER: &str = "config/manifests";

pub fn read(tree: &FileTree, root: &Path, folders: &[Seen], evidence: &mut Evidence) {
    let mut visited = HashSet::default();
    for Seen { path, signs, .. } in folders {
        let usage = |role| Usage { role, witness: tree.name_of(path).into() };
        let mut add = |folder: &Path, role| drop(evidence.trees.insert(folder.to_owned(), usage(role)));
        if signs.has_go {
            add(&path.join("testdata"), Role::Fixture);
        }
        if signs.has_tests {
            // As `tests/unit` shares `tests/fixtures`. At the root, the two need not have to do with each other.
            let above = path.parent().filter(|above| above.starts_with(root) && *above != root);
            for folder in [*path].into_iter().chain(above).filter(|folder| visited.insert(*folder)) {
                FIXTURE_FOLDERS.iter().for_each(|name| add(&folder.join(name), Role::Fixture));
            }
            let of_maven = path.ancestors().find(|above| above.starts_with(root) && above.ends_with("src/test"));
            of_maven.into_iter().for_each(|tests| add(&tests.join("resources"), Role::Fixture));
        }
        if signs.may_be_ansible && is_ansible(tree, path) {
            add(&path.join("templates"), Role::Template);
        }
        if signs.is_scaffold {
            let entries = tree.filesystem.list(path).unwrap_or_default().into_iter().map(|(name, _)| name);
            let templates = entries.filter(|name| name == "template" || name.to_string_lossy().contains("{{"));
            templates.for_each(|name| add(&path.join(name), Role::Template));
        }
        if signs.has_skeleton {
            add(&path.join("skeleton"), Role::Template);
        }
        if signs.has_operator_project && is_of_operator_sdk(tree, path) {
            let files = KUSTOMIZATION_NAMES.map(|name| path.join(BUNDLE_FOLDER).join(name));
            evidence.files.extend(files.map(|file| (file, usage(Role::BundleInput))));
        }
    }
}

/// Tekton has `tasks` too, but no `main.yml` in them.
fn is_ansible(tree: &FileTree, folder: &Path) -> bool {
    let is_file = |name: &&str| tree.filesystem.kind(&folder.join(name)).is_ok_and(|kind| kind == EntryKind::File);
    ["tasks/main.yml", "tasks/main.yaml"].iter().any(is_file)
        || tree.filesystem.list(folder).unwrap_or_default().iter().any(|(name, _)| is_playbook(&name.to_string_lossy()))
}

fn is_of_operator_sdk(tree: &FileTree, folder: &Path) -> bool {
    let project = tree.filesystem.read(&folder.join("PROJECT")).unwrap_or_default();
    String::from_utf8_lossy(&project).contains("sdk.operatorframework.io")
}
