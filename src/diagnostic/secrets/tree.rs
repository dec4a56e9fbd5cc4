//! Finds secret values by a document's structure, and hands what has none to [`super::lines`].

use std::ops::Range;
use std::path::Path;

use super::{Ranges, lines};
use crate::source::{SourceFile, Sources};
use crate::yaml::{self, Dialect, Node};

const PUBLIC_FIELDS: [&str; 5] = ["apiVersion", "kind", "metadata", "type", "immutable"];

/// In no order, and they may overlap.
pub fn secret_ranges(file: &SourceFile) -> Ranges {
    let text = &*file.text;
    if is_env_file(file) {
        return lines::assignments(text);
    }
    // UTF-16 without its mark has no structure to go by, but a reader sees the values.
    if text.contains('\0') && has_secret_word(&text.replace('\0', "")) {
        return std::iter::once(0..text.len()).collect();
    }
    if !has_secret_word(text) {
        return Vec::new();
    }
    let separators = memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|at| at + 1);
    // The first line of a key that lost its indentation starts with dashes too.
    let separators = separators.filter(|at| text[at + "---".len()..].chars().next().is_none_or(char::is_whitespace));
    let (mut ranges, mut start) = (Vec::new(), 0);
    for end in separators.chain([text.len()]) {
        let found = in_document(&text[start..end]);
        ranges.extend(found.into_iter().map(|range| start + range.start..start + range.end));
        start = end;
    }
    ranges
}

/// Whether a generator makes a ConfigMap or a Secret of it is not written in the file, so all count as secret.
fn is_env_file(file: &SourceFile) -> bool {
    let extension = Path::new(&file.name).extension().unwrap_or_default();
    let starts_with_key = |line: &str| line.starts_with(['{', '[', '-']) || lines::key_of(line).is_some();
    let mut content = file.text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    !["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known))
        && !content.next().is_some_and(starts_with_key)
}

fn has_secret_word(text: &str) -> bool {
    ["ecret", "stringData", "/data"].iter().any(|word| memchr::memmem::find(text.as_bytes(), word.as_bytes()).is_some())
}

fn in_document(text: &str) -> Ranges {
    if !has_secret_word(text) {
        return Vec::new();
    }
    let sources = Sources::default();
    let parsed = yaml::parse(sources.add_text("", text), Dialect::Kubectl);
    let mut search = Search { text, ranges: Vec::new() };
    parsed.documents.iter().for_each(|document| search.visit(document));
    // The tree lacks what did not parse, and the first of two values under one key.
    if (parsed.error.is_some() || !parsed.duplicate_keys.is_empty()) && lines::mentions_secret(text) {
        search.ranges.extend(lines::values(text, 0..text.len()));
    }
    if !search.ranges.is_empty() {
        search.ranges.extend(lines::comments(text));
    }
    search.ranges
}

struct Search<'a> {
    text: &'a str,
    ranges: Ranges,
}

impl Search<'_> {
    fn visit(&mut self, node: &Node) {
        if node.text().is_some_and(lines::mentions_secret) {
            return self.hide_embedded(node);
        }
        node.items().iter().for_each(|item| self.visit(item));
        let is_secret = node.entry("stringData").is_some_and(|entry| !is_schema(&entry.value))
            || (is_of_kind(node, "Secret") && ["metadata", "data"].iter().any(|key| node.entry(key).is_some()));
        let patches_data = node.entry("op").is_some() && node.get_str("path").is_some_and(lines::is_data_pointer);
        for entry in node.entries() {
            let value = &entry.value;
            match entry.name() {
                name if is_secret && !PUBLIC_FIELDS.contains(&name) => self.hide_values(value),
                "value" if patches_data => self.hide_values(value),
                "literals" if is_of_kind(node, "SecretGenerator") => self.hide_literals(value),
                "patch" if node.get("target").is_some_and(|it| is_of_kind(it, "Secret")) => self.hide_embedded(value),
                name if name.to_ascii_lowercase().starts_with("secretgen") => {
                    let generators = if value.is_list() { value.items() } else { std::slice::from_ref(value) };
                    let lists = generators
                        .iter()
                        .flat_map(Node::entries)
                        .filter(|it| it.name().to_ascii_lowercase().starts_with("lit"));
                    lists.for_each(|literals| self.hide_literals(&literals.value));
                }
                _ => self.visit(value),
            }
        }
    }

    fn hide_values(&mut self, node: &Node) {
        if !node.is_map() {
            node.items().iter().for_each(|item| self.hide_values(item));
            self.ranges.extend(node.text().map(|_| node.span().range()));
        }
        for entry in node.entries() {
            // `{key:value}` is one key with no value.
            let is_run_together = entry.value.is_null() && entry.name().contains([':', '=', ' ']);
            self.hide_values(if is_run_together { &entry.key } else { &entry.value });
            // A value in braces reads as a mapping whose keys have no values.
            let lone_keys = entry.value.entries().iter().filter(|inner| inner.value.is_null());
            self.ranges.extend(lone_keys.map(|inner| inner.key.span().range()));
        }
    }

    fn hide_literals(&mut self, literals: &Node) {
        for literal in if literals.is_list() { literals.items() } else { std::slice::from_ref(literals) } {
            let Range { start, end } = literal.span().range();
            self.ranges.push(start + lines::assigned_at(&self.text[start..end])..end);
        }
    }

    /// A string that holds a document: an inline patch, or the copy in the last-applied annotation.
    fn hide_embedded(&mut self, scalar: &Node) {
        let Range { start, end } = scalar.span().range();
        let written = &self.text[start..end];
        match written.find('\n').filter(|_| written.starts_with(['|', '>'])) {
            Some(header) => self.ranges.extend(lines::values(self.text, start + header + 1..end)),
            None => self.ranges.push(start..end),
        }
    }
}

fn is_of_kind(node: &Node, kind: &str) -> bool {
    node.get_str("kind").is_some_and(|written| written.eq_ignore_ascii_case(kind))
}

/// A CRD that describes a field called `stringData`.
fn is_schema(node: &Node) -> bool {
    node.get_str("type") == Some("object")
}
