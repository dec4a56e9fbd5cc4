//! What one cluster can see, by name and by label. Every lookup is found, absent or unknown.

mod alternatives;
mod answers;
mod autoscalers;
mod config_keys;
mod definitions;
mod deployers;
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
mod neighbours;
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

pub use answers::Answers;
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
pub use world::{Applied, Live, World};

use self::effective_pod::PodSlot;
use self::memo::Memo;
use crate::config::Options;
use crate::fleet::Unit;
use crate::model::{At, Kind, Object, ObjectId, Origin, Workload, has_placeholder};
use crate::schema::selector::Selector;

pub struct Index<'a> {
    pub world: &'a World<'a>,
    pub options: &'a Options,
    pub origin: Origin,
    /// What is absent will not exist.
    pub is_complete: bool,
    /// The objects of all the cluster's units, in the order that they are applied.
    pub objects: &'a [Object],
    /// The same objects, for lookups that must not see the dump.
    pub own: Store<'a>,
    /// What already exists in the cluster.
    pub live: &'a Store<'a>,
    /// The cluster as it was last applied, under `--previous`.
    pub previous: Option<Store<'a>>,
    applied: &'a Applied,
    /// The unit whose objects the rules are running on; all of them for a rule of the whole cluster.
    units_in_turn: &'a [Unit],
    /// Their objects, among which a near miss is likeliest.
    in_turn: Store<'a>,
    /// See [`World::elsewhere_for`].
    elsewhere: &'a Store<'a>,
    /// One slot for each object from the position `first_pod` on.
    pods: Vec<PodSlot<'a>>,
    first_pod: usize,
    memo: Arc<Memo>,
}

impl<'a> Index<'a> {
    pub fn new(world: &'a World<'a>, position: usize) -> Self {
        let applied @ Applied { cluster, objects } = &world.clusters[position];
        let own = Store::new(objects);
        Self {
            world,
            options: world.options,
            origin: Origin::Written(position as u32),
            is_complete: cluster.is_complete,
            objects,
            in_turn: own.clone(),
            own,
            live: &world.dumps[cluster.dump],
            previous: world.previous_state(position).map(Store::new),
            applied,
            units_in_turn: &cluster.units,
            elsewhere: world.elsewhere_for(cluster),
            pods: vec![PodSlot::new(); objects.len()],
            first_pod: 0,
            memo: Arc::default(),
        }
    }

    /// The same cluster, with no Pod worked out yet.
    fn view(&self) -> Self {
        Self {
            own: self.own.clone(),
            in_turn: self.in_turn.clone(),
            previous: self.previous.clone(),
            pods: Vec::new(),
            memo: self.memo.clone(),
            ..*self
        }
    }

    /// The cluster as each of its units sees it, with that unit's objects.
    pub fn by_unit(&self) -> Vec<(Self, &'a [Object])> {
        let of_unit = |(position, unit)| {
            let objects = self.applied.objects_of(position);
            let in_turn = if objects.len() == self.objects.len() { self.own.clone() } else { Store::new(objects) };
            (Self { units_in_turn: std::slice::from_ref(unit), in_turn, ..self.view() }, objects)
        };
        self.applied.cluster.units.iter().enumerate().map(of_unit).collect()
    }

    /// The cluster as no one unit sees it. A value for [`Self::memo`] that tells absent from unknown is computed with
    /// this, or it would depend on who asks first.
    pub fn as_a_whole(&self) -> Self {
        let (pods, units_in_turn) = (self.pods.clone(), &self.applied.cluster.units[..]);
        Self { units_in_turn, in_turn: self.own.clone(), pods, ..self.view() }
    }

