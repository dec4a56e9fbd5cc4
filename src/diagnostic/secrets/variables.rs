//! Finds passwords in `env` and in settings. It reads text, since they also stand in files that do not parse, in
//! templates, in comments, in inline patches and in the JSON of an annotation.

use std::ops::Range;

use super::credentials::{by_form, is_credential_field, is_credential_variable, is_no_value};
use super::{Ranges, words};
use crate::source::lines_with_offsets;

const QUOTES: [char; 3] = ['"', '\'', '\\'];
/// So much of a value tells whether it is a password. A longer look would make a long line slow.
const LONGEST_JUDGED: usize = 256;

/// In no order.
pub fn passwords_in(text: &str) -> Ranges {
    let mut search = Search { text, ranges: by_form(text), ..Search::default() };
    for (start, line) in lines_with_offsets(text, 0) {
        search.read_line(start, line);
    }
    search.ranges
}

#[derive(Default)]
struct Search<'a> {
    text: &'a str,
    ranges: Ranges,
    /// The item that is being read has the name of a credential.
    is_in_credential: bool,
    /// The `value` of that item, if it came before the name.
    early_value: Option<Pair<'a>>,
    /// The end of what is hidden already.
    next: usize,
}

/// `key: value` or `key=value`.
#[derive(Clone, Copy)]
struct Pair<'a> {
    key: &'a str,
    /// What stands before the key on its line, without the key's quote.
    before: &'a str,
    is_assignment: bool,
    value_start: usize,
    line_end: usize,
}

impl Pair<'_> {
    fn starts_line(&self) -> bool {
        self.before.bytes().rev().all(|byte| b" \t-#".contains(&byte))
    }

    fn starts_item(&self) -> bool {
        self.before.trim_end().ends_with(['{', '-'])
    }
}

impl<'a> Search<'a> {
    fn read_line(&mut self, start: usize, line: &'a str) {
        let line_end = start + line.len();
        // A line that has lost its colon.
        let content = line.trim_start();
        if let Some(rest) = content.strip_prefix("value ").filter(|_| self.is_in_credential) {
            self.ranges.push(line_end - rest.len()..line_end);
        }
        for at in memchr::memchr2_iter(b':', b'=', line.as_bytes()) {
            let written = line[..at].trim_end_matches(' ').trim_end_matches(QUOTES);
            let before =
                written.trim_end_matches(|letter: char| letter.is_ascii_alphanumeric() || "_-.".contains(letter));
            let key = written[before.len()..].trim_start_matches('-');
            if start + at >= self.next && !key.is_empty() {
                let (before, is_assignment) = (before.trim_end_matches(QUOTES), line.as_bytes()[at] == b'=');
                let value_start = line_end - line[at + 1..].trim_start_matches([' ', '\t']).len();
                self.read_pair(Pair { key, before, is_assignment, value_start, line_end });
            }
        }
    }

    fn read_pair(&mut self, pair: Pair<'a>) {
        let is_value = !pair.is_assignment && words::resembles(pair.key, "value");
        let is_source = pair.key == "valueFrom";
        let is_value =
            is_value || (is_source && self.text[pair.value_start..pair.line_end].starts_with(char::is_alphanumeric));
        if pair.starts_item() || is_source {
            // A dash too many cuts a value from its name.
            self.is_in_credential &= is_value && self.early_value.is_none();
            self.early_value = None;
        }
        if is_value {
            if self.is_in_credential {
                self.hide(pair);
            }
            self.early_value = Some(pair);
        } else if !pair.is_assignment && words::resembles(pair.key, "name") {
            let rest = self.text[pair.value_start..pair.line_end].trim_start_matches(QUOTES);
            let name = &rest[..rest.find([',', '}', '#', '"', '\'', '\\', ':']).unwrap_or(rest.len())];
            self.is_in_credential = is_credential_variable(name.trim());
            if let Some(value) =
                self.early_value.filter(|value| self.is_in_credential && value.value_start >= self.next)
            {
                self.hide(value);
            }
        } else if is_credential_variable(pair.key) {
            let line_end = self.text.floor_char_boundary(pair.line_end.min(pair.value_start + LONGEST_JUDGED));
            let value = &self.text[self.value_of(Pair { line_end, ..pair })];
            let is_block = value.starts_with(['|', '>']);
            let is_nested = !pair.is_assignment && (value.is_empty() || value.starts_with(['{', '[', '#']));
            // `image: example.com/secret:1` holds no pair.
            let is_glued =
                !pair.is_assignment && !self.text[..pair.value_start].ends_with([' ', '\t']) && !pair.starts_line();
            let is_pair = !is_glued || self.text[..pair.value_start].ends_with("\":");
            if is_pair && !is_nested && (is_credential_field(pair.key, if is_block { "" } else { unquoted(value) })) {
                self.hide(pair);
            }
        }
    }

    /// The part of the value that stands on the line of its key.
    fn value_of(&self, pair: Pair) -> Range<usize> {
        let rest = &self.text[pair.value_start..pair.line_end];
        let closing = |quote: &str| {
            let is_escaped = |at: usize| quote != "'" && rest[..at].ends_with('\\');
            let is_doubled =
                |at: usize| quote == "'" && (rest[at + 1..].starts_with('\'') || rest[1..at].ends_with('\''));
            let mut ends = rest.match_indices(quote).map(|(at, _)| at).skip(1);
            ends.find(|&at| !is_escaped(at) && !is_doubled(at)).map(|at| at + quote.len())
        };
        let length = match ["\\\"", "\"", "'"].into_iter().find(|quote| rest.starts_with(quote)) {
            _ if pair.starts_line() && !rest.starts_with(QUOTES) => None,
            Some(quote) => closing(quote),
            None if pair.is_assignment => rest.find([' ', '"', '\'']),
            None if rest.starts_with("${") || rest.starts_with("{{") => rest.rfind('}').map(|at| at + 1),
            None => rest.find([',', '}']),
        };
        pair.value_start..pair.value_start + length.unwrap_or(rest.len())
    }

    fn hide(&mut self, pair: Pair) {
        let mut range = self.value_of(pair);
        let written = self.text[range.clone()].split(" #").next().unwrap_or_default().trim_end();
        if !written.is_empty() && is_no_value(unquoted(written)) {
            return;
        }
        let rest_of_line = self.text[range.end..pair.line_end].trim();
        if pair.starts_line() && !["", ","].contains(&rest_of_line) && !rest_of_line.starts_with(['}', ']', ',']) {
            range.end = pair.line_end;
        }
        if range.end == pair.line_end && pair.starts_line() {
            range.end = self.end_of_continuation(pair);
        }
        self.next = self.next.max(range.end);
        self.ranges.push(range);
    }

    /// A value goes on in the lines that are indented further than its key.
    fn end_of_continuation(&self, pair: Pair) -> usize {
        let mut end = pair.line_end;
        for (start, line) in lines_with_offsets(&self.text[pair.line_end..], pair.line_end).skip(1) {
            if !line.trim().is_empty() {
                if line.len() - line.trim_start().len() <= pair.before.len() {
                    break;
                }
                end = start + line.len();
            }
        }
        end
    }
}

fn unquoted(written: &str) -> &str {
    written.trim_end().trim_matches(QUOTES)
}
