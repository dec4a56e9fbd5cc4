//! Which Pods the affinity, anti-affinity and spread rules of a Pod refer to.

use foldhash::HashMap;
use k8s_openapi::api::core::v1::PodAffinityTerm;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use super::pod::Pod;
use crate::index::Index;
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

type Label<'a> = (&'a str, &'a str);

pub struct PeerFinder<'s, 'a> {
    pods: &'s [Pod<'a>],
    unit: &'s Index<'a>,
    by_label: HashMap<Label<'a>, Vec<usize>>,
    /// Anti-affinity terms, by the rarest label that they demand.
    repellers: HashMap<Option<Label<'a>>, Vec<(usize, usize)>>,
}

fn labels_of<'a>(pod: &Pod<'a>) -> impl Iterator<Item = Label<'a>> + use<'a> {
    let labels = pod.workload().pod_labels().into_iter().flat_map(|labels| labels.value);
    labels.map(|(key, value)| (key.as_str(), value.as_str()))
}

impl<'s, 'a> PeerFinder<'s, 'a> {
    pub fn new(pods: &'s [Pod<'a>], unit: &'s Index<'a>) -> Self {
        let mut finder = Self { pods, unit, by_label: HashMap::default(), repellers: HashMap::default() };
        if pods.iter().all(|pod| pod.near.is_empty() && pod.apart.is_empty() && pod.spread.is_empty()) {
            return finder;
        }
        for (index, pod) in pods.iter().enumerate() {
            labels_of(pod).for_each(|label| finder.by_label.entry(label).or_default().push(index));
        }
        for (index, pod) in pods.iter().enumerate() {
            for (position, term) in pod.apart.iter().enumerate() {
                let label = term.value.label_selector.as_ref().and_then(|selector| finder.rarest_label(selector));
                finder.repellers.entry(label).or_default().push((index, position));
            }
        }
        finder
    }

    pub fn peers_of(&self, index: usize) -> Peers {
        let pod = &self.pods[index];
        let own = pod.workload();
        let near = pod.near.first().map(|first| {
            self.matching(&first.value.label_selector, |other| {
                pod.near.iter().all(|term| refers_to(term, own, other, self.unit).unwrap_or(true))
            })
        });
        let apart = pod.apart.iter().map(|term| {
            self.matching(&term.value.label_selector, |other| refers_to(term, own, other, self.unit) == Some(true))
        });
        let spread = pod.spread.iter().map(|constraint| {
            self.matching(&constraint.value.label_selector, |other| {
                other.object.namespace() == own.object.namespace()
                    // The scheduler counts no Pod for an empty selector.
                    && constraint.label_selector.as_ref().map(Selector::from).is_some_and(|it| !it.is_empty() && it.matches(other))
                    && constraint.match_label_keys.iter().flatten().all(|key| shares_label(own, other, key) != Some(false))
            })
        });
        let keys = labels_of(pod).map(Some).chain([None]).filter(|_| !self.repellers.is_empty());
        let repelled_by =
            keys.filter_map(|key| self.repellers.get(&key)).flatten().copied().filter(|&(other, term)| {
                other != index
                    && refers_to(&self.pods[other].apart[term], self.pods[other].workload(), own, self.unit)
                        == Some(true)
            });
        Peers {
            near: near.unwrap_or_default(),
            apart: apart.collect(),
            spread: spread.collect(),
            repelled_by: repelled_by.collect(),
        }
    }

    fn rarest_label(&self, selector: &'a LabelSelector) -> Option<Label<'a>> {
        let single = selector.match_expressions.iter().flatten().filter_map(|it| match it.values.as_deref() {
            Some([value]) if it.operator == "In" => Some((it.key.as_str(), value.as_str())),
            _ => None,
        });
        let labels =
            Selector::from(selector).pairs().chain(single).filter(|(key, _)| !Workload::is_controller_label(key));
        labels.min_by_key(|label| self.by_label.get(label).map_or(0, Vec::len))
    }

    fn matching(&self, selector: &'a Option<LabelSelector>, accepts: impl Fn(&Workload) -> bool) -> Vec<usize> {
        let accepts = |index: &usize| accepts(self.pods[*index].workload());
        match selector.as_ref().map(|selector| self.rarest_label(selector)) {
            None => Vec::new(),
            Some(Some(label)) => self.by_label.get(&label).into_iter().flatten().copied().filter(accepts).collect(),
            Some(None) => (0..self.pods.len()).filter(accepts).collect(),
        }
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
