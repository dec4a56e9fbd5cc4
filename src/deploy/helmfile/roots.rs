//! Which files are helmfiles, and which of those a person runs.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::Deployment;
use crate::deploy::Layout;
use crate::source::{EntryKind, Listing};

const FOLDER: &str = "helmfile.d";

pub fn is_yaml(name: &str) -> bool {
    let name = name.strip_suffix(".gotmpl").unwrap_or(name);
    name.ends_with(".yaml") || name.ends_with(".yml")
}

pub fn is_named_like_one(folder: &Path, name: &OsStr) -> bool {
    let has_word = name.as_encoded_bytes().windows(8).any(|word| word == b"helmfile");
    (has_word || folder.as_os_str().as_encoded_bytes().ends_with(FOLDER.as_bytes()))
        && name.to_str().is_some_and(is_yaml)
}

pub fn names_in<'a>(folder: &'a Path, listing: &'a Listing) -> impl Iterator<Item = &'a OsStr> {
    let files = listing.entries().iter().filter(|(_, kind)| matches!(kind, EntryKind::File | EntryKind::Symlink));
    files.map(|(name, _)| name.as_os_str()).filter(|name| is_named_like_one(folder, name))
}

fn text_of<'a>(project: &'a dyn Layout, path: &Path) -> &'a str {
    let file = project.resolve(path).filter(|(_, kind)| *kind == EntryKind::File);
    file.and_then(|(path, _)| project.tree().load(&path).ok()).map_or("", |file| &file.text)
}

pub fn has_top_key(text: &str, keys: &[&str]) -> bool {
    text.lines().any(|line| line.split_once(':').is_some_and(|(key, _)| keys.contains(&key)))
}

/// A file that only has settings or environments is a base of another.
pub fn is_helmfile(project: &dyn Layout, path: &Path) -> bool {
    let text = text_of(project, path);
    has_top_key(text, &["releases", "helmfiles", "bases"]) && !has_top_key(text, &["kind"])
}

/// The helmfiles that another one includes, or may include under a condition.
pub fn included(project: &dyn Layout, all: &[Deployment]) -> HashSet<PathBuf> {
    let mut pairs: HashSet<(&Path, &Path)> = HashSet::default();
    for Deployment { helmfile, report, .. } in all {
        pairs.extend(report.helmfiles.iter().map(|inner| (helmfile.as_path(), inner.as_path())));
    }
    // Of those that include one another, the first stays to report it.
    let is_outer =
        |(outer, inner): &&(&Path, &Path)| outer != inner && (outer < inner || !pairs.contains(&(*inner, *outer)));
    let mut included: HashSet<PathBuf> = pairs.iter().filter(is_outer).map(|(_, inner)| inner.to_path_buf()).collect();

    let unsure = all.iter().filter(|deployment| deployment.report.may_include_more);
    let mut unsure: Vec<&Path> = unsure.map(|deployment| deployment.helmfile.as_path()).collect();
    unsure.dedup();
    for outer in unsure {
        let folder = outer.parent().unwrap_or(outer);
        let lines = text_of(project, outer).lines().filter(|line| !line.trim_start().starts_with('#'));
        let words = lines.flat_map(|line| line.split([' ', '"', '\'', ',', '[', ']'])).filter(|word| is_yaml(word));
        let named = words.filter_map(|word| project.resolve(&folder.join(word))).map(|(path, _)| path);
        included.extend(named.filter(|inner| inner != outer && !pairs.contains(&(inner.as_path(), outer))));
    }
    included
}
