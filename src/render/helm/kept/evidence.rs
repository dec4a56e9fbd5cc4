//! All that one render learnt from the file system.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashMap;

use crate::source::{Entries, EntryKind, FileId, FileSystem, FileTree, Sources};

type Outcome<T> = Result<T, io::ErrorKind>;

enum Answer {
    Bytes(Vec<u8>),
    /// Bytes that the render saw only as this text.
    Text(FileId),
    Entries(Entries),
    Kind(Outcome<EntryKind>),
    RealPath(Outcome<PathBuf>),
    Unreadable(io::ErrorKind),
    Unlisted(io::ErrorKind),
}

pub struct Evidence(Vec<(PathBuf, Answer)>);

impl Evidence {
    /// Asks in the order of the render and stops at the first difference, so it reads no file that a render would not.
    pub fn holds(&self, sources: &Sources, tree: &FileTree) -> bool {
        self.0.iter().all(|(path, answer)| match answer {
            Answer::Bytes(bytes) => tree.filesystem.read(path).is_ok_and(|now| now == *bytes),
            Answer::Text(id) => {
                let then = sources.file(*id);
                tree.load(path).is_ok_and(|now| (now.encoding, &now.text) == (then.encoding, &then.text))
            }
            Answer::Entries(entries) => tree.filesystem.list(path).is_ok_and(|now| now == *entries),
            Answer::Kind(kind) => outcome(&tree.filesystem.kind(path)) == *kind,
            Answer::RealPath(real) => outcome(&tree.filesystem.real_path(path)) == *real,
            Answer::Unreadable(kind) => is_still_absent(*kind, || tree.filesystem.read(path).err()),
            Answer::Unlisted(kind) => is_still_absent(*kind, || tree.filesystem.list(path).err()),
        })
    }
}

/// Any other failure has words of its own, which a finding may quote.
fn is_still_absent(then: io::ErrorKind, now: impl FnOnce() -> Option<io::Error>) -> bool {
    then == io::ErrorKind::NotFound && now().is_some_and(|error| error.kind() == then)
}

fn outcome<T: Clone>(result: &io::Result<T>) -> Outcome<T> {
    result.as_ref().cloned().map_err(io::Error::kind)
}

pub struct Recorder<'a> {
    below: &'a dyn FileSystem,
    answers: Mutex<Vec<(PathBuf, Answer)>>,
}

impl<'a> Recorder<'a> {
    pub fn over(below: &'a dyn FileSystem) -> Self {
        Self { below, answers: Mutex::default() }
    }

    fn note(&self, path: &Path, answer: Answer) {
        self.answers.lock().unwrap_or_else(PoisonError::into_inner).push((path.to_owned(), answer));
    }

    /// `None` if one of the render's files is unreadable.
    pub fn finish(self, sources: &Sources) -> Option<Evidence> {
        let mut texts = HashMap::default();
        for (path, file) in sources.iter().filter_map(|file| Some((file.path.as_ref()?, file))) {
            if texts.insert(path, file.id).is_some() {
                return None;
            }
        }
        let mut answers = self.answers.into_inner().unwrap_or_else(PoisonError::into_inner);
        for (path, answer) in &mut answers {
            if matches!(answer, Answer::Bytes(_))
                && let Some(id) = texts.remove(&*path)
            {
                *answer = Answer::Text(id);
            }
        }
        texts.is_empty().then_some(Evidence(answers))
    }
}

impl FileSystem for Recorder<'_> {
    fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let bytes = self.below.read(path);
        self.note(path, outcome(&bytes).map_or_else(Answer::Unreadable, Answer::Bytes));
        bytes
    }

    fn list(&self, folder: &Path) -> io::Result<Entries> {
        let entries = self.below.list(folder);
        self.note(folder, outcome(&entries).map_or_else(Answer::Unlisted, Answer::Entries));
        entries
    }

    fn kind(&self, path: &Path) -> io::Result<EntryKind> {
        let kind = self.below.kind(path);
        self.note(path, Answer::Kind(outcome(&kind)));
        kind
    }

    fn real_path(&self, path: &Path) -> io::Result<PathBuf> {
        let real = self.below.real_path(path);
        self.note(path, Answer::RealPath(outcome(&real)));
        real
    }
}
