//! The disk as it would be after some files were rewritten.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use super::filesystem::Entries;
use super::{Disk, EntryKind, FileSystem};

#[derive(Default)]
pub struct Overlay {
    /// By real path.
    pub rewritten: BTreeMap<PathBuf, Vec<u8>>,
}

impl FileSystem for Overlay {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let rewritten = Disk.real_path(path).ok().and_then(|real| self.rewritten.get(&real));
        rewritten.map_or_else(|| Disk.read(path), |bytes| Ok(bytes.clone()))
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        Disk.list(folder)
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        Disk.kind(path)
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.real_path(path)
    }
}
