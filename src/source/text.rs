//! The text of a file. Of a large one that is only context, the bulk can stay on the disk until something asks for it.

use std::fs::File;
use std::io::{self, Read};
use std::ops::{Deref, Range};
use std::path::{Path, PathBuf};
use std::str::Utf8Error;
use std::sync::OnceLock;

use super::encoding::{UTF8_BOM, decode};
use super::{Disk, Encoding, FileSystem};
use crate::{limits, workers};

/// How much of a file is in memory at once. It fits a core's cache.
const WINDOW_BYTES: usize = 128 << 10;
const SMALLEST_EXTRACTED: usize = 8 << 10;
/// Stands for each part that an extract leaves out. After a colon, it is a YAML value.
const MARK: &str = " ''";

/// Is given a file in pieces, of which all but the first start with a line break and all end before one.
/// It answers with the parts of each that can be left out, in order.
pub type Omit<'a> = dyn FnMut(&[u8]) -> Vec<Range<usize>> + 'a;

/// Reads as the whole text, which for an [`Extract`] means reading the file again.
#[derive(Debug)]
pub struct Text {
    whole: OnceLock<String>,
    extract: Option<Box<Extract>>,
}

/// A file's text with a mark in place of some parts.
#[derive(Debug)]
pub struct Extract {
    pub short: String,
    cuts: Vec<Cut>,
    path: PathBuf,
}

#[derive(Debug)]
struct Cut {
    /// Where its mark starts in the short text.
    mark: usize,
    omitted: Range<usize>,
}

impl From<String> for Text {
    fn from(whole: String) -> Self {
        Self { whole: whole.into(), extract: None }
    }
}

impl From<Extract> for Text {
    fn from(extract: Extract) -> Self {
        match extract.cuts.is_empty() {
            true => extract.short.into(),
            false => Self { whole: OnceLock::new(), extract: Some(Box::new(extract)) },
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        self.whole.get_or_init(|| self.extract().map(Extract::read_whole).unwrap_or_default())
    }
}

impl Text {
    pub(super) fn decode(bytes: Vec<u8>) -> (Self, Encoding) {
        let (text, encoding) = decode(bytes);
        (text.into(), encoding)
    }

    /// Reads the file at `path` without ever holding all of it, unless it is small or unusual.
    pub(super) fn read_extract(mut file: File, path: &Path, omit: &mut Omit) -> io::Result<(Self, Encoding)> {
        let mut window = Vec::with_capacity(SMALLEST_EXTRACTED);
        if !fill(&mut window, &mut file, SMALLEST_EXTRACTED)? {
            // The copy has no spare room.
            return Ok(Self::decode(window.clone()));
        }
        let extract = if window.starts_with(UTF8_BOM) { None } else { Extract::read(window, file, path, omit)? };
        extract.map_or_else(|| Disk.read(path).map(Self::decode), |extract| Ok((extract.into(), Encoding::Utf8)))
    }

    pub fn extract(&self) -> Option<&Extract> {
        self.extract.as_deref()
    }

    /// The whole text if it is in memory, else the extract.
    pub fn at_hand(&self) -> &str {
        self.whole.get().or(self.extract().map(|extract| &extract.short)).map_or("", String::as_str)
    }

    /// Like [`str::get`]. It reads the file only for a range that the extract lacks.
    pub fn part(&self, range: Range<usize>) -> Option<&str> {
        match self.whole.get() {
            Some(whole) => whole.get(range),
            None => self.extract()?.kept(range.clone()).or_else(|| self.get(range)),
        }
    }
}

impl Extract {
    /// `None` for a file that is too large, is no UTF-8 or has an overlong line. What follows the last break is kept.
    fn read(mut window: Vec<u8>, mut file: File, path: &Path, omit: &mut Omit) -> io::Result<Option<Self>> {
        let (mut extract, mut offset) = (Self { short: String::new(), cuts: Vec::new(), path: path.to_owned() }, 0);
        loop {
            let has_more = fill(&mut window, &mut file, WINDOW_BYTES)?;
            let end = memchr::memrchr(b'\n', &window).unwrap_or_default();
            let is_too_long = (has_more && end == 0) || offset + window.len() > limits::FILE_BYTES as usize;
            if is_too_long || extract.push(&window[..end], offset, omit).is_err() {
                return Ok(None);
            }
            if !has_more {
                let outcome = extract.push(&window[end..], offset + end, &mut |_| Vec::new());
                return Ok(outcome.ok().map(|()| extract));
            }
            window.drain(..end);
            offset += end;
        }
    }

    /// `lines` start at `offset` in the file.
    fn push(&mut self, lines: &[u8], offset: usize, omit: &mut Omit) -> Result<(), Utf8Error> {
        let mut copied = 0;
        for part in omit(lines) {
            self.short.push_str(str::from_utf8(&lines[std::mem::replace(&mut copied, part.end)..part.start])?);
            if !lines[part.clone()].is_ascii() {
                str::from_utf8(&lines[part.clone()])?;
            }
            let omitted = offset + part.start..offset + part.end;
            match self.cuts.last_mut().filter(|last| last.omitted.end == omitted.start) {
                Some(last) => last.omitted.end = omitted.end,
                None => {
                    self.cuts.push(Cut { mark: self.short.len(), omitted });
                    self.short.push_str(MARK);
                }
            }
        }
        self.short.push_str(str::from_utf8(&lines[copied..])?);
        Ok(())
    }

    /// Where each part that is left out starts in the short text.
    pub fn marks(&self) -> impl ExactSizeIterator<Item = usize> {
        self.cuts.iter().map(|cut| cut.mark)
    }

