//! The NetworkPolicies that isolate a workload. A thousand policies may each apply to a thousand workloads, so of
//! many with one selector only those are consulted that can say something new about a connection.

use std::sync::Arc;

use foldhash::HashSet;
use k8s_openapi::api::networking::v1::{NetworkPolicy, NetworkPolicyPeer};

use super::NAME_LABEL;
use super::policies::{Allowance, Connection, Direction, Party};
use crate::index::{FEW, Index, SelectorTable};
use crate::model::{At, Object, ObjectId, Workload, has_placeholder};
use crate::schema::selector::Selector;

pub fn has_policies(unit: &Index) -> bool {
    unit.all::<NetworkPolicy>().next().is_some()
}

/// The policies of the unit and the cluster that isolate a workload of either.
pub fn isolating<'a>(unit: &Index<'a>, workload: &Workload, direction: Direction) -> Vec<At<'a, NetworkPolicy>> {
    let groups = groups_of(unit, workload);
    in_order(unit, groups.iter().flat_map(|group| members(unit, group, direction)).map(id_of).collect())
}

/// Whether one of [`isolating`] passes a test. `question` names all that the test depends on.
pub fn any_isolating(
    unit: &Index,
    workload: &Workload,
    direction: Direction,
    question: &str,
    test: impl Fn(&Object) -> bool,
) -> bool {
    groups_of(unit, workload).iter().any(|group| {
        let search = || members(unit, group, direction).any(|policy| test(policy.object()));
        let question = format_args!("{question}, for {direction:?}, of the policies like {:?}", group[0]);
        if group.len() <= FEW { search() } else { unit.remember(question, search) }
    })
}

impl Connection<'_> {
    /// Those of [`isolating`] among which are the first and the last with each selector, and the first that allows any
    /// given ports, to this party or to another.
    pub(super) fn telling_policies<'a>(&self, unit: &Index<'a>) -> Vec<At<'a, NetworkPolicy>> {
        let (direction, mut ids) = (self.direction, Vec::new());
        for group in groups_of(unit, &self.workload) {
            if group.len() <= FEW {
                ids.extend(members(unit, group, direction).map(id_of));
                continue;
            }
            let question = format_args!("the policies like {:?}, for {direction:?}", group[0]);
            let crowd = unit.remember(question, || Arc::new(Crowd::new(members(unit, group, direction), direction)));
            ids.extend(&crowd.landmarks);
            if let Party::Pods(other) = self.party {
                let namespace = other.object.namespace().filter(|name| !has_placeholder(name));
                let candidates = crowd.by_peer.candidates(other.object, namespace);
                ids.extend(candidates.map(|position| crowd.policies[position as usize]));
            } else {
                let question = format_args!("{question}, with {:?}", self.party);
                ids.extend(unit.remember(question, || self.first_for_each_port(unit, group)));
            }
        }
        in_order(unit, ids)
    }

    fn first_for_each_port(&self, unit: &Index, group: &[ObjectId]) -> Vec<ObjectId> {
        let (mut seen, mut firsts) = (HashSet::default(), Vec::new());
        for policy in members(unit, group, self.direction) {
            for allowance in policy.allowances(self.direction) {
                if seen.insert((ports_as_text(&allowance), self.fits_peers(unit, &allowance))) {
                    firsts.push(id_of(policy));
                }
            }
        }
        firsts
    }
}

/// Many policies with one selector.
struct Crowd {
    policies: Vec<ObjectId>,
    /// The first, the last, the first with each list of ports, and the first whose peers are Pods.
    landmarks: Vec<ObjectId>,
    /// Positions in `policies`, without those that repeat what an earlier one allows.
    by_peer: SelectorTable,
}

impl Crowd {
    fn new<'a>(members: impl Iterator<Item = At<'a, NetworkPolicy>>, direction: Direction) -> Self {
        let (mut policies, mut landmarks, mut selectors) = (Vec::new(), Vec::new(), Vec::new());
        let (mut seen_ports, mut seen_peers) = (HashSet::default(), HashSet::default());
        for (policy, position) in members.zip(0..) {
            policies.push(id_of(policy));
            for allowance in policy.allowances(direction) {
                let (ports, peers) = (ports_as_text(&allowance), allowance.peers.value.as_deref().unwrap_or_default());
                if seen_ports.insert((ports.clone(), peers.iter().any(|peer| peer.ip_block.is_none()))) {
                    landmarks.push(id_of(policy));
                }
                if peers.is_empty() && seen_peers.insert((ports.clone(), None)) {
                    selectors.push((None, Selector::default(), position));
                }
                for peer in peers {
                    let namespaces = peer.namespace_selector.as_ref().map(Selector::from);
                    let pods = peer.pod_selector.as_ref().map(Selector::from);
                    // One range of addresses says as little about Pods as another.
                    let meaning = peer.ip_block.is_none().then_some((namespaces, pods));
                    if seen_peers.insert((ports.clone(), Some(meaning))) {
                        let (namespace, selector) = surely_demanded(peer);
                        selectors.push((namespace, selector, position));
                    }
                }
            }
        }
        landmarks.extend(policies.first().into_iter().chain(policies.last()));
        Self { policies, landmarks, by_peer: SelectorTable::new(&selectors) }
    }
}

/// The namespace and the labels without which Pods are certain not to be this peer.
fn surely_demanded(peer: &NetworkPolicyPeer) -> (Option<&str>, Selector<'_>) {
    if peer.ip_block.is_some() {
        return Default::default();
    }
    let is_settled = |selector: &Selector| !selector.pairs().any(|(_, value)| has_placeholder(value));
    let [namespaces, pods] = [&peer.namespace_selector, &peer.pod_selector]
        .map(|selector| selector.as_ref().map(Selector::from).filter(is_settled).unwrap_or_default());
    let is_by_name = namespaces.expressions.is_empty() && namespaces.pairs().all(|(key, _)| key == NAME_LABEL);
    (namespaces.pairs().next().filter(|_| is_by_name).map(|(_, name)| name), pods)
}

fn ports_as_text(allowance: &Allowance) -> String {
    format!("{:?}", allowance.ports.value)
}

fn groups_of<'u>(unit: &'u Index, workload: &Workload) -> Vec<&'u [ObjectId]> {
    // Plugins treat such a Pod as its Node.
    if workload.pod.host_network == Some(true) {
        return Vec::new();
    }
    unit.groups_selecting::<NetworkPolicy>(workload, |policy| Some(policy.pod_selector().0))
}

fn members<'a>(
    unit: &Index<'a>,
    group: &[ObjectId],
    direction: Direction,
) -> impl Iterator<Item = At<'a, NetworkPolicy>> {
    let policies = unit.current(group).filter_map(|id| unit.object(id).typed::<NetworkPolicy>());
    policies.filter(move |policy| policy.isolates(direction))
}

fn id_of(policy: At<'_, NetworkPolicy>) -> ObjectId {
    policy.object().id
}

fn in_order<'a>(unit: &Index<'a>, mut ids: Vec<ObjectId>) -> Vec<At<'a, NetworkPolicy>> {
    ids.sort_unstable();
    ids.dedup();
    ids.into_iter().filter_map(|id| unit.object(id).typed()).collect()
}
