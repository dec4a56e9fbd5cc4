//! Reads YAML as Kustomize does, from a file or from a string inside a kustomization.

use std::collections::VecDeque;

use serde::de::IgnoredAny;

use super::faults::{self, OBJECT, Outcome, refuse};
use crate::source::{Encoding, SourceFile, Sources, Span};
use crate::yaml::{self, Dialect, ErrorKind, Node, ParseError, Parsed};

pub fn parse_file(file: &SourceFile, dialect: Dialect) -> Parsed {
    if file.encoding == Encoding::Garbled {
        let at = file.text.find(char::REPLACEMENT_CHARACTER).unwrap_or_default();
        let error = ParseError::new(file.span(at..at), "the file is not valid UTF-8").help("save it as UTF-8");
        return Parsed { error: Some(error), ..Parsed::default() };
    }
    let mut parsed = yaml::parse_on_this_thread(file, 0..file.text.len(), dialect);
    // Kustomize reads a patch that starts with a bracket as JSON.
    parsed.error.take_if(|error| {
        error.is_valid_yaml && file.text.starts_with('[') && serde_json::from_str::<IgnoredAny>(&file.text).is_ok()
    });
    if let Some(last) = parsed.documents.last_mut().filter(|_| !file.text.ends_with('\n')) {
        drop_added_break(last, &file.text);
    }
    if dialect == Dialect::Kustomize && matches!(file.encoding, Encoding::Utf16Le | Encoding::Utf16Be) {
        keep_first_document(&mut parsed);
    }
    parsed
}

/// Kustomize looks for `---` in the bytes, so it finds none in UTF-16.
fn keep_first_document(parsed: &mut Parsed) {
    let Some(second) = parsed.documents.get(1).filter(|_| parsed.error.is_none()) else { return };
    let start = start_of(second);
    let error = ParseError::new(start, "the file is UTF-16, of which only the first document is read");
    parsed.error = Some(error.help("save it as UTF-8").of_kind(ErrorKind::IgnoredRest));
    parsed.documents.truncate(1);
    parsed.duplicate_keys.retain(|key| key.second.start < start.start);
}

/// kubectl ends the last line of a text, and so does the reader. Kustomize does not, which shows in a block scalar.
fn drop_added_break(node: &mut Node, source: &str) {
    match node {
        Node::Scalar { span, text, .. } => {
            let is_last = !source[span.end as usize..].contains('\n');
            if is_last && source[span.range()].starts_with(['|', '>']) && text.ends_with('\n') {
                text.pop();
            }
        }
        Node::List { .. } => node.items_mut().last_mut().into_iter().for_each(|last| drop_added_break(last, source)),
        Node::Map { .. } => {
            node.entries_mut().last_mut().into_iter().for_each(|last| drop_added_break(&mut last.value, source));
        }
    }
}

/// Parses `text`, which is the value of the scalar at `scalar`, with spans into the scalar's file.
pub fn parse_inline(sources: &Sources, text: &str, scalar: Span, dialect: Dialect) -> Parsed {
    let mut parsed = parse_file(Sources::default().add_text("", text), dialect);
    let lines = align_lines(text, sources.text(scalar));
    let offset = |at: u32| {
        let line = lines[..lines.partition_point(|line| line.in_value <= at as usize)].last().or(lines.first())?;
        let column = (at as usize).saturating_sub(line.in_value).min(line.length);
        Some(scalar.start + (line.in_source? + column) as u32)
    };
    let moved = |span: Span| match offset(span.start) {
        Some(start) => Span { start, end: offset(span.end).unwrap_or(scalar.end), ..scalar },
        None => scalar,
    };
    parsed.documents.iter_mut().for_each(|document| document.move_spans(&moved));
    for key in &mut parsed.duplicate_keys {
        (key.first, key.second) = (moved(key.first), moved(key.second));
        key.first_value.move_spans(&moved);
    }
    if let Some(error) = &mut parsed.error {
        (error.span, error.opened_at) = (moved(error.span), error.opened_at.map(moved));
    }
    parsed
}

/// A line of a scalar's value, without its indentation.
struct Line {
    in_value: usize,
    in_source: Option<usize>,
    length: usize,
}

/// Looks for each line of the value in the scalar as written. After an escape or a fold, the rest has no place.
fn align_lines(value: &str, written: &str) -> Vec<Line> {
    let mut searched = if written.starts_with(['|', '>']) { written.find('\n') } else { Some(0) };
    let (mut lines, mut start) = (Vec::new(), 0);
    for line in value.split_inclusive('\n') {
        let content = line.trim();
        if !content.is_empty() {
            let in_source = searched.and_then(|from| Some(from + written[from..].find(content)?));
            searched = in_source.map(|at| at + content.len());
            lines.push(Line {
                in_value: start + line.len() - line.trim_start().len(),
                in_source,
                length: content.len(),
            });
        }
        start += line.len();
    }
    lines
}

/// Kustomize reads only the first document of a file that is not made of objects, and no error after it.
pub fn first_document(parsed: &Parsed) -> Outcome<Option<&Node>> {
    let first = parsed.documents.first();
    match &parsed.error {
        Some(error) if first.is_none_or(|first| error.span.start < first.span().start) => {
            Err(faults::syntax(error).into())
        }
        _ => Ok(first),
    }
}

/// The objects of a file, with the items of each `List` after them.
pub fn objects(parsed: &Parsed) -> Outcome<Vec<Node>> {
    if let Some(error) = parsed.error.as_ref().filter(|error| error.kind != ErrorKind::IgnoredRest) {
        return Err(faults::syntax(error).into());
    }
    let mut waiting: VecDeque<&Node> = parsed.documents.iter().collect();
    let mut objects = Vec::with_capacity(waiting.len());
    while let Some(document) = waiting.pop_front() {
        if document.is_null() || (document.text().is_none() && document.items().len() + document.entries().len() == 0) {
            continue;
        }
        check_identity(document)?;
        match document.entry("items").map(|entry| &entry.value).filter(|_| is_list_kind(document)) {
            Some(items) if items.is_list() || items.is_null() => waiting.extend(items.items()),
            Some(items) => return faults::wrong_type(items, "a list", "read the objects"),
            None => objects.push(document.clone()),
        }
    }
    Ok(objects)
}

/// The place for a finding about a whole document.
fn start_of(document: &Node) -> Span {
    document.entries().first().map_or(document.span(), |first| first.key.span())
}

fn is_list_kind(object: &Node) -> bool {
    object.get_str("kind").is_some_and(|kind| kind.ends_with("List"))
}

pub fn check_identity(object: &Node) -> Outcome {
    let has = |path: &[&str]| object.get_path(path).and_then(Node::text).is_some_and(|text| !text.is_empty());
    if !has(&["kind"]) {
        let message = "this document has no `kind`, so Kustomize does not take it for an object";
        return refuse(&OBJECT, start_of(object), message, "add `kind` and `metadata.name`, or stop listing the file");
    }
    if !has(&["metadata", "name"]) && !is_list_kind(object) {
        let span = object.entry("metadata").map_or(start_of(object), |metadata| metadata.key.span());
        let help = "add a name: Kustomize needs one even beside `generateName`, and in a patch that has a `target`";
        return refuse(&OBJECT, span, "this object has no `metadata.name`", help);
    }
    Ok(())
}
