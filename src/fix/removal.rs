//! Takes one entry out of a mapping's text, and leaves the comments around it.

use std::ops::Range;

use super::splice::Splice;

/// `None` for a layout in which that is not safe.
pub fn remove(text: &str, entry: Range<usize>) -> Option<Splice> {
    let (before, after) = (&text[..entry.start], &text[entry.end..]);
    let delete = |range| Some(Splice { range, text: String::new() });
    let start_of = |rest: &str| text.len() - rest.len();
    if let Some(rest) = after.trim_start().strip_prefix(',') {
        return delete(entry.start..start_of(rest.trim_start()));
    }
    if after.trim_start().starts_with('}') {
        return delete(before.trim_end().strip_suffix(',').map_or(entry.start, str::len)..entry.end);
    }

    let lead = &before[before.trim_end_matches([' ', '-']).len()..];
    let above = &before[..before.len() - lead.len()];
    if !above.is_empty() && !above.ends_with('\n') {
        return None;
    }
    let (trailing, below) = after.split_at(after.find('\n').map_or(after.len(), |at| at + 1));
    let column_of = |line: &str, skipped: &[char]| line.len() - line.trim_start_matches(skipped).len();
    let is_content = |line: &&str| !line.trim().is_empty() && !line.trim_start().starts_with('#');
    let starts_item = lead.contains('-');
    let has_earlier = above.lines().rfind(is_content).is_some_and(|it| column_of(it, &[' ', '-']) >= lead.len());
    let has_later = below.lines().find(is_content).is_some_and(|it| column_of(it, &[' ']) == lead.len());
    if !has_later && (starts_item || !has_earlier) {
        // Nothing at all would be null, which in a patch deletes the whole mapping.
        return Some(Splice { range: entry, text: "{}".into() });
    }
    match (starts_item || !trailing.trim().is_empty(), trailing.ends_with('\n')) {
        (true, _) => delete(entry.start..start_of(after.trim_start())),
        (false, true) => delete(above.len()..start_of(below)),
        (false, false) => delete(above.trim_end_matches(['\r', '\n']).len()..text.len()),
    }
}
