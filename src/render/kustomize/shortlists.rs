//! The objects that a target may match, where no plain name says so. Each table is built on first use, and then
//! only grows, so each answer has to be checked.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use ecow::EcoString;

use super::positions::Positions;
use super::resource::Resource;
use crate::yaml::{Entry, Node};

/// Labels that more objects have are not told apart by their number.
const MOST_COUNTED: usize = 64;

#[derive(Clone, Default)]
pub struct Shortlists {
    by_label: OnceLock<Positions>,
    by_name: OnceLock<BTreeSet<(EcoString, usize)>>,
}

fn labels_of(object: &Node) -> &[Entry] {
    object.get_path(&["metadata", "labels"]).map_or(&[], Node::entries)
}

impl Shortlists {
    /// `before` is what the object was, if it is not new.
    pub fn update(&mut self, position: usize, resource: &Resource, before: Option<&Node>) {
        if let Some(table) = self.by_label.get_mut()
            && before.is_none_or(|before| labels_of(before) != labels_of(&resource.node))
        {
            add_labels(table, position, resource);
        }
        if let Some(names) = self.by_name.get_mut() {
            names.extend(resource.identities().map(|identity| (identity.name.clone(), position)));
        }
    }

    /// Those with the rarest of these labels, in order. `None` when there is no label.
    pub fn with_labels(&self, all: &[Resource], labels: &[(&str, &str)]) -> Option<Vec<usize>> {
        labels.first()?;
        let table = self.by_label.get_or_init(|| {
            let mut table = Positions::default();
            all.iter().enumerate().for_each(|(position, resource)| add_labels(&mut table, position, resource));
            table
        });
        let keys = labels.iter().map(|&(key, value)| (key, Some(value)));
        keys.min_by_key(|&key| table.unordered(key).take(MOST_COUNTED).count()).map(|key| table.get(key))
    }

    /// Those that have had a name with this start, in order.
    pub fn with_start(&self, all: &[Resource], start: &str) -> Vec<usize> {
        let names = self.by_name.get_or_init(|| {
            let mut names = BTreeSet::new();
            for (position, resource) in all.iter().enumerate() {
                names.extend(resource.identities().map(|identity| (identity.name.clone(), position)));
            }
            names
        });
        let alike = names.range((EcoString::from(start), 0)..).take_while(|(name, _)| name.starts_with(start));
        Vec::from_iter(BTreeSet::from_iter(alike.map(|(_, position)| *position)))
    }
}

fn add_labels(table: &mut Positions, position: usize, resource: &Resource) {
    for label in labels_of(&resource.node) {
        table.add((label.name(), Some(label.value.text().unwrap_or_default())), position);
    }
}
