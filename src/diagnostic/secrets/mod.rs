//! Knows which source text is the value of a Secret, so that no report prints it.

mod lines;
mod tree;

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use foldhash::{HashMap, HashSet};

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, SourceFile, Sources, Span};
use crate::yaml::Node;

/// Stands for a value of any length.
const MASK: &str = "<hidden>";
/// A shorter value is replaced in a message only where it is quoted, since it may be any word or number.
const SHORTEST_BARE_VALUE: usize = 4;
const MOST_VALUES_PER_MESSAGE: usize = 64;

type Ranges = Vec<Range<usize>>;

#[derive(Debug, Default)]
pub struct Secrets {
    /// Text that ended up in a Secret, although the file that holds it may not say so.
    rendered: HashMap<FileId, Ranges>,
    /// The values themselves, which Kustomize or Flux may have copied into any other field.
    values: HashSet<String>,
    /// Sorted and disjoint. A file is searched only when some of it is about to be shown.
    hidden: Mutex<HashMap<FileId, Arc<Ranges>>>,
}

impl Secrets {
    /// Takes the rendered Secret objects of a run.
    pub fn new<'a>(secrets: impl Iterator<Item = &'a Node>, sources: &Sources) -> Self {
        let mut rendered: HashMap<FileId, Ranges> = HashMap::default();
        let mut values = HashSet::default();
        let sections = secrets.flat_map(|secret| ["data", "stringData"].map(|key| secret.get(key))).flatten();
        for value in sections.flat_map(Node::entries).map(|entry| &entry.value) {
            values.extend(value.text().filter(|text| text.len() >= SHORTEST_BARE_VALUE).map(str::to_owned));
            // A value that a generator computed points at text that only names it.
            let first_word = value.text().and_then(|text| text.split(|c: char| !c.is_alphanumeric()).next());
            if first_word.is_some_and(|word| sources.text(value.span()).contains(word)) {
                rendered.entry(value.span().file).or_default().push(value.span().range());
            }
        }
        Self { rendered, values, hidden: Mutex::default() }
    }

    fn hidden_in(&self, file: &SourceFile) -> Arc<Ranges> {
        let search = || {
            let mut ranges = tree::secret_ranges(file);
            ranges.extend(self.rendered.get(&file.id).into_iter().flatten().cloned());
            ranges.retain(|range| !range.is_empty());
            ranges.sort_by_key(|range| range.start);
            ranges.dedup_by(|later, earlier| {
                let overlaps = later.start <= earlier.end;
                if overlaps {
                    earlier.end = earlier.end.max(later.end);
                }
                overlaps
            });
            Arc::new(ranges)
        };
        self.hidden.lock().unwrap_or_else(PoisonError::into_inner).entry(file.id).or_insert_with(search).clone()
    }

    /// The text of `range`, which lies within one line, with each secret part masked.
    pub fn masked(&self, file: &SourceFile, range: Range<usize>) -> String {
        let text = |range: Range<usize>| file.text.get(range).unwrap_or_default();
        let (mut shown, mut next) = (String::new(), range.start);
        for hidden in overlapping(&self.hidden_in(file), &range) {
            let part = hidden.start.max(range.start)..hidden.end.min(range.end);
            let indentation = text(part.clone()).len() - text(part.clone()).trim_start().len();
            shown += text(next..part.start + indentation);
            if indentation < part.len() {
                shown += MASK;
            }
            next = part.end;
        }
        shown + text(next..range.end)
    }

    /// Masks the values at a finding's places wherever its words quote them.
    pub fn scrub(&self, diagnostic: &mut Diagnostic, sources: &Sources) {
        let places = diagnostic.spans();
        let mut values: Vec<&str> =
            places.flat_map(|span| self.values_at(span, sources)).take(MOST_VALUES_PER_MESSAGE).collect();
        let quoted = diagnostic.message.split('"').skip(1).step_by(2);
        values.extend(quoted.filter_map(|text| self.values.get(text)).map(String::as_str));
        values.retain(|value| diagnostic.object.as_ref().is_none_or(|object| object.name != *value));
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        for value in values {
            diagnostic.texts_mut().for_each(|text| *text = without(text, value));
        }
    }

    fn values_at<'s>(&self, span: Span, sources: &'s Sources) -> Vec<&'s str> {
        let file = sources.file(span.file);
        let mut values = Vec::new();
        for range in overlapping(&self.hidden_in(file), &span.range()).iter().take(MOST_VALUES_PER_MESSAGE) {
            // Masking the `password` of `password: password` in a message would give it away.
            let before = file.text.get(..range.start).unwrap_or_default().trim_end_matches([' ', ':', '=', '"']);
            // A message may quote all of the value, or just the part that it points at.
            let part = range.start.max(span.start as usize)..range.end.min(span.end as usize);
            let lines = [range.clone(), part].into_iter().flat_map(|it| file.text.get(it).unwrap_or_default().lines());
            let bare = lines.take(MOST_VALUES_PER_MESSAGE).map(|line| line.trim().trim_matches(['"', '\'', '*', '!']));
            values.extend(bare.filter(|value| value.contains(char::is_alphanumeric) && !before.ends_with(value)));
        }
        values
    }
}

fn overlapping<'a>(sorted: &'a [Range<usize>], range: &Range<usize>) -> &'a [Range<usize>] {
    let rest = &sorted[sorted.partition_point(|it| it.end <= range.start)..];
    &rest[..rest.partition_point(|it| it.start < range.end)]
}

