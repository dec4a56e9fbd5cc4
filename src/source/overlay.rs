//! Files as they would be after some were written. These need not exist yet, nor need their folders.

use std::collections::BTreeMap;
use std::io;
use std::ops::Bound;
use std::path::{Path, PathBuf};

use super::filesystem::{Entries, read_within_limit};
use super::{EntryKind, FileSystem};

#[derive(Default)]
pub struct Overlay {
    /// By [`real_path_to_be`].
    pub rewritten: BTreeMap<PathBuf, Vec<u8>>,
}

impl Overlay {
    pub fn over<'a>(&'a self, below: &'a dyn FileSystem) -> impl FileSystem + 'a {
        Overlaid { rewritten: &self.rewritten, below }
    }
}

/// The real path that a file has, or will have once it is written.
pub fn real_path_to_be(filesystem: &dyn FileSystem, path: &Path) -> PathBuf {
    filesystem.real_path(path).unwrap_or_else(|_| match path.parent().zip(path.file_name()) {
        Some((folder, name)) => real_path_to_be(filesystem, folder).join(name),
        None => path.to_owned(),
    })
}

struct Overlaid<'a> {
    rewritten: &'a BTreeMap<PathBuf, Vec<u8>>,
    below: &'a dyn FileSystem,
}

impl Overlaid<'_> {
    /// The ways from a real path to the rewritten files at or below it.
    fn ways_from(&self, real: &Path) -> impl Iterator<Item = &Path> {
        let from_here = self.rewritten.range::<Path, _>((Bound::Included(real), Bound::Unbounded));
        from_here.map_while(move |(path, _)| path.strip_prefix(real).ok())
    }

    /// The real path and the kind of what only the overlay has.
    fn added(&self, path: &Path, error: io::Error) -> io::Result<(PathBuf, EntryKind)> {
        if error.kind() != io::ErrorKind::NotFound {
            return Err(error);
        }
        let real = real_path_to_be(self.below, path);
        let is_file = self.ways_from(&real).next().ok_or(error)?.as_os_str().is_empty();
        Ok((real, if is_file { EntryKind::File } else { EntryKind::Folder }))
    }
}

impl FileSystem for Overlaid<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        match self.rewritten.get(&real_path_to_be(self.below, path)) {
            Some(bytes) => read_within_limit(bytes.as_slice(), bytes.len() as u64),
            None => self.below.read(path),
        }
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        let mut entries = self.below.list(folder).or_else(|error| self.added(folder, error).map(|_| Vec::new()))?;
        for way in self.ways_from(&real_path_to_be(self.below, folder)) {
            let mut names = way.iter();
            if let Some(name) = names.next().filter(|name| entries.iter().all(|(listed, _)| listed != name)) {
                let kind = if names.next().is_some() { EntryKind::Folder } else { EntryKind::File };
                entries.push((name.to_owned(), kind));
            }
        }
        Ok(entries)
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        self.below.kind(path).or_else(|error| self.added(path, error).map(|(_, kind)| kind))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.below.real_path(path).or_else(|error| self.added(path, error).map(|(real, _)| real))
    }

    fn is_tracked(&self, path: &Path) -> bool {
        self.below.is_tracked(path)
    }
}
