use crate::index::RolloutBudget;
use crate::model::Controller;
use crate::predict::placement;
use crate::rules::prelude::*;

check!(scheduling / "rollout-has-no-room", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let Some(plan) = placement::plan(unit) else { return };
    let Some(verdict) = plan.verdict(workload.object) else { return };
    let Some((shortage, budget)) = verdict.rollout.as_ref().zip(RolloutBudget::of(workload, verdict.pods)) else {
        return;
    };
    let message =
        format!("a rollout of {workload} must start a new Pod before it stops an old one, and no Node has room");
    let help = match workload.controller {
        Controller::DaemonSet(_) => "set maxSurge to 0 and maxUnavailable to 1".into(),
        _ => format!("set maxUnavailable to 1, or {}", shortage.help),
    };
    let which = if shortage.is_certain { "this rollout" } else { "the next rollout" };
    let place = if budget.place.exists() { budget.place } else { unit.pod_count(workload).place };
    report
        .shortage(workload.object, Some(place), shortage, message, unit)
        .label(if budget.place.exists() {
            "no Pod may be unavailable"
        } else {
            "by default 25% may be unavailable, rounded down to none"
        })
        .symptom(format!("{which} hangs, with the old Pods running and the new one Pending"))
        .help(help);
}
