use k8s_openapi::api::core::v1::Container;

use crate::model::shell::{Joint, Step};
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
    if command.is_whole && !has_input && command.shell() == Some(command.words.len() - 1) {
        return Some((place, "its command only starts a shell"));
    }
    let is_brief = |(program, arguments): (&str, &[&str])| {
        BRIEF_PROGRAMS.contains(&program) && (program != "env" || arguments.is_empty())
    };
    // A substitution or a here-document may hide more commands.
    let is_plain = !["$(", "`", "<<"].iter().any(|mark| place.text().unwrap_or_default().contains(mark));
    let is_detached = |step: &Step| step.after == Joint::Background && step.depth == 0;
    let ends = is_plain && steps.iter().all(|step| is_brief(step.call()) || is_detached(step));
    let reason = match steps.iter().any(is_detached) {
        true => "its shell puts the program in the background, and does not wait for it",
        false if steps.is_empty() => "its script is empty",
        false => "its command does one short task",
    };
    (ends && (command.is_whole || is_distribution)).then_some((place, reason))
}
