//! Notes what a check saw of the disk, to tell later whether any of it has changed.
//!
//! Not every editor reports changes, and none does for files outside its folders.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::SystemTime;
use std::{fs, io};

use crate::source::{Disk, Entries, EntryKind, FileSystem};

#[derive(PartialEq)]
enum Sight {
    /// The time of the last change and the size, of a file that was read or a folder that was listed.
    Content(Option<(SystemTime, u64)>),
    Kind(Option<EntryKind>),
}

impl Sight {
    fn of_content(path: &Path) -> Self {
        Self::Content(fs::metadata(path).and_then(|metadata| Ok((metadata.modified()?, metadata.len()))).ok())
    }
}

#[derive(Default)]
pub struct Sights(Vec<(PathBuf, Sight)>);

impl Sights {
    pub fn have_changed(&self) -> bool {
        self.0.iter().any(|(path, sight)| match sight {
            Sight::Content(_) => *sight != Sight::of_content(path),
            Sight::Kind(kind) => *kind != Disk.kind(path).ok(),
        })
    }
}

pub struct WatchedDisk<'a> {
    sights: Mutex<Sights>,
    /// From then on no file can be read, which soon ends the check.
    is_outdated: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> WatchedDisk<'a> {
    pub fn new(is_outdated: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { sights: Mutex::default(), is_outdated }
    }

    pub fn into_sights(self) -> Sights {
        self.sights.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    fn note(&self, path: &Path, sight: Sight) {
        self.sights.lock().unwrap_or_else(PoisonError::into_inner).0.push((path.to_owned(), sight));
    }

    /// Comes before the read, so that a write during it counts as a change.
    fn note_content(&self, path: &Path) -> io::Result<()> {
        if (self.is_outdated)() {
            return Err(io::Error::other("a newer edit waits"));
        }
        self.note(path, Sight::of_content(path));
        Ok(())
    }
}

impl FileSystem for WatchedDisk<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.note_content(path)?;
        Disk.read(path)
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        self.note_content(folder)?;
        Disk.list(folder)
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        let kind = Disk.kind(path);
        self.note(path, Sight::Kind(kind.as_ref().ok().copied()));
        kind
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        Disk.real_path(path).inspect_err(|_| self.note(path, Sight::Kind(Disk.kind(path).ok())))
    }
}
