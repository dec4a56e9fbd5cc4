//! Finds secret values line by line, in text that has no tree. When in doubt it hides.

use std::ops::Range;

use super::Ranges;
use crate::source::lines_with_offsets;

const DATA_KEYS: [&str; 4] = ["data", "stringdata", "literals", "value"];
const PUBLIC_KEYS: [&str; 7] = ["apiVersion", "kind", "name", "namespace", "type", "op", "path"];

pub fn mentions_secret(text: &str) -> bool {
    let value_after = |key: &'static str| {
        let rests = text.match_indices(key).map(move |(at, _)| &text[at + key.len()..]);
        rests.map(|rest| rest.trim_start_matches(['"', '\'', '\\', ':', ' ', '\t', '\u{A0}', '“', '‘']))
    };
    ["stringData:", "stringData\"", "secretGenerator:", "secretGenerators:"].iter().any(|word| text.contains(word))
        || value_after("kind").any(|value| value.starts_with("Secret") && !value.starts_with("SecretS"))
        || (text.contains("op:") || text.contains("op\"")) && value_after("path").any(is_data_pointer)
}

pub fn is_data_pointer(path: &str) -> bool {
    path.starts_with("/data") || path.starts_with("/stringData")
}

/// The key that `content` starts with, and where its value starts.
pub fn key_of(content: &str) -> Option<(&str, usize)> {
    let (written, rest) = content.split_once(':')?;
    let key = written.trim_matches(['"', '\'']);
    (is_name(key) && (rest.is_empty() || rest.starts_with([' ', '\t'])))
        .then(|| (key, content.len() - rest.trim_start().len()))
}

fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.' | '/'))
}

/// Where the value of `KEY=value` starts; 0 if this is something else, such as base64 with its padding.
pub fn assigned_at(text: &str) -> usize {
    let is_assignment = |(key, value): &(&str, &str)| {
        is_name(key.trim_start_matches(['"', '\'']).trim_start_matches("export ").trim())
            && !value.trim_matches(['=', '"', '\'']).is_empty()
    };
    text.split_once('=').filter(is_assignment).map_or(0, |(key, _)| key.len() + 1)
}

/// The values of an env file.
pub fn assignments(text: &str) -> Ranges {
    lines_with_offsets(text, 0).map(|(start, line)| start + assigned_at(line)..start + line.len()).collect()
}

/// An old password is often kept in a comment.
pub fn comments(text: &str) -> impl Iterator<Item = Range<usize>> {
    lines_with_offsets(text, 0).filter_map(|(start, line)| {
        let hash = if line.starts_with('#') { 0 } else { line.find(" #")? + 1 };
        let comment = line[hash + 1..].trim_start();
        let is_public = comment.starts_with("kubeseer:") || comment.starts_with("Source: ");
        (!is_public).then_some(start + line.len() - comment.len()..start + line.len())
    })
}

/// Every value of the YAML or JSON in `range`, but for the few that identify an object.
pub fn values(text: &str, range: Range<usize>) -> Ranges {
    let mut ranges = Vec::new();
    // The columns of the key whose value may go on below, and of the key that holds the data.
    let (mut open_value, mut open_data) = (None, None);
    for (start, line) in lines_with_offsets(&text[range.clone()], range.start) {
        let indentation = line.len() - line.trim_start().len();
        let content = line.trim_start_matches([' ', '\t', '-']);
        let (column, end) = (line.len() - content.len(), start + line.len());
        let is_punctuation = |text: &str| text.chars().all(|c| "{}[],".contains(c));
        if is_punctuation(content) {
            continue;
        }
        if open_value.is_some_and(|key_column| indentation > key_column) {
            ranges.push(start + indentation..end);
            continue;
        }
        let Some((key, value_at)) = key_of(content) else {
            ranges.push(start + column + assigned_at(content)..end);
            continue;
        };
        if open_data.is_some_and(|data_column| column <= data_column) && !line.starts_with('\t') {
            open_data = None;
        }
        let is_public = open_data.is_none() && PUBLIC_KEYS.contains(&key);
        if DATA_KEYS.iter().any(|known| key.eq_ignore_ascii_case(known)) {
            open_data = open_data.or(Some(column));
        }
        let value = &content[value_at..];
        let is_word = is_name(value.trim_matches(['"', '\'', ',']));
        open_value = (!is_punctuation(value)).then_some(column);
        if open_value.is_some() && !(is_public && is_word) {
            ranges.push(start + column + value_at..end);
        }
    }
    ranges
}
