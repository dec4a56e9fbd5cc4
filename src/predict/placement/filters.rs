//! The filters that depend on a Pod and a Node alone.

use std::hash::{Hash, Hasher};

use k8s_openapi::api::core::v1::{
    NodeSelector, NodeSelectorRequirement, NodeSelectorTerm, Toleration, TopologySelectorTerm,
};

use super::node::{CORDON, HOSTNAME, NOT_READY, Node, Taint};
use crate::index::{EffectivePod, Side};
use crate::model::{At, Controller, Workload, at, has_placeholder};
use crate::schema::selector::Labelled;

/// Why a Node refuses a Pod, in the order in which that is decided. Numbers are positions in the Pod's lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Filter {
    NodeName,
    Selector,
    Cordon,
    Taint,
    Volume(usize),
    SpreadKey(usize),
    HostPort(usize),
    Resource(usize),
    AntiAffinity(usize),
    /// The anti-affinity of another Pod.
    Repelled,
    Affinity(usize),
    Spread(usize),
}

/// From which Nodes a claim's volume can be reached.
#[derive(Clone, Debug, PartialEq)]
pub enum Reach<'a> {
    /// The selectors of the volumes that it may bind to, each with how many have it.
    Volumes(Vec<(&'a NodeSelector, usize)>),
    Topologies(&'a [TopologySelectorTerm]),
}

/// All that a Pod asks of a Node, whatever else runs there. Pods with equal demands share the answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Demands<'a> {
    labels: Vec<(&'a str, &'a str)>,
    affinity: Option<&'a NodeSelector>,
    tolerations: Vec<&'a Toleration>,
    node_name: Option<&'a str>,
    is_daemon: bool,
    is_on_host_network: bool,
    devices: Vec<&'a str>,
    volumes: Vec<Reach<'a>>,
}

impl Eq for Demands<'_> {}

/// Of the parts that usually tell demands apart.
impl Hash for Demands<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (&self.labels, self.node_name, &self.devices).hash(state);
        self.tolerations.iter().for_each(|toleration| (&toleration.key, &toleration.value).hash(state));
        let mut selectors = Vec::from_iter(self.affinity);
        for reach in &self.volumes {
            if let Reach::Volumes(volumes) = reach {
                volumes.iter().for_each(|(_, count)| count.hash(state));
                selectors.extend(volumes.first().map(|(selector, _)| selector));
            }
        }
        for term in selectors.iter().flat_map(|selector| &selector.node_selector_terms) {
            for requirement in term.match_expressions.iter().chain(&term.match_fields).flatten() {
                (&requirement.key, &requirement.values).hash(state);
            }
        }
    }
}

pub fn node_affinity<'a>(workload: &Workload<'a>) -> Option<At<'a, NodeSelector>> {
    let pod = workload.pod;
    at!(pod.affinity?.node_affinity?.required_during_scheduling_ignored_during_execution?)
}

impl<'a> Demands<'a> {
    pub fn new(pod: &EffectivePod<'a>, volumes: Vec<Reach<'a>>) -> Self {
        let spec = pod.workload.pod.value;
        let requested = pod.settings().filter(|setting| setting.side == Side::Request).map(|setting| setting.resource);
        Self {
            labels: pod.node_selector().map(|(key, value)| (key, value.value.as_str())).collect(),
            affinity: node_affinity(&pod.workload).map(|it| it.value),
            tolerations: pod.tolerations().map(|it| it.value).collect(),
            node_name: spec.node_name.as_deref().filter(|name| !name.is_empty()),
            is_daemon: matches!(pod.workload.controller, Controller::DaemonSet(_)),
            is_on_host_network: spec.host_network == Some(true),
            devices: requested.filter(|resource| resource.contains('/')).collect(),
            volumes,
        }
    }

    /// Such a Pod never meets the scheduler. Only the kubelet checks it.
    pub fn names_its_node(&self) -> bool {
        self.node_name.is_some()
    }

    pub fn has_placeholder(&self) -> bool {
        let terms = self.affinity.iter().flat_map(|affinity| &affinity.node_selector_terms);
        let requirements = terms.flat_map(|term| term.match_expressions.iter().chain(&term.match_fields).flatten());
        let written = requirements.flat_map(|it| it.values.iter().flatten().chain([&it.key]));
        let tolerated = self.tolerations.iter().flat_map(|it| it.key.iter().chain(&it.value));
        let labels = self.labels.iter().flat_map(|&(key, value)| [key, value]);
        written.chain(tolerated).map(String::as_str).chain(labels).chain(self.node_name).any(has_placeholder)
    }

