//! Which kustomization uses which, known without building any.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::render::helm::Helm;
use crate::render::kustomize::{Builder, References};
use crate::source::{FileTree, normalize};

pub struct Kustomizations<'a> {
    pub builder: Builder<'a>,
    tree: &'a FileTree<'a>,
    known: Mutex<HashMap<OsString, Option<Arc<References>>>>,
}

impl<'a> Kustomizations<'a> {
    pub fn new(tree: &'a FileTree<'a>, root: &Path, helm: Arc<Helm<'a>>) -> Self {
        Self { builder: Builder::new(tree, root, Some(helm)), tree, known: Mutex::default() }
    }

    /// `None` when the folder has no kustomization.
    pub fn of(&self, folder: &Path) -> Option<Arc<References>> {
        let known = || self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let cached = known().get(folder.as_os_str()).cloned();
        cached.unwrap_or_else(|| {
            let fresh = self.builder.references(folder).map(Arc::new);
            known().entry(folder.into()).or_insert(fresh).clone()
        })
    }

    /// Reads them on all threads, so that the questions that follow cost little.
    pub fn read_all(&self, folders: &[&Path]) {
        folders.par_iter().with_min_len(4).for_each(|folder| drop(self.of(folder)));
    }

    /// The kustomizations of these folders, and all that they use.
    pub fn reached_from<'p>(&self, folders: impl IntoIterator<Item = &'p Path>) -> Vec<Arc<References>> {
        let (mut reached, mut seen) = (Vec::new(), HashSet::default());
        let mut pending: Vec<_> = folders.into_iter().filter_map(|folder| self.of(folder)).collect();
        while let Some(references) = pending.pop() {
            if seen.insert(Arc::as_ptr(&references)) {
                pending.extend(references.folders.iter().filter_map(|folder| self.of(folder)));
                reached.push(references);
            }
        }
        reached
    }

    /// Those of `folders` that no other one uses, and one from each cycle that nothing leads into.
    pub fn roots<'p>(&self, folders: &[&'p Path]) -> Vec<&'p Path> {
        let all = self.reached_from(folders.iter().copied());
        let used: HashSet<&OsStr> = all.iter().flat_map(|it| &it.folders).map(|it| it.as_os_str()).collect();
        let (mut roots, inner): (Vec<&Path>, Vec<&Path>) =
            folders.iter().partition(|folder| !used.contains(folder.as_os_str()));
        let mut reached: HashSet<_> = self.reached_from(roots.iter().copied()).iter().map(Arc::as_ptr).collect();
        for folder in inner {
            let Some(own) = self.of(folder).filter(|own| !reached.contains(&Arc::as_ptr(own))) else { continue };
            let below = self.reached_from(own.folders.iter().map(PathBuf::as_path));
            if !own.is_component && below.iter().any(|other| Arc::ptr_eq(other, &own)) {
                reached.extend(below.iter().map(Arc::as_ptr));
                roots.push(folder);
            }
        }
        roots.retain(|folder| self.of(folder).is_some_and(|references| !references.is_component));
        roots
    }

    /// Whether the kustomization in `folder` names a file that is gone, or a folder that went with it.
    pub fn names_deleted(&self, folder: &Path, deleted: &Path) -> bool {
        let is_separator = |c: char| c.is_whitespace() || "\"'[]{},=".contains(c);
        let is_meant = |named: PathBuf| {
            named == deleted
                || (deleted.starts_with(&named) && !folder.starts_with(&named) && self.of(&named).is_none())
        };
        let lines = self.text(folder).lines().map(|line| line.split('#').next().unwrap_or_default());
        lines
            .flat_map(|line| line.split(is_separator).chain([line.trim().trim_start_matches("- ")]))
            .any(|word| is_meant(normalize(&folder.join(word))))
    }

    fn text(&self, folder: &Path) -> &str {
        self.of(folder).and_then(|references| self.tree.load(&references.file).ok()).map_or("", |file| &file.text)
    }
}
