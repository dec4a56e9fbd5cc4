//! A tree to block YAML that reads back as the same values, in either dialect.

use std::fmt::Write;

use super::fast::LONGEST_KEY;
use super::{Dialect, Entry, Node, ScalarKind, respell_timestamp};

/// Appends one document, which ends with a line break.
pub fn emit(node: &Node, out: &mut String) {
    write_value(node, 0, out);
}

/// Whether a YAML 1.1 reader would take this text, unquoted, for anything but the same string.
pub fn needs_quotes(text: &str) -> bool {
    let starts_with_indicator = match text.as_bytes() {
        [b'-' | b'?' | b':'] | [b'-' | b'?' | b':', b' ', ..] => true,
        [first, ..] => b" #,[]{}&*!|>'\"%@`".contains(first) || text.starts_with("---") || text.starts_with("..."),
        [] => true,
    };
    starts_with_indicator
        || text.ends_with([' ', ':'])
        || text.contains(": ")
        || text.contains(" #")
        || text.contains(needs_escape)
        || text == "<<"
        || Dialect::Kubectl.resolve(text) != ScalarKind::String
        || is_base_60(text)
        || respell_timestamp(text).is_some()
}

/// Like `12:30`, which some readers take for 750.
pub fn is_base_60(text: &str) -> bool {
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    let Some((first, others)) = whole.split_once(':') else { return false };
    first.starts_with(|c: char| c.is_ascii_digit())
        && first.chars().chain(fraction.chars()).all(|c| c.is_ascii_digit() || c == '_')
        && others.split(':').all(|part| matches!(part.as_bytes(), [b'0'..=b'9'] | [b'0'..=b'5', b'0'..=b'9']))
}

fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}')
}

/// Starts where `out` ends. `indent` is the column of a collection's later lines.
fn write_value(node: &Node, indent: usize, out: &mut String) {
    match node {
        Node::Scalar { kind: ScalarKind::String, text, .. } if fits_block(text) => write_block(text, indent, out),
        Node::Scalar { .. } => {
            write_scalar(node, out);
            out.push('\n');
        }
        Node::List { items, .. } if items.is_empty() => out.push_str("[]\n"),
        Node::Map { entries, .. } if entries.is_empty() => out.push_str("{}\n"),
        Node::List { items, .. } => {
            for (position, item) in items.iter().enumerate() {
                pad(if position == 0 { 0 } else { indent }, out);
                out.push_str("- ");
                write_value(item, indent + 2, out);
            }
        }
        Node::Map { entries, .. } => {
            for (position, entry) in entries.iter().enumerate() {
                pad(if position == 0 { 0 } else { indent }, out);
                write_entry(entry, indent, out);
            }
        }
    }
}

fn write_entry(Entry { key, value }: &Entry, indent: usize, out: &mut String) {
    let start = out.len();
    write_scalar(key, out);
    if out.len() - start > LONGEST_KEY {
        out.insert_str(start, "? ");
        out.push('\n');
        pad(indent, out);
    }
    let inner = if value.is_list() { indent } else { indent + 2 };
    if value.items().is_empty() && value.entries().is_empty() {
        out.push_str(": ");
    } else {
        out.push_str(":\n");
        pad(inner, out);
    }
    write_value(value, inner, out);
}

fn pad(width: usize, out: &mut String) {
    out.extend(std::iter::repeat_n(' ', width));
}

fn write_scalar(node: &Node, out: &mut String) {
    let text = node.text().unwrap_or_default();
    match node.as_bool() {
        Some(value) => out.push_str(if value { "true" } else { "false" }),
        None if node.is_null() => out.push_str("null"),
        None if node.as_str().is_some_and(needs_quotes) => write_quoted(text, out),
        None => out.push_str(text),
    }
}

fn write_quoted(text: &str, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out.push_str("\\n"),
            '\r' => out.push_str("\\r"),
            '\t' => out.push_str("\\t"),
            _ if needs_escape(character) => drop(write!(out, "\\u{:04X}", character as u32)),
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// The first line with text sets the indentation, so it must not start with any.
fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && text.trim_start_matches('\n').starts_with(|c: char| c != ' ' && c != '\t')
        && !text.contains(|c| c != '\n' && c != '\t' && needs_escape(c))
}

fn write_block(text: &str, indent: usize, out: &mut String) {
    out.push_str(match text.len() - text.trim_end_matches('\n').len() {
        0 => "|-\n",
        1 => "|\n",
        _ => "|+\n",
    });
    for line in text.split_terminator('\n') {
        pad(if line.is_empty() { 0 } else { indent.max(2) }, out);
        out.push_str(line);
        out.push('\n');
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::source::{Sources, Span};
    use crate::yaml::{node_of, parse};

    fn emitted(node: &Node) -> String {
        let mut text = String::new();
        emit(node, &mut text);
        text
    }

    #[test]
    fn the_layout_is_kubectls() {
        let node = node_of("a: [{b: yes, c: 'yes'}, [1, ~]]\nd: {e: \"x\\ny\\n\", f: {}, g: '12:30', h: 1.2.3}");
        let expected = "a:\n- b: true\n  c: \"yes\"\n- - 1\n  - null\nd:\n  e: |\n    x\n    y\n  f: {}\n  g: \"12:30\"\n  h: 1.2.3\n";
        assert_eq!(emitted(&node), expected);
    }

    fn texts() -> impl Strategy<Value = String> {
        prop_oneof![
            8 => "([-?:,#&*!|>'\"%@ \t\r\n\n\n\\\\{}\\[\\]~=ay01._\u{85}\u{A0}\u{2028}\u{FEFF}]|---|\\.\\.\\.|<<|null|on|0x|e3){0,6}",
            2 => any::<String>(),
            1 => "[a\n]{1000,1100}",
        ]
    }

    fn trees(span: Span) -> impl Strategy<Value = Node> {
        let others = prop::sample::select(&["", "off", "True", "0644", "-1.5"][..]);
        let leaves = prop_oneof![
            4 => texts().prop_map(move |text| Node::string(text, span)),
            1 => others.prop_map(move |text| Node::plain(text, Dialect::Kubectl, span)),
        ];
        leaves.prop_recursive(3, 16, 4, move |inner| {
            let entry = |(name, value)| Entry::new(name, value);
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(move |items| Node::list(items, span)),
                prop::collection::btree_map(texts(), inner, 0..4)
                    .prop_map(move |entries| Node::map(entries.into_iter().map(entry), span)),
            ]
        })
    }

    proptest! {
        #![proptest_config(crate::invariants::seeded())]

        #[test]
        fn what_is_emitted_reads_back_the_same(tree in trees(node_of("a").span())) {
            prop_assume!(!tree.is_null());
            let sources = Sources::default();
            let file = sources.add_text("emitted.yaml", emitted(&tree));
            for dialect in [Dialect::Kubectl, Dialect::Kustomize] {
                let parsed = parse(file, dialect);
                prop_assert_eq!(&parsed.error, &None, "{}", &*file.text);
                let documents: Vec<_> = parsed.documents.iter().map(Node::to_json).collect();
                prop_assert_eq!(documents, [tree.to_json()], "{}", &*file.text);
            }
        }
    }
}
