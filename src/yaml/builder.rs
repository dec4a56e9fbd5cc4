//! Turns the entries of a mapping as written into unique keys, whichever reader found them.

use ecow::{EcoString, EcoVec, eco_format};
use foldhash::{HashMap, HashMapExt};

use super::{Dialect, Entry, NameFilter, Node, ParseError, ScalarKind, is_same_name};
use crate::source::Span;

/// Up to this many keys, comparing each pair is faster than hashing.
const FEW_KEYS: usize = 24;

/// A key that stands twice in one mapping. The tree keeps the second value.
#[derive(Clone, Debug, PartialEq)]
pub struct DuplicateKey {
    pub name: EcoString,
    pub first: Span,
    pub second: Span,
    pub first_value: Node,
}

pub struct MapBuilder {
    pub dialect: Dialect,
    pub duplicates: Vec<DuplicateKey>,
}

impl MapBuilder {
    pub fn new(dialect: Dialect) -> Self {
        Self { dialect, duplicates: Vec::new() }
    }

    /// Takes the entries from `first` on off the stack that a reader shares between all open mappings.
    pub fn finish(&mut self, stack: &mut Vec<Entry>, first: usize, span: Span) -> Result<Node, ParseError> {
        let written = &stack[first..];
        let entries = if written.len() <= FEW_KEYS && are_distinct_strings(written) {
            take_from(stack, first)
        } else {
            self.resolve(stack.split_off(first))?
        };
        Ok(Node::Map { span, entries })
    }

    fn resolve(&mut self, written: Vec<Entry>) -> Result<EcoVec<Entry>, ParseError> {
        let mut unique = UniqueEntries { entries: Vec::new(), slots: HashMap::with_capacity(written.len()) };
        for mut entry in written {
            if is_merge_key(&entry.key) {
                self.merge(&entry, &mut unique)?;
                continue;
            }
            self.spell_key(&mut entry.key)?;
            let (name, second) = (EcoString::from(entry.name()), entry.key.span());
            if let Some(Entry { key, value }) = unique.insert(entry, Origin::Written) {
                self.duplicates.push(DuplicateKey { name, first: key.span(), second, first_value: value });
            }
        }
        Ok(unique.entries.into())
    }

    fn merge(&self, merge: &Entry, unique: &mut UniqueEntries) -> Result<(), ParseError> {
        let maps = if merge.value.is_list() { merge.value.items() } else { std::slice::from_ref(&merge.value) };
        if !maps.iter().all(Node::is_map) {
            return Err(ParseError::new(merge.key.span(), "`<<` merges only a mapping or a list of mappings"));
        }
        // Earlier mappings win, so they go in last.
        for entry in maps.iter().rev().flat_map(Node::entries) {
            // kubectl, against the specification, lets a merge overwrite a key that stands above it.
            if self.dialect == Dialect::Kubectl || !unique.is_written(entry.name()) {
                unique.insert(entry.clone(), Origin::Merged);
            }
        }
        Ok(())
    }

    /// JSON has only string keys, so kubectl sends `on:` as `"true"` and `0x10:` as `"16"`.
    fn spell_key(&self, key: &mut Node) -> Result<(), ParseError> {
        let spelling = match key.scalar_kind() {
            None => return Err(ParseError::new(key.span(), format!("{} cannot be a key", key.type_name()))),
            _ if self.dialect == Dialect::Kustomize => None,
            Some(ScalarKind::Null) => return Err(ParseError::new(key.span(), "null cannot be a key").help("quote it")),
            Some(ScalarKind::Bool) => key.as_bool().map(|value| eco_format!("{value}")),
            Some(ScalarKind::Int) => key.as_int().map(|value| eco_format!("{value}")),
            Some(ScalarKind::Float) => key.as_float().map(|value| eco_format!("{}", value as f32)),
            Some(ScalarKind::String) => None,
        };
        if let (Some(spelling), Node::Scalar { text, .. }) = (spelling, key) {
            *text = spelling;
        }
        Ok(())
    }
}

/// The top of a stack, moved in one piece, since each `push` to a shared vector checks its count and its room.
pub fn take_from<T: Clone>(stack: &mut Vec<T>, first: usize) -> EcoVec<T> {
    stack.split_off(first).into()
}

fn is_merge_key(key: &Node) -> bool {
    matches!(key, Node::Scalar { plain: true, text, .. } if text == "<<")
}

fn are_distinct_strings(entries: &[Entry]) -> bool {
    let mut seen = NameFilter::default();
    entries.iter().enumerate().all(|(index, entry)| {
        let Some(name) = entry.key.as_str().filter(|name| *name != "<<") else { return false };
        let may_repeat = seen.may_hold(NameFilter::of(name));
        seen = seen.with(NameFilter::of(name));
        !may_repeat || !entries[..index].iter().any(|earlier| is_same_name(earlier.name(), name))
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Origin {
    Written,
    Merged,
}

struct UniqueEntries {
    entries: Vec<Entry>,
    slots: HashMap<EcoString, (usize, Origin)>,
}

impl UniqueEntries {
    fn is_written(&self, name: &str) -> bool {
        matches!(self.slots.get(name), Some((_, Origin::Written)))
    }

    /// Returns the written entry that this one replaces.
    fn insert(&mut self, entry: Entry, origin: Origin) -> Option<Entry> {
        let Some((index, earlier)) = self.slots.get_mut(entry.name()) else {
            self.slots.insert(entry.name().into(), (self.entries.len(), origin));
            self.entries.push(entry);
            return None;
        };
        let replaced = std::mem::replace(&mut self.entries[*index], entry);
        (std::mem::replace(earlier, origin) == Origin::Written).then_some(replaced)
    }
}
