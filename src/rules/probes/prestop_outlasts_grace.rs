use k8s_openapi::api::core::v1::LifecycleHandler;

use crate::diagnostic::Severity;
use crate::model::{Command, DEFAULT_GRACE_SECONDS, Place};
use crate::rules::prelude::*;

check!(probes / "prestop-outlasts-grace", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let pod = workload.pod;
    let grace = pod.termination_grace_period_seconds.unwrap_or(DEFAULT_GRACE_SECONDS);
    for container in workload.running_containers() {
        let Some(hook) = at!(container.lifecycle?.pre_stop?) else { continue };
        let Some((seconds, place)) = sleep(hook).filter(|&(seconds, _)| seconds > 0 && seconds >= grace) else {
            continue;
        };
        let subject = format!("the preStop hook of container {} in {workload}", container.name);
        let length = if seconds == i64::MAX { "forever".into() } else { format!("for {seconds} s") };
        // A sleep of exactly the grace period is usually meant to drain the Pod, with nothing left to do after it.
        let severity = if seconds > grace { Severity::Warning } else { Severity::Note };
        let finding = report
            .add(severity, place, format!("{subject} sleeps {length}, but the grace period is {grace} s"))
            .label("the grace period runs during the hook")
            .symptom("the program gets SIGTERM only 2 s before it is killed, so each rollout cuts off open requests")
            .help("raise terminationGracePeriodSeconds to the sleep plus the time that the program needs to stop");
        if let Some(written) = at!(pod.termination_grace_period_seconds?) {
            finding.related(written, "the grace period");
        }
    }
}

/// The API server itself compares a `sleep` action with the grace period.
fn sleep(hook: At<'_, LifecycleHandler>) -> Option<(i64, Place<'_>)> {
    let (steps, place) = Command::of_action(at!(hook.exec?)?)?.steps();
    // A hook that has stopped the program ends with the container, however long it means to sleep.
    let stops = |word: &&str| ["kill", "quit", "stop", "shutdown"].iter().any(|verb| word.contains(verb));
    let before_stop = steps.iter().take_while(|step| step.call().0 == "echo" || !step.words.iter().any(stops));
    let sleeps = before_stop.filter(|step| step.is_awaited()).filter_map(|step| step.sleep_seconds());
    Some((sleeps.fold(0, i64::saturating_add), place))
}
