//! What the NetworkPolicies let through. Once one isolates a Pod, only what some policy allows passes.

use k8s_openapi::api::networking::v1::{NetworkPolicy, NetworkPolicyPeer, NetworkPolicyPort};

use super::ports::protocol;
use super::{Port, any_of, is_same_namespace, namespace_matches, pod_port};
use crate::index::{Index, Store};
use crate::model::{At, Object, Place, Workload, at, has_placeholder};
use crate::schema::selector::Selector;

/// Policies of network plugins, which can allow what no NetworkPolicy does.
const OTHER_POLICIES: [(&str, &str); 8] = [
    ("cilium.io", "CiliumNetworkPolicy"),
    ("cilium.io", "CiliumClusterwideNetworkPolicy"),
    ("projectcalico.org", "NetworkPolicy"),
    ("projectcalico.org", "GlobalNetworkPolicy"),
    ("crd.projectcalico.org", "NetworkPolicy"),
    ("crd.projectcalico.org", "GlobalNetworkPolicy"),
    ("policy.networking.k8s.io", "AdminNetworkPolicy"),
    ("policy.networking.k8s.io", "ClusterNetworkPolicy"),
];
/// Istio's ambient mode carries every connection to this port of the Pod.
const TUNNEL_PORT: i32 = 15008;
/// How many policies of other units are searched for an allowance.
const MOST_ELSEWHERE: usize = 256;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Ingress,
    Egress,
}

/// The other end of a connection.
#[derive(Clone, Copy, Debug)]
pub enum Party<'a> {
    Pods(Workload<'a>),
    Dns,
    /// Proxies whose labels are not known, in this namespace.
    ProxiesIn(&'a str),
    /// Somebody who is not in the policy's namespace.
    Outsider,
    Anyone,
}

#[derive(Clone, Copy, Debug)]
pub struct Connection<'a> {
    /// The Pods whose policies are asked.
    pub workload: Workload<'a>,
    pub direction: Direction,
    pub party: Party<'a>,
    /// On the receiving Pod: the Service's port has been translated before a policy sees it.
    pub port: i32,
    pub protocol: &'a str,
}

#[derive(Debug)]
pub enum Passage<'a> {
    /// No policy isolates the Pods.
    Open,
    Allowed(&'a Object),
    /// It rests on labels or policies that the unit does not show.
    Unknown(&'a Object),
    /// With the policies that isolate the Pods, less those that say nothing new; never empty.
    Blocked(Vec<At<'a, NetworkPolicy>>),
}

/// One rule of a policy. An empty list allows all.
#[derive(Clone, Copy, Debug)]
pub struct Allowance<'a> {
    pub ports: At<'a, Option<Vec<NetworkPolicyPort>>>,
    pub peers: At<'a, Option<Vec<NetworkPolicyPeer>>>,
}

impl<'a> At<'a, NetworkPolicy> {
    pub fn pod_selector(self) -> (Selector<'a>, Place<'a>) {
        let written = at!(self.spec?.pod_selector?);
        written.map_or((Selector::default(), self.object().name_place()), |it| (it.value.into(), it.place))
    }

    /// With no `policyTypes`, it isolates ingress, and egress if it has rules for that.
    pub fn isolates(self, direction: Direction) -> bool {
        let name = if direction == Direction::Ingress { "Ingress" } else { "Egress" };
        match self.spec.as_ref().and_then(|spec| spec.policy_types.as_deref()).unwrap_or_default() {
            [] => direction == Direction::Ingress || self.allowances(direction).next().is_some(),
            types => types.iter().any(|listed| listed == name),
        }
    }

    pub fn allowances(self, direction: Direction) -> impl Iterator<Item = Allowance<'a>> {
        let ingress = at!(self.spec?.ingress?).filter(|_| direction == Direction::Ingress);
        let egress = at!(self.spec?.egress?).filter(|_| direction == Direction::Egress);
        let ingress = ingress.into_iter().flat_map(|rules| rules.items());
        let egress = egress.into_iter().flat_map(|rules| rules.items());
        (ingress.map(|rule| Allowance { ports: at!(rule.ports), peers: at!(rule.from) }))
            .chain(egress.map(|rule| Allowance { ports: at!(rule.ports), peers: at!(rule.to) }))
    }
}

struct HasOtherPolicies(bool);

impl<'c> Connection<'c> {
    pub fn dns_lookup(workload: Workload<'c>) -> Self {
        Self { workload, direction: Direction::Egress, party: Party::Dns, port: 53, protocol: "UDP" }
    }

