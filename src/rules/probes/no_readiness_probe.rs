use super::probe::{Probe, Purpose};
use crate::model::{ContainerRole, Controller};
use crate::rules::prelude::*;

check!(probes / "no-readiness-probe", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    if report.is_tracing() {
        record_timing(workload, report);
    }
    // A Pod is ready when all its containers are, so one probe usually speaks for its helpers too.
    if workload.is_batch() || workload.running_containers().any(|container| container.readiness_probe.is_some()) {
        return;
    }
    let mut main = workload.containers().filter(|(role, _)| *role == ContainerRole::Main).map(|(_, it)| it);
    if let Some(container) = main.find(|container| container.ports.as_ref().is_some_and(|ports| !ports.is_empty())) {
        let is_alone = matches!(workload.controller, Controller::Pod);
        report
            .note(
                at!(container.name),
                format!("container {} of {workload} has ports but no readiness probe", container.name),
            )
            .symptom(match is_alone {
                true => "the Pod gets requests before it listens",
                false => "new Pods get requests before they listen, and a rollout replaces good Pods with broken ones",
            })
            .help("add a `readinessProbe` for the port that serves requests");
    }
}

/// When the Pod can be ready at the earliest, and when a container that is not up by then is killed.
fn record_timing(workload: &Workload, report: &mut Report) {
    let gating = workload.running_containers().flat_map(Probe::of).filter(|it| it.purpose != Purpose::Liveness);
    let Some(earliest) = gating.map(|probe| probe.delay_seconds()).max() else {
        return report.fact(workload.object, "Ready as soon as its containers start: no probe holds it back");
    };
    match workload.running_containers().filter_map(Probe::start_guard).map(|it| it.patience_seconds()).max() {
        Some(latest) if latest > earliest => {
            report.fact(workload.object, format_args!("Ready after {earliest} to {latest} s, if the program answers"));
        }
        _ => report.fact(workload.object, format_args!("Ready after {earliest} s or more, if the program answers")),
    }
}
