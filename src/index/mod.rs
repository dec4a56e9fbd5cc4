//! What one unit can see, by name and by label. Every lookup is found, absent or unknown.

mod alternatives;
mod answers;
mod autoscalers;
mod clusters;
mod config_keys;
mod definitions;
mod effective_pod;
mod environment;
mod gaps;
mod groups;
mod injection;
mod live;
mod lookup;
mod marks;
mod memo;
mod namesakes;
mod near_miss;
mod operators;
mod pod_count;
mod pod_near_miss;
mod pods;
mod resources;
mod secret_makers;
mod secrets;
mod selecting;
mod selection;
mod services;
mod store;
mod world;

use std::any::Any;
use std::sync::Arc;

pub use clusters::{Clusters, ListedCluster};
pub use config_keys::{KeyList, MANY_KEYS};
pub use definitions::{Definition, gateway_kind};
pub use effective_pod::EffectivePod;
pub use groups::FEW;
pub use injection::InjectedSidecar;
pub use live::{BUILT_IN_PRIORITIES, has_ended};
pub use lookup::{Absence, Lookup, Unknown};
pub use marks::SelectorTable;
pub use namesakes::Namesakes;
pub use near_miss::NearMiss;
pub use pod_count::{RolloutBudget, scaled};
pub use pod_near_miss::stem;
pub use resources::{Provenance, Resources, Setting, Side};
pub use secret_makers::SECRETS_STORE_GROUP;
pub use secrets::{Config, Key};
pub use selection::Selection;
pub use store::Store;
pub use world::{Applied, World};

use self::effective_pod::PodSlot;
use self::memo::Memo;
use crate::config::Options;
use crate::discover::{Unit, UnitKind};
use crate::model::{At, Kind, Object, ObjectId, Origin, Workload, has_placeholder};
use crate::schema::selector::Selector;
use crate::source::is_within;

pub struct Index<'a> {
    pub world: &'a World<'a>,
    pub options: &'a Options,
    pub unit: &'a Unit,
    pub origin: Origin,
    /// The unit's own objects, in the order written.
    pub objects: &'a [Object],
    /// The same objects, for lookups that must not see the cluster.
    pub own: Store<'a>,
    /// The unit as it was last applied, under `--previous`.
    pub previous: Option<Store<'a>>,
    /// One slot for each object from the position `first_pod` on.
    pods: Vec<PodSlot<'a>>,
    first_pod: usize,
    memo: Arc<Memo>,
}

impl<'a> Index<'a> {
    pub fn new(world: &'a World<'a>, position: usize) -> Self {
        let Applied { unit, objects } = &world.units[position];
        let world = world.as_seen_by(unit);
        Self {
            world,
            options: world.options,
            unit,
            origin: Origin::Written(position as u32),
            objects,
            own: Store::new(objects),
            previous: world.previous_state(position).map(Store::new),
            pods: vec![PodSlot::new(); objects.len()],
            first_pod: 0,
            memo: Arc::default(),
        }
    }

