//! Values that are a string in another document, such as a ConfigMap's, and keep the lines that they have there.

use std::ops::Range;

use super::refusal::{Refusal, refusal};
use super::values::ValuesFile;
use crate::source::{SourceFile, Sources, Span};
use crate::yaml::{self, Dialect, Node};

pub fn read(text: &str, span: Span, sources: &Sources) -> Result<ValuesFile, Refusal> {
    let file = sources.file(span.file);
    let written = written_range(file, span);
    let is_unchanged = |range: &Range<usize>| file.text[range.clone()].split_whitespace().eq(text.split_whitespace());
    if let Some(range) = written.clone().filter(is_unchanged) {
        return ValuesFile::read(file, range);
    }
    let copy = SourceFile::detached(text.into());
    let read = ValuesFile::read(&copy, 0..text.len());
    let original = written.clone().map(|range| ValuesFile::read(file, range));
    if !copy.hidden().is_empty() && !matches!(original, Some(Ok(_))) {
        file.hide(written.unwrap_or(span.range()));
    }
    let mut documents = match (read, &original) {
        (Ok(read), _) => read.documents,
        (Err(_), Some(Err(refused))) => return Err(refused.clone()),
        (Err(refused), _) => return Err(refusal(span, refused.message)),
    };
    let original = original.and_then(Result::ok).unwrap_or_default();
    for (position, document) in documents.iter_mut().enumerate() {
        take_places(document, original.documents.get(position), span);
    }
    Ok(ValuesFile { documents, ..original })
}

/// Whether the text would be YAML but for the braces of variables that are yet to be filled in.
pub fn trips_over_variables(text: &str) -> bool {
    let parses = |text: &str| {
        let copy = SourceFile::detached(text.into());
        yaml::parse_on_this_thread(&copy, 0..text.len(), Dialect::Kubectl).error.is_none()
    };
    let mut pieces = text.split("${");
    let start = pieces.next().unwrap_or_default().to_owned();
    let without = pieces.fold(start, |done, piece| done + "x" + piece.split_once('}').map_or(piece, |(_, rest)| rest));
    without.len() < text.len() && !parses(text) && parses(&without)
}

/// A literal block is YAML where it stands, and a generator points at the start of the file that it took.
fn written_range(file: &SourceFile, span: Span) -> Option<Range<usize>> {
    if span == file.start() {
        return Some(0..file.text.len());
    }
    let (_, body) = file.text.get(span.range())?.strip_prefix('|')?.split_once('\n')?;
    (!body.contains("---")).then(|| span.end as usize - body.len()..span.end as usize)
}

/// Gives each node the span of its like in the text as it was written, before variables were filled in.
fn take_places(node: &mut Node, original: Option<&Node>, fallback: Span) {
    let Some(original) = original else { return node.move_spans(&|_| fallback) };
    let own = original.span();
    *node.span_mut() = own;
    for (position, item) in node.items_mut().iter_mut().enumerate() {
        take_places(item, original.items().get(position), own);
    }
    // A variable may stand in a key too, so the order decides.
    for (position, entry) in node.entries_mut().iter_mut().enumerate() {
        let like = original.entries().get(position);
        take_places(&mut entry.key, like.map(|like| &like.key), own);
        take_places(&mut entry.value, like.map(|like| &like.value), own);
    }
}
