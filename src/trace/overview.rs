//! The whole fleet at a glance: for each cluster its workloads, its requests, and what deploys what.

use rayon::prelude::*;

use super::crowds::Crowds;
use super::deployments::{Deployers, Deployment};
use super::evidence::Evidence;
use super::stages::Tracer;
use super::wiring::{DeadEnds, Wiring};
use super::{Graph, WorkloadTrace, hide_secrets};
use crate::config::Options;
use crate::engine::Inputs;
use crate::index::Index;
use crate::model::{Object, Origin};
use crate::source::FileTree;

pub struct Overview {
    /// Those that the given paths touch.
    pub clusters: Vec<ClusterView>,
    /// The first panic, if there was one. A stage may then look passed that was not checked.
    pub own_failure: Option<String>,
}

pub struct ClusterView {
    /// `None` for all the units that nothing deploys.
    pub name: Option<String>,
    pub workloads: Vec<WorkloadTrace>,
    pub graph: Graph,
    pub deployments: Vec<Deployment>,
}

/// What goes into one view.
#[derive(Default)]
struct Group<'a> {
    /// Positions in the fleet.
    clusters: Vec<usize>,
    dead_ends: DeadEnds<'a>,
}

impl Overview {
    pub fn new(inputs: &Inputs, tree: &FileTree, options: &Options) -> Self {
        let world = inputs.world(options, tree.sources);
        let indexes: Vec<_> = (0..world.clusters.len()).into_par_iter().map(|at| Index::new(&world, at)).collect();
        let evidence = Evidence::gather(&world, &indexes, inputs, tree);
        let mut wiring = Wiring::new(&indexes, &evidence, Crowds::bounded());
        let groups = groups(inputs, std::mem::take(&mut wiring.dead_ends));
        let deployers = Deployers::new(inputs, &evidence, tree.sources);

        let mut clusters = Vec::new();
        for group in groups.iter().filter(|group| !group.clusters.is_empty()) {
            let mut tracers = Vec::new();
            for index in group.clusters.iter().map(|&position| &indexes[position]) {
                let workloads = index.own.workloads().filter(|workload| inputs.scope.includes(workload.object.id));
                tracers.extend(workloads.map(|workload| Tracer::new(index, workload, &wiring, &evidence)));
            }
            let mut workloads: Vec<_> = tracers.par_iter().map(Tracer::trace).collect();
            let mut graph = Graph::new(&world, tracers.iter().zip(&workloads), &wiring, &evidence, &group.dead_ends);
            hide_secrets(&mut workloads, &mut graph, &evidence.secrets);
            let deployments = deployers.of_clusters(&group.clusters);
            let cluster = &inputs.clusters[group.clusters[0]].cluster;
            let mut name = cluster.is_deployed.then(|| cluster.name.clone());
            name.iter_mut().for_each(|name| evidence.secrets.scrub_text(name));
            if !(workloads.is_empty() && graph.edges.is_empty() && deployments.is_empty()) {
                clusters.push(ClusterView { name, workloads, graph, deployments });
            }
        }
        let own_failure = evidence.all().find(|finding| finding.is_internal_error());
        Self { clusters, own_failure: own_failure.map(|finding| finding.message.clone()) }
    }
}

/// One at the position of each deployed cluster, and a last one for all the others.
fn groups<'a>(inputs: &Inputs, dead_ends: DeadEnds<'a>) -> Vec<Group<'a>> {
    let last = inputs.clusters.len();
    let group_of = |cluster: usize| if inputs.clusters[cluster].cluster.is_deployed { cluster } else { last };
    let group_with = |object: &Object| match object.id.origin {
        Origin::Written(cluster) if inputs.scope.includes(object.id) => Some(group_of(cluster as usize)),
        _ => None,
    };
    let mut groups: Vec<Group> = (0..=last).map(|_| Group::default()).collect();
    (0..last).for_each(|cluster| groups[group_of(cluster)].clusters.push(cluster));
    for service in dead_ends.services {
        if let Some(group) = group_with(service.object()) {
            groups[group].dead_ends.services.push(service);
        }
    }
    for backend in dead_ends.backends {
        if let Some(group) = group_with(backend.referrer()) {
            groups[group].dead_ends.backends.push(backend);
        }
    }
    groups
}
