//! The lists of a strategic merge patch. The patch's items come first, then the object's others.
//!
//! Kustomize loses items that lack a merge key, or one of two. The same is lost here, with a warning.

use ecow::EcoString;
use foldhash::{HashMap, HashMapExt, HashSet};

use super::faults::{self, Outcome};
use super::merge::{Change, DIRECTIVE, Directive, Merger};
use super::merge_keys::Schema;
use super::shape::Settings;
use crate::source::Span;
use crate::support::limits::KUSTOMIZE_MERGED_ITEMS;
use crate::yaml::Node;

/// Merge keys with their values. An empty value stands for a key that an item lacks.
type Key<'a> = Vec<(&'a str, EcoString)>;

#[derive(Clone)]
struct Item {
    node: Node,
    /// The position of the patch's item that went into it.
    patched_by: Option<usize>,
}

impl<'a> Merger<'a> {
    pub fn list(&mut self, old: &Node, patch: Option<&Node>, schema: Schema<'a>) -> Outcome<Change> {
        let Some(keys) = schema.merge_keys() else {
            return Ok(patch.map_or(Change::None, |patch| Change::To(patch.clone())));
        };
        let mut patched = patch.map(Node::items).unwrap_or_default().to_vec();
        let mut is_alone = patch.is_some_and(|patch| std::ptr::eq(old, patch));
        if let Some(at) = patched.iter().position(|item| item.entry(DIRECTIVE).is_some())
            && patched[at].entries().len() == 1
        {
            match Directive::of(&patched.remove(at))? {
                Directive::Delete => return Ok(Change::Remove),
                directive => is_alone |= directive == Directive::Replace,
            }
        }
        if let Some(patch) = patch.filter(|_| is_alone) {
            return self.new_list(&patched, patch.span(), schema);
        }
        let mut seen = HashSet::default();
        let items = match keys.first() {
            None => distinct(patched.iter().chain(old.items())),
            Some(key)
                if patch.is_none()
                    && old.items().iter().all(|it| it.given(key).is_some_and(|it| seen.insert(it.text()))) =>
            {
                let tidy = |_: Option<&Node>, item: &Node| match self.value(Some(item), None, schema.item(), &[])? {
                    Change::To(item) => Outcome::Ok(Some(item)),
                    _ => Ok(None),
                };
                return Ok(old.rewrite_children(tidy)?.map_or(Change::None, Change::To));
            }
            Some(_) => self.keyed_items(old.items(), &patched, &keys, schema.item(), false)?,
        };
        Ok(Change::To(Node::list(items, old.span())))
    }

    /// Items that have none to merge with. A directive among them is by now an item like any other.
    pub fn new_list(&mut self, items: &[Node], span: Span, schema: Schema<'a>) -> Outcome<Change> {
        let items = match schema.merge_keys() {
            None => items.to_vec(),
            Some(keys) if keys.is_empty() => distinct(items.iter()),
            Some(keys) => self.keyed_items(items, items, &keys, schema.item(), true)?,
        };
        Ok(Change::To(Node::list(items, span)))
    }

    fn keyed_items(
        &mut self,
        old: &[Node],
        patch: &[Node],
        keys: &[&str],
        schema: Schema<'a>,
        is_alone: bool,
    ) -> Outcome<Vec<Node>> {
        if let Some(first) = patch.first().or(old.first()).filter(|_| old.len() + patch.len() > KUSTOMIZE_MERGED_ITEMS)
        {
            let message = format!("the lists to merge have more than the limit of {KUSTOMIZE_MERGED_ITEMS} items");
            return faults::past_limit(first.span(), message);
        }
        if let [key] = keys
            && let Some((old_positions, patched)) = positions_by(key, old).zip(positions_by(key, patch))
            && (is_alone || patch.iter().all(|item| item.word(DIRECTIVE) != "replace"))
        {
            // Nothing can be lost, so no item need be compared with all others.
            let original = |new: &Node| old_positions.get(new.word(key)).filter(|_| !is_alone).map(|&at| &old[at]);
            let untouched = old.iter().filter(|item| !patched.contains_key(item.word(key)));
            let pairs =
                patch.iter().map(|new| (original(new), Some(new))).chain(untouched.map(|item| (Some(item), None)));
            return self.paired_items(pairs, keys, schema);
        }
        let wanted = distinct_keys(patch.iter().chain(old), keys);
        let keys: Vec<&str> = wanted.first().into_iter().flatten().map(|(name, _)| *name).collect();
        let mut kept: Vec<Item> = old.iter().map(|node| Item { node: node.clone(), patched_by: None }).collect();
        let (mut merged, mut deletions) = (Vec::new(), Vec::new());
        for key in &wanted {
            let at = kept.iter().position(|item| is_named_by(&item.node, key));
            let patched_by = patch.iter().position(|item| is_named_by(item, key));
            let (original, new) = (at.map(|at| &kept[at].node), patched_by.map(|at| &patch[at]));
            // The object's item wins over one that is meant to replace it.
            let is_overruled = !is_alone && new.is_some_and(|new| new.word(DIRECTIVE) == "replace");
            let node = match (self.value(original.filter(|_| !is_alone), new, schema, &keys)?, original) {
                (Change::To(node), _) => node,
                (Change::None, Some(original)) => original.clone(),
                _ => {
                    kept.retain(|item| !is_blank(&item.node) && !resembles(&item.node, key));
                    deletions.extend(patched_by);
                    continue;
                }
            };
            let item = Item { node, patched_by };
            at.filter(|_| !is_overruled).into_iter().for_each(|at| kept[at] = item.clone());
            put(&mut merged, item, key);
        }
        for item in kept {
            if !item.node.is_map() && !item.node.is_null() {
                return faults::wrong_type(&item.node, "a mapping", "merge the list");
            }
            let key: Key = keys.iter().filter_map(|name| Some((*name, item.node.get(name)?.text()?.into()))).collect();
            if key.len() != 1 || keys.len() > 1 {
                merged.retain(|other| !resembles(&other.node, &key));
            }
            put(&mut merged, item, &key);
        }
        let used: HashSet<usize> = merged.iter().filter_map(|item| item.patched_by).chain(deletions).collect();
        for (_, lost) in patch.iter().enumerate().filter(|(position, _)| !used.contains(position)) {
            self.warn_of_loss(lost, &merged, &keys);
        }
        Ok(merged.into_iter().map(|item| item.node).collect())
    }

