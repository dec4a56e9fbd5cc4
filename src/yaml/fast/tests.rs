//! Whatever the fast reader accepts, it reads as libyaml does.

use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::source::Sources;

const MANIFEST: &str = r#"# A comment
apiVersion: apps/v1
metadata:
  name: web   # after a value
  "quoted key": 'it''s'
  annotations:
    long: plain text that goes
      on over - lines

      and paragraphs
    folded: "two
      lines \"and\" an \
      \ escape\n"
    script: |
      set -e

        exec web # é
    prose: >-
      one
      two

       three
    empty:
spec:
  ports:
  - port: 0x50
    tags: [a, "b", {c: d, e: [http://f]}, -1.5]
  -
    port: ~
  - - nested
    - yes
  -
  args:
    - --url=http://example.com/#top
    - |-
      text
  last: {}
"#;

const FRAGMENTS: [&str; 36] = [
    " ", "  ", "\n", "\n\n", "\n  ", "\n    ", "-", "- ", ":", ": ", "#", " #", "'", "\"", "\\", "|", ">", "|-", "+",
    "[", "]", "{", "}", ",", "?", "&a ", "*a", "!", "...", "<<", "a", "k: ", "1", "é", "\t", "%",
];

fn agrees_with_libyaml(text: &str) -> bool {
    super::assert_readers_agree(Sources::default().add_text("test.yaml", text))
}

#[test]
fn usual_manifests_take_the_fast_path() {
    assert!(agrees_with_libyaml(MANIFEST));
    assert!(agrees_with_libyaml(MANIFEST.trim_end()));
    assert!(!agrees_with_libyaml("a: &anchor 1\n"));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 4000, ..crate::invariants::seeded() })]

    #[test]
    fn damaged_manifests_are_read_alike(edits in prop::collection::vec((any::<Index>(), 0..4usize, select(&FRAGMENTS[..])), 1..4)) {
        let mut characters: Vec<char> = MANIFEST.chars().collect();
        for (position, removed, inserted) in edits {
            let start = position.index(characters.len());
            characters.splice(start..characters.len().min(start + removed), inserted.chars());
        }
        agrees_with_libyaml(&characters.into_iter().collect::<String>());
    }

    #[test]
    fn short_soups_are_read_alike(fragments in prop::collection::vec(select(&FRAGMENTS[..]), 0..9)) {
        for start in ["k: ", "- ", "k: |\n  a", "k: >\n a\n", "k: \"a", "k: [", "k:\n  - a"] {
            agrees_with_libyaml(&format!("{start}{}", fragments.concat()));
        }
    }
}