fn without(text: &str, value: &str) -> String {
    let (mut clean, mut next) = (String::new(), 0);
    for (at, _) in text.match_indices(value) {
        let neighbours = [text[..at].chars().next_back(), text[at + value.len()..].chars().next()];
        let is_quoted = neighbours.iter().all(|it| matches!(it, Some('`' | '"' | '\'')));
        let is_a_word = !neighbours.iter().flatten().any(|it| it.is_alphanumeric());
        if is_quoted || (is_a_word && value.len() >= SHORTEST_BARE_VALUE) {
            clean.extend([&text[next..at], MASK]);
            next = at + value.len();
        }
    }
    clean + &text[next..]
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnostic::{INTERNAL_ERROR, Severity};

    fn shown(name: &str, text: &str) -> String {
        let (sources, secrets) = (Sources::default(), Secrets::default());
        let file = sources.add_text(name, text);
        (1..=text.lines().count()).map(|line| secrets.masked(file, file.line_range(line)) + "\n").collect()
    }

    #[test]
    fn values_are_hidden_in_every_shape_and_their_keys_are_not() {
        let head = "apiVersion: v1\nkind: Secret\nmetadata:\n  name: db\n";
        let texts = [
            format!("{head}stringData:\n  token: hunter2 # was hunter1\n  # token: hunter0\n"),
            format!("{head}stringData:\n  token: |\n    hunter2: x\n    name: hunter2\n"),
            format!("{head}stringdata: {{token: 'hunter2', other:hunter2}}\n"),
            format!("{head}data:\n  - token: hunter2\n"),
            format!("{head}token: &a hunter2\ndata:\n  b: *a\n"),
            format!("{head}data:\n  token: hunter2\n  token: hunter3\n"),
            format!("{head}data:\n  token: hunter2\napiVersion: v1\nkind: ConfigMap\ndata: {{}}\n"),
            format!("{head}data:\n  token: \"hunter2\n    hunter2: x\n\tname: hunter2\nhunter2\n"),
            format!(
                "{head}  annotations:\n    token: |\n      {{\"data\":{{\"a\":\"hunter2\"}},\"kind\":\"Secret\"}}\n"
            ),
            r#"{"kind":"List","items":[{"kind":"Secret","metadata":{},"data":{"token":"hunter2"}}]}"#.into(),
            "{\n \"kind\": \"Secret\",\n \"data\": {\n  \"token\": \"hunter2\"\n  \"name\": \"hunter2\"\n".into(),
            format!("{head}stringData:\n  token: |\n-----BEGIN KEY-----\nhunter2\n-----END KEY-----\n"),
            format!("{head}stringData:\n  token: {{hunter2}}\n"),
            "secretGenerators:\n- name: db\n  Literals: [token=hunter2]\n".into(),
            "metadata: {name: db}\nstringData: {token: hunter2}\n".into(),
            "- {op: add, path: /data/token, value: hunter2}\n".into(),
            "secretGenerator:\n- name: db\n  literals:\n  - token=hunter2\n  - hunter2\n".into(),
            "secretGenerator:\n- name: db\n literals:\n  - token=hunter2\n".into(),
            "patches:\n- target: {kind: Secret}\n  patch: |\n    kind: any\n    data:\n      token: hunter2\n".into(),
        ];
        for text in texts {
            let shown = shown("a.yaml", &text);
            assert!(shown.contains("token") && !shown.contains("hunter"), "{shown}");
        }
        assert_eq!(shown("db.env", "TOKEN=hunter2\nhunter2\n"), "TOKEN=<hidden>\n<hidden>\n");
    }

    #[test]
    fn a_secret_in_utf_16_without_a_mark_is_hidden_whole() {
        let wide: String = "kind: Secret\ndata: {token: hunter2}\n".chars().flat_map(|c| [c, '\0']).collect();
        assert!(!shown("a.yaml", &wide).replace('\0', "").contains("hunter"));
    }

    #[test]
    fn what_only_names_a_secret_is_shown() {
        let text = "kind: Gateway\nspec:\n  refs:\n  - {kind: Secret, name: tls} # note\n---\n\
                    kind: ConfigMap\nmetadata: {name: a}\ndata: {secret: public}\n";
        assert_eq!(shown("a.yaml", text), text);
    }

    #[test]
    fn a_value_that_was_copied_elsewhere_is_hidden_where_it_is_quoted() {
        let sources = Sources::default();
        let secret = crate::yaml::node_of("stringData: {pin: hunter2}");
        let file = sources.add_text("kustomization.yaml", "replacements: []");
        let mut diagnostic = Diagnostic::new(&INTERNAL_ERROR, Severity::Error, file.start(), "the name is \"hunter2\"");
        Secrets::new(std::iter::once(&secret), &sources).scrub(&mut diagnostic, &sources);
        assert_eq!(diagnostic.message, "the name is \"<hidden>\"");
    }

    #[test]
    fn a_message_that_quotes_a_value_loses_it() {
        let sources = Sources::default();
        let file = sources.add_text("a.yaml", "kind: Secret\nstringData: {pin: 123456, n: 1, user: user}\n");
        let message = "123456 of 1 user is `1`";
        let mut diagnostic = Diagnostic::new(&INTERNAL_ERROR, Severity::Error, file.span(13..56), message);
        Secrets::default().scrub(&mut diagnostic, &sources);
        assert_eq!(diagnostic.message, "<hidden> of 1 user is `<hidden>`");
    }
}
