use crate::model::Controller;
use crate::predict::placement::{self, contradiction};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(scheduling / "node-rules-contradict", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let spec = workload.pod;
    if spec.affinity.is_none() && (spec.node_selector.is_none() || spec.volumes.is_none()) {
        return;
    }
    let found_before = report.findings.len();
    if let Some(found) = contradiction(&unit.effective_pod(workload), unit) {
        let own = found.places.iter().position(|place| place.object.id == workload.object.id);
        let message = match found.key {
            Some(key) => format!("no Node can have a {key} that meets all that {workload} asks of it"),
            None => format!("the node affinity of {workload} has only empty terms, which match no Node"),
        };
        let finding = report.error(own.map_or(workload.object.name_place(), |own| found.places[own]), message);
        for (_, place) in found.places.iter().enumerate().filter(|(position, _)| Some(*position) != own) {
            finding.related(*place, "and this must hold as well");
        }
        finding.help("nodeSelector and the expressions of one term must all hold; put alternatives in separate terms");
    } else if !placement::has_nodes(unit) {
        check_pod_affinity(workload, unit, report);
    }
    if let Some(finding) = report.findings.get_mut(found_before) {
        finding.symptom(match workload.controller {
            Controller::DaemonSet(_) => "the DaemonSet gets no running Pod, on any cluster",
            _ => "Pods stay Pending on any cluster, with a FailedScheduling event",
        });
        finding.unless_idle(workload, unit);
    }
}

/// With Nodes at hand, placement finds the same and can say more.
fn check_pod_affinity(workload: &Workload, unit: &Index, report: &mut Report) {
    let spec = workload.pod;
    let apart = at!(spec.affinity?.pod_anti_affinity?.required_during_scheduling_ignored_during_execution?);
    let near = at!(spec.affinity?.pod_affinity?.required_during_scheduling_ignored_during_execution?);
    let count = || unit.pod_count(workload).least;
    for term in apart.into_iter().flat_map(|list| list.items()) {
        let is_plain = term.namespaces.is_none() && term.mismatch_label_keys.is_none();
        let selects_itself =
            is_plain && term.label_selector.as_ref().is_some_and(|it| Selector::from(it).matches(workload));
        let same = near.into_iter().flat_map(|list| list.items()).find(|it| it.value == term.value);
        let pinned = at!(spec.node_selector).entry(&term.topology_key);
        if let Some(same) = same.filter(|_| !selects_itself || count() > 1) {
            report
                .error(term, format!("{workload} must be both near and apart from the same Pods"))
                .related(same, "near them")
                .help("remove one of the two, or give the anti-affinity a smaller topologyKey");
            return;
        }
        if let Some(pinned) = pinned
            .filter(|_| selects_itself && term.namespace_selector.is_none() && !workload.is_batch() && count() > 1)
        {
            let key = &term.topology_key;
            report
                .error(
                    term,
                    format!(
                        "each of the {} Pods of {workload} needs a {key} of its own, but only one is allowed",
                        count()
                    ),
                )
                .related(pinned, "the only one")
                .help("allow more values with node affinity, or keep the Pods apart by a smaller topologyKey");
            return;
        }
    }
}
