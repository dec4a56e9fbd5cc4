//! Finds the schemas of CustomResourceDefinitions by their indentation, without reading any YAML.

use std::ops::Range;
use std::sync::LazyLock;

use memchr::memmem::Finder;

static KEY: LazyLock<Finder> = LazyLock::new(|| Finder::new(" openAPIV3Schema:"));

/// A schema's key is usually indented by less than this, and nearly all of its lines by at least this.
const DEEP: usize = 10;
const STRIDE: usize = 64;

/// Takes a file piece by piece. Each piece ends before a line break, and the next starts with it.
#[derive(Default)]
pub struct SchemaFinder {
    /// The indentation of the key, while its schema goes on.
    open_key: Option<usize>,
}

impl SchemaFinder {
    /// The lines that are indented below each schema's key, each with the line break before it.
    pub fn find(&mut self, lines: &[u8]) -> Vec<Range<usize>> {
        let (mut ranges, mut at) = (Vec::new(), 0);
        while at < lines.len() {
            if let Some(indentation) = self.open_key {
                let end = end_of_block(lines, at, indentation);
                self.open_key = self.open_key.filter(|_| end.is_none());
                let start = std::mem::replace(&mut at, end.unwrap_or(lines.len()));
                ranges.extend((start < at).then_some(start..at));
            }
            let Some(key) = KEY.find(&lines[at..]).map(|offset| at + offset + 1) else { break };
            let indentation = lines[..key].iter().rev().take_while(|&&byte| byte == b' ').count();
            at = key - 1 + KEY.needle().len();
            if lines[..key - indentation].ends_with(b"\n") && lines.get(at).is_none_or(|&byte| byte == b'\n') {
                self.open_key = Some(indentation);
            }
        }
        ranges
    }
}

/// The first line break from `at` on whose line does not lie below a key at `indentation`.
fn end_of_block(lines: &[u8], mut at: usize, indentation: usize) -> Option<usize> {
    while at < lines.len() {
        let is_deep = indentation < DEEP && lines[at..].first_chunk().is_some_and(starts_only_deep_lines);
        let mut breaks = (at..lines.len().min(at + STRIDE)).filter(|&at| lines[at] == b'\n');
        if !is_deep && let Some(end) = breaks.find(|&at| !lies_below(&lines[at + 1..], indentation)) {
            return Some(end);
        }
        at += STRIDE;
    }
    None
}

/// It has no branch, so that it is vectorized. Going from line to line takes twice as long.
/// A NUL, which no YAML holds, passes for a space.
#[inline(never)]
fn starts_only_deep_lines(bytes: &[u8; STRIDE + DEEP]) -> bool {
    let mut shallow = 0;
    for at in 0..STRIDE {
        let mut others = 0;
        for column in 0..DEEP {
            others |= bytes[at + 1 + column];
        }
        shallow |= if bytes[at] == b'\n' { others ^ b' ' } else { 0 };
    }
    shallow == 0
}

/// Whether the line is empty or indented further.
fn lies_below(line: &[u8], indentation: usize) -> bool {
    let spaces = line.iter().take(indentation + 1).take_while(|&&byte| byte == b' ').count();
    spaces > indentation || line.first().is_none_or(|&byte| byte == b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_schema_ends_at_the_first_line_that_is_not_below_its_key() {
        for (indentation, length) in
            (1..14).flat_map(|indentation| (0..STRIDE).map(move |length| (indentation, length)))
        {
            let line = |depth: usize| format!("\n{}{}: x", " ".repeat(depth), "k".repeat(length));
            let (key, schema) = (format!("\n{}openAPIV3Schema:", " ".repeat(indentation)), line(16).repeat(9));
            let text = [key.as_str(), &schema, &line(indentation), &schema].concat();
            let found = SchemaFinder::default().find(text.as_bytes());
            assert_eq!(Vec::from_iter(found.into_iter().map(|range| &text[range])), [&schema]);
        }
    }

    #[test]
    fn it_finds_the_same_lines_wherever_a_piece_ends() {
        let text = "a:\n  openAPIV3Schema:\n    type: object\n\n    description: a long enough line\n  b: openAPIV3Schema:\n    \
                    kept\n  openAPIV3Schema: {}\n    kept\n  openAPIV3Schema:\n  openAPIV3Schema:\n   last";
        for split in memchr::memchr_iter(b'\n', text.as_bytes()) {
            let (mut finder, mut found) = (SchemaFinder::default(), String::new());
            for piece in [&text[..split], &text[split..]] {
                found.extend(finder.find(piece.as_bytes()).into_iter().map(|range| &piece[range]));
            }
            assert_eq!(found, "\n    type: object\n\n    description: a long enough line\n   last");
        }
    }
}
