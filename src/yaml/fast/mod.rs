//! A reader for the plain block YAML that nearly all manifests are written in, several times faster than libyaml.
//!
//! It never reports an error. At anything unusual it gives up, and the complete reader takes the document. A property
//! test holds the two to the same tree and spans.

mod flow;
mod scalars;
#[cfg(test)]
mod tests;
mod words;

use std::ops::Range;

use super::builder::{MapBuilder, take_from};
use super::{Entry, Node, ScalarKind};
use crate::source::{FileId, SourceFile, Span};
use crate::support::limits;

/// A parser looks only 1,024 characters ahead for the colon of a key.
pub const LONGEST_KEY: usize = 1000;

/// `None` when the document in `range` is not plain; `Some(None)` when it is empty.
pub fn read(file: &SourceFile, range: Range<usize>, maps: &mut MapBuilder) -> Option<Option<Node>> {
    if !has_only_plain_characters(&file.text[range.clone()]) {
        return None;
    }
    let text = &file.text[..range.end];
    let mut reader = Reader {
        file: file.id,
        text,
        bytes: text.as_bytes(),
        offset: range.start,
        line_start: range.start,
        indent: None,
        last_end: range.start,
        maps,
        entries: Vec::with_capacity(32),
        items: Vec::new(),
    };
    reader.find_content()?;
    if reader.indent.is_none() {
        return Some(None);
    }
    let root = reader.block(None, 0)?;
    reader.indent.is_none().then_some(Some(root))
}

/// Returns whether this reader took the file.
#[cfg(any(test, fuzzing))]
pub fn assert_readers_agree(file: &SourceFile) -> bool {
    let (text, new_maps) = (&file.text, || MapBuilder::new(super::Dialect::Kubectl));
    let (mut own_maps, mut full_maps) = (new_maps(), new_maps());
    let Some(root) = read(file, 0..text.len(), &mut own_maps) else { return false };
    let full =
        super::events::read(file, 0..text.len(), &mut full_maps).unwrap_or_else(|error| panic!("{text:?}: {error:?}"));
    assert_eq!(full.refusal, None, "{text:?}");
    assert_eq!((root, own_maps.duplicates, None), (full.root, full_maps.duplicates, full.ignored_rest), "{text:?}");
    true
}

/// No tab, carriage return or other character that YAML treats specially.
fn has_only_plain_characters(text: &str) -> bool {
    // A fold without early exit is vectorized.
    let is_ascii_text = |byte: u8| matches!(byte, b' '..=b'~') | (byte == b'\n');
    let is_special =
        |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}');
    text.bytes().fold(true, |all, byte| all & is_ascii_text(byte)) || text.chars().all(|c| c == '\n' || !is_special(c))
}

/// Each method that reads a block value leaves the reader at the next line with content.
struct Reader<'a> {
    file: FileId,
    text: &'a str,
    bytes: &'a [u8],
    offset: usize,
    line_start: usize,
    /// Of the current line; `None`, which is less than any, at the end of the document.
    indent: Option<usize>,
    /// Where the last value ended.
    last_end: usize,
    maps: &'a mut MapBuilder,
    entries: Vec<Entry>,
    items: Vec<Node>,
}

