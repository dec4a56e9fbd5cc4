//! Reads the fields of an entry point.

use crate::source::Span;
use crate::yaml::{Entry, Node};

pub fn text<'a>(node: &'a Node, path: &[&str]) -> Option<&'a str> {
    node.get_path(path)?.text().filter(|text| !text.is_empty())
}

pub fn items<'a>(node: &'a Node, path: &[&str]) -> &'a [Node] {
    node.get_path(path).map_or(&[], Node::items)
}

pub fn entries<'a>(node: &'a Node, path: &[&str]) -> &'a [Entry] {
    node.get_path(path).map_or(&[], Node::entries)
}

pub fn is_on(node: &Node, path: &[&str]) -> bool {
    node.get_path(path).and_then(Node::as_bool) == Some(true)
}

/// The entries of `from` that a kustomization has too, under the name that it has them by.
pub fn copied_fields(from: &Node, names: &[(&str, &str)]) -> Vec<Entry> {
    let copy = |(own, theirs): &(&str, &str)| {
        let entry = from.entry(own).filter(|entry| !entry.value.is_null())?;
        Some(Entry { key: Node::string(*theirs, entry.key.span()), value: entry.value.clone() })
    };
    names.iter().filter_map(copy).collect()
}

/// Lays `patch` over `target` as a JSON merge patch does: mappings are merged, null removes, the rest replaces.
pub fn merge(target: &mut Node, patch: &Node) {
    for entry in patch.entries() {
        match target.get_mut(entry.name()) {
            _ if entry.value.is_null() => drop(target.remove(entry.name())),
            Some(own) if own.is_map() && entry.value.is_map() => merge(own, &entry.value),
            _ => target.set_entry(entry.clone()),
        }
    }
}

/// Whether Go would take it for a value that was not set.
pub fn is_zero(node: &Node) -> bool {
    match node.text() {
        Some(text) => text.is_empty() || node.is_null() || node.as_bool() == Some(false),
        None => node.items().is_empty() && node.entries().iter().all(|entry| is_zero(&entry.value)),
    }
}

/// Whether something else has yet to fill in a part of it.
pub fn is_template(text: &str) -> bool {
    ["${", "{{", "<"].iter().any(|mark| text.contains(mark))
}

/// The last entry on the way that exists, with its key.
pub fn span_at(node: &Node, path: &[&str]) -> Span {
    let (mut span, mut holder) = (node.span(), node);
    for name in path {
        let Some(entry) = holder.entry(name) else { break };
        (span, holder) = (entry.span(), &entry.value);
    }
    span
}
