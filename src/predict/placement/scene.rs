//! The Nodes and Pods of one unit's placement, numbered and indexed.

use std::cell::OnceCell;
use std::rc::Rc;
use std::sync::Arc;

use foldhash::HashMap;

use super::contradiction;
use super::filters::{Demands, Filter};
use super::node::Node;
use super::peers::{PeerFinder, Peers};
use super::pod::{Pod, Role};
use super::pods::{Pods, existing};
use super::site::{Amounts, Site};
use super::storage::{Restriction, restrictions};
use crate::index::{Index, Side};
use crate::model::{Controller, Workload};
use crate::schema::selector::Labelled;

/// Further kinds of resource are not counted, which can hide a fault but not invent one.
const MOST_RESOURCES: usize = 32;

/// The Nodes that suit some demands.
pub struct Eligibility<'a> {
    pub demands: Demands<'a>,
    /// For each Node.
    pub refusals: Arc<[Option<Filter>]>,
    pub nodes: Arc<[usize]>,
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
    pub site: Arc<Site>,
    nodes: OnceCell<Vec<Node<'a>>>,
    pub is_elastic: bool,
    pub resources: Vec<&'a str>,
    pub amounts: Arc<Amounts>,
    pub pods: Pods<'u, 'a>,
    /// For the first of the listed Pods.
    pub requests: Vec<Request<'a>>,
    /// The unit's workloads whose placement cannot be judged, and why.
    pub unknown: Vec<(Workload<'a>, &'static str)>,
    domains: HashMap<&'a str, Arc<Domains>>,
}

impl<'u, 'a> Scene<'u, 'a> {
    pub fn new(unit: &'u Index<'a>) -> Self {
        let (site, resources) = (Site::of(unit), resources_of(unit));
        // Pools state their own range, so only a dump can hide Nodes that are yet to come.
        let has_autoscaler = site.shows_autoscaler || unit.all_objects("karpenter.sh", "NodePool").next().is_some();
        let mut scene = Self {
            unit,
            nodes: OnceCell::new(),
            is_elastic: site.is_cut_short || (has_autoscaler && !site.has_pools),
            amounts: site.amounts(&resources, unit),
            pods: Pods::new(unit, site.clone(), resources.clone()),
            site,
            resources,
            requests: Vec::new(),
            unknown: Vec::new(),
            domains: HashMap::default(),
        };
        scene.add_pods();
        let finder = PeerFinder::new(&scene.pods, &scene.site, unit);
        scene.requests.iter_mut().enumerate().for_each(|(index, request)| request.peers = finder.peers_of(index));
        let mut domains = HashMap::default();
        for (pod, request) in scene.pods.listed.iter().zip(&scene.requests) {
            let repelling = request.peers.repelled_by.iter().map(|&(other, term)| &scene.pods[other].apart[term]);
            let of_terms = pod.near.iter().chain(&pod.apart).chain(repelling).map(|term| &term.value.topology_key);
            for key in of_terms.chain(pod.spread.iter().map(|constraint| &constraint.value.topology_key)) {
                let find = || Arc::new(Domains::new(scene.nodes(), key));
                domains
                    .entry(key.as_str())
                    .or_insert_with(|| unit.remember_for_all(format_args!("domains of {key}"), find));
            }
        }
        Self { domains, ..scene }
    }

    /// They are read on first use, which a unit whose Pods fit seldom comes to.
    pub fn nodes(&self) -> &[Node<'a>] {
        self.nodes.get_or_init(|| Node::all(self.unit).0)
    }

    pub fn node_count(&self) -> usize {
        self.site.residents.len()
    }

    /// Whether the cluster may have a Pod of lower priority.
    pub fn has_priority_below(&self, priority: i32) -> bool {
        let daemons = (0..self.requests.len().min(self.site.unlisted_daemons.len())).filter(|&pod| !self.is_own(pod));
        let running = self.site.priorities.iter().map(|&position| existing(position));
        running.chain(daemons).any(|pod| self.pods[pod].priority < priority)
    }

    /// `key` is a topology key of a Pod that is to be placed, or of one that repels it.
    pub fn domains(&self, key: &str) -> &Domains {
        &self.domains[key]
    }

    pub fn is_own(&self, pod: usize) -> bool {
        self.pods.workload(pod).object.id.origin == self.unit.origin
    }

    fn add_pods(&mut self) {
        let unit = self.unit;
        let (mut settled, mut known) = (Vec::new(), HashMap::default());
        for &position in &self.site.clone().unlisted_daemons {
            let daemon = self.pods.workload(existing(position));
            if !unit.accounts_for(daemon.object) {
                self.add_request(daemon, &mut known, &mut settled);
            }
        }
        for workload in unit.own.workloads() {
            let object = workload.object;
            let last = unit.own.find(&object.group, &object.kind, object.namespace(), &object.name);
            if object.name.is_empty() || last.is_some_and(|last| last.id == object.id) {
                self.add_request(workload, &mut known, &mut settled);
            }
        }
        let pod = |workload| Pod::new(unit.effective_pod(&workload), Role::Unplaced, 1, &self.resources, unit);
        self.pods.listed.extend(settled.into_iter().map(pod));
    }

    fn add_request(
        &mut self,
        workload: Workload<'a>,
        known: &mut HashMap<Demands<'a>, Rc<Eligibility<'a>>>,
        settled: &mut Vec<Workload<'a>>,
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
            return settled.push(workload);
        }
        let eligibility = known.entry(demands).or_insert_with_key(|demands| {
            let (refusals, nodes) = unit.remember_for_all(format_args!("the Nodes for {demands:?}"), || {
                let refusals: Arc<[_]> = self.nodes().iter().map(|node| demands.refusal(node)).collect();
                let nodes: Arc<[_]> = (0..refusals.len()).filter(|&node| refusals[node].is_none()).collect();
                (refusals, nodes)
            });
            Rc::new(Eligibility { demands: demands.clone(), refusals, nodes })
        });
        let eligibility = eligibility.clone();
        let ends = matches!(workload.pod.restart_policy.as_deref(), Some("Never" | "OnFailure"));
        let role = match workload.controller {
            Controller::DaemonSet(_) => Role::Daemon,
            _ if ends || count.least == 0 => Role::Passing,
            _ => Role::Lasting,
        };
        self.pods.listed.push(Pod::new(effective, role, count.least.max(1), &self.resources, unit));
        let nodes = eligibility.nodes.iter().map(|&node| &self.nodes()[node]);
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
