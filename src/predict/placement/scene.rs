//! The Nodes and Pods of one unit's placement, numbered and indexed.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use super::contradiction;
use super::filters::{Demands, Filter};
use super::node::Node;
use super::peers::{PeerFinder, Peers};
use super::pod::{Pod, Role, UNLIMITED, scheduler_units};
use super::storage::{Restriction, restrictions};
use crate::index::{Index, Side, has_ended};
use crate::model::{Controller, Workload};
use crate::schema::selector::Labelled;

/// Further kinds of resource are not counted, which can hide a fault but not invent one.
const MOST_RESOURCES: usize = 32;

/// The Nodes that suit some demands.
pub struct Eligibility<'a> {
    pub demands: Demands<'a>,
    /// For each Node.
    pub refusals: Vec<Option<Filter>>,
    pub nodes: Vec<usize>,
}

/// The Nodes grouped by their value of one label.
pub struct Domains {
    pub of_node: Vec<Option<u32>>,
    pub count: usize,
}

/// What is known of a Pod that has yet to be placed.
pub struct Request<'a> {
    pub eligibility: Rc<Eligibility<'a>>,
    pub peers: Peers,
    pub volumes: Vec<Restriction<'a>>,
    /// How many Pods find a volume of their own within reach, where that is a limit.
    pub most_by_volumes: Option<(i64, Filter)>,
}

pub struct Scene<'u, 'a> {
    pub unit: &'u Index<'a>,
    pub nodes: Vec<Node<'a>>,
    pub is_elastic: bool,
    pub resources: Vec<&'a str>,
    /// For each Node, one amount for each resource.
    pub allocatable: Vec<i64>,
    /// Those that are to be placed come first.
    pub pods: Vec<Pod<'a>>,
    pub requests: Vec<Request<'a>>,
    /// The unit's workloads whose placement cannot be judged, and why.
    pub unknown: Vec<(Workload<'a>, &'static str)>,
    domains: HashMap<&'a str, Domains>,
}

impl<'u, 'a> Scene<'u, 'a> {
    pub fn new(unit: &'u Index<'a>) -> Self {
        let (nodes, is_cut_short) = Node::all(unit);
        let resources = resources_of(unit);
        let amount = |node: &Node, name| node.allocatable(name).map_or(UNLIMITED, |it| scheduler_units(name, it));
        let allocatable = nodes.iter().flat_map(|node| resources.iter().map(move |name| amount(node, *name))).collect();
        let is_elastic = is_cut_short || has_autoscaler(unit, &nodes);
        let mut scene = Self {
            unit,
            nodes,
            is_elastic,
            resources,
            allocatable,
            pods: Vec::new(),
            requests: Vec::new(),
            unknown: Vec::new(),
            domains: HashMap::default(),
        };
        scene.add_pods();
        let finder = PeerFinder::new(&scene.pods, unit);
        scene.requests.iter_mut().enumerate().for_each(|(index, request)| request.peers = finder.peers_of(index));
        for pod in &scene.pods {
            let of_terms = pod.near.iter().chain(&pod.apart).map(|term| &term.value.topology_key);
            for key in of_terms.chain(pod.spread.iter().map(|constraint| &constraint.value.topology_key)) {
                scene.domains.entry(key).or_insert_with(|| Domains::new(&scene.nodes, key));
            }
        }
        scene
    }

    /// `key` is a topology key of some Pod.
    pub fn domains(&self, key: &str) -> &Domains {
        &self.domains[key]
    }

    pub fn is_own(&self, pod: usize) -> bool {
        self.pods[pod].workload().object.id.origin == self.unit.origin
    }

