use ecow::EcoString;
use foldhash::HashSet;

use super::shared::{by_namespace, warn_once};
use crate::index::Store;
use crate::predict::network::{Direction, any_isolating};
use crate::rules::prelude::*;

check!(traffic / "no-network-policy" in Security, unit: check);

/// The namespaces with policies whose effect is not worked out here. `None` stands for all.
struct Governed(HashSet<Option<EcoString>>);

fn governed_by_plugins(store: &Store) -> Governed {
    let is_policy = |object: &&Object| object.kind.ends_with("NetworkPolicy") && object.group != "networking.k8s.io";
    Governed(store.objects().filter(is_policy).map(|policy| policy.namespace.clone()).collect())
}

fn check(unit: &Index, report: &mut Report) {
    let is_open = |workload: &Workload, direction| !any_isolating(unit, workload, direction, "any", |_| true);
    let may_be_governed = |workload: &Workload| {
        let namespace = &workload.object.namespace;
        let mut tables = unit.tables(governed_by_plugins);
        // Policies are often kept in a folder of their own.
        let elsewhere = unit.others().filter(|_| namespace.is_some());
        let mut of_others = elsewhere
            .into_iter()
            .flat_map(|store| store.in_namespace("networking.k8s.io", "NetworkPolicy", namespace.as_deref()));
        tables.any(|governed| governed.0.contains(namespace) || governed.0.contains(&None))
            || of_others.next().is_some_and(|policy| policy.id.origin != unit.origin && policy.namespace == *namespace)
    };
    let workloads = unit.own.workloads().filter(|own| own.pod.host_network != Some(true) && !may_be_governed(own));
    let openings: Vec<_> = workloads
        .map(|own| (own.object, [Direction::Ingress, Direction::Egress].map(|way| is_open(&own, way))))
        .collect();
    for (open, traffic) in [([true, true], "to or from"), ([true, false], "to"), ([false, true], "from")] {
        for members in by_namespace(openings.iter().filter(|(_, own)| *own == open).map(|(object, _)| *object)) {
            let message = |names| format!("no NetworkPolicy limits the traffic {traffic} {names}");
            if let Some(finding) = warn_once(&members, message, report) {
                finding.symptom("one Pod that is taken over can reach every other, and the internet");
                finding.help("add a policy with `podSelector: {}` and both `policyTypes`, then allow what is needed");
            }
        }
    }
}
