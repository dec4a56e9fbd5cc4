//! The filters that depend on the other Pods: resources, host ports, affinity and spread.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::filters::Filter;
use super::pod::{Pod, Role, UNLIMITED};
use super::pods::HostPorts;
use super::scene::{Domains, Eligibility, Scene};
use super::spread::Spread;
use super::state::State;
use crate::model::Workload;

/// How many more of a Pod one Node takes, and what stops the next.
#[derive(Clone, Copy, Debug)]
pub struct Room {
    pub pods: i64,
    pub filter: Filter,
    /// The Pod that is in the way, if it is a single one.
    pub blocker: Option<usize>,
}

/// Domains that anti-affinity closes.
pub struct Exclusion<'s> {
    pub filter: Filter,
    pub domains: &'s Domains,
    /// Each with a Pod that closes it.
    closed: HashMap<u32, usize>,
    /// Each of the Pod's own closes its domain.
    pub is_own: bool,
}

/// Domains that affinity opens.
pub struct Attraction<'s> {
    pub domains: &'s Domains,
    open: HashSet<u32>,
}

/// One Pod's view of a state.
pub struct Fit<'s> {
    pub index: usize,
    pub pod: &'s Pod<'s>,
    pub requests: &'s [i64],
    pub eligibility: &'s Eligibility<'s>,
    pub exclusions: Vec<Exclusion<'s>>,
    pub attractions: Vec<Attraction<'s>>,
    /// No Pod that it wants to be near is placed, and it is one itself, so it may start anywhere.
    pub is_first: bool,
    pub spreads: Vec<Spread<'s>>,
    host_ports: &'s dyn HostPorts,
    is_own_peer: bool,
}

impl<'s> Fit<'s> {
    pub fn new(scene: &'s Scene, state: &State, index: usize, requests: &'s [i64]) -> Self {
        let (pod, request) = (&scene.pods[index], &scene.requests[index]);
        let peers = &request.peers;
        let exclusion = |filter, key: &str, others: &[usize]| {
            let domains = scene.domains(key);
            let holders = others.iter().flat_map(|&other| state.placed(other).map(move |(node, _)| (node, other)));
            let closed = holders.filter_map(|(node, other)| Some((domains.of_node[node]?, other))).collect();
            Exclusion { filter, domains, closed, is_own: others.contains(&index) }
        };
        let own_terms = pod.apart.iter().zip(&peers.apart).enumerate();
        let mut exclusions: Vec<_> = own_terms
            .map(|(at, (term, others))| exclusion(Filter::AntiAffinity(at), &term.topology_key, others))
            .collect();
        let mut repellers = BTreeMap::<&str, Vec<usize>>::new();
        for &(other, term) in &peers.repelled_by {
            repellers.entry(&scene.pods[other].apart[term].topology_key).or_default().push(other);
        }
        exclusions.extend(repellers.iter().map(|(key, others)| exclusion(Filter::Repelled, key, others)));

        let attractions = pod.near.iter().map(|term| {
            let domains = scene.domains(&term.topology_key);
            let nodes = peers.near.iter().flat_map(|&peer| state.placed(peer));
            Attraction { domains, open: nodes.filter_map(|(node, _)| domains.of_node[node]).collect() }
        });
        let mut fit = Self {
            index,
            pod,
            requests,
            eligibility: &request.eligibility,
            exclusions,
            attractions: attractions.collect(),
            is_first: false,
            spreads: (0..pod.spread.len()).map(|position| Spread::new(scene, state, index, position)).collect(),
            host_ports: &scene.pods,
            is_own_peer: peers.near.contains(&index),
        };
        fit.is_first = fit.is_own_peer && fit.attractions.iter().all(|it| it.open.is_empty());
        if has_unknown_peer(scene, index) {
            fit.attractions.clear();
        }
        fit
    }