    /// Each pair is an item of the object and the patch's item for it.
    fn paired_items<'n>(
        &mut self,
        pairs: impl Iterator<Item = (Option<&'n Node>, Option<&'n Node>)>,
        keys: &[&str],
        schema: Schema<'a>,
    ) -> Outcome<Vec<Node>> {
        let is_flat =
            |item: &Node| item.entries().iter().all(|entry| entry.value.text().is_some_and(|text| !text.is_empty()));
        let mut merged = Vec::new();
        for (original, new) in pairs {
            let is_settled = new.is_none() && original.is_some_and(is_flat);
            match if is_settled { Change::None } else { self.value(original, new, schema, keys)? } {
                Change::To(item) => merged.push(item),
                Change::None => merged.extend(original.cloned()),
                Change::Remove => {}
            }
        }
        Ok(merged)
    }

    fn warn_of_loss(&mut self, lost: &Node, merged: &[Item], keys: &[&str]) {
        let says_the_same = |item: &Item| {
            let mut entries = lost.entries().iter().filter(|it| !keys[1..].contains(&it.name()));
            entries
                .all(|entry| item.node.get(entry.name()).is_some_and(|value| value.to_json() == entry.value.to_json()))
        };
        if lost.is_null() || (lost.is_map() && merged.iter().any(says_the_same)) {
            return;
        }
        let (cause, help) = match keys {
            [first, ..] if lost.given(first).is_none() => (
                format!("it has no `{first}`"),
                format!("add `{first}`: without it, the list's other items may be lost too"),
            ),
            _ if lost.word(DIRECTIVE) == "replace" => {
                ("`$patch: replace` does not work on one item".into(), "replace it with a JSON patch".into())
            }
            [_, second] => (
                format!("only one of it and the object's item gives `{second}`"),
                format!("write `{second}` in both, or in neither"),
            ),
            _ => ("another item has the same key".into(), "remove one of the two".into()),
        };
        self.warnings.push(faults::no_effect(
            lost.span(),
            format!("Kustomize drops this item of the patch: {cause}"),
            help,
        ));
    }
}

/// `None` unless each item has a value of its own for the key.
fn positions_by<'n>(key: &str, items: &'n [Node]) -> Option<HashMap<&'n str, usize>> {
    let mut positions = HashMap::with_capacity(items.len());
    for (position, item) in items.iter().enumerate() {
        if item.word(key).is_empty() || positions.insert(item.word(key), position).is_some() {
            return None;
        }
    }
    Some(positions)
}

/// The key of each item once, without the parts that no item has. A missing part is taken from a matching item.
fn distinct_keys<'n, 'k>(items: impl Iterator<Item = &'n Node>, names: &[&'k str]) -> Vec<Key<'k>> {
    let mut keys: Vec<Key> =
        items.map(|item| names.iter().map(|name| (*name, item.word(name).into())).collect()).collect();
    for position in (0..keys.len()).filter(|_| names.len() > 1) {
        for other in 0..keys.len() {
            let parts = || keys[position].iter().zip(&keys[other]);
            if parts().any(|(a, b)| a == b) && parts().all(|(a, b)| a == b || a.1.is_empty() || b.1.is_empty()) {
                let whole: Key = parts().map(|(a, b)| a.max(b).clone()).collect();
                (keys[position], keys[other]) = (whole.clone(), whole);
            }
        }
    }
    let given: HashSet<&str> = keys.iter().flatten().filter(|(_, value)| !value.is_empty()).map(|it| it.0).collect();
    keys.iter_mut().for_each(|key| key.retain(|(name, _)| given.is_empty() || given.contains(name)));
    let mut seen = HashSet::default();
    keys.retain(|key| seen.insert(key.clone()));
    keys
}

fn distinct<'n>(scalars: impl Iterator<Item = &'n Node>) -> Vec<Node> {
    let mut seen = HashSet::default();
    scalars.filter(|scalar| seen.insert(scalar.text())).cloned().collect()
}

fn is_blank(item: &Node) -> bool {
    item.is_null() || (item.is_map() && item.entries().is_empty())
}

/// Whether the item has each part of the key that has a value.
fn is_named_by(item: &Node, key: &Key) -> bool {
    let is_empty = key.iter().all(|(_, value)| value.is_empty());
    let has = |(name, value): &(&str, EcoString)| item.entry(name).is_some_and(|it| it.value.text() == Some(value));
    key.iter().all(|part| (part.1.is_empty() && !is_empty) || has(part))
}

/// Whether the item has each part of the key, with any value where the key has none.
fn resembles(item: &Node, key: &Key) -> bool {
    key.iter()
        .all(|(name, value)| item.entry(name).is_some_and(|it| value.is_empty() || it.value.text() == Some(value)))
}

/// In the place of the items that resemble the key, or else at the end.
fn put(items: &mut Vec<Item>, new: Item, key: &Key) {
    let mut is_placed = false;
    for item in items.iter_mut().filter(|item| resembles(&item.node, key)) {
        (*item, is_placed) = (new.clone(), true);
    }
    items.extend((!is_placed).then_some(new));
}
