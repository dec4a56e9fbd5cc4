//! Files as they would be after some were rewritten.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::filesystem::Entries;
use super::{EntryKind, FileSystem};

#[derive(Default)]
pub struct Overlay {
    /// By real path.
    pub rewritten: BTreeMap<PathBuf, Vec<u8>>,
}

impl Overlay {
    pub fn over<'a>(&'a self, below: &'a dyn FileSystem) -> impl FileSystem + 'a {
        Overlaid { rewritten: &self.rewritten, below }
    }
}

struct Overlaid<'a> {
    rewritten: &'a BTreeMap<PathBuf, Vec<u8>>,
    below: &'a dyn FileSystem,
}

impl FileSystem for Overlaid<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let rewritten = self.below.real_path(path).ok().and_then(|real| self.rewritten.get(&real));
        rewritten.map_or_else(|| self.below.read(path), |bytes| Ok(bytes.clone()))
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        self.below.list(folder)
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        self.below.kind(path)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.below.real_path(path)
    }

    fn is_tracked(&self, path: &Path) -> bool {
        self.below.is_tracked(path)
    }
}
