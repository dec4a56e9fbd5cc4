use k8s_openapi::api::networking::v1::NetworkPolicy;

use crate::predict::network::Direction;
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(traffic / "idle-network-policy" in Security, object: check);

/// With a near miss, `network-policy-selects-nothing` reports it.
fn check(policy: At<'_, NetworkPolicy>, unit: &Index, report: &mut Report) {
    let object = policy.object();
    let peers = [Direction::Ingress, Direction::Egress].into_iter().flat_map(|direction| policy.allowances(direction));
    let peers = peers.flat_map(|allowance| allowance.peers.items()).filter(|peer| peer.namespace_selector.is_none());
    let of_peers = peers.filter_map(|peer| Some((at!(peer.pod_selector?)?, "allows")));
    for (written, verb) in at!(policy.spec?.pod_selector?).map(|own| (own, "applies to")).into_iter().chain(of_peers) {
        let selector = Selector::from(written.value);
        if selector.is_empty() || !unit.selection_nearby(object.namespace(), selector).is_empty() {
            continue;
        }
        if let Lookup::Absent(absence) = unit.find_pods(object, object.namespace(), selector)
            && absence.near_miss.is_none()
        {
            report
                .warning(written, format!("{policy} {verb} Pods with {selector}, and these files have none"))
                .symptom("it protects nothing, or lets in whichever Pod takes these labels")
                .help("correct the labels, or remove what is left over");
        }
    }
}
