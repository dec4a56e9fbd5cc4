use super::shared::is_replicated;
use crate::fleet::{controllers_of, is_hook};
use crate::model::{Autoscaler, Controller};
use crate::rules::prelude::*;

check!(scaling / "single-replica" in Reliability, object: check);

const SYMPTOM: &str = "it is down whenever its one Pod is evicted, crashes or loses its Node";

fn check(object: &Object, unit: &Index, report: &mut Report) {
    if let Some(autoscaler) = Autoscaler::of(object) {
        return check_autoscaler(autoscaler, report);
    }
    let Some(workload) = Workload::of(object) else { return };
    if matches!(workload.controller, Controller::Pod)
        && !is_hook(&object.node)
        && controllers_of(&object.node).next().is_none()
    {
        let policy = workload.pod.place.key("restartPolicy");
        report
            .warning(
                if policy.text() == Some("Never") { policy } else { object.name_place() },
                format!("{object} has no controller"),
            )
            .symptom("nothing replaces it when it is evicted or loses its Node")
            .help("run it from a Deployment, or from a Job if it is meant to end");
        return;
    }
    let count = unit.pod_count(&workload);
    // Most programs that keep their data on one shared claim must run alone.
    if is_replicated(&workload)
        && count.least == 1
        && count.autoscaler.is_none()
        && workload.claim_names().next().is_none()
    {
        report
            .warning(count.place, format!("{workload} runs one replica"))
            .symptom(SYMPTOM)
            .help("run two or more, if the program allows it");
    }
}

fn check_autoscaler(autoscaler: Autoscaler, report: &mut Report) {
    let ((least, written), (most, maximum)) = (autoscaler.least(), autoscaler.most());
    let target = format!("{} {}", autoscaler.target_kind, autoscaler.target_name);
    if least == 1 {
        let place = if written.exists() { written } else { autoscaler.object.name_place() };
        report
            .warning(place, format!("{autoscaler} may scale {target} down to one replica"))
            .symptom(SYMPTOM)
            .help("set its minimum to 2 or more");
    } else if least == most && least > 0 {
        report
            .warning(maximum, format!("{autoscaler} can add no replica to {target}: its maximum is its minimum"))
            .symptom("more load meets the same number of Pods")
            .help("raise the maximum, or set `replicas` and remove the autoscaler");
    }
}
