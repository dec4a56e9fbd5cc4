//! Takes a walk down through the folders, on all threads and within the limit for a root that is a guess.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;

use super::project::Project;
use super::walk::{FOLDERS_PER_JOB, Folder, Purpose, Visit, Walk};
use crate::support::limits;

#[derive(Default)]
struct Progress {
    folders: Mutex<Vec<Folder>>,
    entries_astray: AtomicUsize,
}

impl Walk<'_> {
    /// Sorted by path.
    pub fn below(&self, starts: &[PathBuf]) -> Vec<Folder> {
        let Project { tree, request, .. } = self.project;
        let ignores = |path| self.project.ignore_files.above(tree, &request.root, path, self.ignore_files);
        let first = || starts.iter().map(|path| Visit::first(path, ignores(path))).collect();
        let mut folders = self.all_at_once(first()).unwrap_or_else(|| self.level_by_level(first()));
        folders.sort_unstable_by(|left, right| left.path.as_os_str().cmp(right.path.as_os_str()));
        folders
    }

    /// No thread waits for another's large file. `None` past the limit, since where it stopped is up to the threads.
    fn all_at_once(&self, first: Vec<Visit>) -> Option<Vec<Folder>> {
        let progress = Progress::default();
        rayon::scope(|scope| self.spawn(first, scope, &progress));
        let folders = progress.folders.into_inner().unwrap_or_else(PoisonError::into_inner);
        (progress.entries_astray.into_inner() <= limits::CONTEXT_ENTRIES).then_some(folders)
    }

    fn spawn<'s>(&'s self, visits: Vec<Visit>, scope: &rayon::Scope<'s>, progress: &'s Progress) {
        let visit = move |visit: Visit, scope: &rayon::Scope<'s>| {
            if progress.entries_astray.load(Ordering::Relaxed) <= limits::CONTEXT_ENTRIES {
                let (folder, below) = self.visit(visit);
                progress.entries_astray.fetch_add(self.entries_astray(&folder, &below), Ordering::Relaxed);
                progress.folders.lock().unwrap_or_else(PoisonError::into_inner).push(folder);
                self.spawn(below, scope, progress);
            }
        };
        visits.into_iter().for_each(|it| scope.spawn(move |scope| visit(it, scope)));
    }

    /// The limit always cuts at the same place.
    fn level_by_level(&self, mut level: Vec<Visit>) -> Vec<Folder> {
        let (mut folders, mut entries) = (Vec::new(), 0);
        while !level.is_empty() {
            let visited: Vec<_> =
                level.into_par_iter().with_max_len(FOLDERS_PER_JOB).map(|it| self.visit(it)).collect();
            level = Vec::new();
            for (folder, below) in visited {
                entries += self.entries_astray(&folder, &below);
                folders.push(folder);
                level.extend(below);
            }
            level.retain(|visit| entries <= limits::CONTEXT_ENTRIES || !self.is_astray(&visit.path));
        }
        folders
    }

    /// A root that may be a home folder is full of other projects, and of data.
    pub fn is_astray(&self, folder: &Path) -> bool {
        let Project { request, focus, .. } = self.project;
        self.purpose == Purpose::Survey
            && request.is_root_a_guess
            && !focus.covers(folder)
            && !focus.lies_within(folder)
    }

    fn entries_astray(&self, folder: &Folder, below: &[Visit]) -> usize {
        let files = if self.is_astray(&folder.path) { folder.files.len() } else { 0 };
        files + below.iter().filter(|visit| self.is_astray(&visit.path)).count()
    }
}
