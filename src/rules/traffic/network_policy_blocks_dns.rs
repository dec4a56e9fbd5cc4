use foldhash::HashSet;
use k8s_openapi::api::networking::v1::NetworkPolicy;

use super::blocked::Blocked;
use crate::index::NearMiss;
use crate::predict::network::{Connection, Direction, NAME_LABEL, Passage, calls, has_policies};
use crate::rules::prelude::*;

check!(traffic / "network-policy-blocks-dns", unit: check);

/// Where OpenShift's DNS Pods listen.
const OTHER_DNS_PORT: i32 = 5353;

fn check(unit: &Index, report: &mut Report) {
    if !has_policies(unit) {
        return;
    }
    let mut reported = HashSet::default();
    for workload in unit.own.workloads() {
        if matches!(workload.pod.dns_policy.as_deref(), Some("None" | "Default")) {
            continue;
        }
        let lookup = Connection::dns_lookup(workload);
        let Some(mut blocked) = Blocked::of(&lookup, lookup.port, unit) else { continue };
        if !matches!(Connection { port: OTHER_DNS_PORT, ..lookup }.passage(unit), Passage::Blocked(_)) {
            continue;
        }
        blocked.near_miss = blocked.near_miss.or_else(|| wrong_peer(&lookup, &blocked.policies));
        let mut allowances = blocked.policies.iter().flat_map(|policy| policy.allowances(Direction::Egress));
        let may_call_pods = allowances.any(|it| it.peers.items().any(|peer| peer.ip_block.is_none()));
        let cause = match calls(unit, &workload).first() {
            Some(call) => (call.setting.place, format!("{} has to be looked up", call.host)),
            None if may_call_pods || blocked.near_miss.is_some() => (workload.into(), "its lookups are dropped".into()),
            // Pods that call nobody may be cut off on purpose.
            None => continue,
        };
        // One set of policies is one cause, however many workloads it cuts off.
        let cause_id = match &blocked.near_miss {
            Some(near_miss) => vec![near_miss.place.object.id],
            None => blocked.policies.iter().map(|policy| policy.object().id).collect(),
        };
        if !reported.insert(cause_id) {
            report.unknown(workload.object, "no NetworkPolicy at hand lets its Pods reach DNS; mend that first");
            continue;
        }
        let message = format!("no NetworkPolicy lets {workload} reach the cluster's DNS");
        if let Some(finding) = blocked.report(&workload, cause, message, unit, report) {
            finding
                .symptom("every lookup of a name times out, so even the allowed connections fail")
                .help("add an egress rule for port 53, UDP and TCP, to the namespace kube-system");
        }
    }
}

/// A rule for port 53 whose peers leave out the DNS Pods.
fn wrong_peer<'a>(lookup: &Connection, policies: &[At<'a, NetworkPolicy>]) -> Option<NearMiss<'a>> {
    let allowances = policies.iter().flat_map(|policy| policy.allowances(Direction::Egress));
    let mut for_dns = allowances.filter(|it| it.ports.items().any(|port| port.port.is_some()) && lookup.fits_ports(it));
    Some(NearMiss {
        place: for_dns.next()?.peers.items().next()?.place,
        difference: "does not match the DNS Pods in kube-system".into(),
        help: format!("give the peer a namespaceSelector for `{NAME_LABEL}: kube-system`"),
    })
}
