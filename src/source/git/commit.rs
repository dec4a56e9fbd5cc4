//! A commit as a [`FileSystem`], at the place of the work tree.

use std::ffi::OsString;
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::{HashMap, HashSet};

use super::Repository;
use super::process::{Blobs, os_string};
use crate::source::filesystem::Entries;
use crate::source::{Disk, EntryKind, FileSystem};

/// As many as Linux follows.
const MOST_LINKS: usize = 40;

pub struct Commit {
    top: PathBuf,
    /// With the id of each one's object.
    entries: HashMap<PathBuf, (EntryKind, String)>,
    folders: HashMap<PathBuf, Vec<(OsString, EntryKind)>>,
    /// What no commit holds, such as submodules and ignored files. It counts as unchanged, and is read from the disk.
    unversioned: HashSet<PathBuf>,
    blobs: Mutex<Blobs>,
    first_missing: OnceLock<PathBuf>,
}

impl Commit {
    pub fn open(repository: &Repository, id: &str, mut unversioned: Vec<PathBuf>) -> Result<Self, String> {
        let git = &repository.git;
        let mut commit = Self {
            top: git.folder.clone(),
            entries: HashMap::default(),
            folders: HashMap::default(),
            unversioned: HashSet::default(),
            blobs: Mutex::new(git.blobs()?),
            first_missing: OnceLock::new(),
        };
        for record in git.output(&["ls-tree", "-r", "-t", "-z", "--full-tree", id])?.split(|&byte| byte == 0) {
            let Some(tab) = memchr::memchr(b'\t', record) else { continue };
            let head = String::from_utf8_lossy(&record[..tab]);
            let path = git.folder.join(os_string(&record[tab + 1..]));
            let object = head.rsplit(' ').next().unwrap_or_default();
            match head.split(' ').next() {
                Some("160000") => unversioned.push(path),
                Some("040000") => commit.add(path, EntryKind::Folder, object),
                Some("120000") => commit.add(path, EntryKind::Symlink, object),
                _ => commit.add(path, EntryKind::File, object),
            }
        }
        unversioned.push(git.folder.join(".git"));
        for path in unversioned {
            if let (false, Ok(kind)) = (commit.entries.contains_key(&path), Disk.kind(&path)) {
                commit.add(path.clone(), if path.is_symlink() { EntryKind::Symlink } else { kind }, "");
                commit.unversioned.insert(path);
            }
        }
        Ok(commit)
    }

    fn add(&mut self, path: PathBuf, kind: EntryKind, object: &str) {
        if let (Some(folder), Some(name)) = (path.parent(), path.file_name()) {
            self.folders.entry(folder.to_owned()).or_default().push((name.to_owned(), kind));
        }
        self.entries.insert(path, (kind, object.to_owned()));
    }

    /// A file that was asked for and whose content this clone lacks, so that what was read is incomplete.
    pub fn first_missing(&self) -> Option<&Path> {
        self.first_missing.get().map(PathBuf::as_path)
    }

    fn is_on_disk(&self, path: &Path) -> bool {
        !path.starts_with(&self.top) || path.ancestors().any(|folder| self.unversioned.contains(folder))
    }

    fn content(&self, path: &Path) -> io::Result<Vec<u8>> {
        let Some((EntryKind::File | EntryKind::Symlink, id)) = self.entries.get(path) else {
            return Err(io::ErrorKind::IsADirectory.into());
        };
        self.blobs.lock().unwrap_or_else(PoisonError::into_inner).read(id).unwrap_or_else(|| {
            self.first_missing.get_or_init(|| path.to_owned());
            Err(io::Error::other("git does not have its content"))
        })
    }

    fn resolve(&self, path: &Path, links: &mut usize) -> io::Result<PathBuf> {
        let mut real = PathBuf::new();
        for component in path.components() {
            match component {
                Component::CurDir => continue,
                Component::ParentDir => drop(real.pop()),
                other => real.push(other),
            }
            match self.entries.get(&real) {
                Some((EntryKind::Symlink, _)) if !self.is_on_disk(&real) => {
                    *links += 1;
                    if *links > MOST_LINKS {
                        return Err(io::Error::other("Too many levels of symbolic links"));
                    }
                    let target = real.with_file_name(os_string(&self.content(&real)?));
                    real = self.resolve(&target, links)?;
                }
                None if real != self.top && !self.is_on_disk(&real) => return Err(io::ErrorKind::NotFound.into()),
                _ => {}
            }
        }
        Ok(real)
    }

    /// Answers from the commit or from the disk, whichever holds the place that `path` leads to.
    fn at<T>(
        &self,
        path: &Path,
        on_disk: fn(&Disk, &Path) -> io::Result<T>,
        in_commit: impl FnOnce(&Path) -> io::Result<T>,
    ) -> io::Result<T> {
        let real = self.resolve(path, &mut 0)?;
        if self.is_on_disk(&real) { on_disk(&Disk, &real) } else { in_commit(&real) }
    }
}

impl FileSystem for Commit {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        self.at(path, Disk::read, |real| self.content(real))
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        self.at(folder, Disk::list, |real| self.folders.get(real).cloned().ok_or(io::ErrorKind::NotADirectory.into()))
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        self.at(path, Disk::kind, |real| Ok(self.entries.get(real).map_or(EntryKind::Folder, |(kind, _)| *kind)))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        self.at(path, Disk::real_path, |real| Ok(real.to_owned()))
    }
}
