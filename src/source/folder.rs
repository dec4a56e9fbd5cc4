//! A folder held open, so that the system need not follow the whole path again for each of its files.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::filesystem::{Entries, read_whole};

pub struct OpenFolder {
    path: PathBuf,
    handle: File,
}

impl OpenFolder {
    /// Opens any file of the disk; those of this folder faster.
    pub(super) fn open(&self, path: &Path) -> io::Result<File> {
        let rest = path.as_os_str().as_encoded_bytes().strip_prefix(self.path.as_os_str().as_encoded_bytes());
        rest.and_then(|rest| rest.strip_prefix(b"/")).map_or_else(|| File::open(path), |name| self.open_file(name))
    }

    pub(super) fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        read_whole(self.open(path)?)
    }
}

#[cfg(target_os = "linux")]
impl OpenFolder {
    /// `None` where the usual way must answer: for an error, and for a file system that does not give the kinds.
    pub(super) fn list(path: &Path) -> Option<(Entries, Self)> {
        use std::ffi::OsString;
        use std::os::unix::ffi::OsStringExt;

        use rustix::fs::{FileType, Mode, OFlags, RawDir};

        use super::EntryKind;

        let handle = rustix::fs::open(path, OFlags::DIRECTORY | OFlags::CLOEXEC, Mode::empty()).ok()?;
        let (mut buffer, mut entries) = ([std::mem::MaybeUninit::uninit(); 16 << 10], Vec::new());
        let mut listing = RawDir::new(&handle, &mut buffer);
        while let Some(entry) = listing.next().transpose().ok()? {
            let name = entry.file_name().to_bytes();
            let kind = match entry.file_type() {
                _ if matches!(name, b"." | b"..") => continue,
                FileType::RegularFile => EntryKind::File,
                FileType::Directory => EntryKind::Folder,
                FileType::Symlink => EntryKind::Symlink,
                FileType::Unknown => return None,
                _ => EntryKind::Special,
            };
            entries.push((OsString::from_vec(name.into()), kind));
        }
        Some((entries, Self { path: path.to_owned(), handle: handle.into() }))
    }

    fn open_file(&self, name: &[u8]) -> io::Result<File> {
        use rustix::fs::{Mode, OFlags};
        Ok(rustix::fs::openat(&self.handle, name, OFlags::CLOEXEC, Mode::empty())?.into())
    }
}

#[cfg(not(target_os = "linux"))]
impl OpenFolder {
    pub(super) fn list(_: &Path) -> Option<(Entries, Self)> {
        None
    }

    fn open_file(&self, _: &[u8]) -> io::Result<File> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;
    use crate::source::{Disk, FileSystem};

    #[test]
    fn it_lists_and_reads_what_the_usual_way_does() {
        let top = tempfile::tempdir().unwrap();
        let (inner, beside) = (top.path().join("app"), top.path().join("app.yaml"));
        std::fs::create_dir_all(inner.join("below")).unwrap();
        std::os::unix::fs::symlink("absent", inner.join("link")).unwrap();
        (0..1000).for_each(|number| std::fs::write(inner.join(format!("{number}.yaml")), "own").unwrap());
        std::fs::write(&beside, "beside").unwrap();

        let (entries, folder) = OpenFolder::list(&inner).unwrap();
        assert_eq!(entries, Disk.list(&inner).unwrap());
        assert_eq!(folder.read(&inner.join("7.yaml")).unwrap(), b"own");
        assert_eq!(folder.read(&beside).unwrap(), b"beside");
        assert_eq!(folder.read(&inner.join("link")).unwrap_err().kind(), io::ErrorKind::NotFound);
    }
}
