//! How helmfile lays one mapping over another.

use foldhash::HashMap;

use crate::yaml::{Entry, Node};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lists {
    Replace,
    Append,
}

/// For values: mappings are merged, and anything else replaces.
pub fn merge_values(target: &mut Node, layer: &Node) {
    merge(target, layer, &|own, new| {
        if own.is_map() && new.value.is_map() {
            merge_values(own, &new.value);
        } else {
            *own = new.value.clone();
        }
    });
}

/// For the fields of a helmfile or a release, of which an empty one counts as not set.
pub fn merge_fields(target: &mut Node, layer: &Node, lists: Lists) {
    merge(target, layer, &|own, new| match &new.value {
        Node::Map { .. } if new.name() == "templates" && own.is_map() => {
            merge(own, &new.value, &|template, new| *template = new.value.clone());
        }
        Node::Map { .. } if own.is_map() => merge_fields(own, &new.value, lists),
        Node::List { items, span } if lists == Lists::Append || items.is_empty() => {
            *own = Node::list(own.items().iter().chain(items).cloned().collect::<Vec<_>>(), *span);
        }
        value if value.is_null() || value.text() == Some("") => {}
        value => *own = value.clone(),
    });
}

fn merge(target: &mut Node, layer: &Node, combine: &dyn Fn(&mut Node, &Entry)) {
    let positions: HashMap<&str, usize> = target.entries().iter().map(Entry::name).zip(0..).collect();
    let mut entries = target.entries().to_vec();
    for new in layer.entries() {
        match positions.get(new.name()) {
            Some(&position) => {
                combine(&mut entries[position].value, new);
                if entries[position].value.span() == new.value.span() {
                    entries[position].key = new.key.clone();
                }
            }
            None => entries.push(new.clone()),
        }
    }
    *target = Node::map(entries, layer.span());
}
