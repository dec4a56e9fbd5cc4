//! Where a `# kubeseer: ignore[rule]` comment can go without changing what the file means.

use super::cursor::Cursor;
use super::templates;
use crate::diagnostic::Diagnostic;
use crate::fix::Splice;
use crate::source::SourceFile;
use crate::yaml::{self, Dialect, Node};

const OPENING: &str = "# kubeseer: ignore[";
/// Each try parses the file.
const MOST_TRIES: usize = 8;

pub fn comment_for(diagnostic: &Diagnostic, cursor: &Cursor) -> Option<Splice> {
    let (file, rule) = (cursor.file, diagnostic.rule.id);
    if diagnostic.is_internal_error() || file.name.ends_with(".json") {
        return None;
    }
    let line = file.line_of(diagnostic.span.start as usize);
    if templates::is_template(cursor) {
        return added_to_list(file, line, rule).or_else(|| in_template(file, line, rule));
    }
    let meaning = meaning_of(file.text.clone())?;
    let keeps_meaning = |splice: &Splice| {
        let mut text = file.text.clone();
        text.insert_str(splice.range.start, &splice.text);
        meaning_of(text).as_ref() == Some(&meaning)
    };
    // Within a block of text it would be text, so it goes to the key of the block.
    let mut depth = usize::MAX;
    let holders = (1..=line).rev().filter(|line| {
        let text = &file.text[file.line_range(*line)];
        let indentation = text.len() - text.trim_start().len();
        let is_outer = indentation < depth && !text.trim().is_empty();
        depth = if is_outer { indentation } else { depth };
        is_outer
    });
    let comment =
        |line| added_to_list(file, line, rule).unwrap_or_else(|| at_end(file, line, format!(" {OPENING}{rule}]")));
    holders.take(MOST_TRIES).map(comment).find(keeps_meaning)
}

fn meaning_of(text: String) -> Option<Vec<serde_json::Value>> {
    let parsed = yaml::parse(&SourceFile::detached(text), Dialect::Kustomize);
    // An env file reads as one string, of which a comment would be a part.
    let is_yaml = parsed.error.is_none() && parsed.documents.iter().all(|document| document.text().is_none());
    is_yaml.then(|| parsed.documents.iter().map(Node::to_json).collect())
}

fn added_to_list(file: &SourceFile, line: usize, rule: &str) -> Option<Splice> {
    let range = file.line_range(line);
    let offset = range.start + file.text[range].find(OPENING)? + OPENING.len();
    Some(Splice { range: offset..offset, text: format!("{rule}, ") })
}

fn at_end(file: &SourceFile, line: usize, text: String) -> Splice {
    let range = file.line_range(line);
    let offset = range.start + file.text[range].trim_end().len();
    Splice { range: offset..offset, text }
}

/// A template's own comment prints nothing, wherever the line's text ends up.
fn in_template(file: &SourceFile, line: usize, rule: &str) -> Option<Splice> {
    let before = file.text[..file.line_range(line).end].trim_end();
    let is_in_action = before.rfind("{{") > before.rfind("}}");
    let closing = if before.ends_with("-}}") { " -}}" } else { "}}" };
    let can_follow = !is_in_action && !before.ends_with('{');
    can_follow.then(|| at_end(file, line, format!("{{{{/* {OPENING}{rule}] */{closing}")))
}
