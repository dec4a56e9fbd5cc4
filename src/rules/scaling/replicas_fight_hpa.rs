use crate::diagnostic::Severity;
use crate::rules::prelude::*;

check!(scaling / "replicas-fight-hpa", object: check);

fn check(target: &Object, unit: &Index, report: &mut Report) {
    let replicas = target.place().key("spec").key("replicas");
    let Some(count) = replicas.text() else { return };
    let Some(autoscaler) = unit.autoscalers_of(target).next() else { return };
    let ((least, _), (most, _)) = (autoscaler.least(), autoscaler.most());
    let is_pinned = least == most && count == most.to_string();
    // Zero switches a HorizontalPodAutoscaler off, which is how a workload is parked.
    let is_parked = count == "0" && !autoscaler.is_keda;
    let is_left_alone = unit.unit_of(target).keeps_live_replicas(&target.node, target.namespace());
    if is_pinned || is_parked || is_left_alone || unit.is_from_dump(target) {
        return;
    }
    // A reset to the most takes no capacity away.
    let severity = if count == most.to_string() { Severity::Note } else { Severity::Warning };
    report
        .add(severity, replicas, format!("{target} sets replicas, but {autoscaler} manages them"))
        .label("applied again on every deploy")
        .related(autoscaler.reference, format!("scaled from here, between {least} and {most}"))
        .symptom(format!("every apply resets the {} to {count} until the autoscaler scales it back", target.kind))
        .confirm(autoscaler.object.describe_command())
        .help("remove spec.replicas")
        .fix(Fix::remove_entry(replicas.span(), "replicas"));
}
