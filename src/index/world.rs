//! Everything that one run has read: all units, the cluster and the previous state.

use std::any::Any;
use std::ops::Range;

use ecow::EcoString;
use foldhash::HashSet;
use rayon::prelude::*;

use super::autoscalers::ByTargetName;
use super::memo::Memo;
use super::{Clusters, Store};
use crate::config::Options;
use crate::discover::Unit;
use crate::model::{Object, ObjectId, Origin};
use crate::source::Sources;

/// Fewer objects than this are not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 32;

/// A unit whose trees have become objects.
pub struct Applied {
    pub unit: Unit,
    pub objects: Vec<Object>,
}

impl Applied {
    pub fn new(mut unit: Unit, origin: Origin, options: &Options) -> Self {
        let nodes = std::mem::take(&mut unit.objects);
        let namespace = unit.namespace.as_deref().or(options.namespace.as_deref());
        let is_complete = unit.settings.and_then(|at| options.units[at].complete).unwrap_or(options.complete);
        let namespace = namespace.or(is_complete.then_some("default"));
        let objects = nodes.into_par_iter().with_min_len(OBJECTS_PER_JOB).enumerate();
        let objects = objects.map(|(at, node)| Object::new(ObjectId { origin, position: at as u32 }, node, namespace));
        Self { objects: objects.collect(), unit }
    }
}

pub struct World<'a> {
    pub options: &'a Options,
    pub sources: &'a Sources,
    pub units: &'a [Applied],
    pub cluster: Store<'a>,
    cluster_objects: &'a [Object],
    clusters: &'a Clusters,
    /// The earlier state of each of `units`.
    previous: Option<&'a [Applied]>,
    /// For each of `Options::units` that has a cluster or options of its own.
    listed: Vec<Option<World<'a>>>,
    everything: Store<'a>,
    memo: Memo,
}

impl<'a> World<'a> {
    pub fn new(
        options: &'a Options,
        sources: &'a Sources,
        units: &'a [Applied],
        clusters: &'a Clusters,
        previous: Option<&'a [Applied]>,
    ) -> Self {
        let everything = Store::new(units.iter().flat_map(|applied| &applied.objects));
        let world = |options, objects: &Range<usize>| {
            let cluster_objects = &clusters.objects[objects.clone()];
            let (cluster, everything, memo) = (Store::new(cluster_objects), everything.clone(), Memo::default());
            Self {
                options,
                sources,
                units,
                cluster,
                cluster_objects,
                clusters,
                previous,
                everything,
                memo,
                listed: Vec::new(),
            }
        };
        let shared = world(options, &clusters.shared);
        let listed = clusters.listed.iter().map(|listed| listed.as_ref().map(|it| world(&it.options, &it.objects)));
        Self { listed: listed.collect(), ..shared }
    }

    /// Builds two tables side by side that nearly every unit asks for. On first use, one thread would wait for each.
    pub fn prepare(&self) {
        rayon::join(|| self.everything.index_names(), || self.memo(|| ByTargetName::new(self)));
    }

    /// The same units, with the cluster and the options that hold for this one.
    pub(super) fn as_seen_by(&self, unit: &Unit) -> &Self {
        unit.settings.and_then(|position| self.listed.get(position)?.as_ref()).unwrap_or(self)
    }

    /// The objects of all units. Another unit may satisfy a reference, but never causes an error.
    pub fn everything(&self) -> &Store<'a> {
        &self.everything
    }

    /// Those of all units, of the cluster and of the previous state.
    pub fn all_objects(&self) -> impl Iterator<Item = &'a Object> + use<'a> {
        let units = self.units.iter().chain(self.previous.unwrap_or_default());
        units.flat_map(|applied| &applied.objects).chain(&self.clusters.objects)
    }

    /// Like [`super::Index::memo`], once per run.
    pub fn memo<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> &T {
        self.memo.get(compute)
    }

    pub(super) fn cluster_objects(&self) -> &'a [Object] {
        self.cluster_objects
    }

    /// Whether the cluster holds something in this namespace, which shows that it exists.
    pub fn has_objects_in(&self, namespace: &str) -> bool {
        struct Namespaces(HashSet<EcoString>);
        let find = || Namespaces(self.cluster_objects.iter().filter_map(|object| object.namespace.clone()).collect());
        self.memo(find).0.contains(namespace)
    }

    pub fn object(&self, id: ObjectId) -> &'a Object {
        let objects = match id.origin {
            Origin::Written(unit) => &self.units[unit as usize].objects,
            Origin::Live => &self.clusters.objects,
            Origin::Previous(unit) => &self.previous.unwrap_or_default()[unit as usize].objects,
        };
        &objects[id.position as usize]
    }

    pub fn unit_of(&self, object: &Object) -> Option<&'a Unit> {
        match object.id.origin {
            Origin::Written(unit) => Some(&self.units[unit as usize].unit),
            Origin::Live | Origin::Previous(_) => None,
        }
    }

    pub(super) fn previous_state(&self, position: usize) -> Option<&'a [Object]> {
        Some(&self.previous?.get(position)?.objects)
    }
}
