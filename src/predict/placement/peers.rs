//! Which Pods the affinity, anti-affinity and spread rules of a Pod refer to.

use k8s_openapi::api::core::v1::PodAffinityTerm;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::pod::Pod;
use crate::index::{Index, SelectorTable, Store};
use crate::model::Workload;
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

pub struct PeerFinder<'s, 'a> {
    pods: &'s [Pod<'a>],
    unit: &'s Index<'a>,
    /// Their objects, in the same order.
    store: Store<'a>,
    /// Each anti-affinity term, as its Pod and its position there.
    repellers: Vec<(usize, usize)>,
    repeller_table: SelectorTable,
}

/// The only namespace in which a term finds Pods, if that is settled.
fn namespace_of<'a>(term: &PodAffinityTerm, own: &Workload<'a>) -> Option<&'a str> {
    let is_own = term.namespace_selector.is_none() && term.namespaces.as_ref().is_none_or(Vec::is_empty);
    own.object.namespace().filter(|_| is_own)
}

impl<'s, 'a> PeerFinder<'s, 'a> {
    pub fn new(pods: &'s [Pod<'a>], unit: &'s Index<'a>) -> Self {
        let (mut repellers, mut selectors) = (Vec::new(), Vec::new());
        for (index, pod) in pods.iter().enumerate() {
            for (position, term) in pod.apart.iter().enumerate() {
                let Some(selector) = &term.value.label_selector else { continue };
                selectors.push((namespace_of(term, pod.workload()), selector.into(), repellers.len() as u32));
                repellers.push((index, position));
            }
        }
        let store = Store::new(pods.iter().map(|pod| pod.workload().object));
        Self { pods, unit, store, repellers, repeller_table: SelectorTable::new(&selectors) }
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
        let candidates = self.repeller_table.candidates(own.object, own.object.namespace());
        let repelled_by = candidates.map(|position| self.repellers[position as usize]).filter(|&(other, term)| {
            other != index
                && refers_to(&self.pods[other].apart[term], self.pods[other].workload(), own, self.unit) == Some(true)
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
        let candidates = selector.iter().flat_map(|selector| self.store.pod_candidates(namespace, selector.into()));
        candidates.map(|index| index as usize).filter(|&index| accepts(self.pods[index].workload())).collect()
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