    /// The same unit, whose lookups answer with `copies` in place of the run of objects that they were made from.
    pub fn with_copies<'c>(&self, copies: &'c [Object]) -> Index<'c>
    where
        'a: 'c,
    {
        let first = copies.first().map_or(0, |object| object.id.position as usize);
        let own: &Store<'c> = &self.own;
        Index {
            world: self.world,
            options: self.options,
            unit: self.unit,
            origin: self.origin,
            objects: if copies.len() == self.objects.len() { copies } else { self.objects },
            own: own.with_copies(copies, first),
            previous: self.previous.clone(),
            pods: vec![PodSlot::new(); copies.len()],
            first_pod: first,
            memo: self.memo.clone(),
        }
    }

    /// Prefer it to [`World::object`], which would decode an object that has a copy a second time.
    pub fn object(&self, id: ObjectId) -> &'a Object {
        if id.origin == self.origin { self.own.get(id.position) } else { self.world.object(id) }
    }

    /// Computes a value once per unit, whichever rule asks first. Name objects in it by `ObjectId`.
    /// `compute` must not use rayon: a stolen job could wait for the value that it interrupts.
    pub fn memo<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> &T {
        self.memo.get(compute)
    }

    /// The object that a reference from `namespace` names. The namespace of a cluster-scoped kind does not matter.
    pub fn find<T: Kind>(&self, namespace: Option<&str>, name: &str) -> Lookup<'a, At<'a, T>> {
        self.find_object(T::GROUP, T::KIND, namespace, name).and_then(Object::typed)
    }

    pub fn find_object(&self, group: &str, kind: &str, namespace: Option<&str>, name: &str) -> Lookup<'a, &'a Object> {
        let find_in = |store: &Store<'a>| store.find(group, kind, namespace, name);
        if let Some(object) = find_in(&self.own) {
            return Lookup::Found(object);
        }
        let existing = find_in(&self.world.cluster);
        if existing.is_none() && self.options.external.has(kind, namespace, name) {
            return Lookup::Unknown(Unknown::External);
        }
        if let Some(removed) = self.previous.as_ref().and_then(find_in)
            && find_in(self.world.everything()).is_none()
            && let Lookup::Absent(absence) = self.not_found::<()>(namespace, || Some(NearMiss::removed(removed)))
        {
            // One that the cluster still has goes away only if the deployer prunes.
            return Lookup::Absent(Absence { is_certain: absence.is_certain && existing.is_none(), ..absence });
        }
        if let Some(object) = existing {
            return Lookup::Found(object);
        }
        if has_placeholder(name) || namespace.is_some_and(has_placeholder) {
            return Lookup::Unknown(Unknown::Placeholder);
        }
        let elsewhere = || self.world.everything().named_in(group, kind, namespace, name);
        let mut beside = elsewhere().filter(|object| self.is_beside(object));
        match (beside.next(), beside.next()) {
            (Some(only), None) => Lookup::Found(only),
            _ if elsewhere().next().is_some() => Lookup::Unknown(Unknown::Elsewhere),
            _ => self.not_found(namespace, || {
                let near_miss = |store: &Store<'a>| store.near_miss(group, kind, namespace, name);
                let was_generated = || near_miss(self.previous.as_ref()?)?.if_generated_as(name).map(NearMiss::removed);
                [&self.own, &self.world.cluster].into_iter().find_map(near_miss).or_else(was_generated)
            }),
        }
    }

    /// The answer when nothing at hand matches: absent, unless a part of the unit could not be read.
    pub fn not_found<T>(
        &self,
        namespace: Option<&str>,
        near_miss: impl FnOnce() -> Option<NearMiss<'a>>,
    ) -> Lookup<'a, T> {
        if let Some(gap) = self.gap_in(namespace) {
            return Lookup::Unknown(Unknown::Gap(&gap.reason));
        }
        // Another unit's gap is a weaker sign than a near miss in this one.
        match (self.gap_elsewhere(namespace), near_miss()) {
            (Some(gap), None) => Lookup::Unknown(Unknown::Gap(&gap.reason)),
            (gap, near_miss) => {
                Lookup::Absent(Absence { is_certain: self.options.complete && gap.is_none(), near_miss })
            }
        }
    }

    /// Plain folders that lie inside one another are usually applied together, as `kubectl apply -R` does. Sibling
    /// folders are as often alternatives, so they count only for an object that names its namespace.
    pub fn is_beside(&self, object: &Object) -> bool {
        let Some(other) = self.world.unit_of(object) else { return false };
        let (own_folder, other_folder) = (self.unit.name.as_str(), other.name.as_str());
        let is_inside = |inner: &str, outer: &str| outer == "." || is_within(inner.as_ref(), outer.as_ref());
        let parent = |folder: &'a str| folder.trim_end_matches(|c| c != '/');
        (self.unit.kind, other.kind) == (UnitKind::Folder, UnitKind::Folder)
            && (is_inside(own_folder, other_folder)
                || is_inside(other_folder, own_folder)
                || (object.namespace.is_some() && parent(own_folder) == parent(other_folder)))
    }

    /// Whether the unit defines this object of the cluster anew.
    pub fn replaces(&self, existing: &Object) -> bool {
        self.own.find(&existing.group, &existing.kind, existing.namespace(), &existing.name).is_some()
    }

    /// Every object of a kind that will exist: the unit's, then the cluster's.
    pub fn all<T: Kind>(&self) -> impl Iterator<Item = At<'a, T>> {
        self.all_objects(T::GROUP, T::KIND).filter_map(Object::typed)
    }

    pub fn all_objects(&self, group: &str, kind: &str) -> impl Iterator<Item = &'a Object> {
        let existing = self.world.cluster.of_kind(group, kind).filter(|object| !self.replaces(object));
        self.own.of_kind(group, kind).chain(existing)
    }

    /// Like [`Self::all`], for those that may be in `namespace`.
    pub fn all_in<T: Kind>(&self, namespace: Option<&str>) -> impl Iterator<Item = At<'a, T>> {
        let existing = self.world.cluster.in_namespace(T::GROUP, T::KIND, namespace).filter(|it| !self.replaces(it));
        self.own.in_namespace(T::GROUP, T::KIND, namespace).chain(existing).filter_map(Object::typed)
    }

    /// The workloads whose Pods a selector in `namespace` matches: the unit's, then the cluster's.
    pub fn select(&self, namespace: Option<&str>, selector: Selector) -> Vec<Workload<'a>> {
        let mut selected = self.own.select(namespace, selector);
        let existing = self.world.cluster.select(namespace, selector);
        selected.extend(existing.into_iter().filter(|workload| !self.replaces(workload.object)));
        selected
    }
}
