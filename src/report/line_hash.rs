//! `primaryLocationLineHash`, by which GitHub's code scanning follows an alert from commit to commit.
//!
//! It must equal what GitHub's upload action computes: a polynomial over the 100 UTF-16 units from the start of the
//! line, without spaces and tabs, followed by how many lines so far have had that value.

use std::ops::Range;

use foldhash::HashMap;

use crate::source::{Encoding, SourceFile};

const UNITS: usize = 100;
const BASE: u64 = 37;
const END_OF_FILE: u16 = 0xFFFF;

pub struct LineHash {
    value: u64,
    occurrence: u32,
    /// The text that went into it.
    pub covers: Range<usize>,
}

impl std::fmt::Display for LineHash {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{:x}:{}", self.value, self.occurrence)
    }
}

/// One for each line. The action reads every file as UTF-8, so there are none for UTF-16.
pub fn line_hashes(file: &SourceFile) -> Vec<LineHash> {
    if matches!(file.encoding, Encoding::Utf16Le | Encoding::Utf16Be) {
        return Vec::new();
    }
    let units = significant_units(file);
    let after_breaks = (1..units.len()).filter(|&position| units[position - 1].0 == u16::from(b'\n'));
    let mut occurrences: HashMap<u64, u32> = HashMap::default();
    let mut hashes = Vec::new();
    for start in std::iter::once(0).chain(after_breaks) {
        let window = &units[start..units.len().min(start + UNITS)];
        let padded = window.iter().map(|&(unit, _)| u64::from(unit)).chain(std::iter::repeat(0)).take(UNITS);
        let value = padded.fold(0, |sum: u64, unit| sum.wrapping_mul(BASE).wrapping_add(unit));
        let occurrence = *occurrences.entry(value).and_modify(|count| *count += 1).or_insert(1);
        let covers = window[0].1 as usize..window[window.len() - 1].1 as usize + 1;
        hashes.push(LineHash { value, occurrence, covers });
    }
    hashes
}

/// Each with its offset in the text. Every kind of line break is one line feed.
fn significant_units(file: &SourceFile) -> Vec<(u16, u32)> {
    let mut units = Vec::from_iter((file.encoding == Encoding::Utf8Bom).then_some((0xFEFF, 0)));
    for (offset, character) in file.text.char_indices() {
        let character = match character {
            ' ' | '\t' => continue,
            '\n' if file.text[..offset].ends_with('\r') => continue,
            '\r' => '\n',
            other => other,
        };
        units.extend(character.encode_utf16(&mut [0; 2]).iter().map(|&unit| (unit, offset as u32)));
    }
    units.push((END_OF_FILE, file.text.len() as u32));
    units
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    fn hashes(text: &str) -> Vec<String> {
        line_hashes(Sources::default().add_text("a", text)).iter().map(ToString::to_string).collect()
    }

    #[test]
    fn the_values_are_those_of_the_upload_action() {
        assert_eq!(hashes(""), ["c129715d7a2bc9a3:1"]);
        let expected = ["271789c17abda88f:1", "54703d4cd895b18:1", "180aee12dab6264:1", "a23a3dc5e078b07b:1"];
        assert_eq!(hashes("a\nb\nc\nd"), expected);
        assert_eq!(hashes("\ta \r\nb\r c\nd"), expected);
    }

    #[test]
    fn lines_that_start_the_same_text_are_numbered() {
        let hashes = hashes(&"name: web\n".repeat(20));
        assert_eq!(hashes[2], hashes[0].replace(":1", ":3"));
    }
}
