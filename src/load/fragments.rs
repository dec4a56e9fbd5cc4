//! Tells a patch that no kustomization lists from a manifest. A name alone never decides, and neither does one slip.

use super::walk::File;
use crate::fleet::Extent;
use crate::yaml::Node;

/// Words in the name of a file or its folder that say that it holds parts of objects.
const PATCH_WORDS: [&str; 3] = ["patch", "patches", "assert"];
/// Words that only suggest it.
const DOUBTFUL_WORDS: [&str; 7] = ["overlay", "overlays", "fragment", "fragments", "snippet", "snippets", "partial"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Likeness {
    Manifest,
    /// It is checked, and what it lacks is a note.
    MayBePatch,
    Patch,
}

/// `root_length` is that of the project's path, whose words say nothing.
pub fn likeness(file: &File, root_length: usize, text: &str, objects: &[Node]) -> Likeness {
    if memchr::memchr(b'$', text.as_bytes()).is_some() && objects.iter().any(has_patch_directive) {
        return Likeness::Patch;
    }
    let path = file.path.as_os_str().as_encoded_bytes().get(root_length..).unwrap_or_default();
    let mut names = path.rsplit(|byte| std::path::is_separator(char::from(*byte)));
    let (name, folder) = (names.next().unwrap_or_default(), names.next().unwrap_or_default());
    let is_called_patch = has_word(name, &PATCH_WORDS) || is_word(folder, &PATCH_WORDS);
    let is_expected = is_called_patch || file.is_near_kustomization;
    let is_suggested =
        || has_word(name, &DOUBTFUL_WORDS) || has_word(folder, &DOUBTFUL_WORDS) || has_word(folder, &PATCH_WORDS);
    if !is_expected && !is_suggested() {
        return Likeness::Manifest;
    }
    let extents: Vec<Extent> = objects.iter().map(Extent::of).collect();
    let has = |extent| extents.contains(&extent);
    if is_expected && has(Extent::Part) && !has(Extent::Whole) && !has(Extent::Incomplete) {
        Likeness::Patch
    } else if has(Extent::Part) || is_called_patch || (is_expected && has(Extent::Incomplete)) {
        Likeness::MayBePatch
    } else {
        Likeness::Manifest
    }
}

fn is_word(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

fn has_word(name: &[u8], words: &[&str]) -> bool {
    name.split(|byte| !byte.is_ascii_alphabetic()).any(|word| is_word(word, words))
}

fn has_patch_directive(node: &Node) -> bool {
    let is_directive = |name: &str| name == "$patch" || name == "$retainKeys" || name.starts_with("$setElementOrder/");
    node.items().iter().any(has_patch_directive)
        || node.entries().iter().any(|entry| is_directive(entry.name()) || has_patch_directive(&entry.value))
}
