use crate::model::Controller;
use crate::rules::prelude::*;

check!(controller / "rollout-held", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let is_changed = || unit.earlier(workload).is_some_and(|earlier| earlier.is_changed);
    match workload.controller {
        Controller::Deployment(it) => {
            if let Some(paused) = at!(it.spec.paused?).filter(|paused| **paused) {
                report
                    .warning(paused, format!("{workload} is paused, so its template is not rolled out"))
                    .symptom("a new Deployment gets no Pods, an existing one keeps its old Pods, and `kubectl rollout status` hangs")
                    .help("remove spec.paused");
            }
        }
        Controller::StatefulSet(it) => {
            let Some(partition) = at!(it.spec.update_strategy?.rolling_update?.partition?) else { return };
            let replicas = unit.pod_count(workload).most;
            if replicas > 0 && i64::from(*partition) >= replicas && is_changed() {
                let message = format!(
                    "the template of {workload} changes, but partition {} holds back all {replicas} of its Pods",
                    *partition
                );
                report
                    .warning(partition, message)
                    .symptom("the apply succeeds, and every Pod keeps the old template")
                    .help("lower the partition: only Pods from that ordinal on are updated");
            }
        }
        _ => {}
    }
}
