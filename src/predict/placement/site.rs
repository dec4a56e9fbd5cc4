//! What the dump and the node pools say about placement. It is worked out once, however many units are applied there.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use k8s_openapi::api::core::v1::PodAffinityTerm;

use super::node::Node;
use super::pod::{UNLIMITED, requests_of, scheduler_units};
use crate::index::{Index, SelectorTable, has_ended};
use crate::model::{Controller, ObjectId, Workload, at};

/// The cluster's workloads are named by their position in its store.
pub struct Site {
    /// For each Node.
    pub pod_addresses: Vec<Option<i64>>,
    pub is_cut_short: bool,
    pub has_pools: bool,
    pub shows_autoscaler: bool,
    /// For each Node, the Pods that run on it.
    pub residents: Vec<Vec<u32>>,
    pub node_of: HashMap<u32, usize>,
    /// How many Pods the dump lists, ended ones too.
    pub listed_pods: usize,
    /// The DaemonSets whose Pods the dump does not list, and which can be inferred.
    pub unlisted_daemons: Vec<u32>,
    pub positions: HashMap<ObjectId, u32>,
    /// A running Pod for each way to state a priority.
    pub priorities: Vec<u32>,
    /// Each anti-affinity term, as its workload and its position there.
    pub repellers: Vec<(u32, usize)>,
    pub repeller_table: SelectorTable,
}

/// For each Node, one amount for each resource.
pub struct Amounts {
    pub allocatable: Vec<i64>,
    /// Beside the Pods that run.
    pub free: Vec<i64>,
}

impl Site {
    pub fn of(unit: &Index) -> Arc<Self> {
        unit.remember_for_all("the site", || Arc::new(Self::new(unit)))
    }

    fn new(unit: &Index) -> Self {
        let (cluster, (nodes, is_cut_short)) = (unit.live, Node::all(unit));
        let with_position = |&position: &u32| Some((position, Workload::of(cluster.get(position))?));
        let workloads: Vec<_> = cluster.template_positions().iter().filter_map(with_position).collect();
        let pods = || workloads.iter().filter(|(_, workload)| matches!(workload.controller, Controller::Pod));

        let by_name: HashMap<&str, usize> = nodes.iter().enumerate().map(|(at, node)| (&*node.name, at)).collect();
        let (mut residents, mut node_of) = (vec![Vec::new(); nodes.len()], HashMap::default());
        let mut priorities = HashMap::default();
        for (position, pod) in pods().filter(|(_, pod)| !has_ended(pod.object)) {
            let Some(&node) = pod.pod.node_name.as_deref().and_then(|name| by_name.get(name)) else { continue };
            residents[node].push(*position);
            node_of.insert(*position, node);
            priorities.insert((pod.pod.priority, &pod.pod.priority_class_name), *position);
        }

        let owned = pods().filter_map(|(_, pod)| Some((pod.object.namespace(), owner_name(pod)?)));
        let owners: HashSet<_> = owned.collect();
        let is_unlisted_daemon = |workload: &Workload| {
            matches!(workload.controller, Controller::DaemonSet(_))
                && !owners.contains(&(workload.object.namespace(), workload.object.name.as_str()))
        };
        let (repellers, repeller_table) = repellers_among(workloads.iter().copied());
        Self {
            pod_addresses: nodes.iter().map(|node| node.pod_addresses).collect(),
            is_cut_short,
            has_pools: nodes.iter().any(Node::is_pooled),
            shows_autoscaler: nodes.iter().any(Node::is_autoscaled)
                || cluster.named("", "ConfigMap", "cluster-autoscaler-status").next().is_some()
                || workloads.iter().any(|(_, workload)| workload.object.name.contains("cluster-autoscaler")),
            residents,
            node_of,
            listed_pods: pods().count(),
            unlisted_daemons: workloads.iter().filter(|(_, own)| is_unlisted_daemon(own)).map(|own| own.0).collect(),
            positions: pods().map(|(position, pod)| (pod.object.id, *position)).collect(),
            priorities: priorities.into_values().collect(),
            repellers,
            repeller_table,
        }
    }

    pub fn amounts(&self, resources: &[&str], unit: &Index) -> Arc<Amounts> {
        unit.remember_for_all(format_args!("the amounts of {resources:?}"), || {
            let amount = |node: &Node, name| node.allocatable(name).map_or(UNLIMITED, |own| scheduler_units(name, own));
            let (nodes, _) = Node::all(unit);
            let allocatable: Vec<_> =
                nodes.iter().flat_map(|node| resources.iter().map(move |name| amount(node, *name))).collect();
            let mut free = allocatable.clone();
            for (on_node, residents) in free.chunks_mut(resources.len()).zip(&self.residents) {
                for pod in residents.iter().filter_map(|&position| Workload::of(unit.live.get(position))) {
                    for (free, request) in on_node.iter_mut().zip(requests_of(&unit.effective_pod(&pod), resources)) {
                        *free = free.saturating_sub(request);
                    }
                }
            }
            Arc::new(Amounts { allocatable, free })
        })
    }
}

fn owner_name<'a>(pod: &Workload<'a>) -> Option<&'a str> {
    pod.object.node.get_path(&["metadata", "ownerReferences"])?.items().first()?.get_str("name")
}

/// The required anti-affinity terms of these workloads, and a table of their positions in that list.
pub fn repellers_among<'a, T: Copy>(
    workloads: impl Iterator<Item = (T, Workload<'a>)>,
) -> (Vec<(T, usize)>, SelectorTable) {
    let (mut repellers, mut selectors) = (Vec::new(), Vec::new());
    for (name, workload) in workloads {
        let pod = workload.pod;
        let terms = at!(pod.affinity?.pod_anti_affinity?.required_during_scheduling_ignored_during_execution?);
        for (position, term) in terms.iter().flat_map(|terms| terms.value).enumerate() {
            let Some(selector) = &term.label_selector else { continue };
            selectors.push((namespace_of(term, &workload), selector.into(), repellers.len() as u32));
            repellers.push((name, position));
        }
    }
    (repellers, SelectorTable::new(&selectors))
}

/// The only namespace in which a term finds Pods, if that is settled.
pub fn namespace_of<'a>(term: &PodAffinityTerm, own: &Workload<'a>) -> Option<&'a str> {
    let is_own = term.namespace_selector.is_none() && term.namespaces.as_ref().is_none_or(Vec::is_empty);
    own.object.namespace().filter(|_| is_own)
}
