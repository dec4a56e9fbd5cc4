//! What must hold for any input. Property tests and the targets in `fuzz/` both call these.

use std::fs;
use std::io::Write;

use crate::diagnostic::INTERNAL_ERROR;
use crate::report::{self, Format, Style};
use crate::schema::quantity::Amount;
use crate::source::{SourceFile, Sources};
use crate::yaml::{self, Dialect, ErrorKind, Node};

const CHART: &[u8] = b"{apiVersion: v2, name: shop, version: 1.0.0}";

fn service() -> String {
    include_str!("../benches/service.yaml").replace("APP", "api").replace("TEAM", "shop")
}

/// Every span lies on its text, both readers agree, and what is emitted reads back the same.
pub fn yaml_reader(text: &str) {
    let sources = Sources::default();
    let file = sources.add_text("input.yaml", text);
    yaml::assert_readers_agree(file);
    for dialect in [Dialect::Kubectl, Dialect::Kustomize] {
        let parsed = yaml::parse(file, dialect);
        if let Some(error) = &parsed.error {
            assert_ne!(error.kind, ErrorKind::Internal, "{}", error.message);
            assert!(text.get(error.span.range()).is_some(), "{error:?}");
        }
        parsed.documents.iter().for_each(|document| assert_spans_lie_on_text(document, file));
        for document in parsed.documents.iter().filter(|document| document.is_map() && dialect == Dialect::Kubectl) {
            let mut emitted = String::new();
            yaml::emit(document, &mut emitted);
            let again = yaml::parse(sources.add_text("emitted.yaml", emitted.as_str()), dialect);
            assert_eq!(
                again.documents.iter().map(Node::to_json).collect::<Vec<_>>(),
                [document.to_json()],
                "{emitted}"
            );
        }
    }
}

fn assert_spans_lie_on_text(node: &Node, file: &SourceFile) {
    let written = file.text.get(node.span().range()).unwrap_or_else(|| panic!("{node:?} is outside the text"));
    // A value of several lines is folded, and a key may be respelt, so only single words can be compared.
    if let Some(word) = node.as_str().filter(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric())) {
        assert!(written.contains(word) || written.contains('\\'), "{word:?} is not in {written:?}");
    }
    let children = node.items().iter().chain(node.entries().iter().flat_map(|entry| [&entry.key, &entry.value]));
    children.for_each(|child| assert_spans_lie_on_text(child, file));
}

/// Arithmetic keeps order, and an amount survives being shown.
pub fn quantities(left: &str, right: &str) {
    let (Some(left), Some(right)) = (Amount::parse(left), Amount::parse(right)) else { return };
    assert_eq!(left + right, right + left);
    assert_eq!(left <= right, left - right <= Amount::ZERO);
    assert!(left > right || (left.millis() <= right.millis() && left.whole() <= right.whole()));
    if left > Amount::ZERO && left <= Amount::units(i64::MAX) {
        assert_eq!(Amount::parse(&left.show("cpu")).map(Amount::millis), Some(left.millis()));
    }
}

/// Any patch, or any other field of a kustomization, gives objects or findings.
pub fn patches(patch: &[u8], kustomization: &[u8]) {
    let head = b"resources: [base.yaml]\npatches:\n- path: patch.yaml\n";
    let base = service();
    let kustomization = [head, kustomization].concat();
    check_files(&[("base.yaml", base.as_bytes()), ("patch.yaml", patch), ("kustomization.yaml", &kustomization)], None);
}

/// Any manifests on any cluster give findings, never a failure of kubeseer's own.
pub fn whole_check(manifests: &[u8], cluster: &[u8]) {
    let cluster = if cluster.is_empty() { b"kind: List\n" } else { cluster };
    check_files(&[("app.yaml", manifests), ("cluster.yaml", cluster)], Some("cluster.yaml"));
}

/// Any template with any values gives objects or findings, and every finding lies in a real file.
pub fn templates(template: &[u8], values: &[u8]) {
    check_files(&[("Chart.yaml", CHART), ("templates/a.yaml", template), ("values.yaml", values)], None);
}

