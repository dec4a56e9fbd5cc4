use crate::model::Command;
use crate::rules::command_line::Slip;
use crate::rules::prelude::*;

check!(startup / "command-not-split", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for (_, container) in workload.containers() {
        if let Some(slip) = Command::of(container).and_then(|command| Slip::find(&command, workload)) {
            slip.report(&format!("the command of container {} in {workload}", container.name), report)
                .symptom("the container fails as it starts, and shows StartError or CrashLoopBackOff");
        }
        let hook = at!(container.lifecycle?.post_start?.exec?).and_then(Command::of_action);
        if let Some(slip) = hook.and_then(|command| Slip::find(&command, workload)) {
            slip.report(&format!("the postStart hook of container {} in {workload}", container.name), report)
                .symptom(super::FAILED_HOOK);
        }
    }
}
