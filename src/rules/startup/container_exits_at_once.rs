use k8s_openapi::api::core::v1::Container;

use crate::model::{Command, Image, Place};
use crate::rules::prelude::*;

check!(startup / "container-exits-at-once", workload: check);

const BRIEF_PROGRAMS: [&str; 11] =
    ["exit", "echo", "printf", "true", "date", "env", "printenv", "ls", "cp", "mkdir", "chown"];

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    if workload.is_batch() || workload.pod.restart_policy.as_deref().is_some_and(|policy| policy != "Always") {
        return;
    }
    for container in workload.running_containers().filter(|container| container.restart_policy_rules.is_none()) {
        let Some((place, reason)) = why_brief(container) else { continue };
        report
            .warning(place, format!("container {} of {workload} exits at once: {reason}", container.name))
            .label("nothing keeps it running")
            .symptom("the kubelet restarts it each time it completes, until it shows CrashLoopBackOff")
            .help("give it a command that keeps running; work that ends belongs in a Job or an init container");
    }
}

fn why_brief(container: At<'_, Container>) -> Option<(Place<'_>, &'static str)> {
    let is_distribution = Image::split(container.value.image.as_deref()?).is_distribution();
    let has_input = container.stdin == Some(true) || container.tty == Some(true);
    let Some(command) = Command::of(container) else {
        return (is_distribution && !has_input).then(|| (at!(container.image).place, "its image only starts a shell"));
    };
    let (steps, place) = command.steps();
    let is_brief = |(program, arguments): (&str, &[&str])| {
        BRIEF_PROGRAMS.contains(&program) && (program != "env" || arguments.is_empty())
    };
    // A substitution or a here-document may hide more commands.
    let is_plain = !["$(", "`", "<<"].iter().any(|mark| place.text().unwrap_or_default().contains(mark));
    let ends = is_plain && !steps.is_empty() && steps.iter().all(|step| is_brief(step.call()));
    (ends && (command.is_whole || is_distribution)).then_some((place, "its command does one short task"))
}
