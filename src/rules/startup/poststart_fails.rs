use super::FAILED_HOOK;
use super::endless::why_command_is_endless;
use crate::model::Command;
use crate::rules::handler;
use crate::rules::prelude::*;

check!(startup / "poststart-fails", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for container in workload.running_containers() {
        let Some(hook) = at!(container.lifecycle?.post_start?) else { continue };
        let subject = format!("the postStart hook of container {} in {workload}", container.name);
        let command = at!(hook.exec?).and_then(Command::of_action);
        if let Some((severity, place, reason)) = command.as_ref().and_then(why_command_is_endless) {
            report
                .add(severity, place, format!("{subject} never ends: {reason}"))
                .label("the kubelet waits for this")
                .symptom("the Pod stays in ContainerCreating, and later containers never start")
                .help("let the hook exit; work that goes on belongs in a container of its own");
        } else if let Some(slip) = handler::in_hook(hook, container, workload, unit) {
            slip.report(&subject, report).symptom(FAILED_HOOK);
        }
    }
}
