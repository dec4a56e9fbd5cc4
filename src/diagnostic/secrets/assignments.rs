//! Finds the secret part of `KEY=value` lines. A line that is not plainly of that form is secret as a whole.

use super::{Ranges, words};
use crate::source::lines_with_offsets;

/// Where the value of `KEY=value` starts; 0 if this is something else, such as base64 with its padding.
pub fn assigned_at(text: &str) -> usize {
    let Some((written, value)) = text.split_once('=') else { return 0 };
    let key = written.trim_start_matches(['"', '\'']).trim_start_matches("export ").trim();
    let has_value = !value.trim_matches(['=', '"', '\'']).is_empty();
    let is_variable = key.chars().all(|c| c.is_ascii_uppercase() || c == '_') || key.contains(['_', '.']);
    if words::is_key(key) && (has_value || is_variable) { written.len() + 1 } else { 0 }
}

pub fn in_env_file(text: &str) -> Ranges {
    let mut ranges = Vec::new();
    // What ends a value that goes on over several lines.
    let mut awaited: Option<&str> = None;
    for (start, line) in lines_with_offsets(text, 0) {
        let value_at = if awaited.is_some() { 0 } else { assigned_at(line) };
        ranges.push(start + value_at..start + line.len());
        awaited = match awaited {
            Some(end) if line.contains(end) => None,
            Some(end) => Some(end),
            None if line.trim_start().starts_with('#') => None,
            None => end_of_open_value(line[value_at..].trim_start()),
        };
    }
    ranges
}

fn end_of_open_value(value: &str) -> Option<&'static str> {
    let pairs = [("\"", "\""), ("'", "'"), ("{", "}"), ("[", "]"), ("-----BEGIN", "-----END")];
    let is_open = |(start, end): &(&str, &str)| value.strip_prefix(start).is_some_and(|rest| !rest.contains(end));
    // Any line ends what a backslash continues.
    pairs.into_iter().find(is_open).map(|(_, end)| end).or(value.ends_with('\\').then_some(""))
}