    /// Assumes that the Pods which it wants to be near turn up wherever they can.
    pub fn hopeful(mut self, scene: &Scene) -> Self {
        let peers = scene.requests[self.index].peers.near.iter().filter(|&&peer| peer != self.index);
        for request in peers.filter_map(|&peer| scene.requests.get(peer)) {
            if self.is_own_peer {
                self.attractions.clear();
            }
            for Attraction { domains, open } in &mut self.attractions {
                open.extend(request.eligibility.nodes.iter().filter_map(|&node| domains.of_node[node]));
            }
        }
        self
    }

    /// For an eligible Node. Limits that several Nodes share are left out.
    pub fn room(&self, state: &State, node: usize) -> Room {
        let none = |filter, blocker| Room { pods: 0, filter, blocker };
        if let Some(spread) = self.spreads.iter().find(|spread| spread.domains.of_node[node].is_none()) {
            return none(Filter::SpreadKey(spread.position), None);
        }
        let mut room = Room { pods: UNLIMITED, filter: Filter::Resource(0), blocker: None };
        let mut limit = |pods: i64, filter| {
            if pods < room.pods {
                room = Room { pods, filter, blocker: None };
            }
        };
        for (position, port) in self.pod.ports.iter().enumerate() {
            let holds = |other: &usize| self.host_ports.of(*other).iter().any(|held| held.clashes_with(port));
            if let Some(holder) = state.residents(node).find(holds) {
                return none(Filter::HostPort(position), Some(holder));
            }
            limit(1, Filter::HostPort(position));
        }
        for (resource, (&free, &request)) in state.free(node).iter().zip(self.requests).enumerate() {
            if request > 0 && free < request {
                return none(Filter::Resource(resource), None);
            } else if request > 0 {
                limit(free / request, Filter::Resource(resource));
            }
        }
        for Exclusion { filter, domains, closed, is_own } in &self.exclusions {
            match domains.of_node[node].map(|domain| closed.get(&domain)) {
                Some(Some(&blocker)) => return none(*filter, Some(blocker)),
                Some(None) if *is_own => limit(1, *filter),
                _ => {}
            }
        }
        let is_shut =
            |it: &Attraction| it.domains.of_node[node].is_none_or(|at| !self.is_first && !it.open.contains(&at));
        self.attractions.iter().position(is_shut).map_or(room, |position| none(Filter::Affinity(position), None))
    }

    /// Whether an eligible Node takes the next Pod, and if not, why.
    pub fn next(&self, state: &State, node: usize) -> Room {
        let room = self.room(state, node);
        match self.spreads.iter().find(|spread| room.pods > 0 && !spread.allows(node)) {
            Some(spread) => Room { pods: 0, filter: Filter::Spread(spread.position), blocker: None },
            None => room,
        }
    }

    pub fn place(&mut self, state: &mut State, node: usize) {
        state.add(self.index, self.requests, node, 1);
        for exclusion in self.exclusions.iter_mut().filter(|it| it.is_own) {
            exclusion.closed.extend(exclusion.domains.of_node[node].map(|domain| (domain, self.index)));
        }
        for attraction in self.attractions.iter_mut().filter(|_| self.is_own_peer) {
            attraction.open.extend(attraction.domains.of_node[node]);
        }
        self.is_first = false;
        self.spreads.iter_mut().filter(|it| it.is_own).for_each(|spread| spread.add(node));
    }
}

/// Whether it wants to be near Pods of which nothing says where they are: of the cluster, or of another unit.
pub fn has_unknown_peer(scene: &Scene, index: usize) -> bool {
    let (pod, unit) = (&scene.pods[index], scene.unit);
    let Some(selector) = pod.near.first().and_then(|term| term.label_selector.as_ref()) else { return false };
    let is_elsewhere = |it: Workload| it.object.id.origin != unit.origin;
    scene.requests[index].peers.near.iter().any(|&peer| scene.pods[peer].role == Role::Unplaced)
        || unit.others().is_some_and(|others| others.matching(None, selector.into()).any(is_elsewhere))
}