    fn add_pods(&mut self) {
        let unit = self.unit;
        let existing: Vec<_> = unit.live.workloads().filter(|it| !unit.accounts_for(it.object)).collect();
        let (running, controllers): (Vec<_>, Vec<_>) =
            existing.iter().partition(|it| matches!(it.controller, Controller::Pod));
        let owner = |pod: &&Workload<'a>| {
            let owner = pod.object.node.get_path(&["metadata", "ownerReferences"])?.items().first()?;
            Some((pod.object.namespace(), owner.get_str("name")?))
        };
        let owners: HashSet<_> = running.iter().filter_map(owner).collect();
        let mut settled = Vec::new();
        let mut known = HashMap::default();
        for workload in controllers {
            // The Pods of a DaemonSet can be inferred, unless the dump lists them.
            let is_listed = owners.contains(&(workload.object.namespace(), workload.object.name.as_str()));
            match workload.controller {
                Controller::DaemonSet(_) if !is_listed => self.add_request(*workload, &mut known, &mut settled),
                _ if running.is_empty() => settled.push((*workload, Role::Unplaced)),
                _ => {}
            }
        }
        for workload in unit.own.workloads() {
            let object = workload.object;
            let last = unit.own.find(&object.group, &object.kind, object.namespace(), &object.name);
            if object.name.is_empty() || last.is_some_and(|last| last.id == object.id) {
                self.add_request(workload, &mut known, &mut settled);
            }
        }
        let by_name: HashMap<&str, usize> = self.nodes.iter().enumerate().map(|(at, node)| (&*node.name, at)).collect();
        settled.extend(running.into_iter().filter(|pod| !has_ended(pod.object)).map(|pod| {
            let node = pod.pod.node_name.as_deref().and_then(|name| by_name.get(name));
            (*pod, node.map_or(Role::Unplaced, |&node| Role::Running(node)))
        }));
        let pod = |(workload, role)| Pod::new(unit.effective_pod(&workload), role, 1, &self.resources, unit);
        self.pods.extend(settled.into_iter().map(pod));
    }

    fn add_request(
        &mut self,
        workload: Workload<'a>,
        known: &mut HashMap<Demands<'a>, Rc<Eligibility<'a>>>,
        settled: &mut Vec<(Workload<'a>, Role)>,
    ) {
        let unit = self.unit;
        let (effective, count) = (unit.effective_pod(&workload), unit.pod_count(&workload));
        if count.most == 0 || contradiction(&effective, unit).is_some() {
            return;
        }
        let volumes = restrictions(&workload, unit);
        let demands = Demands::new(&effective, volumes.iter().map(|volume| volume.reach.clone()).collect());
        let doubt = if workload.pod.scheduler_name.as_deref().is_some_and(|it| !matches!(it, "" | "default-scheduler"))
        {
            Some("another scheduler places its Pods")
        } else if demands.has_placeholder() || effective.unknown_amount().is_some() || workload.object.is_lossy() {
            Some("what its Pods ask of a Node holds a placeholder or is malformed; check the rendered manifests")
        } else {
            None
        };
        if let Some(doubt) = doubt {
            self.unknown.push((workload, doubt));
            return settled.push((workload, Role::Unplaced));
        }
        let eligibility = known.entry(demands).or_insert_with_key(|demands| {
            let refusals: Vec<_> = self.nodes.iter().map(|node| demands.refusal(node)).collect();
            let nodes = (0..refusals.len()).filter(|&node| refusals[node].is_none()).collect();
            Rc::new(Eligibility { demands: demands.clone(), refusals, nodes })
        });
        let eligibility = eligibility.clone();
        let ends = matches!(workload.pod.restart_policy.as_deref(), Some("Never" | "OnFailure"));
        let role = match workload.controller {
            Controller::DaemonSet(_) => Role::Daemon,
            _ if ends || count.least == 0 => Role::Passing,
            _ => Role::Lasting,
        };
        self.pods.push(Pod::new(effective, role, count.least.max(1), &self.resources, unit));
        let nodes = eligibility.nodes.iter().map(|&node| &self.nodes[node]);
        let per_pod = volumes.iter().enumerate().filter(|(_, volume)| volume.is_per_pod);
        let most_by_volumes =
            per_pod.filter_map(|(at, it)| Some((it.reach.fewer_within(nodes.clone())?, Filter::Volume(at)))).min();
        self.requests.push(Request { eligibility, peers: Peers::default(), volumes, most_by_volumes });
    }
}

impl Domains {
    fn new(nodes: &[Node], key: &str) -> Self {
        let mut numbers: HashMap<&str, u32> = HashMap::default();
        let mut number = |value| {
            let next = numbers.len() as u32;
            *numbers.entry(value).or_insert(next)
        };
        let of_node = nodes.iter().map(|node| node.label(key).map(&mut number)).collect();
        Self { of_node, count: numbers.len() }
    }
}

fn resources_of<'a>(unit: &Index<'a>) -> Vec<&'a str> {
    let mut resources = vec!["pods", "cpu", "memory"];
    for pod in unit.own.workloads().map(|workload| unit.effective_pod(&workload)) {
        for setting in pod.settings().filter(|setting| setting.side == Side::Request) {
            if resources.len() < MOST_RESOURCES && !resources.contains(&setting.resource) {
                resources.push(setting.resource);
            }
        }
    }
    resources
}

/// Pools state their own range, so only a dump can hide Nodes that are yet to come.
fn has_autoscaler(unit: &Index, nodes: &[Node]) -> bool {
    let cluster = unit.live;
    let runs_autoscaler = || cluster.workloads().any(|it| it.object.name.contains("cluster-autoscaler"));
    !nodes.iter().any(Node::is_pooled)
        && (nodes.iter().any(Node::is_autoscaled)
            || unit.all_objects("karpenter.sh", "NodePool").next().is_some()
            || cluster.named("", "ConfigMap", "cluster-autoscaler-status").next().is_some()
            || runs_autoscaler())
}