    /// The same view, whose lookups answer with `copies` in place of the run of objects that they were made from.
    pub fn with_copies<'c>(&self, copies: &'c [Object]) -> Index<'c>
    where
        'a: 'c,
    {
        let first = copies.first().map_or(0, |object| object.id.position as usize);
        let own: &Store<'c> = &self.own;
        Index {
            world: self.world,
            options: self.options,
            origin: self.origin,
            is_complete: self.is_complete,
            objects: if copies.len() == self.objects.len() { copies } else { self.objects },
            own: own.with_copies(copies, first),
            live: self.live,
            previous: self.previous.clone(),
            applied: self.applied,
            units_in_turn: self.units_in_turn,
            in_turn: self.in_turn.clone(),
            elsewhere: self.elsewhere,
            pods: vec![PodSlot::new(); copies.len()],
            first_pod: first,
            memo: self.memo.clone(),
        }
    }

    /// The unit of one of the cluster's own objects. For any other object, one that was in turn.
    pub fn unit_of(&self, object: &Object) -> &'a Unit {
        self.world.unit_of(object).unwrap_or(&self.units_in_turn[0])
    }

    /// The objects of the units in sight: the cluster's own, and those that may satisfy a reference.
    pub fn written(&self) -> impl Iterator<Item = &Store<'a>> + Clone {
        self.applied.cluster.is_deployed.then_some(&self.own).into_iter().chain([self.elsewhere])
    }

    /// Those, and what already exists.
    pub fn in_sight(&self) -> impl Iterator<Item = &Store<'a>> + Clone {
        self.written().chain([self.live])
    }

    /// A table of all that is in sight, in parts. Each is built once, however many clusters see it.
    pub fn tables<T: Any + Send + Sync>(&self, build: fn(&Store) -> T) -> impl Iterator<Item = &T> + Clone {
        self.in_sight().map(move |store| store.memo(|| build(store)))
    }

    /// The objects of the units in sight that are not this cluster's, and perhaps its own too. `None` if there are
    /// no others.
    pub fn others(&self) -> Option<&'a Store<'a>> {
        (self.world.clusters.len() > 1).then_some(self.elsewhere)
    }

    /// Prefer it to [`World::object`], which would decode an object that has a copy a second time.
    pub fn object(&self, id: ObjectId) -> &'a Object {
        if id.origin == self.origin { self.own.get(id.position) } else { self.world.object(id) }
    }

    /// Computes a value once per cluster, whichever rule asks first. Name objects in it by `ObjectId`.
    /// `compute` must not use rayon: a stolen job could wait for the value that it interrupts.
    pub fn memo<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> &T {
        self.memo.get(compute)
    }

    /// Like [`Self::memo`], for a value of all that is in sight. Units that see the same share it.
    pub fn memo_of_sight<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> &T {
        let sees_the_usual = !self.applied.cluster.is_deployed && self.is_complete == self.options.complete;
        if sees_the_usual { self.live.memo(compute) } else { self.memo(compute) }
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
        let existing = find_in(self.live);
        if existing.is_none() && self.options.external.has(kind, namespace, name) {
            return Lookup::Unknown(Unknown::External);
        }
        if let Some(removed) = self.previous.as_ref().and_then(find_in)
            && find_in(self.elsewhere).is_none()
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
        let elsewhere = || self.elsewhere.named_in(group, kind, namespace, name);
        match self.named_beside(group, kind, namespace, name)[..] {
            [only] => Lookup::Found(only),
            _ if elsewhere().any(|object| !self.is_of_variant(object)) => Lookup::Unknown(Unknown::Elsewhere),
            _ => self.not_found(namespace, || {
                let near_miss = |store: &Store<'a>| store.near_miss(group, kind, namespace, name);
                let was_generated = || near_miss(self.previous.as_ref()?)?.if_generated_as(name).map(NearMiss::removed);
                // A reference that names another namespace may mean the one that its unit is installed in.
                let is_at_home = |object: &Object| match self.units_in_turn {
                    [unit] => {
                        object.name == name
                            && unit.namespace.as_deref().is_some_and(|own| object.namespace() == Some(own))
                    }
                    _ => false,
                };
                let is_near = |object: &Object| object.may_be_in(namespace) || is_at_home(object);
                let in_cluster = || near_miss(&self.own).filter(|near| is_near(near.place.object));
                let of_release = || (kind == "Service").then(|| self.renamed_service(namespace, name))?;
                let similar = near_miss(&self.in_turn).or_else(|| near_miss(self.live));
                similar.or_else(was_generated).or_else(in_cluster).or_else(of_release)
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
        // Another unit's gap is a weaker sign than a near miss in this one, but not than one in a third.
        let gap = self.gap_elsewhere(namespace);
        match (gap, near_miss().filter(|near| gap.is_none() || !self.is_of_other_unit(near.place.object))) {
            (Some(gap), None) => Lookup::Unknown(Unknown::Gap(&gap.reason)),
            (gap, near_miss) => Lookup::Absent(Absence { is_certain: self.is_complete && gap.is_none(), near_miss }),
        }
    }

    /// Whether it belongs to the cluster, but not to the unit in turn, its holder or its releases.
    fn is_of_other_unit(&self, object: &Object) -> bool {
        let [own] = self.units_in_turn else { return false };
        object.id.origin == self.origin && own.family() != self.unit_of(object).family()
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
        let existing = self.live.of_kind(group, kind).filter(|object| !self.replaces(object));
        self.own.of_kind(group, kind).chain(existing)
    }

    /// Like [`Self::all`], for those that may be in `namespace`.
    pub fn all_in<T: Kind>(&self, namespace: Option<&str>) -> impl Iterator<Item = At<'a, T>> {
        let existing = self.live.in_namespace(T::GROUP, T::KIND, namespace).filter(|it| !self.replaces(it));
        self.own.in_namespace(T::GROUP, T::KIND, namespace).chain(existing).filter_map(Object::typed)
    }

    /// The workloads whose Pods a selector in `namespace` matches: the unit's, then the cluster's.
    pub fn select(&self, namespace: Option<&str>, selector: Selector) -> Vec<Workload<'a>> {
        let mut selected = self.own.select(namespace, selector);
        let existing = self.live.select(namespace, selector);
        selected.extend(existing.into_iter().filter(|workload| !self.replaces(workload.object)));
        selected
    }
}
