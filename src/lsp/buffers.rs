//! The files that are open in the editor.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::uri;
use crate::source::{Disk, Encoding, EntryKind, FileSystem, Overlay, decode, real_path_to_be};

pub struct Buffer {
    /// As the editor spells it.
    pub uri: String,
    pub version: Option<i64>,
    /// The editor shows a byte order mark as a character.
    pub has_mark: bool,
    /// How it will be saved.
    encoding: Encoding,
}

#[derive(Default)]
pub struct Buffers {
    /// By real path.
    pub open: BTreeMap<PathBuf, Buffer>,
    pub overlay: Overlay,
}

/// What buffers are known by. `None` for what is no local file.
pub fn real_path_of(uri: &str) -> Option<PathBuf> {
    uri::path_of(uri).map(|path| real_path_to_be(&Disk, &path))
}

impl Buffers {
    /// Returns whether a check would now read other bytes.
    pub fn set(&mut self, uri: &str, version: Option<i64>, text: &str) -> bool {
        let Some(path) = self.path_of_open(uri).or_else(|| real_path_of(uri)) else { return false };
        let (before, encoding) = match self.open.get(&path) {
            Some(buffer) => (self.overlay.rewritten.remove(&path), buffer.encoding),
            None => {
                let saved = saved_bytes(&path);
                (saved.clone(), saved.map_or(Encoding::Utf8, |bytes| decode(bytes).1))
            }
        };
        let unmarked = text.strip_prefix('\u{FEFF}');
        let bytes = encoding.encode(unmarked.unwrap_or(text));
        let has_changed = before.as_ref() != Some(&bytes);
        self.overlay.rewritten.insert(path.clone(), bytes);
        self.open.insert(path, Buffer { uri: uri.to_owned(), version, has_mark: unmarked.is_some(), encoding });
        has_changed
    }

    pub fn close(&mut self, uri: &str) {
        if let Some(path) = self.path_of_open(uri) {
            self.open.remove(&path);
            self.overlay.rewritten.remove(&path);
        }
    }

    /// A link may have changed since the file was opened.
    fn path_of_open(&self, uri: &str) -> Option<PathBuf> {
        self.open.iter().find(|(_, buffer)| buffer.uri == uri).map(|(path, _)| path.clone())
    }
}

fn saved_bytes(path: &Path) -> Option<Vec<u8>> {
    Disk.kind(path).ok().filter(|kind| *kind == EntryKind::File)?;
    Disk.read(path).ok()
}
