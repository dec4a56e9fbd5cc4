//! The one interface through which files are read, so that a git commit can stand in for the disk.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::support::{limits, workers};

const SMALL_FILE_BYTES: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Symlink,
    /// A pipe, socket or device, which could block a read for ever.
    Special,
}

pub type Entries = Vec<(OsString, EntryKind)>;

/// All paths are absolute.
pub trait FileSystem: Send + Sync {
    /// Refuses a file above [`limits::FILE_BYTES`].
    fn read(&self, path: &Path) -> io::Result<Vec<u8>>;

    /// The entries of a folder in any order, with links not followed.
    fn list(&self, folder: &Path) -> io::Result<Entries>;

    /// What is at `path`, with links followed.
    fn kind(&self, path: &Path) -> io::Result<EntryKind>;

    /// `path` with every link resolved.
    fn real_path(&self, path: &Path) -> io::Result<PathBuf>;

    /// Whether this state of the files comes from git and holds the path, or something below it.
    fn is_tracked(&self, _: &Path) -> bool {
        false
    }
}

pub struct Disk;

impl Disk {
    pub fn is_link(&self, path: &Path) -> bool {
        path.is_symlink()
    }
}

impl FileSystem for Disk {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_whole(File::open(path)?)
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        workers::expect_work(0);
        let describe = |entry: fs::DirEntry| Ok((entry.file_name(), kind_of(entry.file_type()?)));
        fs::read_dir(folder)?.map(|entry| describe(entry?)).collect()
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        Ok(kind_of(fs::metadata(path)?.file_type()))
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        fs::canonicalize(path)
    }
}

fn kind_of(file_type: fs::FileType) -> EntryKind {
    if file_type.is_file() {
        EntryKind::File
    } else if file_type.is_dir() {
        EntryKind::Folder
    } else if file_type.is_symlink() {
        EntryKind::Symlink
    } else {
        EntryKind::Special
    }
}

fn read_whole(mut file: File) -> io::Result<Vec<u8>> {
    // Most files fit, which spares the system call that asks for the size.
    let (mut start, mut length) = ([0; SMALL_FILE_BYTES], 0);
    while length < start.len() {
        match file.read(&mut start[length..]) {
            Ok(0) => {
                workers::expect_work(length);
                return Ok(start[..length].to_vec());
            }
            Ok(more) => length += more,
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    let size = file.metadata()?.len();
    read_within_limit(start.chain(file), size)
}

pub fn read_within_limit(reader: impl Read, expected_size: u64) -> io::Result<Vec<u8>> {
    let too_large = || io::Error::other(format!("it is larger than the limit of {} MiB", limits::FILE_BYTES >> 20));
    if expected_size > limits::FILE_BYTES {
        return Err(too_large());
    }
    let mut bytes = Vec::with_capacity(expected_size as usize);
    reader.take(limits::FILE_BYTES + 1).read_to_end(&mut bytes)?;
    workers::expect_work(bytes.len());
    if bytes.len() as u64 > limits::FILE_BYTES { Err(too_large()) } else { Ok(bytes) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_whole_on_each_side_of_the_small_size() {
        let folder = tempfile::tempdir().unwrap();
        for length in [0, SMALL_FILE_BYTES - 1, SMALL_FILE_BYTES, SMALL_FILE_BYTES + 1, 5 * SMALL_FILE_BYTES] {
            let (path, bytes) =
                (folder.path().join("file"), (0..length).map(|at| (at % 251) as u8).collect::<Vec<_>>());
            fs::write(&path, &bytes).unwrap();
            assert_eq!(Disk.read(&path).unwrap(), bytes);
        }
    }
}
