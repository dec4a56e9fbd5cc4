use crate::model::Command;
use crate::rules::mounted_program::Failure;
use crate::rules::prelude::*;

check!(startup / "mounted-command", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers().filter(|(_, container)| container.volume_mounts.is_some()) {
        let owner = format_args!("container {} of {workload}", container.name);
        let failure_of = |command, is_at_start| Failure::find(&command, container, is_at_start, workload, unit);
        if let Some(failure) = Command::of(container).and_then(|command| failure_of(command, true)) {
            let symptom = format!("the container fails as it starts: `{}`", failure.obstacle.complaint);
            failure.report(&owner.to_string(), report).symptom(symptom);
        }
        let hook = at!(container.lifecycle?.post_start?.exec?).and_then(Command::of_action);
        if let Some(failure) = hook.and_then(|command| failure_of(command, false)) {
            failure.report(&format!("the postStart hook of {owner}"), report).symptom(super::FAILED_HOOK);
        }
    }
}
