//! A set of files and folders, such as those that a run was asked about.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::unit::Unit;
use crate::source::is_within;

#[derive(Clone, Debug, Default)]
pub struct Focus {
    folders: HashSet<PathBuf>,
    /// As text, which is faster to hash than a path.
    files: HashSet<OsString>,
    /// The folders on the way to those.
    ways: HashSet<PathBuf>,
    folders_of_files: HashSet<PathBuf>,
}

impl Focus {
    pub fn add_folder(&mut self, folder: &Path) {
        self.add_way(folder);
        self.folders.insert(folder.to_owned());
    }

    pub fn add_file(&mut self, file: &Path) {
        let folder = file.parent().unwrap_or(file);
        self.add_way(folder);
        self.folders_of_files.insert(folder.to_owned());
        self.files.insert(file.into());
    }

    pub fn absorb(&mut self, other: Self) {
        self.folders.extend(other.folders);
        self.files.extend(other.files);
        self.ways.extend(other.ways);
        self.folders_of_files.extend(other.folders_of_files);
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

    /// In no fixed order.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        self.files.iter().map(Path::new)
    }

    pub fn names_a_file_in(&self, folder: &Path) -> bool {
        self.folders_of_files.contains(folder)
    }

    /// Whether it has the folder that the unit is rendered from, or a file that has a say in all of the unit.
    pub fn holds_all_of(&self, unit: &Unit) -> bool {
        let is_own = |file: &Path| file.parent().is_some_and(|folder| unit.roots.iter().any(|root| root == folder));
        unit.roots.iter().any(|root| self.contains(root))
            || unit.steering_files.iter().any(|file| self.contains(file))
            || unit.kustomizations.iter().any(|used| self.names(&used.file) && is_own(&used.file))
    }

    /// Whether a given path is this folder or lies in it.
    pub fn lies_within(&self, folder: &Path) -> bool {
        self.ways.contains(folder)
    }
}
