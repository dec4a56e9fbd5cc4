use crate::model::Controller;
use crate::predict::placement::{self, Outcome};
use crate::rules::prelude::*;
use crate::support::wording::counted;

check!(scheduling / "replicas-do-not-fit", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let Some(plan) = placement::plan(unit).filter(|_| !matches!(workload.controller, Controller::DaemonSet(_))) else {
        return;
    };
    let Some(verdict) = plan.verdict(workload.object) else { return };
    let Outcome::Short(shortage) = &verdict.outcome else { return };
    if shortage.fit == 0 {
        return;
    }
    let count = unit.pod_count(workload);
    let message = format!(
        "{workload} runs {} Pods, but there is room for {} on {}",
        verdict.pods,
        shortage.fit,
        counted(plan.nodes, "Node")
    );
    let waiting = counted(verdict.pods - shortage.fit, "Pod");
    let symptom = match workload.is_batch() {
        true => format!("{waiting} will be Pending until others finish"),
        false => format!("{waiting} will stay Pending, with a FailedScheduling event"),
    };
    let finding = report.shortage(workload.object, Some(count.place), shortage, message, unit);
    finding.symptom(symptom).help(format!("run at most {}, or {}", counted(shortage.fit, "Pod"), shortage.help));
    if count.autoscaler.is_some() {
        finding.related(count.place, "it never scales below this");
    }
}
