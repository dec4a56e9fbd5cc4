//! Reads `# kubeseer: ignore[rule]` comments, and the lines that each one covers.

use std::ops::Range;

use crate::source::{SourceFile, lines_with_offsets};

const MARK: &str = "kubeseer:";

pub struct Comment<'a> {
    pub range: Range<usize>,
    /// What stands between the brackets; `None` if there are none.
    pub list: Option<&'a str>,
    pub covers: Range<usize>,
}

/// What ends the lines that a comment covers.
#[derive(Clone, Copy)]
enum Until {
    DocumentEnds,
    /// A line is indented no deeper than this. A key's list may stand at the key's own column.
    Outdented {
        column: usize,
        is_item: bool,
    },
}

pub fn comments(file: &SourceFile) -> Vec<Comment<'_>> {
    let mut comments: Vec<Comment> = Vec::new();
    // Each comment waits for the line that it is about, and then stays open while that line's block lasts.
    let (mut waiting, mut open): (Vec<usize>, Vec<(usize, Until)>) = Default::default();
    let mut is_document_start = true;
    for (start, line) in lines_with_offsets(&file.text, 0) {
        let content = line.trim_start();
        let (column, is_item) = (line.len() - content.len(), content == "-" || content.starts_with("- "));
        let is_separator = line.starts_with("---");
        let is_content = !is_separator && !content.is_empty() && !content.starts_with('#');
        let ends = |(_, until): &mut (usize, Until)| match *until {
            Until::DocumentEnds => is_separator,
            Until::Outdented { column: own, is_item: own_is_item } => {
                is_separator || is_content && (column < own || column == own && (own_is_item || !is_item))
            }
        };
        while let Some((position, _)) = open.pop_if(ends) {
            comments[position].covers.end = start;
        }
        let mut waiting_above = waiting.len();
        if let Some(comment) = comment_in(line, start, file.text.len()) {
            waiting.push(comments.len());
            comments.push(comment);
        }
        if is_content {
            if !is_document_start || is_item {
                waiting_above = 0;
            }
            let until =
                |at| if at < waiting_above { Until::DocumentEnds } else { Until::Outdented { column, is_item } };
            open.extend(waiting.drain(..).enumerate().map(|(at, position)| (position, until(at))));
        }
        is_document_start = is_separator || (is_document_start && !is_content);
    }
    comments
}

fn comment_in(line: &str, start: usize, end_of_file: usize) -> Option<Comment<'_>> {
    let (before, after) = line.split_once(MARK)?;
    let code = before.trim_end().strip_suffix('#')?;
    let rest = after.trim_start().strip_prefix("ignore")?.trim_start();
    let list = rest.strip_prefix('[').and_then(|rest| rest.split_once(']')).map(|(list, _)| list);
    Some(Comment { range: start + code.len()..start + line.len(), list, covers: start..end_of_file })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Sources;

    #[test]
    fn a_comment_covers_its_line_and_block_or_its_document() {
        let expected = [
            ("a:\n  b: 1 @\n  c: 2\n", "b"),
            ("a: 1\n@\n\nb:\n- c\n- d\ne: 2\n", "bcd"),
            ("a:\n@\n- b: 1\n  c: 2\n- d\n", "bc"),
            ("a: 1\n---\n@\nb: 1\nc: 2\n---\nd: 1\n", "bc"),
            ("@\r\n---\r\na: 1\r\nb: 2\r\n", "ab"),
            ("a: 1 @\nb: 2\n", "a"),
        ];
        for (text, covered) in expected {
            let sources = Sources::default();
            let file = sources.add_text("a.yaml", text.replace('@', "# kubeseer: ignore[x]"));
            let lines = file.text[comments(file)[0].covers.clone()].replace("# kubeseer: ignore[x]", "");
            assert_eq!(lines.replace(|c: char| !c.is_alphabetic(), ""), covered, "{text}");
        }
    }
}
