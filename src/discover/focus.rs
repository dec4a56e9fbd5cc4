//! The files that a run was asked about.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use crate::source::{FileId, FileTree, is_within};
use crate::support::workers::TREES_PER_JOB;
use crate::yaml::Node;

#[derive(Default)]
pub struct Focus {
    folders: HashSet<PathBuf>,
    /// As text, which is faster to hash than a path.
    files: HashSet<OsString>,
    /// The folders on the way to those.
    ways: HashSet<PathBuf>,
}

impl Focus {
    pub fn add_folder(&mut self, folder: &Path) {
        self.add_way(folder);
        self.folders.insert(folder.to_owned());
    }

    pub fn add_file(&mut self, file: &Path) {
        self.add_way(file.parent().unwrap_or(file));
        self.files.insert(file.into());
    }

    fn add_way(&mut self, folder: &Path) {
        for folder in folder.ancestors() {
            if !self.ways.insert(folder.to_owned()) {
                break;
            }
        }
    }

    pub fn contains(&self, path: &Path) -> bool {
        self.names(path) || self.covers(path)
    }

    /// Whether the path is, or lies in, a folder that was given.
    pub fn covers(&self, path: &Path) -> bool {
        match self.folders.len() {
            0..4 => self.folders.iter().any(|folder| is_within(path, folder)),
            _ => path.ancestors().any(|folder| self.folders.contains(folder)),
        }
    }

    /// Whether the file itself was given.
    pub fn names(&self, file: &Path) -> bool {
        !self.files.is_empty() && self.files.contains(file.as_os_str())
    }

    /// Whether a given path is this folder or lies in it.
    pub fn lies_within(&self, folder: &Path) -> bool {
        self.ways.contains(folder)
    }
}

/// The files in which some part of each object was written.
pub struct Authors {
    paths: Vec<PathBuf>,
    of_objects: Vec<Vec<usize>>,
}

impl Authors {
    pub fn new(tree: &FileTree, objects: &[Node]) -> Self {
        let mut positions: HashMap<FileId, usize> = HashMap::default();
        let mut paths = Vec::new();
        let mut position_of = |id: FileId| {
            *positions.entry(id).or_insert_with(|| {
                paths.push(tree.path_of(id));
                paths.len() - 1
            })
        };
        let files: Vec<_> = objects.par_iter().with_min_len(TREES_PER_JOB).map(Node::files).collect();
        let authors = |files: Vec<FileId>| files.into_iter().map(&mut position_of).collect();
        Self { of_objects: files.into_iter().map(authors).collect(), paths }
    }

    pub fn include(&self, file: &Path) -> bool {
        self.paths.iter().any(|path| path == file)
    }

    /// For each object, whether no watched file has a part in it.
    pub fn untouched(&self, is_watched: impl Fn(&Path) -> bool) -> Vec<bool> {
        let watched: Vec<bool> = self.paths.iter().map(|path| is_watched(path)).collect();
        self.of_objects.iter().map(|authors| !authors.iter().any(|&author| watched[author])).collect()
    }
}
