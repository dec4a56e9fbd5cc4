//! What happens to values inside Kustomize, whose YAML nodes keep a style and a tag apart from their text.
//!
//! A string that is not `plain` has a quoted style. Any other scalar that is not `plain` has no tag.

use std::convert::Infallible;

use ecow::EcoString;

use super::faults::{self, Outcome};
use crate::source::Span;
use crate::support::limits;
use crate::yaml::{Dialect, Entry, Node, ScalarKind, needs_quotes, respell_timestamp};

/// `new` takes the style of the scalar that it replaces: a number written over a quoted string stays a string.
pub fn written_over(old: &Node, mut new: Node) -> Node {
    if let (Node::Scalar { kind: old_kind, plain: was_plain, .. }, Node::Scalar { kind, plain, text, .. }) =
        (old, &mut new)
    {
        if *old_kind == ScalarKind::String && !was_plain {
            (*kind, *plain) = (ScalarKind::String, false);
        } else if *kind == ScalarKind::String {
            *plain |= respell_timestamp(text).is_none();
        }
    }
    new
}

/// Kustomize writes a new key without quotes, so that `8080` becomes a number.
pub fn new_key(name: &str, span: Span) -> Node {
    Node::plain(name, Dialect::Kustomize, span)
}

/// A string that Kustomize made anew, which has quotes only if it would mean something else without.
pub fn fresh_string(text: &EcoString, span: Span) -> Node {
    Node::Scalar {
        span,
        kind: ScalarKind::String,
        plain: text.contains('\n') || !needs_quotes(text),
        text: text.clone(),
    }
}

/// An entry that went through a Go map of strings.
pub fn as_string_entry(Entry { key, value }: &Entry) -> Entry {
    let value = match value {
        Node::Scalar { text, .. } => fresh_string(text, value.span()),
        _ => Node::string("", value.span()),
    };
    Entry { key: new_key(key.text().unwrap_or_default(), key.span()), value }
}

/// Makes the values of `metadata.labels` or `metadata.annotations` strings, and drops the field when it has none.
pub fn stringify_metadata(object: &mut Node, field: &str) {
    let Some(pairs) = object.get("metadata").and_then(|metadata| metadata.entry(field)) else { return };
    let is_settled = |entry: &Entry| {
        entry.value.as_str().is_some_and(|text| respell_timestamp(text).is_none())
            && Dialect::Kustomize.resolve(entry.name()) == ScalarKind::String
    };
    let entries = pairs.value.entries();
    // A list is left for the API server's rules to report.
    if !pairs.value.items().is_empty() || (!entries.is_empty() && entries.iter().all(is_settled)) {
        return;
    }
    let strings = Node::map(entries.iter().map(as_string_entry), pairs.value.span());
    match object.get_mut("metadata") {
        Some(metadata) if strings.entries().is_empty() => drop(metadata.remove(field)),
        Some(metadata) => metadata.set(field, strings),
        None => {}
    }
}

/// The tree after a trip through JSON, which forgets how its scalars were written. `None` when it is the same.
pub fn through_json(node: &Node) -> Option<Node> {
    let Node::Scalar { span, kind, plain, text } = node else {
        let Ok(changed) = node.rewrite_children(|_, child| Ok::<_, Infallible>(through_json(child)));
        return changed;
    };
    match kind {
        ScalarKind::Null if text.is_empty() => Some(Node::plain("null", Dialect::Kustomize, *span)),
        ScalarKind::String if *plain => respell_timestamp(text).map(|time| Node::string(time, *span)),
        ScalarKind::String if !needs_quotes(text) => Some(Node::plain(text.clone(), Dialect::Kustomize, *span)),
        _ => None,
    }
}

/// Copies share their nodes, so a few that copy each other could stand for more than any memory holds.
pub fn check_size(node: &Node, cause: Span) -> Outcome {
    fn fits(node: &Node, depth: usize, bytes: &mut usize) -> bool {
        *bytes += 16 + node.text().map_or(0, str::len);
        *bytes <= limits::KUSTOMIZE_OBJECT_BYTES
            && depth <= limits::NESTING
            && node.items().iter().all(|item| fits(item, depth + 1, bytes))
            && node.entries().iter().all(|it| fits(&it.key, depth, bytes) && fits(&it.value, depth + 1, bytes))
    }
    if fits(node, 0, &mut 0) {
        return Ok(());
    }
    let (size, levels) = (limits::KUSTOMIZE_OBJECT_BYTES >> 20, limits::NESTING);
    faults::past_limit(cause, format!("this grows an object past the limit of {size} MiB or {levels} levels"))
}