/// The same for any bytes in place of a packed dependency. They are packed first, since gzip's checksum stops a fuzzer.
pub fn archives(tar: &[u8]) {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    let packed = packer.write_all(tar).and_then(|()| packer.finish()).expect("room in memory");
    for archive in [tar, &packed] {
        check_files(&[("Chart.yaml", CHART), ("charts/inner.tgz", archive)], None);
    }
}

fn check_files(files: &[(&str, &[u8])], cluster: Option<&str>) {
    let folder = tempfile::tempdir().expect("a temporary folder");
    for (name, bytes) in files {
        let path = folder.path().join(name);
        path.parent()
            .map_or(Ok(()), fs::create_dir_all)
            .and_then(|()| fs::write(&path, bytes))
            .expect("a writable file");
    }
    let options = crate::Options {
        working_directory: Some(folder.path().into()),
        cluster: cluster.iter().map(Into::into).collect(),
        complete: cluster.is_some(),
        advice: true,
        ..Default::default()
    };
    let Ok(outcome) = crate::check(&options) else { return };
    for diagnostic in &outcome.diagnostics {
        assert_ne!(diagnostic.rule.id, INTERNAL_ERROR.id, "{}", diagnostic.message);
        assert!(diagnostic.spans().all(|span| outcome.sources.file(span.file).trail().is_none()), "{diagnostic:?}");
        assert!(
            outcome.sources.file(diagnostic.span.file).text.get(diagnostic.span.range()).is_some(),
            "{diagnostic:?}"
        );
    }
    report::write(&outcome, None, Format::Text, None, Style::default(), &mut std::io::sink())
        .expect("a report for every finding");
}

/// A property test tries the same inputs on every run.
#[cfg(test)]
pub fn seeded() -> proptest::test_runner::Config {
    use proptest::test_runner::{Config, RngSeed};
    Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::sample::{Index, select};

    use super::*;

    const UNUSUAL: &str = r#"%TAG ! tag:example.com,2026:
---
anchored: &base {a: 1, "b": [x, 'y z']}
merged:
  <<: *base
  ? complex
  : !!str 12
"escapes\u00e9": "tab\t\x41"
kept: |+2
    text

folded: >-
  one
  two
...
---
{"json": [1.5e3, null, true, "\ud83d\ude00"]}
"#;

    const FRAGMENTS: [&str; 30] = [
        " ",
        "\n",
        "\r\n",
        "\n  ",
        "- ",
        ": ",
        " #",
        "'",
        "\"",
        "\\",
        "|",
        "[",
        "]",
        "{",
        "}",
        ",",
        "&a ",
        "*a",
        "!",
        "\t",
        "é",
        "~",
        "-1",
        "99999999999",
        "1e400",
        "{{ x }}",
        "${X}",
        "\n---\n",
        "true",
        "%",
    ];

    /// `text` with a few characters replaced, at the start of a value half of the time.
    fn damaged(text: String) -> impl Strategy<Value = String> {
        let edit = (any::<Index>(), any::<bool>(), 0..6usize, select(&FRAGMENTS[..]));
        prop::collection::vec(edit, 0..4).prop_map(move |edits| {
            let mut characters: Vec<char> = text.chars().collect();
            for (position, is_at_value, removed, inserted) in edits {
                let start = position.index(characters.len());
                let to_value = characters[start..].windows(2).position(|pair| pair == [':', ' ']).map(|at| at + 2);
                let start = start + to_value.filter(|_| is_at_value).unwrap_or(0);
                characters.splice(start..characters.len().min(start + removed), inserted.chars());
            }
            characters.into_iter().collect()
        })
    }

    proptest! {
        #![proptest_config(seeded())]

        #[test]
        fn spans_lie_on_their_text_and_emitting_loses_nothing(usual in damaged(service()), unusual in damaged(UNUSUAL.into())) {
            yaml_reader(&usual);
            yaml_reader(&unusual);
        }

        #[test]
        fn quantities_keep_their_order(pair in prop::array::uniform2("[-+]?[0-9]{0,22}(\\.[0-9]{0,12})?([numkMGTPE]|[KMGTPE]i|e-?[0-9]{1,3})?")) {
            quantities(&pair[0], &pair[1]);
        }

        #[test]
        fn damaged_manifests_and_patches_cause_no_internal_error(text in damaged(service())) {
            whole_check(text.as_bytes(), b"");
            patches(text.as_bytes(), b"");
        }
    }
}
