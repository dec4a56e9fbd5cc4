//! JSON values with spans. YAML readers refuse streams of values and surrogate pairs, and kubectl takes both.

use ecow::{EcoString, EcoVec};

use super::builder::MapBuilder;
use super::{Dialect, Entry, Node, ParseError, ScalarKind, error};
use crate::source::SourceFile;
use crate::support::limits;

/// Reads the value that starts at or after `offset`.
pub fn read(file: &SourceFile, offset: usize, maps: &mut MapBuilder) -> Result<Node, ParseError> {
    Reader { file, offset, maps, entries: Vec::new() }.value(0)
}

struct Reader<'a> {
    file: &'a SourceFile,
    offset: usize,
    maps: &'a mut MapBuilder,
    entries: Vec<Entry>,
}

impl<'a> Reader<'a> {
    fn rest(&self) -> &'a str {
        &self.file.text[self.offset..]
    }

    fn peek(&mut self) -> Option<u8> {
        self.offset = self.file.text.len() - self.rest().trim_ascii_start().len();
        self.rest().bytes().next()
    }

    fn eat(&mut self, wanted: u8) -> bool {
        let found = self.peek() == Some(wanted);
        self.offset += usize::from(found);
        found
    }

    fn expected(&self, what: &str) -> ParseError {
        ParseError::new(error::character_at(self.file, self.offset), format!("JSON needs {what} here"))
    }

    fn value(&mut self, depth: usize) -> Result<Node, ParseError> {
        let first_byte = self.peek();
        let start = self.offset;
        if depth > limits::NESTING {
            return Err(ParseError::too_deep(error::character_at(self.file, start)));
        }
        match first_byte {
            Some(b'{') => {
                let first = self.entries.len();
                self.members(b'}', |reader| reader.entry(depth))?;
                self.maps.finish(&mut self.entries, first, self.file.span(start..self.offset))
            }
            Some(b'[') => {
                let mut items = Vec::new();
                self.members(b']', |reader| reader.value(depth + 1).map(|item| items.push(item)))?;
                Ok(Node::List { span: self.file.span(start..self.offset), items: EcoVec::from(items) })
            }
            Some(b'"') => self.string(),
            _ => self.literal(),
        }
    }

    fn members(
        &mut self,
        closer: u8,
        mut member: impl FnMut(&mut Self) -> Result<(), ParseError>,
    ) -> Result<(), ParseError> {
        self.offset += 1;
        let mut is_first = true;
        while !self.eat(closer) {
            if !std::mem::take(&mut is_first) && !self.eat(b',') {
                return Err(self.expected(&format!("a `,` or a `{}`", char::from(closer))));
            }
            member(self)?;
        }
        Ok(())
    }

    fn entry(&mut self, depth: usize) -> Result<(), ParseError> {
        if self.peek() != Some(b'"') {
            return Err(self.expected("a key in double quotes"));
        }
        let key = self.string()?;
        if !self.eat(b':') {
            return Err(self.expected("a `:`"));
        }
        let value = self.value(depth + 1)?;
        self.entries.push(Entry { key, value });
        Ok(())
    }

    fn string(&mut self) -> Result<Node, ParseError> {
        let bytes = self.rest().as_bytes();
        let (mut last, mut has_escapes) = (1, false);
        loop {
            match bytes.get(last) {
                Some(b'"') => break,
                Some(b'\\') => (last, has_escapes) = (last + 2, true),
                Some(0x20..) => last += 1,
                _ => return Err(self.expected("a string that closes on its line")),
            }
        }
        let quoted = &self.rest()[..=last];
        let text: EcoString = if has_escapes {
            serde_json::from_str::<String>(quoted).map_err(|_| self.expected("a string with valid escapes"))?.into()
        } else {
            quoted[1..last].into()
        };
        let start = self.offset;
        self.offset += quoted.len();
        Ok(Node::string(text, self.file.span(start..self.offset)))
    }

    fn literal(&mut self) -> Result<Node, ParseError> {
        let length = self.rest().bytes().take_while(|b| b.is_ascii_alphanumeric() || b"+-.".contains(b)).count();
        let text = &self.rest()[..length];
        let kind = match text {
            "null" => ScalarKind::Null,
            "true" | "false" => ScalarKind::Bool,
            _ if text.parse::<serde_json::Number>().is_ok() => Dialect::Kubectl.resolve(text),
            _ => return Err(self.expected("a value")),
        };
        self.offset += length;
        Ok(Node::Scalar {
            span: self.file.span(self.offset - length..self.offset),
            kind,
            plain: true,
            text: text.into(),
        })
    }
}
