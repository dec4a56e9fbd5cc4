//! Writes the cache that [`crate::render::fetched`] reads. It takes no lock: two runs that write one name write the same.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::{NamedTempFile, TempDir};

use crate::render::Remote;
use crate::render::fetched::{ANSWERS, Answer, LAYOUT, key_of};
use crate::support::Error;

const DRAFTS: &str = "drafts";
/// A draft as old as this belongs to a run that was killed outright.
const ABANDONED_AFTER: Duration = Duration::from_secs(24 * 60 * 60);
const LONGEST_LABEL: usize = 60;

pub struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn open(cache: &Path) -> Result<Self, Error> {
        let store = Self { folder: cache.join(LAYOUT) };
        let prepare = || {
            [ANSWERS, DRAFTS].iter().try_for_each(|name| fs::create_dir_all(store.folder.join(name)))?;
            // In case the cache lies in a project, as some CI systems want it.
            store.write(&store.folder.join(".gitignore"), b"*\n")
        };
        prepare().map_err(|error| Error::new(format!("the cache {} cannot be written: {error}", cache.display())))?;
        store.remove_abandoned_drafts();
        Ok(store)
    }

    fn remove_abandoned_drafts(&self) {
        for entry in fs::read_dir(self.folder.join(DRAFTS)).into_iter().flatten().flatten() {
            let age = entry.metadata().and_then(|metadata| metadata.modified()).ok().and_then(|at| at.elapsed().ok());
            if age.is_some_and(|age| age > ABANDONED_AFTER) {
                let _ = fs::remove_dir_all(entry.path()).or_else(|_| fs::remove_file(entry.path()));
            }
        }
    }

    pub fn draft(&self) -> Result<TempDir, String> {
        TempDir::new_in(self.folder.join(DRAFTS)).map_err(cannot_write)
    }

    pub fn has(&self, content: &Path) -> bool {
        self.folder.join(content).exists()
    }

    /// Moves a finished file or folder to its place, which is named after what it holds.
    pub fn keep(&self, finished: &Path, content: &Path) -> Result<(), String> {
        let place = self.folder.join(content);
        let moved = fs::create_dir_all(place.parent().unwrap_or(&place)).and_then(|()| fs::rename(finished, &place));
        // Another run was first.
        moved.or_else(|error| if place.exists() { Ok(()) } else { Err(cannot_write(error)) })
    }

    pub fn record(&self, remote: &Remote, answer: &Answer) -> Result<(), String> {
        self.write(&self.folder.join(ANSWERS).join(key_of(remote)), answer.to_text().as_bytes()).map_err(cannot_write)
    }

    fn write(&self, path: &Path, content: &[u8]) -> io::Result<()> {
        // Made as any other file, since a temporary one is for its owner alone.
        let create = |path: &Path| fs::File::create_new(path);
        let mut draft: NamedTempFile = tempfile::Builder::new().make_in(self.folder.join(DRAFTS), create)?;
        draft.write_all(content)?;
        draft.persist(path).map(drop).map_err(|failure| failure.error)
    }
}

pub fn cannot_write(error: io::Error) -> String {
    format!("the cache cannot be written: {error}")
}

/// The last name of an address, fit for a file's name, so that a finding shows what its file is.
pub fn label(address: &str) -> String {
    let path = address.split(['?', '#']).next().unwrap_or_default().trim_end_matches('/');
    let name = path.rsplit(['/', ':', '@']).next().unwrap_or_default().trim_end_matches(".git");
    let kept = name.chars().filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c)).take(LONGEST_LABEL);
    let label = kept.collect::<String>().trim_matches('.').to_owned();
    if label.is_empty() { "file".into() } else { label }
}
