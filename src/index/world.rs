//! Everything that one run has read: all clusters, their dumps and the previous state.

use std::any::Any;
use std::ops::Range;

use rayon::prelude::*;

use super::Store;
use super::autoscalers::ByTargetName;
use super::memo::Memo;
use crate::config::Options;
use crate::fleet::{Cluster, Unit};
use crate::model::{Object, ObjectId, Origin};
use crate::source::Sources;
use crate::yaml::Node;

/// Fewer objects than this are not worth handing to another thread.
const OBJECTS_PER_JOB: usize = 32;

/// A cluster whose trees have become objects.
pub struct Applied {
    pub cluster: Cluster,
    /// Unit by unit.
    pub objects: Vec<Object>,
}

impl Applied {
    pub fn new(mut cluster: Cluster, origin: Origin, options: &Options) -> Self {
        let fallback = options.namespace.as_deref().or(cluster.is_complete.then_some("default"));
        let mut objects = Vec::with_capacity(cluster.units.iter().map(|unit| unit.objects.len()).sum());
        for (position, unit) in cluster.units.iter_mut().enumerate() {
            let (nodes, namespace) = (std::mem::take(&mut unit.objects), unit.namespace.as_deref().or(fallback));
            append(&mut objects, nodes, origin, position, namespace);
        }
        Self { cluster, objects }
    }

    /// Those of the unit at `position`.
    pub fn objects_of(&self, position: usize) -> &[Object] {
        let start = self.objects.partition_point(|object| (object.unit as usize) < position);
        let rest = &self.objects[start..];
        &rest[..rest.partition_point(|object| object.unit as usize == position)]
    }
}

fn append(objects: &mut Vec<Object>, nodes: Vec<Node>, origin: Origin, unit: usize, namespace: Option<&str>) {
    let start = objects.len();
    objects.par_extend(nodes.into_par_iter().with_min_len(OBJECTS_PER_JOB).enumerate().map(|(at, node)| {
        Object::new(ObjectId { origin, position: (start + at) as u32 }, node, namespace).of_unit(unit)
    }));
}

/// What already exists where the units are applied.
#[derive(Default)]
pub struct Live {
    /// Those of every dump, one after the other, so that a position names one object.
    pub objects: Vec<Object>,
    dumps: Vec<Range<usize>>,
}

impl Live {
    pub fn new(dumps: Vec<Vec<Node>>, clusters: &[Cluster], options: &Options) -> Self {
        let mut is_complete = vec![options.complete; dumps.len()];
        clusters.iter().for_each(|cluster| is_complete[cluster.dump] |= cluster.is_complete);
        let mut live = Self::default();
        for (nodes, is_complete) in dumps.into_iter().zip(is_complete) {
            let (start, namespace) = (live.objects.len(), options.namespace.as_deref());
            append(&mut live.objects, nodes, Origin::Live, 0, namespace.or(is_complete.then_some("default")));
            live.dumps.push(start..live.objects.len());
        }
        live
    }
}

pub struct World<'a> {
    pub options: &'a Options,
    pub sources: &'a Sources,
    pub clusters: &'a [Applied],
    live: &'a Live,
    pub(super) dumps: Vec<Store<'a>>,
    /// The earlier state of each of `clusters`.
    previous: Option<&'a [Vec<Object>]>,
    everything: Store<'a>,
    undeployed: Store<'a>,
    memo: Memo,
}

impl<'a> World<'a> {
    pub fn new(
        options: &'a Options,
        sources: &'a Sources,
        clusters: &'a [Applied],
        live: &'a Live,
        previous: Option<&'a [Vec<Object>]>,
    ) -> Self {
        let everything = Store::new(clusters.iter().flat_map(|applied| &applied.objects));
        let undeployed = match clusters.iter().any(|applied| applied.cluster.is_deployed) {
            true => Store::new(clusters.iter().filter(|it| !it.cluster.is_deployed).flat_map(|it| &it.objects)),
            false => everything.clone(),
        };
        let dumps = live.dumps.iter().map(|range| Store::new(&live.objects[range.clone()])).collect();
        Self { options, sources, clusters, live, dumps, previous, everything, undeployed, memo: Memo::default() }
    }

    /// Builds two tables side by side that nearly every unit asks for. On first use, one thread would wait for each.
    pub fn prepare(&self) {
        let store = &self.everything;
        rayon::join(|| store.index_names(), || store.memo(|| ByTargetName::new(store)));
    }

    /// The objects of all clusters.
    pub fn everything(&self) -> &Store<'a> {
        &self.everything
    }

    /// What may satisfy a reference from this cluster without causing an error. Clusters never see each other, but a
    /// unit that nothing deploys may end up in any.
    pub(super) fn elsewhere_for(&self, cluster: &Cluster) -> &Store<'a> {
        if cluster.is_deployed { &self.undeployed } else { &self.everything }
    }

    /// Like [`super::Index::memo`], once per run.
    pub fn memo<T: Any + Send + Sync>(&self, compute: impl FnOnce() -> T) -> &T {
        self.memo.get(compute)
    }

    pub fn object(&self, id: ObjectId) -> &'a Object {
        let objects = match id.origin {
            Origin::Written(cluster) => &self.clusters[cluster as usize].objects,
            Origin::Live => &self.live.objects,
            Origin::Previous(cluster) => &self.previous.unwrap_or_default()[cluster as usize],
        };
        &objects[id.position as usize]
    }

    pub fn unit_of(&self, object: &Object) -> Option<&'a Unit> {
        match object.id.origin {
            Origin::Written(cluster) => Some(&self.clusters[cluster as usize].cluster.units[object.unit as usize]),
            Origin::Live | Origin::Previous(_) => None,
        }
    }

    pub(super) fn previous_state(&self, position: usize) -> Option<&'a [Object]> {
        Some(self.previous?.get(position)?)
    }
}