impl Reader<'_> {
    /// The end of the text reads as a line break.
    fn byte(&self, offset: usize) -> u8 {
        self.bytes.get(offset).copied().unwrap_or(b'\n')
    }

    fn is_blank(&self, offset: usize) -> bool {
        matches!(self.byte(offset), b' ' | b'\n')
    }

    #[inline(always)]
    fn after_spaces(&self, mut offset: usize) -> usize {
        while let Some(word) = self.bytes.get(offset..offset + 8).and_then(<[u8]>::first_chunk) {
            let others = u64::from_le_bytes(*word) ^ u64::from_le_bytes([b' '; 8]);
            offset += others.trailing_zeros() as usize / 8;
            if others != 0 {
                return offset;
            }
        }
        while self.byte(offset) == b' ' {
            offset += 1;
        }
        offset
    }

    fn line_end(&self, offset: usize) -> usize {
        let rest = self.bytes.get(offset..).unwrap_or_default();
        memchr::memchr(b'\n', rest).map_or(self.bytes.len(), |length| offset + length)
    }

    fn span_from(&self, start: usize) -> Span {
        Span::new(self.file, start..self.last_end)
    }

    /// From the start of a line, passes blank lines and comments.
    fn find_content(&mut self) -> Option<()> {
        while self.offset < self.bytes.len() {
            self.line_start = self.offset;
            let content = self.after_spaces(self.offset);
            match self.byte(content) {
                b'\n' => self.offset = content + 1,
                b'#' => self.offset = self.line_end(content) + 1,
                // Perhaps a document marker.
                b'.' | b'-' if content == self.line_start && self.byte(content + 1) == self.byte(content) => {
                    return None;
                }
                _ => {
                    (self.offset, self.indent) = (content, Some(content - self.line_start));
                    return Some(());
                }
            }
        }
        self.indent = None;
        Some(())
    }

    /// Gives up unless only spaces and a comment are left on the line.
    fn finish_line(&mut self) -> Option<()> {
        let rest = self.after_spaces(self.offset);
        self.offset = match self.byte(rest) {
            b'\n' => rest + 1,
            b'#' if self.byte(rest - 1) == b' ' => self.line_end(rest) + 1,
            _ => return None,
        };
        self.find_content()
    }

    fn is_at_dash(&self) -> bool {
        self.byte(self.offset) == b'-' && self.is_blank(self.offset + 1)
    }

    /// A value that starts a line or follows a dash, in a collection indented by `parent`.
    fn block(&mut self, parent: Option<usize>, depth: usize) -> Option<Node> {
        let column = self.offset - self.line_start;
        if depth >= limits::NESTING {
            None
        } else if self.is_at_dash() {
            self.list(column, depth)
        } else if self.is_at_key() {
            self.map(column, depth)
        } else {
            self.leaf(parent?, depth)
        }
    }

    fn is_at_key(&mut self) -> bool {
        let start = self.offset;
        let is_key = self.word_key().is_some() || self.key().is_some();
        self.offset = start;
        is_key
    }

    /// Reads a key and its colon.
    fn key(&mut self) -> Option<Node> {
        let start = self.offset;
        let key = match self.byte(start) {
            b'"' | b'\'' => self.quoted().filter(|_| self.line_end(start) >= self.offset)?,
            _ => self.plain_on_one_line()?,
        };
        let is_key = self.byte(self.offset) == b':' && self.is_blank(self.offset + 1);
        self.offset += 1;
        (is_key && self.offset - start < LONGEST_KEY).then_some(key)
    }

    fn map(&mut self, column: usize, depth: usize) -> Option<Node> {
        let (start, first) = (self.offset, self.entries.len());
        loop {
            if let Some(key) = self.word_key() {
                self.offset = key.end + 1;
                let value = match self.word_value(column) {
                    Some(word) => self.word(word),
                    None => self.value(column, depth)?,
                };
                self.entries.push(Entry { key: self.word(key), value });
            } else {
                let entry = Entry { key: self.key()?, value: self.value(column, depth)? };
                self.entries.push(entry);
            }
            match self.indent {
                Some(indent) if indent == column => {}
                Some(indent) if indent > column => return None,
                _ => return self.finish_map(first, start),
            }
        }
    }

    /// What follows the colon of a key.
    fn value(&mut self, column: usize, depth: usize) -> Option<Node> {
        if self.pass_to_value()? { self.leaf(column, depth + 1) } else { self.value_below(column, true, depth) }
    }

    fn finish_map(&mut self, first: usize, start: usize) -> Option<Node> {
        let span = self.span_from(start);
        self.maps.finish(&mut self.entries, first, span).ok()
    }

    fn list(&mut self, column: usize, depth: usize) -> Option<Node> {
        let (start, first) = (self.offset, self.items.len());
        loop {
            self.offset += 1;
            let is_on_same_line = self.pass_to_value()?;
            let item = if is_on_same_line {
                self.block(Some(column), depth + 1)
            } else {
                self.value_below(column, false, depth)
            };
            self.items.push(item?);
            match self.indent {
                Some(indent) if indent == column && self.is_at_dash() => {}
                Some(indent) if indent > column => return None,
                _ => return Some(self.finish_list(first, start)),
            }
        }
    }

    fn finish_list(&mut self, first: usize, start: usize) -> Node {
        let items = take_from(&mut self.items, first);
        Node::List { span: self.span_from(start), items }
    }

    /// From after a colon or a dash to the next content, and whether that is on the same line.
    #[inline(always)]
    fn pass_to_value(&mut self) -> Option<bool> {
        self.last_end = self.offset;
        if self.byte(self.offset) == b'\n' {
            self.offset += 1;
            return self.find_content().map(|()| false);
        }
        self.offset = self.after_spaces(self.offset);
        if matches!(self.byte(self.offset), b'\n' | b'#') { self.finish_line().map(|()| false) } else { Some(true) }
    }

    /// The value of a colon or a dash that ends its line.
    #[inline(always)]
    fn value_below(&mut self, column: usize, is_in_map: bool, depth: usize) -> Option<Node> {
        // A list may stand as far left as its key.
        if self.indent > Some(column) || (is_in_map && self.indent == Some(column) && self.is_at_dash()) {
            return self.block(Some(column), depth + 1);
        }
        let span = self.span_from(self.last_end);
        Some(Node::Scalar { span, kind: ScalarKind::Null, plain: true, text: "".into() })
    }

    /// A value that is no block collection.
    fn leaf(&mut self, parent: usize, depth: usize) -> Option<Node> {
        let leaf = match self.byte(self.offset) {
            b'|' | b'>' => return self.block_scalar(parent),
            b'"' | b'\'' => self.quoted()?,
            b'[' | b'{' => self.flow(depth)?,
            _ => return self.plain(parent),
        };
        self.finish_line().map(|()| leaf)
    }
}