    /// An offset in the short text as one in the file. The end of a mark is the end of what it stands for.
    pub fn offset_in_file(&self, offset: usize) -> usize {
        match self.cuts[..self.cuts.partition_point(|cut| cut.mark < offset)].last() {
            None => offset,
            Some(cut) if offset < cut.mark + MARK.len() => cut.omitted.start + 1,
            Some(cut) => cut.omitted.end + (offset - cut.mark - MARK.len()),
        }
    }

    fn kept(&self, range: Range<usize>) -> Option<&str> {
        let (before, after) = self.cuts.split_at(self.cuts.partition_point(|cut| cut.omitted.end <= range.start));
        let start = before.last().map_or(range.start, |cut| cut.mark + MARK.len() + (range.start - cut.omitted.end));
        let is_kept = after.first().is_none_or(|next| range.end <= next.omitted.start);
        self.short.get(start..start + range.len()).filter(|_| is_kept)
    }

    /// If the file has changed meanwhile, blanks stand for what was left out, so that every span still fits.
    fn read_whole(&self) -> String {
        let length = self.offset_in_file(self.short.len());
        let starts = std::iter::once(0).chain(self.cuts.iter().map(|cut| cut.omitted.end));
        let ends = self.cuts.iter().map(|cut| cut.omitted.start).chain([length]);
        let pieces = starts.zip(ends).map(|(start, end)| (start, self.kept(start..end).unwrap_or_default()));
        let fits = |whole: &String| {
            whole.len() == length && pieces.clone().all(|(at, piece)| whole.get(at..at + piece.len()) == Some(piece))
        };
        let read = Disk.read(&self.path).ok().and_then(|bytes| String::from_utf8(bytes).ok());
        read.filter(fits).unwrap_or_else(|| {
            pieces.fold(String::new(), |text, (at, piece)| {
                let blanks = " ".repeat(at - text.len());
                text + &blanks + piece
            })
        })
    }
}

/// Reads until the window has `length` bytes. `false` if the file ends first.
fn fill(window: &mut Vec<u8>, file: &mut File, length: usize) -> io::Result<bool> {
    let room = length - window.len();
    window.reserve_exact(room);
    let read = file.take(room as u64).read_to_end(window)?;
    workers::expect_work(read);
    Ok(read == room)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Leaves out the indented lines.
    fn read(folder: &tempfile::TempDir, content: &[u8]) -> (Text, Encoding) {
        let path = folder.path().join("file.yaml");
        std::fs::write(&path, content).unwrap();
        let mut omit = |lines: &[u8]| {
            let breaks: Vec<usize> = memchr::memchr_iter(b'\n', lines).chain([lines.len()]).collect();
            breaks.windows(2).map(|it| it[0]..it[1]).filter(|line| lines[line.clone()].starts_with(b"\n ")).collect()
        };
        Text::read_extract(File::open(&path).unwrap(), &path, &mut omit).unwrap()
    }

    fn with_bulk(lines: usize) -> String {
        format!("a:{0}\nb: é\nc:{0}\nd: 1\n", "\n  bülk".repeat(lines))
    }

    #[test]
    fn the_file_is_read_again_only_for_what_the_extract_lacks() {
        let folder = tempfile::tempdir().unwrap();
        for whole in [with_bulk(1000), with_bulk(WINDOW_BYTES / 8 - 1), with_bulk(WINDOW_BYTES / 2)] {
            let ((text, _), middle) = (read(&folder, whole.as_bytes()), whole.find("b:").unwrap());
            let parts = [0..2, middle..middle + 8, whole.len() - 5..whole.len()].map(|range| text.part(range));
            assert_eq!(parts, ["a:", "b: é\nc:", "d: 1\n"].map(Some));
            assert_eq!(text.at_hand(), "a: ''\nb: é\nc: ''\nd: 1\n");
            assert_eq!([2, 5, 6].map(|at| text.extract().unwrap().offset_in_file(at)), [2, middle - 1, middle]);
            assert_eq!((text.part(0..6), text.at_hand()), (Some("a:\n  b"), &*whole));
        }
    }

    #[test]
    fn a_last_line_without_a_break_is_kept() {
        let (text, _) = read(&tempfile::tempdir().unwrap(), (with_bulk(1000) + "  last").as_bytes());
        assert_eq!(text.at_hand(), "a: ''\nb: é\nc: ''\nd: 1\n  last");
    }

    #[test]
    fn a_small_or_unusual_file_is_read_whole() {
        let (folder, large) = (tempfile::tempdir().unwrap(), with_bulk(WINDOW_BYTES / 4));
        let long_line = format!("{large}e: {}\n", "x".repeat(WINDOW_BYTES));
        let encoded = [Encoding::Utf8Bom, Encoding::Utf16Le].map(|encoding| encoding.encode(&large));
        let garbled = [b"e: \xE9\n", b"  e\xE9\n"].map(|line| [large.as_bytes(), line].concat());
        let plain = ["", &with_bulk(2), &long_line].map(|text| text.as_bytes().to_vec());
        for bytes in plain.into_iter().chain(encoded).chain(garbled) {
            let (text, encoding) = read(&folder, &bytes);
            assert_eq!((text.at_hand().to_owned(), encoding), decode(bytes));
        }
    }

    #[test]
    fn a_file_that_changes_meanwhile_keeps_the_text_that_was_checked() {
        let (folder, whole) = (tempfile::tempdir().unwrap(), with_bulk(1000));
        let (text, _) = read(&folder, whole.as_bytes());
        std::fs::write(folder.path().join("file.yaml"), whole.replace("d: 1", "d: 2")).unwrap();
        assert_eq!(&*text, format!("a:{0}\nb: é\nc:{0}\nd: 1\n", " ".repeat(8000)));
    }
}
