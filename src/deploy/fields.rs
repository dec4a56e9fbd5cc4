//! Reads the fields of an entry point.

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
