//! Most keys and values are one word, which needs no trimming, folding or look for a comment.

use std::ops::Range;

use ecow::EcoString;

use super::{LONGEST_KEY, Reader};
use crate::source::Span;
use crate::yaml::Node;

const ONES: u64 = u64::MAX / 0xFF;

/// The position of the first byte of `eight` that is below `bound` or among `stops`, else 8.
#[inline(always)]
pub fn first_stop<const N: usize>(eight: [u8; 8], bound: u8, stops: [u8; N]) -> usize {
    // The lowest byte below the bound gets its top bit set; the bytes above it do not matter.
    let below = |bytes: u64, bound: u8| bytes.wrapping_sub(ONES * u64::from(bound)) & !bytes;
    let bytes = u64::from_le_bytes(eight);
    let found =
        stops.iter().fold(below(bytes, bound), |found, &stop| found | below(bytes ^ (ONES * u64::from(stop)), 1));
    (found & (ONES << 7)).trailing_zeros() as usize / 8
}

impl Reader<'_> {
    /// The word that starts with a letter or digit at `start`, and the byte that ends it.
    #[inline(always)]
    fn word_at(&self, start: usize) -> Option<(Range<usize>, u8)> {
        let eight_at = |offset: usize| self.bytes.get(offset..offset + 8)?.first_chunk().copied();
        let (mut end, mut eight) = (start, eight_at(start).filter(|eight| eight[0].is_ascii_alphanumeric())?);
        loop {
            match first_stop(eight, b'#' + 1, [b':']) {
                8 => end += 8,
                length => return Some((start..end + length, self.byte(end + length))),
            }
            eight = eight_at(end)?;
        }
    }

    /// The key that starts here, if it is one word.
    #[inline(always)]
    pub(super) fn word_key(&self) -> Option<Range<usize>> {
        let (word, stop) = self.word_at(self.offset)?;
        (stop == b':' && self.is_blank(word.end + 1) && word.end - word.start < LONGEST_KEY - 1).then_some(word)
    }

    /// After a colon: passes a value of one word that no later line continues.
    #[inline(always)]
    pub(super) fn word_value(&mut self, parent: usize) -> Option<Range<usize>> {
        let (word, stop) = self.word_at(self.offset + 1).filter(|_| self.byte(self.offset) == b' ')?;
        let (line_start, content) = (word.end + 1, self.after_spaces(word.end + 1));
        let is_last_line = match self.byte(content) {
            b'a'..=b'z' | b'A'..=b'Z' => true,
            next => next == b'-' && content > line_start,
        };
        (stop == b'\n' && is_last_line && content - line_start <= parent).then(|| {
            (self.last_end, self.line_start, self.offset) = (word.end, line_start, content);
            self.indent = Some(content - line_start);
            word
        })
    }

    #[inline(always)]
    pub(super) fn word(&self, word: Range<usize>) -> Node {
        let text = &self.text[word.clone()];
        let kind = self.maps.dialect.resolve(text);
        // A copy of fixed length is a few moves, where one of any length is a call.
        let text = match self.text.get(word.start..word.start + EcoString::INLINE_LIMIT) {
            Some(longer) if text.len() <= EcoString::INLINE_LIMIT => {
                let mut inline = EcoString::inline(longer);
                inline.truncate(text.len());
                inline
            }
            _ => text.into(),
        };
        Node::Scalar { span: Span::new(self.file, word), kind, plain: true, text }
    }
}