    pub fn refusal(&self, node: &Node) -> Option<Filter> {
        if self.node_name.is_some_and(|name| name != node.name && !node.is_pooled()) {
            return Some(Filter::NodeName);
        }
        if !self.labels.iter().all(|&(key, value)| node.has_label(key, value) || is_unknown(node, key))
            || self.affinity.is_some_and(|affinity| !selects(affinity, node))
        {
            return Some(Filter::Selector);
        }
        if let Some(taint) = self.untolerated(node) {
            return Some(if taint.key == CORDON { Filter::Cordon } else { Filter::Taint });
        }
        self.volumes.iter().position(|reach| !reach.includes(node)).map(Filter::Volume)
    }

    pub fn untolerated<'n>(&self, node: &Node<'n>) -> Option<Taint<'n>> {
        let repels = |effect: &str| {
            effect == "NoExecute" || (effect == "NoSchedule" && (self.is_daemon || !self.names_its_node()))
        };
        let is_tolerated = |taint: &Taint| {
            self.tolerations.iter().any(|toleration| tolerates(toleration, taint))
                || self.is_tolerated_by_default(taint)
                || (self.devices.contains(&taint.key) && node.is_managed())
        };
        node.taints.iter().copied().find(|taint| repels(taint.effect) && !is_tolerated(taint))
    }

    fn is_tolerated_by_default(&self, taint: &Taint) -> bool {
        if taint.effect == "NoExecute" {
            return matches!(taint.key, NOT_READY | "node.kubernetes.io/unreachable");
        }
        self.is_daemon
            && match taint.key.strip_prefix("node.kubernetes.io/") {
                Some("disk-pressure" | "memory-pressure" | "pid-pressure" | "unschedulable") => true,
                Some("network-unavailable") => self.is_on_host_network,
                _ => false,
            }
    }
}

impl Reach<'_> {
    /// How many of its volumes one of these Nodes can reach, if that is not all of them.
    pub fn fewer_within<'n, 'a: 'n>(&self, nodes: impl Iterator<Item = &'n Node<'a>> + Clone) -> Option<i64> {
        let Self::Volumes(selectors) = self else { return None };
        let reached = selectors.iter().filter(|(selector, _)| nodes.clone().any(|node| selects(selector, node)));
        let reached: usize = reached.map(|(_, count)| count).sum();
        (reached < selectors.iter().map(|(_, count)| count).sum()).then_some(reached as i64)
    }

    fn includes(&self, node: &Node) -> bool {
        match self {
            Self::Volumes(selectors) => selectors.iter().any(|(selector, _)| selects(selector, node)),
            Self::Topologies(terms) => terms.iter().any(|term| {
                let mut requirements = term.match_label_expressions.iter().flatten();
                requirements.all(|it| it.values.iter().any(|value| node.has_label(&it.key, value)))
            }),
        }
    }
}

fn tolerates(toleration: &Toleration, taint: &Taint) -> bool {
    let agrees =
        |own: &Option<String>, of_taint: &str| own.as_deref().is_none_or(|own| own.is_empty() || own == of_taint);
    let value = toleration.value.as_deref().unwrap_or_default();
    agrees(&toleration.key, taint.key)
        && agrees(&toleration.effect, taint.effect)
        && match toleration.operator.as_deref() {
            Some("Exists") => true,
            Some(operator @ ("Gt" | "Lt")) => compares(taint.value, operator, value),
            _ => value == taint.value,
        }
}

fn is_unknown(node: &Node, key: &str) -> bool {
    node.is_pooled() && key == HOSTNAME
}

fn selects(selector: &NodeSelector, node: &Node) -> bool {
    selector.node_selector_terms.iter().any(|term| term_selects(term, node))
}

/// An empty term selects no Node.
fn term_selects(term: &NodeSelectorTerm, node: &Node) -> bool {
    let (mut labels, mut fields) = (term.match_expressions.iter().flatten(), term.match_fields.iter().flatten());
    labels.clone().chain(fields.clone()).next().is_some()
        && labels.all(|it| is_unknown(node, &it.key) || allows(it, node.label(&it.key)))
        && fields.all(|it| node.is_pooled() || allows(it, Some(&node.name)))
}

/// Whether a label with this value, or the lack of it, meets the requirement.
pub fn allows(requirement: &NodeSelectorRequirement, value: Option<&str>) -> bool {
    let values = requirement.values.as_deref().unwrap_or_default();
    let is_listed = || values.iter().any(|listed| Some(listed.as_str()) == value);
    match requirement.operator.as_str() {
        "In" => is_listed(),
        "NotIn" => !is_listed(),
        "Exists" => value.is_some(),
        "DoesNotExist" => value.is_none(),
        operator => value.zip(values.first()).is_some_and(|(value, bound)| compares(value, operator, bound)),
    }
}

fn compares(value: &str, operator: &str, bound: &str) -> bool {
    match (value.parse::<i64>(), operator, bound.parse::<i64>()) {
        (Ok(value), "Gt", Ok(bound)) => value > bound,
        (Ok(value), "Lt", Ok(bound)) => value < bound,
        _ => false,
    }
}
