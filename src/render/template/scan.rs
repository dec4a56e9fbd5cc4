//! The words of an action.

use std::ops::Range;

use super::ast::Extent;
use super::functions::Program;

#[derive(Clone, Debug)]
pub struct SyntaxError {
    pub at: Extent,
    pub message: String,
}

pub type Parsed<T> = Result<T, SyntaxError>;

pub const SPACES: [char; 4] = [' ', '\t', '\r', '\n'];

pub struct Scanner<'t> {
    pub text: &'t str,
    pub offset: usize,
    pub program: Program,
    /// Where the `{{` of this action stands.
    pub action: usize,
    /// The last action ended with ` -}}`.
    trims_next: bool,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { text, offset: 0, program: Program::Helm, action: 0, trims_next: false }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.offset..]
    }

    pub fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.offset).copied()
    }

    /// Points at the action, as far as it stands on the line at which reading stopped.
    pub fn fail<T>(&self, message: impl Into<String>) -> Parsed<T> {
        let line_start = self.text[..self.offset].rfind('\n').map_or(0, |at| at + 1);
        let line = self.rest().lines().next().unwrap_or_default();
        let end = self.offset + line.find("}}").map_or(line.len(), |at| at + 2);
        Err(SyntaxError { at: Extent::new(self.action.max(line_start).min(end)..end), message: message.into() })
    }

    pub fn eat(&mut self, word: &str) -> bool {
        let is_there = self.rest().starts_with(word);
        self.offset += if is_there { word.len() } else { 0 };
        is_there
    }

    /// The text up to the next action, and whether there is one. Its opening is then passed.
    pub fn text_before_action(&mut self) -> (Range<usize>, bool) {
        if std::mem::take(&mut self.trims_next) {
            self.offset = self.text.len() - self.rest().trim_start_matches(SPACES).len();
        }
        let (start, bytes) = (self.offset, self.rest().as_bytes());
        let Some(length) = memchr::memchr_iter(b'{', bytes).find(|at| bytes.get(at + 1) == Some(&b'{')) else {
            self.offset = self.text.len();
            return (start..self.offset, false);
        };
        self.action = start + length;
        self.offset = self.action + 2;
        if matches!(self.rest().as_bytes(), [b'-', b' ' | b'\t' | b'\r' | b'\n', ..]) {
            self.offset += 2;
            return (start..start + self.text[start..self.action].trim_end_matches(SPACES).len(), true);
        }
        (start..self.action, true)
    }

    pub fn skip_comment(&mut self) -> Parsed<bool> {
        if !self.rest().starts_with("/*") {
            return Ok(false);
        }
        let Some(length) = memchr::memmem::find(&self.rest().as_bytes()[2..], b"*/") else {
            return self.fail("a comment is never closed");
        };
        self.offset += length + 4;
        if self.is_at_close() {
            self.close().map(|()| true)
        } else {
            self.fail("`}}` must follow the end of a comment")
        }
    }

    pub fn is_at_close(&self) -> bool {
        matches!(self.rest().as_bytes(), [b'}', b'}', ..] | [b' ' | b'\t' | b'\r' | b'\n', b'-', b'}', b'}', ..])
    }

    /// Whether there were any. The one that belongs to ` -}}` stays.
    pub fn skip_spaces(&mut self) -> bool {
        let start = self.offset;
        while matches!(self.peek(), Some(b' ' | b'\t' | b'\r' | b'\n')) && !self.is_at_close() {
            self.offset += 1;
        }
        self.offset > start
    }

    pub fn close(&mut self) -> Parsed<()> {
        self.skip_spaces();
        if !self.is_at_close() {
            return self.unexpected();
        }
        self.trims_next = self.peek() != Some(b'}');
        self.offset += if self.trims_next { 4 } else { 2 };
        Ok(())
    }

    pub fn unexpected<T>(&mut self) -> Parsed<T> {
        match self.rest().chars().next() {
            Some(character) => self.fail(format!("unexpected `{character}` in an action")),
            None => {
                self.offset = self.action;
                self.fail("an action is never closed")
            }
        }
    }

    /// Letters and digits, perhaps none.
    pub fn peek_word(&self) -> &'t str {
        let rest = self.rest();
        let ascii = rest.bytes().position(|byte| !byte.is_ascii_alphanumeric() && byte != b'_').unwrap_or(rest.len());
        if rest.as_bytes().get(ascii).is_none_or(u8::is_ascii) {
            return &rest[..ascii];
        }
        &rest[..rest.find(|next: char| !next.is_alphanumeric() && next != '_').unwrap_or(rest.len())]
    }

    pub fn word(&mut self) -> Parsed<&'t str> {
        let word = self.peek_word();
        self.offset += word.len();
        match self.peek() {
            None | Some(b' ' | b'\t' | b'\r' | b'\n' | b'.' | b',' | b'|' | b':' | b'(' | b')') => Ok(word),
            _ if self.is_at_close() => Ok(word),
            Some(b'-') => self.fail("a name cannot hold `-`; read such a key with `index`"),
            _ => self.unexpected(),
        }
    }

    /// What stands between the quotes, as written.
    pub fn quoted(&mut self, quote: u8) -> Parsed<&'t str> {
        let (bytes, mut end) = (self.rest().as_bytes(), 1);
        loop {
            match bytes.get(end) {
                Some(byte) if *byte == quote => break,
                Some(_) if quote == b'`' => end += 1,
                Some(b'\\') if bytes.get(end + 1) != Some(&b'\n') => end += 2,
                None | Some(b'\n') => return self.fail("a quote is never closed"),
                Some(_) => end += 1,
            }
        }
        let inner = &self.rest()[1..end];
        self.offset += end + 1;
        Ok(inner)
    }

    pub fn number(&mut self) -> &'t str {
        let (rest, mut end) = (self.rest(), 1);
        while let Some(&byte) = rest.as_bytes().get(end) {
            let is_exponent_sign =
                matches!(byte, b'+' | b'-') && matches!(rest.as_bytes()[end - 1], b'e' | b'E' | b'p' | b'P');
            if !(byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.') || is_exponent_sign) {
                break;
            }
            end += 1;
        }
        self.offset += end;
        &rest[..end]
    }
}
