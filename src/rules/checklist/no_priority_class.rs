use super::shared::{is_service, warn_once};
use crate::rules::prelude::*;

check!(scheduling / "no-priority-class" in Reliability, unit: check);

/// One finding for the cluster, since one default class mends it for all.
fn check(unit: &Index, report: &mut Report) {
    if unit.default_priority_class().is_some() {
        return;
    }
    let names_none = |workload: &Workload| workload.pod.priority_class_name.as_ref().is_none_or(String::is_empty);
    let members: Vec<_> = unit.own.workloads().filter(is_service).filter(names_none).map(|own| own.object).collect();
    if let Some(finding) = warn_once(&members, |names| format!("no PriorityClass ranks {names}"), report) {
        finding.symptom("when room is short, these Pods count no more than any experiment");
        finding.help("set `priorityClassName`, or add a PriorityClass with `globalDefault: true`");
    }
}
