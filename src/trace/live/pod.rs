//! What the status and the Events of one Pod say.

use super::container::ContainerState;
use super::family::{Family, events_about};
use super::reading::{Event, condition, conditions, created, is_true, text, time};
use super::sign::Sign;
use crate::diagnostic::Stage;
use crate::model::Object;

/// A Pod that has waited this long is no longer just starting.
pub const PATIENCE_SECONDS: i64 = 300;

/// The stage that it has not passed yet, if there is one.
pub fn stands_at(pod: &Object, family: &Family) -> Option<Stage> {
    let phase = text(&pod.node, &["status", "phase"]);
    if phase == "Succeeded" || (is_ready(pod) && ContainerState::all_of(pod).all(|state| state.is_up())) {
        return None;
    }
    if !is_scheduled(pod) {
        return Some(Stage::Scheduling);
    }
    let events = events_about(pod, family.unit);
    let has_started = |state: ContainerState| state.is_up() || state.killing_probe(&events).is_some();
    Some(if phase == "Running" && ContainerState::all_of(pod).all(has_started) {
        Stage::Probes
    } else {
        Stage::Startup
    })
}

/// A dump that was shortened may have lost the conditions.
pub fn is_ready(pod: &Object) -> bool {
    let is_untold = conditions(pod).is_empty() && text(&pod.node, &["status", "phase"]) == "Running";
    is_true(pod, "Ready") || (is_untold && ContainerState::all_of(pod).all(ContainerState::is_ready))
}

fn is_scheduled(pod: &Object) -> bool {
    !text(&pod.node, &["spec", "nodeName"]).is_empty()
        || is_true(pod, "PodScheduled")
        || ContainerState::all_of(pod).next().is_some()
        || text(&pod.node, &["status", "phase"]) == "Running"
}

pub fn signs<'a>(pod: &'a Object, family: &Family<'_, 'a>) -> Vec<Sign<'a>> {
    let status = |field| text(&pod.node, &["status", field]);
    if pod.node.get_path(&["metadata", "deletionTimestamp"]).is_some() {
        return Vec::from_iter(stuck_in_deletion(pod, family));
    }
    if status("phase") == "Succeeded" || family.job_of(pod).is_some_and(|job| is_true(job, "Complete")) {
        return Vec::new();
    }
    let events = events_about(pod, family.unit);
    if !status("reason").is_empty() {
        let sign = Sign::new(Stage::Startup, pod, status("reason"), status("message"));
        return vec![sign.failing_if(status("phase") != "Failed" || family.is_last_try(pod))];
    }
    if !is_scheduled(pod) {
        return vec![unscheduled(pod, &events)];
    }
    if let Some(sign) = lost_node(pod, family).filter(|_| status("phase") != "Failed") {
        return vec![sign];
    }
    let mut signs: Vec<_> = ContainerState::all_of(pod).filter_map(|state| state.sign(&events, family)).collect();
    if status("phase") == "Failed" && !family.is_last_try(pod) {
        signs = signs.into_iter().map(Sign::at_risk).collect();
    }
    if let Some(stage) = stands_at(pod, family).filter(|_| signs.is_empty()) {
        signs.push(held_for_other_reason(pod, stage, &events, family));
    }
    signs
}

/// The time of deletion is the end of the grace period.
fn stuck_in_deletion<'a>(pod: &'a Object, family: &Family<'_, 'a>) -> Option<Sign<'a>> {
    let is_overdue = family.age_of(time(&pod.node, &["metadata", "deletionTimestamp"])) > Some(PATIENCE_SECONDS);
    let is_traced = family.owner.is_some_and(|owner| owner.id == pod.id);
    let message = match pod.node.get_path(&["metadata", "finalizers"]) {
        Some(_) => "it is being deleted, and has finalizers that must be removed first",
        None => "it is being deleted, and its kubelet has not confirmed that it stopped",
    };
    let sign = || lost_node(pod, family).unwrap_or_else(|| Sign::new(Stage::Startup, pod, "Terminating", message));
    (is_overdue || is_traced).then(|| sign().at_risk())
}

fn unscheduled<'a>(pod: &'a Object, events: &[Event<'a>]) -> Sign<'a> {
    if let Some(condition) = condition(pod, "PodScheduled", "False") {
        return Sign::of_condition(Stage::Scheduling, pod, condition);
    }
    match events.iter().find(|event| event.reason() == "FailedScheduling") {
        Some(event) => Sign::of_event(Stage::Scheduling, pod, *event),
        None => Sign::new(Stage::Scheduling, pod, "Pending", "no scheduler has judged it yet")
            .explained_by(&["schedulerName"])
            .at_risk(),
    }
}

/// The status of a Pod on such a Node is the last that its kubelet sent.
fn lost_node<'a>(pod: &'a Object, family: &Family<'_, 'a>) -> Option<Sign<'a>> {
    let node = family.unit.live.find("", "Node", None, text(&pod.node, &["spec", "nodeName"]))?;
    let unready = condition(node, "Ready", "Unknown").or(condition(node, "Ready", "False"))?;
    let message = format!("its {node} is not Ready: {}", text(unready, &["message"]));
    (!is_true(pod, "Ready"))
        .then(|| Sign::new(Stage::Startup, pod, "NodeNotReady", message).explained_by(&["nodeName"]))
}

/// No container says what is wrong.
fn held_for_other_reason<'a>(pod: &'a Object, stage: Stage, events: &[Event<'a>], family: &Family) -> Sign<'a> {
    let is_overdue = family.age_of(created(pod)) > Some(PATIENCE_SECONDS);
    if stage == Stage::Probes {
        let unready = condition(pod, "Ready", "False");
        let is_gated = unready.is_some_and(|condition| text(condition, &["reason"]) == "ReadinessGatesNotReady");
        let sign = unready.map_or_else(
            || Sign::new(stage, pod, "NotReady", "it runs, and is not Ready"),
            |condition| Sign::of_condition(stage, pod, condition),
        );
        let fields: &[&str] = if is_gated { &["readinessGates"] } else { &["containers * readinessProbe"] };
        return sign.explained_by(fields).failing_if(is_overdue);
    }
    if let Some(event) = events.iter().find(|event| event.is_warning() && event.reason() != "FailedScheduling") {
        return Sign::of_event(stage, pod, *event);
    }
    match text(&pod.node, &["status", "phase"]) {
        phase @ ("Failed" | "Unknown") => {
            Sign::new(stage, pod, phase, "its status gives no reason").failing_if(family.is_last_try(pod))
        }
        _ => {
            let message = match events.first() {
                Some(event) => format!("its containers have not started; the last Event is: {}", event.message()),
                None => "its containers have not started; a dump with Events would say why".to_owned(),
            };
            Sign::new(stage, pod, "ContainerCreating", message).failing_if(is_overdue)
        }
    }
}
