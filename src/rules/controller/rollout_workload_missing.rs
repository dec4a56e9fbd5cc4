use crate::model::rollout::Rollout;
use crate::rules::prelude::*;

check!(controller / "rollout-workload-missing", object: check);

fn check(rollout: At<'_, Rollout>, unit: &Index, report: &mut Report) {
    let Some(reference) = at!(rollout.spec.workload_ref?) else { return };
    let (kind, name) = (&reference.kind, &reference.name);
    let group = if kind == "PodTemplate" { "" } else { "apps" };
    if let Lookup::Absent(absence) = unit.find_object(group, kind, rollout.object().namespace(), name) {
        report
            .absent(
                at!(reference.name),
                absence,
                format!("{rollout} takes its Pods from {kind} {name}, which is not there"),
            )
            .symptom("the Rollout is Degraded with InvalidSpec, and creates no Pod")
            .help("name a workload of the Rollout's namespace");
    }
}
