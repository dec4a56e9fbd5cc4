use crate::predict::placement;
use crate::rules::prelude::*;

check!(scaling / "max-replicas-beyond-nodes", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let Some(plan) = placement::plan(unit).filter(|plan| !plan.is_elastic) else { return };
    let Some(shortage) = plan.verdict(workload.object).and_then(|verdict| verdict.at_full_scale.as_ref()) else {
        return;
    };
    let Some(autoscaler) = unit.pod_count(workload).autoscaler else { return };
    let (most, place) = autoscaler.most();
    // KEDA's default maximum is no plan to run that many.
    if !place.exists() {
        return;
    }
    let is_own = autoscaler.object.id.origin == unit.origin;
    let message =
        format!("{autoscaler} scales {workload} up to {most} Pods, but the Nodes have room for {}", shortage.fit);
    let finding =
        report.shortage(if is_own { autoscaler.object } else { workload.object }, Some(place), shortage, message, unit);
    if !is_own {
        finding.related(place, "the maximum");
    }
    finding
        .rests_on(workload.object)
        .symptom("under load the further Pods stay Pending, just when they are needed")
        .help(format!("lower the maximum to {}, or {}", shortage.fit, shortage.help));
}
