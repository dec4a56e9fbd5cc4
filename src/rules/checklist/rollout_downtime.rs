use crate::rules::prelude::*;

check!(controller / "rollout-downtime" in Reliability, workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let spec = workload.object.place().key("spec");
    let (recreates, waits) = (spec.key("strategy").key("type"), spec.key("updateStrategy").key("type"));
    // With a shared claim, the old Pod often has to go first.
    if recreates.text() == Some("Recreate") && workload.claim_names().next().is_none() {
        report
            .warning(recreates, format!("{workload} stops all its Pods before it starts new ones"))
            .symptom("it is down during every rollout, and stays down if the new version fails")
            .help("use `RollingUpdate`, if two versions can run side by side");
    } else if waits.text() == Some("OnDelete") {
        report
            .warning(waits, format!("{workload} updates a Pod only when someone deletes it"))
            .symptom("a change takes effect at the next eviction, when nobody is watching")
            .help("use `RollingUpdate`, unless an operator replaces the Pods");
    }
}
