//! The text of every file that was read, and spans into it.

use std::ops::Range;
use std::path::PathBuf;
use std::sync::{Mutex, OnceLock, PoisonError};

use super::{Encoding, Trail};

/// Columns are counted from the nearest multiple of this, so that a line of megabytes is not scanned for each finding.
const BLOCK_BYTES: usize = 4096;

/// Handed out in the order that threads finish reading, so it has no order: sort by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileId(u32);

impl FileId {
    /// That of the text which was added at this position.
    pub fn at(position: usize) -> Self {
        Self(position as u32)
    }

    pub fn position(self) -> usize {
        self.0 as usize
    }
}

/// A range of bytes in a file's decoded text.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The limit on file size keeps every offset within 32 bits.
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Counted from 1, with columns in characters.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

#[derive(Debug)]
pub struct SourceFile {
    pub id: FileId,
    /// What reports call it.
    pub name: String,
    /// Absolute. `None` for text that no file holds, such as standard input.
    pub path: Option<PathBuf>,
    pub text: String,
    pub encoding: Encoding,
    line_starts: OnceLock<Vec<u32>>,
    characters_before_block: OnceLock<Vec<usize>>,
    trail: OnceLock<Box<Trail>>,
    hidden: Mutex<Vec<Range<usize>>>,
}

impl SourceFile {
    fn new(id: FileId, name: String, path: Option<PathBuf>, text: String, encoding: Encoding) -> Self {
        let (line_starts, characters_before_block, trail, hidden) = Default::default();
        Self { id, name, path, text, encoding, line_starts, characters_before_block, trail, hidden }
    }

    /// For text that is only parsed, and whose spans are never shown.
    pub fn detached(text: String) -> Self {
        Self::new(FileId(u32::MAX), String::new(), None, text, Encoding::Utf8)
    }

    /// Set if it is the output of a template.
    pub fn trail(&self) -> Option<&Trail> {
        self.trail.get().map(Box::as_ref)
    }

    /// Keeps a part out of every report.
    pub fn hide(&self, range: Range<usize>) {
        self.hidden.lock().unwrap_or_else(PoisonError::into_inner).push(range);
    }

    pub fn hidden(&self) -> Vec<Range<usize>> {
        self.hidden.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    pub fn span(&self, range: Range<usize>) -> Span {
        Span::new(self.id, range)
    }

    /// The place for a finding about the file as a whole.
    pub fn start(&self) -> Span {
        self.span(0..0)
    }

    fn line_starts(&self) -> &[u32] {
        self.line_starts.get_or_init(|| {
            let after_breaks = memchr::memchr_iter(b'\n', self.text.as_bytes()).map(|at| at as u32 + 1);
            std::iter::once(0).chain(after_breaks).collect()
        })
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start as usize <= offset)
    }

    /// The bytes of a line counted from 1, without its line break. Empty past the end.
    pub fn line_range(&self, line: usize) -> Range<usize> {
        let start_of = |index: usize| self.line_starts().get(index).map_or(self.text.len(), |&start| start as usize);
        let start = start_of(line.saturating_sub(1));
        start..start + self.text[start..start_of(line)].trim_end_matches(['\r', '\n']).len()
    }

    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_of(offset);
        let start = self.line_starts()[line - 1] as usize;
        let before = match self.text.as_bytes().get(start..offset) {
            Some(long) if long.len() > BLOCK_BYTES => self.characters_before(offset) - self.characters_before(start),
            short => characters(short.unwrap_or_default()),
        };
        Position { line, column: before + 1 }
    }

    fn characters_before(&self, offset: usize) -> usize {
        let (bytes, block) = (self.text.as_bytes(), offset / BLOCK_BYTES);
        let totals = self.characters_before_block.get_or_init(|| {
            let mut totals = vec![0];
            bytes.chunks(BLOCK_BYTES).for_each(|chunk| totals.push(totals[totals.len() - 1] + characters(chunk)));
            totals
        });
        totals[block] + characters(&bytes[block * BLOCK_BYTES..offset])
    }
}

fn characters(utf8: &[u8]) -> usize {
    utf8.iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
}

/// Each line without its trailing white space, and where it starts if `text` starts at `base`.
pub fn lines_with_offsets(text: &str, base: usize) -> impl Iterator<Item = (usize, &str)> {
    text.split_inclusive('\n').scan(base, |next, line| {
        let start = std::mem::replace(next, *next + line.len());
        Some((start, line.trim_end()))
    })
}

/// Every text of one run. Threads add to it while others hold references into it.
#[derive(Debug, Default)]
pub struct Sources {
    files: boxcar::Vec<SourceFile>,
}

impl Sources {
    pub fn add(&self, name: String, path: Option<PathBuf>, text: String, encoding: Encoding) -> &SourceFile {
        let index = self.files.push_with(|index| SourceFile::new(FileId(index as u32), name, path, text, encoding));
        &self.files[index]
    }

    /// Adds text that no file holds.
    pub fn add_text(&self, name: impl Into<String>, text: impl Into<String>) -> &SourceFile {
        self.add(name.into(), None, text.into(), Encoding::Utf8)
    }

    /// Adds the output of the template that has this name.
    pub fn add_rendered(&self, name: String, text: String, trail: Trail) -> &SourceFile {
        let file = self.add_text(name, text);
        file.trail.get_or_init(|| trail.into());
        file
    }

    /// Adds a file from elsewhere once more, so that findings in it point at the line that asks for it.
    pub fn add_foreign_copy(&self, original: &SourceFile, requested_at: Span) -> &SourceFile {
        let copy = self.add(original.name.clone(), None, original.text.clone(), original.encoding);
        copy.trail.get_or_init(|| Trail::of_foreign_text(original.span(0..original.text.len()), requested_at).into());
        copy
    }

    pub fn file(&self, id: FileId) -> &SourceFile {
        &self.files[id.0 as usize]
    }

    /// In the order added, which is not fixed where several threads add.
    pub fn iter(&self) -> impl Iterator<Item = &SourceFile> {
        self.files.iter().map(|(_, file)| file)
    }

    /// Marks every text so far as that of an earlier commit, which no file on the disk holds.
    pub fn move_to_commit(&mut self, commit: &str) {
        for index in 0..self.files.count() {
            if let Some(file) = self.files.get_mut(index) {
                (file.name, file.path) = (format!("{commit}:{}", file.name), None);
            }
        }
    }

    pub fn text(&self, span: Span) -> &str {
        self.file(span.file).text.get(span.range()).unwrap_or_default()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_characters_and_lines_drop_their_break() {
        let sources = Sources::default();
        let file = sources.add_text("a.yaml", "a: 1\r\nzoë: 2");
        assert_eq!(file.position(12), Position { line: 2, column: 6 });
        assert_eq!(&file.text[file.line_range(1)], "a: 1");
        assert_eq!(&file.text[file.line_range(2)], "zoë: 2");
        assert!(file.line_range(3).is_empty());
        let long = sources.add_text("b.yaml", format!("é\n{}", "é".repeat(3 * BLOCK_BYTES)));
        assert_eq!(long.position(long.text.len()), Position { line: 2, column: 3 * BLOCK_BYTES + 1 });
    }
}
