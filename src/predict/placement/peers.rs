//! Which Pods the affinity, anti-affinity and spread rules of a Pod refer to.

use k8s_openapi::api::core::v1::PodAffinityTerm;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::pods::{Pods, existing};
use super::site::{Site, namespace_of, repellers_among};
use crate::index::{Index, SelectorTable, Store};
use crate::model::{At, Workload};
use crate::predict::network::namespace_matches;
use crate::schema::selector::{Labelled, Selector};

/// Pods are named by their position in the scene. A Pod may be its own peer.
#[derive(Default)]
pub struct Peers {
    /// Those that match all of its affinity terms.
    pub near: Vec<usize>,
    /// For each anti-affinity term.
    pub apart: Vec<Vec<usize>>,
    /// For each spread constraint.
    pub spread: Vec<Vec<usize>>,
    /// Other Pods, each with the position of the anti-affinity term that keeps this one away.
    pub repelled_by: Vec<(usize, usize)>,
}

pub struct PeerFinder<'s, 'u, 'a> {
    pods: &'s Pods<'u, 'a>,
    site: &'s Site,
    unit: &'s Index<'a>,
    /// The objects of the listed Pods, in the same order.
    store: Store<'a>,
    /// Each of their anti-affinity terms, as its Pod and its position there.
    repellers: Vec<(usize, usize)>,
    repeller_table: SelectorTable,
}

impl<'s, 'u, 'a> PeerFinder<'s, 'u, 'a> {
    pub fn new(pods: &'s Pods<'u, 'a>, site: &'s Site, unit: &'s Index<'a>) -> Self {
        let workloads = || pods.listed.iter().map(|pod| *pod.workload());
        let (repellers, repeller_table) = repellers_among(workloads().enumerate());
        let store = Store::new(workloads().map(|workload| workload.object));
        Self { pods, site, unit, store, repellers, repeller_table }
    }

    pub fn peers_of(&self, index: usize) -> Peers {
        let pod = &self.pods[index];
        let own = pod.workload();
        let near = pod.near.first().map(|first| {
            self.matching(namespace_of(first, own), &first.value.label_selector, |other| {
                pod.near.iter().all(|term| refers_to(term, own, other, self.unit).unwrap_or(true))
            })
        });
        let apart = pod.apart.iter().map(|term| {
            self.matching(namespace_of(term, own), &term.value.label_selector, |other| {
                refers_to(term, own, other, self.unit) == Some(true)
            })
        });
        let spread = pod.spread.iter().map(|constraint| {
            self.matching(own.object.namespace(), &constraint.value.label_selector, |other| {
                other.object.namespace() == own.object.namespace()
                    // The scheduler counts no Pod for an empty selector.
                    && constraint.label_selector.as_ref().map(Selector::from).is_some_and(|it| !it.is_empty() && it.matches(other))
                    && constraint.match_label_keys.iter().flatten().all(|key| shares_label(own, other, key) != Some(false))
            })
        });
        let (object, namespace) = (own.object, own.object.namespace());
        let listed = self.repeller_table.candidates(object, namespace).map(|at| self.repellers[at as usize]);
        let live = self.site.repeller_table.candidates(object, namespace).map(|at| self.site.repellers[at as usize]);
        let live = live.filter(|&(position, _)| self.pods.has(position)).map(|(at, term)| (existing(at), term));
        let repelled_by = listed.chain(live).filter(|&(other, term)| {
            let repels = |term: &At<_>| refers_to(term, self.pods[other].workload(), own, self.unit) == Some(true);
            other != index && self.pods[other].apart.get(term).is_some_and(repels)
        });
        Peers {
            near: near.unwrap_or_default(),
            apart: apart.collect(),
            spread: spread.collect(),
            repelled_by: repelled_by.collect(),
        }
    }

    fn matching(
        &self,
        namespace: Option<&str>,
        selector: &Option<LabelSelector>,
        accepts: impl Fn(&Workload) -> bool,
    ) -> Vec<usize> {
        let Some(selector) = selector.as_ref().map(Selector::from) else { return Vec::new() };
        let listed = self.store.pod_candidates(namespace, selector).map(|index| index as usize);
        let live = self.unit.live.pod_candidates(namespace, selector).filter(|&at| self.pods.has(at));
        listed.chain(live.map(existing)).filter(|&index| accepts(&self.pods.workload(index))).collect()
    }
}

/// `None` when `own` has no such label, in which case the key is ignored.
fn shares_label(own: &Workload, other: &Workload, key: &str) -> Option<bool> {
    match own.label(key) {
        Some(value) => Some(other.label(key) == Some(value)),
        None => own.has_label_key(key).then(|| own.object.id == other.object.id),
    }
}

/// Whether a term of `own` refers to the Pods of `other`; `None` when that depends on a namespace that is not known.
pub fn refers_to(term: &PodAffinityTerm, own: &Workload, other: &Workload, unit: &Index) -> Option<bool> {
    let has_labels = term.label_selector.as_ref().is_some_and(|selector| Selector::from(selector).matches(other))
        && term.match_label_keys.iter().flatten().all(|key| shares_label(own, other, key) != Some(false))
        && term.mismatch_label_keys.iter().flatten().all(|key| shares_label(own, other, key) != Some(true));
    if !has_labels {
        return Some(false);
    }
    let (listed, namespace) = (term.namespaces.as_deref().unwrap_or_default(), other.object.namespace());
    match term.namespace_selector.as_ref().map(Selector::from) {
        None if listed.is_empty() && own.object.namespace() == namespace => Some(true),
        None if listed.is_empty() => own.object.namespace().and(namespace).map(|_| false),
        Some(selector) if selector.is_empty() => Some(true),
        _ if listed.iter().any(|name| Some(name.as_str()) == namespace) => Some(true),
        None => namespace.map(|_| false),
        Some(selector) => namespace_matches(unit, namespace, selector),
    }
}
