//! Spans of a check, as the locations that the editor knows.

use std::path::{Path, PathBuf};

use foldhash::HashMap;
use serde_json::{Value, json};

use super::analysis::Target;
use super::buffers::Buffers;
use super::columns::{ColumnUnit, Columns};
use super::uri::uri_of;
use crate::source::{Disk, FileId, Sources, Span, normalize, real_path_to_be};

pub struct Places<'a> {
    sources: &'a Sources,
    target: &'a Target,
    pub buffers: &'a Buffers,
    unit: ColumnUnit,
    files: HashMap<FileId, (String, Columns<'a>)>,
}

impl<'a> Places<'a> {
    pub fn new(sources: &'a Sources, target: &'a Target, buffers: &'a Buffers, unit: ColumnUnit) -> Self {
        Self { sources, target, buffers, unit, files: HashMap::default() }
    }

    /// The URI of a file, and its columns.
    pub fn file(&mut self, id: FileId) -> &(String, Columns<'a>) {
        let Self { sources, target, buffers, unit, .. } = *self;
        self.files.entry(id).or_insert_with(|| {
            let file = sources.file(id);
            let path = file.path.clone().unwrap_or_else(|| normalize(&target.real_folder.join(&file.name)));
            // Text that no file holds, such as a link's, is only named after the path.
            let real = if file.path.is_some() { real_path_to_be(&Disk, &path) } else { path };
            let has_mark = buffers.open.get(&real).is_some_and(|buffer| buffer.has_mark);
            (uri_for(&real, target, buffers), Columns::new(&file.text, unit, has_mark))
        })
    }

    pub fn range(&mut self, span: Span) -> Value {
        self.file(span.file).1.range(span.range())
    }

    pub fn location(&mut self, span: Span) -> Value {
        json!({"range": self.range(span), "uri": self.file(span.file).0})
    }

    pub fn start_of(&self, real_path: &Path) -> Value {
        let start = json!({"line": 0, "character": 0});
        json!({"range": {"start": start, "end": start}, "uri": uri_for(real_path, self.target, self.buffers)})
    }
}

/// The editor may know a file by a link, and would take its real path for another file.
pub fn uri_for(real_path: &Path, target: &Target, buffers: &Buffers) -> String {
    if let Some(buffer) = buffers.open.get(real_path) {
        return buffer.uri.clone();
    }
    let below = real_path.strip_prefix(&target.real_folder);
    uri_of(&below.map_or_else(|_| PathBuf::from(real_path), |below| target.folder.join(below)))
}
