use crate::fleet::{controllers_of, is_hook};
use crate::model::Controller;
use crate::rules::prelude::*;

check!(controller / "unbounded-job" in Reliability, workload: check);

const TIME_TO_LIVE: &str = "ttlSecondsAfterFinished";

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let (object, spec) = (workload.object, workload.object.place().key("spec"));
    match workload.controller {
        Controller::Job(_) => {
            // Flux and Argo CD would run a Job again each time that it is deleted.
            let is_managed = is_hook(&object.node)
                || unit.unit_of(object).has_deployer()
                || controllers_of(&object.node).next().is_some();
            if !is_managed && !spec.key(TIME_TO_LIVE).exists() {
                report
                    .warning(object, format!("{workload} stays for ever after it has ended"))
                    .symptom("it and its Pods pile up, and its name cannot be used for a changed Job")
                    .help(format!("set `{TIME_TO_LIVE}`"));
            }
        }
        Controller::CronJob(_) => {
            if !spec.key("startingDeadlineSeconds").exists() {
                report
                    .warning(spec.key("schedule"), format!("{workload} has no deadline for a run that was missed"))
                    .symptom("after an outage or a suspension it starts at once, however late that is")
                    .help("set `startingDeadlineSeconds`");
            }
            let lifetime = spec.key("jobTemplate").key("spec").key(TIME_TO_LIVE);
            if lifetime.exists() {
                report
                    .warning(
                        lifetime,
                        format!("the Jobs of {workload} are deleted by time, whatever its history limits say"),
                    )
                    .symptom("a failed run and its logs may be gone before anyone looks")
                    .help("remove it, and set `successfulJobsHistoryLimit` and `failedJobsHistoryLimit`")
                    .fix(Fix::remove_entry(lifetime.span(), TIME_TO_LIVE));
            }
        }
        _ => {}
    }
}
