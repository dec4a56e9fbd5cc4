//! Gets libyaml past two things that it refuses and kubectl and Kustomize take: the escape `\'`, and a colon that ends
//! an unquoted value in brackets. Each such character is exchanged for one with no meaning, and back in the value.

use std::borrow::Cow;

/// Unicode keeps these two for a program's own use.
const FOR_BACKSLASH: char = '\u{FDD0}';
const FOR_COLON: char = '\u{FDD1}';
const ADDED_BYTES: usize = FOR_COLON.len_utf8() - 1;

#[derive(Default)]
pub struct Disguise {
    /// Where the exchanged characters stand in the disguised text.
    offsets: Vec<usize>,
}

impl Disguise {
    pub fn of(text: &str) -> (Self, Cow<'_, str>) {
        let (mut disguise, mut disguised, mut next) = (Self::default(), String::new(), 0);
        for at in memchr::memchr2_iter(b'\\', b':', text.as_bytes()) {
            let before = &text[..at];
            let stand_in = match text.as_bytes()[at..] {
                [b'\\', b'\'', ..] if (at - before.trim_end_matches('\\').len()).is_multiple_of(2) => FOR_BACKSLASH,
                // After these, the colon starts a token of its own.
                [b':', b',' | b']' | b'}', ..]
                    if !before.trim_end().ends_with(['"', '\'', ',', '[', ']', '{', '}']) =>
                {
                    FOR_COLON
                }
                _ => continue,
            };
            disguised += &text[next..at];
            disguise.offsets.push(disguised.len());
            disguised.push(stand_in);
            next = at + 1;
        }
        if next == 0 || text.contains([FOR_BACKSLASH, FOR_COLON]) {
            return (Self::default(), text.into());
        }
        (disguise, (disguised + &text[next..]).into())
    }

    pub fn written_offset(&self, disguised: usize) -> usize {
        disguised - ADDED_BYTES * self.offsets.partition_point(|&offset| offset < disguised)
    }

    pub fn restore(&self, value: String, is_in_double_quotes: bool) -> String {
        if self.offsets.is_empty() {
            return value;
        }
        value.replace(FOR_COLON, ":").replace(FOR_BACKSLASH, if is_in_double_quotes { "" } else { "\\" })
    }
}
