//! The objects whose selector matches a workload, such as its Services or its NetworkPolicies.

use std::marker::PhantomData;

use foldhash::HashMap;

use super::marks::SelectorTable;
use super::{Index, Store};
use crate::model::{At, Kind, ObjectId, Origin, Workload};
use crate::schema::selector::Selector;

/// `None` for an object that selects no Pod.
type SelectorOf<T> = for<'a> fn(At<'a, T>) -> Option<Selector<'a>>;

/// The objects of one kind, in groups that have the same namespace and selector.
struct Selecting<T> {
    groups: Vec<Vec<ObjectId>>,
    table: SelectorTable,
    kind: PhantomData<fn() -> T>,
}

impl<T: Kind> Selecting<T> {
    fn new(store: &Store, selector_of: SelectorOf<T>) -> Self {
        let (mut groups, mut selectors, mut positions) = (Vec::<Vec<_>>::new(), Vec::new(), HashMap::default());
        for object in store.of_kind(T::GROUP, T::KIND) {
            let Some(selector) = object.typed().and_then(selector_of) else { continue };
            let position = *positions.entry((object.namespace(), selector)).or_insert(groups.len());
            if position == groups.len() {
                groups.push(Vec::new());
                selectors.push((object.namespace(), selector, position as u32));
            }
            groups[position].push(object.id);
        }
        Self { groups, table: SelectorTable::new(&selectors), kind: PhantomData }
    }
}

impl Index<'_> {
    /// Those of the unit and of the cluster, in groups with the same selector. The unit may replace the cluster's.
    /// There is one `selector_of` for each kind.
    pub fn groups_selecting<T: Kind>(&self, workload: &Workload, selector_of: SelectorOf<T>) -> Vec<&[ObjectId]> {
        let mut found = Vec::new();
        if !self.is_at_hand(workload.object) {
            return found;
        }
        let own = self.memo(|| Selecting::new(&self.own, selector_of));
        let existing = self.live.memo(|| Selecting::new(self.live, selector_of));
        for Selecting { groups, table, .. } in [own, existing].into_iter().filter(|side| !side.groups.is_empty()) {
            for position in table.candidates(workload.object, workload.object.namespace()) {
                let group = groups[position as usize].as_slice();
                let first = self.object(group[0]);
                let selector = first.typed().and_then(selector_of);
                if workload.object.may_be_in(first.namespace()) && selector.is_some_and(|own| own.matches(workload)) {
                    found.push(group);
                }
            }
        }
        found
    }

    /// The members of such a group that will exist.
    pub fn current(&self, group: &[ObjectId]) -> impl Iterator<Item = ObjectId> {
        let stays = |id: &ObjectId| id.origin != Origin::Live || !self.replaces(self.object(*id));
        group.iter().copied().filter(stays)
    }
}
