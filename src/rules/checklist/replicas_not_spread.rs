use super::shared::is_replicated;
use crate::rules::prelude::*;

check!(scheduling / "replicas-not-spread" in Reliability, workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let (pod, count) = (workload.pod.place, unit.pod_count(workload));
    let spreading = [
        "topologySpreadConstraints *",
        "affinity podAntiAffinity * *",
        // Two Pods cannot have one port of a Node.
        "containers * ports * hostPort",
    ];
    if is_replicated(workload) && count.most > 1 && spreading.iter().all(|path| pod.along(path).is_empty()) {
        let place = workload.replicas().map_or(workload.object.name_place(), |replicas| replicas.place);
        report
            .warning(place, format!("nothing keeps the replicas of {workload} on different Nodes"))
            .symptom("the scheduler only leans towards spreading them, so one Node or zone may take all of them down")
            .help("add `topologySpreadConstraints` for `kubernetes.io/hostname`, and for the zone");
    }
}
