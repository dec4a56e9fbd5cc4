//! The index of a repository, and which of its files the disk holds unchanged.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::Repository;
use super::process::{Git, os_string};

/// One file, link or submodule of a commit or of the index.
#[derive(Clone)]
pub(super) struct Record {
    pub path: PathBuf,
    pub mode: String,
    pub id: String,
}

pub struct Checkout {
    pub(super) git: Git,
    pub(super) index: Vec<Record>,
    /// The id that each unchanged file of the disk has for git, whatever filters and line ends make of its bytes.
    unchanged: HashMap<PathBuf, String>,
    /// What a sparse checkout leaves off the disk.
    pub(super) sparse: HashSet<PathBuf>,
}

/// The words before the tab and the path after it, for each record that `-z` separates.
fn records<'a>(git: &'a Git, output: &'a [u8]) -> impl Iterator<Item = (Vec<&'a str>, PathBuf)> {
    output.split(|&byte| byte == 0).filter_map(|record| {
        let tab = memchr::memchr(b'\t', record)?;
        let words = str::from_utf8(&record[..tab]).ok()?.split(' ').collect();
        Some((words, git.folder.join(os_string(&record[tab + 1..]))))
    })
}

impl Checkout {
    pub fn of(repository: &Repository) -> Result<Self, String> {
        Self::read(repository.git.clone())
    }

    pub(super) fn read(git: Git) -> Result<Self, String> {
        let status = ["status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules"];
        let (mut edited, mut only_announced) = (HashSet::default(), HashSet::default());
        for line in git.output(&status)?.split(|&byte| byte == 0) {
            match line {
                // `git add --intent-to-add` puts nothing into a commit.
                [b' ', b'A', _, name @ ..] => only_announced.insert(git.folder.join(os_string(name))),
                [_, on_disk, _, name @ ..] if *on_disk != b' ' => edited.insert(git.folder.join(os_string(name))),
                _ => false,
            };
        }
        let (mut index, mut unchanged, mut sparse) = (Vec::new(), HashMap::default(), HashSet::default());
        for (words, path) in records(&git, &git.output(&["ls-files", "-z", "-v", "--stage"])?) {
            let [tag, mode, id, _] = words[..] else { continue };
            if only_announced.contains(&path) {
                continue;
            }
            match tag {
                "H" if !edited.contains(&path) => drop(unchanged.insert(path.clone(), id.to_owned())),
                "S" | "s" => drop(sparse.insert(path.clone())),
                _ => {}
            }
            index.push(Record { path, mode: mode.to_owned(), id: id.to_owned() });
        }
        Ok(Self { git, index, unchanged, sparse })
    }

    pub fn is_sparse(&self) -> bool {
        !self.sparse.is_empty()
    }

    pub(super) fn disk_holds(&self, path: &Path, id: &str) -> bool {
        self.unchanged.get(path).is_some_and(|own| own == id)
    }

    pub(super) fn records_of(&self, commit: &str) -> Result<Vec<Record>, String> {
        let output = self.git.output(&["ls-tree", "-r", "-z", "--full-tree", commit])?;
        let record = |(words, path): (Vec<&str>, PathBuf)| match words[..] {
            [mode, _, id] => Some(Record { path, mode: mode.to_owned(), id: id.to_owned() }),
            _ => None,
        };
        Ok(records(&self.git, &output).filter_map(record).collect())
    }
}