    pub fn passage<'a>(&self, unit: &Index<'a>) -> Passage<'a> {
        let policies = self.telling_policies(unit);
        let Some(first) = policies.first().map(|policy| policy.object()) else { return Passage::Open };
        let mut doubtful = None;
        for policy in &policies {
            match self.is_allowed_by(unit, *policy) {
                Some(true) => return Passage::Allowed(policy.object()),
                Some(false) => {}
                None => doubtful = doubtful.or(Some(policy.object())),
            }
        }
        let may_be_apart = policies.iter().all(|it| it.object().namespace() != self.workload.object.namespace());
        match doubtful {
            Some(policy) => Passage::Unknown(policy),
            None if may_be_apart || self.may_be_allowed_elsewhere(unit) => Passage::Unknown(first),
            None => Passage::Blocked(policies),
        }
    }

    fn may_be_allowed_elsewhere(&self, unit: &Index) -> bool {
        let namespace = self.workload.object.namespace();
        let find_other_policies = |store: &Store| {
            HasOtherPolicies(OTHER_POLICIES.iter().any(|(group, kind)| store.of_kind(group, kind).next().is_some()))
        };
        let nearby =
            unit.others().into_iter().flat_map(|it| it.in_namespace("networking.k8s.io", "NetworkPolicy", namespace));
        let others = nearby.take(MOST_ELSEWHERE).filter(|it| it.id.origin != unit.origin && !unit.replaces(it));
        let mut others = others.filter_map(Object::typed);
        unit.tables(find_other_policies).any(|has_other_policies| has_other_policies.0)
            || others.any(|policy: At<NetworkPolicy>| {
                policy.pod_selector().0.matches(&self.workload)
                    && policy.isolates(self.direction)
                    && self.is_allowed_by(unit, policy) != Some(false)
            })
    }

    fn is_allowed_by(&self, unit: &Index, policy: At<'_, NetworkPolicy>) -> Option<bool> {
        let allowances = policy.allowances(self.direction).filter(|allowance| self.fits_ports(allowance));
        any_of(allowances.map(|allowance| self.fits_peers(unit, &allowance)))
    }

    pub fn fits_ports(&self, allowance: &Allowance) -> bool {
        let mut ports = allowance.ports.items();
        ports.len() == 0 || ports.any(|port| protocol(&port.protocol) == self.protocol && self.fits_number(&port))
    }

    /// Whatever the protocol.
    pub fn fits_number(&self, allowed: &NetworkPolicyPort) -> bool {
        let receiver = match (self.direction, &self.party) {
            (Direction::Ingress, _) => Some(&self.workload),
            (Direction::Egress, Party::Pods(receiver)) => Some(receiver),
            (Direction::Egress, _) => None,
        };
        match (allowed.port.as_ref().map(Port::from), receiver) {
            (None, _) | (Some(Port::Name(_)), None) | (Some(Port::Number(TUNNEL_PORT)), Some(_)) => true,
            (Some(Port::Number(first)), _) => (first..=allowed.end_port.unwrap_or(first)).contains(&self.port),
            (Some(port @ Port::Name(name)), Some(receiver)) => {
                has_placeholder(name) || pod_port(receiver, port, self.protocol) == Some(self.port)
            }
        }
    }

    pub fn fits_peers(&self, unit: &Index, allowance: &Allowance) -> Option<bool> {
        let peers = allowance.peers.items();
        if peers.len() == 0 { Some(true) } else { any_of(peers.map(|peer| self.fits_peer(unit, peer))) }
    }

    fn fits_peer(&self, unit: &Index, peer: At<'_, NetworkPolicyPeer>) -> Option<bool> {
        // Whether a range of addresses covers Pods, and before or after translation, is up to the plugin.
        if peer.ip_block.is_some() {
            return None;
        }
        let own = peer.object().namespace();
        let in_namespace = match (peer.namespace_selector.as_ref().map(Selector::from), self.party) {
            (Some(selector), _) if selector.is_empty() => Some(true),
            (Some(selector), Party::Pods(other)) => namespace_matches(unit, other.object.namespace(), selector),
            (Some(selector), Party::ProxiesIn(namespace)) => namespace_matches(unit, Some(namespace), selector),
            (Some(selector), Party::Dns) if !selector.pairs().any(|(_, value)| value.contains("dns")) => {
                namespace_matches(unit, Some("kube-system"), selector)
            }
            (Some(_), _) | (None, Party::Anyone) => None,
            (None, Party::Pods(other)) => is_same_namespace(own, other.object.namespace()),
            (None, Party::ProxiesIn(namespace)) => is_same_namespace(own, Some(namespace)),
            (None, Party::Dns) => Some(own == Some("kube-system")),
            (None, Party::Outsider) => Some(false),
        };
        let selector = peer.pod_selector.as_ref().map(Selector::from).unwrap_or_default();
        let has_labels = match self.party {
            _ if selector.is_empty() => Some(true),
            _ if selector.pairs().any(|(_, value)| has_placeholder(value)) => None,
            Party::Pods(other) => Some(selector.matches(&other)),
            Party::Dns => selector.pairs().eq([("k8s-app", "kube-dns")]).then_some(true),
            _ => None,
        };
        if [in_namespace, has_labels].contains(&Some(false)) { Some(false) } else { in_namespace.and(has_labels) }
    }
}
