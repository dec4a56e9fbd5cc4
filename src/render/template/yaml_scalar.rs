//! How Go's YAML libraries spell a string. Checksums depend on every byte of it.

use std::fmt::Write;

use crate::yaml::{Dialect, ScalarKind, is_base_60, respell_timestamp};

/// A line is folded at its first space past this column.
const WIDTH: usize = 80;

#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    /// Behind `toYaml`: version 2, which folds long lines.
    Classic,
    /// Behind `toYamlPretty`: version 3, which indents lists.
    Pretty,
}

pub struct Speller<'o> {
    pub out: &'o mut String,
    pub library: Library,
    /// Of any further lines.
    pub indent: usize,
    pub is_key: bool,
}

pub fn is_break(character: char) -> bool {
    matches!(character, '\n' | '\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn means_something_else(text: &str) -> bool {
    Dialect::Kubectl.resolve(text) != ScalarKind::String
        || (text.starts_with(|first: char| !first.is_alphabetic())
            && (is_base_60(text) || respell_timestamp(text).is_some()))
}

fn looks_like_syntax(text: &str) -> bool {
    let starts_with_sign = match text.as_bytes() {
        [b'-' | b'?' | b':']
        | [b'-' | b'?' | b':', b' ' | b'\t', ..]
        | [b'-', b'-', b'-', ..]
        | [b'.', b'.', b'.', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first),
        [] => true,
    };
    let has_sign = |pair: &[u8]| matches!(pair, [b':', b' ' | b'\t'] | [b' ' | b'\t', b'#']);
    starts_with_sign || text.ends_with([' ', ':']) || text.as_bytes().windows(2).any(has_sign)
}

impl Speller<'_> {
    fn is_printable(&self, character: char) -> bool {
        matches!(character, '\n' | ' '..='~' | '\u{A0}'..='\u{FEFE}' | '\u{FF00}'..='\u{FFFD}')
            || (character == '\t' && self.library == Library::Pretty)
    }

    pub fn write(&mut self, text: &str) {
        let is_simple = text.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        let pairs = || text.chars().zip(text.chars().skip(1));
        let needs_escapes = !is_simple
            && (!text.chars().all(|character| self.is_printable(character))
                || pairs().any(|(first, second)| first == ' ' && is_break(second)));
        if text.contains('\n') {
            return if needs_escapes || text.ends_with(' ') { self.double_quoted(text) } else { self.block(text) };
        }
        if needs_escapes || means_something_else(text) || (!is_simple && text.contains(['\t', '\u{2028}', '\u{2029}']))
        {
            self.double_quoted(text);
        } else if looks_like_syntax(text) {
            self.out.push('\'');
            self.folded(&text.replace('\'', "''"));
            self.out.push('\'');
        } else {
            self.folded(text);
        }
    }

    fn may_fold(&self) -> bool {
        self.library == Library::Classic && !self.is_key
    }

    fn column(&self) -> usize {
        self.out.rsplit('\n').next().unwrap_or_default().chars().count()
    }

    fn break_line(&mut self) -> usize {
        self.out.push('\n');
        self.out.extend(std::iter::repeat_n(' ', self.indent));
        self.indent
    }

    fn folded(&mut self, text: &str) {
        if !self.may_fold() || !text.contains(' ') {
            return self.out.push_str(text);
        }
        let (mut column, bytes) = (self.column(), text.as_bytes());
        for (at, character) in text.char_indices() {
            let is_lone_space = character == ' '
                && at > 0
                && bytes[at - 1] != b' '
                && bytes.get(at + 1).is_some_and(|next| *next != b' ');
            if is_lone_space && column > WIDTH {
                column = self.break_line();
            } else {
                self.out.push(character);
                column += 1;
            }
        }
    }

    fn double_quoted(&mut self, text: &str) {
        self.out.push('"');
        let (mut column, bytes) = (self.column(), text.as_bytes());
        for (at, character) in text.char_indices() {
            let is_inner_space = character == ' ' && at > 0 && bytes[at - 1] != b' ' && at + 1 < bytes.len();
            if is_inner_space && column > WIDTH && self.may_fold() {
                column = self.break_line();
                if bytes[at + 1] == b' ' {
                    self.out.push('\\');
                    column += 1;
                }
            } else if self.is_printable(character) && !is_break(character) && !matches!(character, '"' | '\\' | '\t') {
                self.out.push(character);
                column += 1;
            } else {
                let before = self.out.len();
                escape(character, self.out);
                column += self.out.len() - before;
            }
        }
        self.out.push('"');
    }

    fn block(&mut self, text: &str) {
        self.out.push_str(if text.starts_with([' ', '\n']) { "|2" } else { "|" });
        match text.strip_suffix('\n') {
            None => self.out.push('-'),
            Some(rest) if rest.is_empty() || rest.ends_with('\n') => self.out.push('+'),
            Some(_) => {}
        }
        for line in text.split('\n') {
            if line.is_empty() {
                self.out.push('\n');
            } else {
                self.break_line();
                self.out.push_str(line);
            }
        }
    }
}

fn escape(character: char, out: &mut String) {
    const NAMED: [(char, char); 15] = [
        ('\0', '0'),
        ('\x07', 'a'),
        ('\x08', 'b'),
        ('\t', 't'),
        ('\n', 'n'),
        ('\x0B', 'v'),
        ('\x0C', 'f'),
        ('\r', 'r'),
        ('\x1B', 'e'),
        ('"', '"'),
        ('\\', '\\'),
        ('\u{85}', 'N'),
        ('\u{A0}', '_'),
        ('\u{2028}', 'L'),
        ('\u{2029}', 'P'),
    ];
    let _ = match (NAMED.iter().find(|(known, _)| *known == character), character as u32) {
        (Some((_, letter)), _) => write!(out, "\\{letter}"),
        (None, code @ ..=0xFF) => write!(out, "\\x{code:02X}"),
        (None, code @ ..=0xFFFF) => write!(out, "\\u{code:04X}"),
        (None, code) => write!(out, "\\U{code:08X}"),
    };
}
