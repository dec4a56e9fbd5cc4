//! One view over the Nodes of a dump and those of a node pool.

use std::borrow::Cow;
use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use crate::config::NodePool;
use crate::index::Index;
use crate::model::{At, Object, Place, at, pool};
use crate::schema::quantity::Amount;
use crate::schema::selector::{Labelled, Labels};
use crate::support::limits;

pub const HOSTNAME: &str = "kubernetes.io/hostname";
pub const CORDON: &str = "node.kubernetes.io/unschedulable";
pub const NOT_READY: &str = "node.kubernetes.io/not-ready";
const ZONE: &str = "topology.kubernetes.io/zone";
const DEFAULT_POOL_PODS: i64 = 110;

#[derive(Clone, Copy, Debug)]
pub struct Taint<'a> {
    pub key: &'a str,
    pub value: &'a str,
    pub effect: &'a str,
    pub place: Option<Place<'a>>,
}

#[derive(Clone, Copy, Debug)]
enum Size<'a> {
    Reported(Option<&'a BTreeMap<String, Quantity>>),
    Pooled(&'a NodePool),
}

#[derive(Clone, Debug)]
pub struct Node<'a> {
    pub name: Cow<'a, str>,
    /// The Node or its pool; `None` for a pool of the configuration.
    pub object: Option<&'a Object>,
    pub taints: Vec<Taint<'a>>,
    /// An autoscaler adds it only when Pods need it.
    pub is_optional: bool,
    /// How many Pods its IPv4 range holds.
    pub pod_addresses: Option<i64>,
    labels: Option<&'a Labels>,
    zone: Option<&'a str>,
    size: Size<'a>,
}

impl<'a> Node<'a> {
    /// Also says whether Nodes were left out.
    pub fn all(unit: &Index<'a>) -> (Vec<Self>, bool) {
        let cluster = unit.live;
        let mut nodes: Vec<_> = cluster.of_kind("", "Node").filter_map(Object::typed).map(Self::reported).collect();
        let in_files = cluster.of_kind(pool::GROUP, "NodePool").filter_map(Object::typed::<pool::NodePool>);
        let in_files = in_files.map(|pool| (&pool.value.spec, Some(pool.object())));
        let pools = unit.options.node_pools.iter().map(|pool| (pool, None)).chain(in_files);
        let mut pooled =
            pools.flat_map(|(pool, object)| (0..pool.count.max).map(move |at| Self::pooled(pool, object, at)));
        nodes.extend(pooled.by_ref().take(limits::POOLED_NODES));
        (nodes, pooled.next().is_some())
    }

    fn reported(node: At<'a, core::Node>) -> Self {
        let (spec, status) = (node.value.spec.as_ref(), node.value.status.as_ref());
        let written = at!(node.spec?.taints?).into_iter().flat_map(|list| list.items()).map(|taint| {
            let core::Taint { key, value, effect, .. } = taint.value;
            Taint { key, value: value.as_deref().unwrap_or_default(), effect, place: Some(taint.place) }
        });
        // The control plane turns both into taints, which a hand-written Node may lack.
        let cordon = at!(node.spec?.unschedulable?).filter(|it| **it).map(|it| (CORDON, it.place));
        let mut conditions = at!(node.status?.conditions?).into_iter().flat_map(|list| list.items());
        let unready = conditions.find(|it| it.type_ == "Ready" && it.status != "True").map(|it| (NOT_READY, it.place));
        let implied = cordon.into_iter().chain(unready);
        let implied = implied.map(|(key, place)| Taint { key, value: "", effect: "NoSchedule", place: Some(place) });
        let ranges = spec.into_iter().flat_map(|spec| spec.pod_cidr.iter().chain(spec.pod_cidrs.iter().flatten()));
        Self {
            name: Cow::Borrowed(&node.object().name),
            object: Some(node.object()),
            taints: written.chain(implied).collect(),
            is_optional: false,
            pod_addresses: ranges.filter_map(|range| addresses_in(range)).min(),
            labels: node.value.metadata.labels.as_ref(),
            zone: None,
            size: Size::Reported(status.and_then(|status| status.allocatable.as_ref().or(status.capacity.as_ref()))),
        }
    }

    fn pooled(pool: &'a NodePool, object: Option<&'a Object>, position: u32) -> Self {
        let name = object.map_or(pool.name.as_str(), |object| &object.name);
        let taints = pool.taints.iter().enumerate().map(|(index, taint)| Taint {
            key: &taint.key,
            value: &taint.value,
            effect: &taint.effect.0,
            place: object.map(|object| object.place().key("spec").key("taints").item(index)),
        });
        Self {
            name: Cow::Owned(format!("{name}-{}", position + 1)),
            object,
            taints: taints.collect(),
            is_optional: position >= pool.count.min,
            pod_addresses: None,
            labels: Some(&pool.labels),
            zone: pool.zones.get(position as usize % pool.zones.len().max(1)).map(String::as_str),
            size: Size::Pooled(pool),
        }
    }

    /// The name of such a Node is made up.
    pub fn is_pooled(&self) -> bool {
        matches!(self.size, Size::Pooled(_))
    }

    /// `None` when the description leaves out something that every Node has.
    pub fn allocatable(&self, resource: &str) -> Option<Amount> {
        let stated = match self.size {
            Size::Reported(amounts) => amounts?.get(resource).and_then(Amount::of),
            Size::Pooled(pool) => pool.allocatable.get(resource).map(|amount| amount.0),
        };
        stated.or(match resource {
            "pods" if self.is_pooled() => Some(Amount::units(DEFAULT_POOL_PODS)),
            "pods" | "cpu" | "memory" | "ephemeral-storage" => None,
            _ => Some(Amount::ZERO),
        })
    }

    pub fn allocatable_place(&self, resource: &'a str) -> Option<Place<'a>> {
        let place = self.object?.place().key(if self.is_pooled() { "spec" } else { "status" }).key("allocatable");
        Some(place.key(resource))
    }

    /// Managed clusters let a Pod tolerate the taint that is named after a device it requests.
    pub fn is_managed(&self) -> bool {
        ["cloud.google.com/gke-nodepool", "eks.amazonaws.com/nodegroup", "kubernetes.azure.com/cluster"]
            .iter()
            .any(|key| self.has_label_key(key))
    }

    /// Whether a dump shows that an autoscaler made this Node or looks after it.
    pub fn is_autoscaled(&self) -> bool {
        let is_marked = |taint: &Taint| taint.key.ends_with("ClusterAutoscaler");
        !self.is_pooled() && (self.has_label_key("karpenter.sh/nodepool") || self.taints.iter().any(is_marked))
    }
}

impl Labelled for Node<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        self.labels.and_then(|labels| labels.label(key)).or_else(|| match key {
            HOSTNAME => Some(&self.name),
            "kubernetes.io/os" => Some("linux"),
            "kubernetes.io/arch" => Some("amd64"),
            ZONE => self.zone,
            _ => None,
        })
    }
}

/// Without the network's own address, the gateway's and the broadcast address.
fn addresses_in(range: &str) -> Option<i64> {
    let (address, prefix) = range.split_once('/')?;
    let host_bits = 32u32.checked_sub(prefix.parse().ok()?).filter(|_| address.contains('.'))?;
    Some(((1i64 << host_bits) - 3).max(0))
}
