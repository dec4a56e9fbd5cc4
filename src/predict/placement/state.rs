//! Which Pods are on which Node, and what that leaves free. Only what differs from the dump is kept.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};

use super::pods::{existing, position_of};
use super::scene::Scene;
use super::site::{Amounts, Site};

#[derive(Clone)]
pub struct State {
    site: Arc<Site>,
    amounts: Arc<Amounts>,
    width: usize,
    /// For each listed Pod, Nodes and how many of it they hold, in the order placed.
    placed: Vec<Vec<(usize, i64)>>,
    changes: HashMap<usize, Change>,
    /// The Pods of the dump that have left their Node.
    gone: HashSet<u32>,
}

/// What has become of one Node.
#[derive(Clone)]
struct Change {
    free: Vec<i64>,
    /// One entry for each of the Node's entries in `placed`.
    arrivals: Vec<usize>,
}

impl State {
    /// With the Pods that run already.
    pub fn new(scene: &Scene) -> Self {
        let mut state = Self {
            site: scene.site.clone(),
            amounts: scene.amounts.clone(),
            width: scene.resources.len(),
            placed: vec![Vec::new(); scene.pods.listed.len()],
            changes: HashMap::default(),
            gone: HashSet::default(),
        };
        scene.pods.replaced().for_each(|position| state.remove_running(scene, position));
        state
    }

    /// For each resource. It is negative on an overcommitted Node.
    pub fn free(&self, node: usize) -> &[i64] {
        self.changes.get(&node).map_or(&self.amounts.free[node * self.width..][..self.width], |change| &change.free)
    }

    /// Nodes, and how many of a Pod they hold.
    pub fn placed(&self, pod: usize) -> impl Iterator<Item = (usize, i64)> {
        let running = position_of(pod).filter(|position| !self.gone.contains(position));
        let node = running.and_then(|position| self.site.node_of.get(&position));
        self.placed.get(pod).into_iter().flatten().copied().chain(node.map(|&node| (node, 1)))
    }

    /// How many entries [`Self::placed`] has for a listed Pod.
    pub fn placements(&self, pod: usize) -> usize {
        self.placed[pod].len()
    }

    /// One for each of the Node's entries in [`Self::placed`].
    pub fn residents(&self, node: usize) -> impl Iterator<Item = usize> {
        let running = self.site.residents[node].iter().filter(|position| !self.gone.contains(position));
        let arrivals = self.changes.get(&node).into_iter().flat_map(|change| &change.arrivals);
        running.map(|&position| existing(position)).chain(arrivals.copied())
    }

    pub fn count(&self, pod: usize) -> i64 {
        self.placed(pod).map(|(_, count)| count).sum()
    }

    pub fn add(&mut self, pod: usize, requests: &[i64], node: usize, count: i64) {
        self.take(requests, node, count).arrivals.push(pod);
        self.placed[pod].push((node, count));
    }

    /// Takes back all but the first `kept` placements of a Pod.
    pub fn truncate(&mut self, pod: usize, requests: &[i64], kept: usize) {
        while self.placed[pod].len() > kept {
            self.remove(pod, requests, self.placed[pod].len() - 1);
        }
    }

    /// Removes from a Node the cluster's own Pods whose priority is lower than `priority`.
    pub fn evict(&mut self, scene: &Scene, node: usize, priority: i32) {
        let is_lower = |&pod: &usize| !scene.is_own(pod) && scene.pods[pod].priority < priority;
        for pod in Vec::from_iter(self.residents(node).filter(is_lower)) {
            if let Some(position) = position_of(pod) {
                self.remove_running(scene, position);
            } else if let Some(position) = self.placed[pod].iter().position(|&(at, _)| at == node) {
                self.remove(pod, &scene.pods[pod].requests, position);
            }
        }
    }

    fn remove_running(&mut self, scene: &Scene, position: u32) {
        if let Some(&node) = scene.site.node_of.get(&position) {
            self.gone.insert(position);
            self.take(&scene.pods[existing(position)].requests, node, -1);
        }
    }

    fn remove(&mut self, pod: usize, requests: &[i64], position: usize) {
        let (node, count) = self.placed[pod].remove(position);
        let arrivals = &mut self.take(requests, node, -count).arrivals;
        if let Some(at) = arrivals.iter().rposition(|&resident| resident == pod) {
            arrivals.remove(at);
        }
    }

    fn take(&mut self, requests: &[i64], node: usize, count: i64) -> &mut Change {
        let untouched = &self.amounts.free[node * self.width..][..self.width];
        let change =
            self.changes.entry(node).or_insert_with(|| Change { free: untouched.into(), arrivals: Vec::new() });
        for (free, request) in change.free.iter_mut().zip(requests) {
            *free = free.saturating_sub(request.saturating_mul(count));
        }
        change
    }
}
