use crate::diagnostic::Severity;
use crate::rules::handler;
use crate::rules::prelude::*;

check!(probes / "prestop-fails", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for container in workload.running_containers() {
        let Some(hook) = at!(container.lifecycle?.pre_stop?) else { continue };
        if let Some(slip) = handler::in_hook(hook, container, workload, unit) {
            let subject = format!("the preStop hook of container {} in {workload}", container.name);
            slip.report(&subject, report).symptom(super::FAILED_HOOK).at_most(Severity::Warning);
        }
    }
}
