use foldhash::HashSet;

use crate::predict::placement::{self, Crowding, Outcome};
use crate::rules::prelude::*;
use crate::support::wording::listed;

check!(scheduling / "nodes-crowded", workload: check);

const MOST_OTHERS_SHOWN: usize = 8;

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let Some(plan) = placement::plan(unit) else { return };
    let Some(verdict) = plan.verdict(workload.object) else { return };
    let Outcome::Crowded(Crowding { shortage, also_waiting, rivals }) = &verdict.outcome else { return };
    let mut others: Vec<_> = also_waiting.iter().map(|&id| (unit.object(id), "is left waiting too")).collect();
    let waiting: HashSet<_> = also_waiting.iter().collect();
    let rivals = rivals.iter().filter(|id| !waiting.contains(id));
    others.extend(rivals.map(|&id| (unit.object(id), "competes for the same Nodes")));
    let beside =
        if others.is_empty() { String::new() } else { format!(" beside {}", listed(others.iter().map(|it| it.0))) };
    let (placed, pods) = (shortage.fit, verdict.pods);
    let (message, symptom) = match shortage.is_certain {
        true => (
            format!(
                "{workload} does not fit{beside} in any order; in the order written, {placed} of its {pods} Pods find a Node"
            ),
            "some Pods of these workloads stay Pending; which ones depends on the order of their creation",
        ),
        false => (
            format!("{workload} may not fit{beside}; in the order written, {placed} of its {pods} Pods find a Node"),
            "some Pods stay Pending unless they happen to be placed in a better order",
        ),
    };
    let finding = report.shortage(workload.object, None, shortage, message, unit);
    finding.symptom(symptom).help(shortage.help);
    for (other, words) in others.into_iter().take(MOST_OTHERS_SHOWN) {
        finding.related(other, format!("{other} {words}"));
    }
}
