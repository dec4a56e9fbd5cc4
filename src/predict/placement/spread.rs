//! The count of matching Pods in each domain of a topology spread constraint.

use super::filters::Filter;
use super::pod::UNLIMITED;
use super::scene::{Domains, Eligibility, Scene};
use super::state::State;

pub struct Spread<'s> {
    pub position: usize,
    pub domains: &'s Domains,
    pub counts: Vec<i64>,
    /// The domains whose emptiest sets the floor. With fewer than `minDomains`, the floor is zero.
    pub floor_domains: Option<Vec<u32>>,
    pub max_skew: i64,
    pub is_own: bool,
    /// The floor, and how many domains are at it.
    floor: (i64, usize),
}

impl<'s> Spread<'s> {
    pub fn new(scene: &'s Scene, state: &State, index: usize, position: usize) -> Self {
        let (pod, request) = (&scene.pods[index], &scene.requests[index]);
        let (constraint, peers) = (pod.spread[position], &request.peers.spread[position]);
        let all_domains: Vec<_> = pod.spread.iter().map(|it| scene.domains(&it.topology_key)).collect();
        let domains = all_domains[position];
        let heeds_selector = constraint.node_affinity_policy.as_deref() != Some("Ignore");
        let heeds_taints = constraint.node_taints_policy.as_deref() == Some("Honor");
        let Eligibility { demands, refusals, .. } = &*request.eligibility;
        let domain_of = |node: usize| {
            let is_left_out = (heeds_selector && matches!(refusals[node], Some(Filter::Selector)))
                || (heeds_taints && demands.untolerated(&scene.nodes()[node]).is_some())
                || (all_domains.len() > 1 && all_domains.iter().any(|it| it.of_node[node].is_none()));
            if is_left_out { None } else { domains.of_node[node] }
        };
        let mut counts = vec![0; domains.count];
        for (node, count) in peers.iter().flat_map(|&peer| state.placed(peer)) {
            if let Some(domain) = domain_of(node) {
                counts[domain as usize] += count;
            }
        }
        // A Node that is yet to be added makes its domain possible, but holds no floor down.
        let (mut kinds, mut possible, mut existing) = (vec![0u8; domains.count], 0, Vec::new());
        for (at, node) in scene.nodes().iter().enumerate() {
            let Some(domain) = domain_of(at) else { continue };
            let kind = &mut kinds[domain as usize];
            possible += i32::from(*kind == 0);
            if !node.is_optional && *kind < 2 {
                existing.push(domain);
            }
            *kind = (*kind).max(if node.is_optional { 1 } else { 2 });
        }
        let floor_domains = (possible >= constraint.min_domains.unwrap_or(1)).then_some(existing);
        let (max_skew, is_own) = (constraint.max_skew.max(1).into(), peers.contains(&index));
        let mut spread = Self { position, domains, counts, floor_domains, max_skew, is_own, floor: (0, 0) };
        spread.find_floor();
        spread
    }

    fn find_floor(&mut self) {
        let Some(domains) = &self.floor_domains else { return };
        self.floor = (UNLIMITED, 0);
        for count in domains.iter().map(|&domain| self.counts[domain as usize]) {
            if count <= self.floor.0 {
                self.floor = (count, if count == self.floor.0 { self.floor.1 + 1 } else { 1 });
            }
        }
    }

    pub fn allows(&self, node: usize) -> bool {
        let count = self.domains.of_node[node].map_or(0, |domain| self.counts[domain as usize]);
        count + i64::from(self.is_own) - self.floor.0 <= self.max_skew
    }

    pub fn add(&mut self, node: usize) {
        let Some(domain) = self.domains.of_node[node] else { return };
        let count = &mut self.counts[domain as usize];
        self.floor.1 = self.floor.1.saturating_sub(usize::from(*count == self.floor.0));
        *count += 1;
        if self.floor.1 == 0 {
            self.find_floor();
        }
    }
}
