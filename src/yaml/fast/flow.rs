//! `[...]` and `{...}` that close on their line.

use super::{LONGEST_KEY, Reader};
use crate::support::limits;
use crate::yaml::{Entry, Node};

impl Reader<'_> {
    pub(super) fn flow(&mut self, depth: usize) -> Option<Node> {
        let start = self.offset;
        match self.byte(start) {
            _ if depth >= limits::NESTING => None,
            b'[' => {
                let first = self.items.len();
                self.flow_members(b']', |reader| reader.flow(depth + 1).map(|item| reader.items.push(item)))?;
                Some(self.finish_list(first, start))
            }
            b'{' => {
                let first = self.entries.len();
                self.flow_members(b'}', |reader| reader.flow_entry(depth))?;
                self.finish_map(first, start)
            }
            b'"' | b'\'' => self.quoted().filter(|_| !self.bytes[start..self.offset].contains(&b'\n')),
            _ => self.plain_in_flow(),
        }
    }

    fn flow_members(&mut self, closer: u8, mut member: impl FnMut(&mut Self) -> Option<()>) -> Option<()> {
        self.offset = self.after_spaces(self.offset + 1);
        while self.byte(self.offset) != closer {
            member(self)?;
            self.offset = self.after_spaces(self.offset);
            match self.byte(self.offset) {
                b',' => self.offset = self.after_spaces(self.offset + 1),
                byte if byte == closer => {}
                _ => return None,
            }
        }
        self.offset += 1;
        self.last_end = self.offset;
        Some(())
    }

    fn flow_entry(&mut self, depth: usize) -> Option<()> {
        let start = self.offset;
        let key = self.flow(depth + 1)?;
        if !self.bytes[self.offset..].starts_with(b": ") || self.offset - start >= LONGEST_KEY {
            return None;
        }
        self.offset = self.after_spaces(self.offset + 1);
        let value = self.flow(depth + 1)?;
        self.entries.push(Entry { key, value });
        Some(())
    }

    fn plain_in_flow(&mut self) -> Option<Node> {
        let start = self.offset;
        if !self.starts_plain(start) {
            return None;
        }
        loop {
            match (self.byte(self.offset), self.byte(self.offset + 1)) {
                (b',' | b']' | b'}', _) | (b':', b' ') => return Some(self.plain_scalar(start, self.offset)),
                (b':', next) if !next.is_ascii_alphanumeric() && next != b'/' => return None,
                (b'[' | b'{' | b'#' | b'?' | b'\n', _) => return None,
                _ => self.offset += 1,
            }
        }
    }
}
