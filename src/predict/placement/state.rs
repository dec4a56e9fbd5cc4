//! Which Pods are on which Node, and what that leaves free.

use super::pod::Role;
use super::scene::Scene;

#[derive(Clone)]
pub struct State {
    width: usize,
    free: Vec<i64>,
    /// For each Pod of the scene, Nodes and how many of it they hold, in the order placed.
    pub placed: Vec<Vec<(usize, i64)>>,
    /// For each Node, one entry for each of its entries in `placed`.
    pub residents: Vec<Vec<usize>>,
}

impl State {
    /// With the Pods that run already.
    pub fn new(scene: &Scene) -> Self {
        let mut state = Self {
            width: scene.resources.len(),
            free: scene.allocatable.clone(),
            placed: vec![Vec::new(); scene.pods.len()],
            residents: vec![Vec::new(); scene.nodes.len()],
        };
        for (index, pod) in scene.pods.iter().enumerate() {
            if let Role::Running(node) = pod.role {
                state.add(index, &pod.requests, node, 1);
            }
        }
        state
    }

    /// For each resource. It is negative on an overcommitted Node.
    pub fn free(&self, node: usize) -> &[i64] {
        &self.free[node * self.width..][..self.width]
    }

    pub fn count(&self, pod: usize) -> i64 {
        self.placed[pod].iter().map(|(_, count)| count).sum()
    }

    pub fn add(&mut self, pod: usize, requests: &[i64], node: usize, count: i64) {
        self.take(requests, node, count);
        self.placed[pod].push((node, count));
        self.residents[node].push(pod);
    }

    /// Takes back all but the first `kept` placements of a Pod.
    pub fn truncate(&mut self, pod: usize, requests: &[i64], kept: usize) {
        while self.placed[pod].len() > kept {
            self.remove(pod, requests, self.placed[pod].len() - 1);
        }
    }

    /// Removes from a Node the cluster's own Pods whose priority is lower than `priority`.
    pub fn evict(&mut self, scene: &Scene, node: usize, priority: i32) {
        for pod in self.residents[node].clone() {
            if !scene.is_own(pod)
                && scene.pods[pod].priority < priority
                && let Some(position) = self.placed[pod].iter().position(|&(at, _)| at == node)
            {
                self.remove(pod, &scene.pods[pod].requests, position);
            }
        }
    }

    fn remove(&mut self, pod: usize, requests: &[i64], position: usize) {
        let (node, count) = self.placed[pod].remove(position);
        self.take(requests, node, -count);
        if let Some(at) = self.residents[node].iter().rposition(|&resident| resident == pod) {
            self.residents[node].remove(at);
        }
    }

    fn take(&mut self, requests: &[i64], node: usize, count: i64) {
        for (free, request) in self.free[node * self.width..].iter_mut().zip(requests) {
            *free = free.saturating_sub(request.saturating_mul(count));
        }
    }
}
