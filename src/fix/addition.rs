//! Puts one entry into a mapping's text, above one that is there.

use std::ops::Range;

use super::splice::Splice;

/// `neighbour` is a plain key of the mapping. `path` holds the new key, and those of the mappings below it.
pub fn add(text: &str, neighbour: Range<usize>, path: &[&str], value: &str) -> Option<Splice> {
    let start_of_line = |at: usize| text[..at].rfind('\n').map_or(0, |end| end + 1);
    let line_start = start_of_line(neighbour.start);
    let before = &text[line_start..neighbour.start];
    let (last, outer) = path.split_last()?;
    let insert = |at: usize, text| Some(Splice { range: at..at, text });

    if before.trim_end().ends_with(['{', ',']) {
        let entry = outer.iter().rev().fold(format!("{last}: {value}"), |inner, key| format!("{key}: {{{inner}}}"));
        return insert(neighbour.start, format!("{entry}, "));
    }
    // It may be the first key of a list item, or stand between braces that span lines.
    if !before.bytes().all(|byte| byte == b' ') || text[..line_start].trim_end().ends_with(['{', ',']) {
        return None;
    }
    // A comment stays with the entry below it.
    let mut at = line_start;
    while at > 0 && text[start_of_line(at - 1)..at].strip_prefix(before).is_some_and(|line| line.starts_with('#')) {
        at = start_of_line(at - 1);
    }
    let line_end = if text[..line_start].ends_with("\r\n") { "\r\n" } else { "\n" };
    let mut lines = String::new();
    for (depth, key) in path.iter().enumerate() {
        let value = if depth == outer.len() { format!(" {value}") } else { String::new() };
        lines += &format!("{before}{}{key}:{value}{line_end}", "  ".repeat(depth));
    }
    insert(at, lines)
}
