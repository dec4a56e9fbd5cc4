//! Finds the secret text of one file, by its role or else document by document.

use std::path::Path;

use super::roles::Role;
use super::{Ranges, assignments, lines, tree, words};
use crate::source::{SourceFile, Sources};
use crate::yaml::{self, Dialect};

/// In no order, and they may overlap.
pub fn secret_ranges(file: &SourceFile, role: Option<Role>) -> Ranges {
    let text = &*file.text;
    // UTF-16 without its mark has no structure to go by, but a reader sees the values.
    let is_wide_secret = text.contains('\0') && has_telling_word(&text.replace('\0', ""));
    if is_wide_secret || matches!(role, Some(Role::Value | Role::PossibleValue)) {
        return std::iter::once(0..text.len()).collect();
    }
    if role == Some(Role::EnvFile) || looks_like_env_file(file) {
        return assignments::in_env_file(text);
    }
    let separators = memchr::memmem::find_iter(text.as_bytes(), "\n---").map(|at| at + 1);
    // The first line of a key that lost its indentation starts with dashes too.
    let separators = separators.filter(|at| text[at + "---".len()..].chars().next().is_none_or(char::is_whitespace));
    let (mut ranges, mut start, mut follows_secret) = (Vec::new(), 0, false);
    for end in separators.chain([text.len()]) {
        let document = &text[start..end];
        // A stray `---` cuts a Secret in two.
        let is_rest_of_secret = follows_secret && !document.contains("kind");
        let is_secret = is_rest_of_secret || role == Some(Role::PatchOfSecret);
        let found = if is_secret || has_telling_word(document) { in_document(document, is_secret) } else { None };
        follows_secret = found.is_some();
        ranges.extend(found.into_iter().flatten().map(|range| start + range.start..start + range.end));
        start = end;
    }
    ranges
}

/// Whether a generator makes a ConfigMap or a Secret of it is not written in the file, so all count as secret.
fn looks_like_env_file(file: &SourceFile) -> bool {
    let extension = Path::new(&file.name).extension().unwrap_or_default();
    let is_yaml = ["yaml", "yml", "json"].iter().any(|known| extension.eq_ignore_ascii_case(known));
    let mut content = file.text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'));
    match content.next() {
        _ if extension == "env" || file.name.rsplit('/').next() == Some(".env") => true,
        Some(first) if is_yaml => assignments::assigned_at(first) > 0,
        Some(first) => !first.starts_with(['{', '[', '-']) && lines::key_of(first).is_none(),
        None => !is_yaml,
    }
}

/// Spares nearly all other documents a second parse.
fn has_telling_word(text: &str) -> bool {
    ["ecr", "ECR", "Sec", "Data", "itera", "Opaque"].iter().any(|word| text.contains(word))
        || text.match_indices("data").any(|(at, _)| !text[..at].ends_with("meta"))
}

/// `None` if the document has nothing to do with a Secret.
fn in_document(text: &str, is_secret: bool) -> Option<Ranges> {
    let sources = Sources::default();
    let parsed = yaml::parse(sources.add_text("", text), Dialect::Kubectl);
    let is_suspect = |text: &str| words::mentions_secret(text) || words::has_unclaimed_data(text);
    let mut found = tree::search(text, &parsed.documents, is_secret);
    // The tree lacks what did not parse, and the first of two values under one key.
    let is_broken = parsed.error.is_some() || !parsed.duplicate_keys.is_empty();
    if is_broken && (is_secret || found.is_some() || is_suspect(text)) {
        found.get_or_insert_default().extend(lines::values(text, 0..text.len()));
    }
    let comments: Vec<&str> = lines::comments(text).map(|range| &text[range]).collect();
    if found.is_some() || is_suspect(&comments.join("\n")) {
        found.get_or_insert_default().extend(lines::comments(text));
    }
    found
}
