use crate::diagnostic::Severity;
use crate::rules::prelude::*;

check!(scheduling / "scheduling-gate", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    let Some(gate) = at!(pod.scheduling_gates?).and_then(|gates| gates.items().next()) else { return };
    report.unknown(workload.object, format_args!("something must lift the scheduling gate {}", gate.name));
    // The controller that owns a gate usually also defines kinds in the gate's domain.
    let domain = gate.name.split_once('/').map_or("", |(domain, _)| domain);
    let mut definitions = unit.all_objects("apiextensions.k8s.io", "CustomResourceDefinition");
    if !domain.is_empty() && definitions.any(|definition| definition.name.ends_with(domain)) {
        return;
    }
    let message = format!("the Pods of {workload} wait at the gate {}, which nothing at hand lifts", gate.name);
    report
        .add(if unit.is_complete { Severity::Warning } else { Severity::Note }, gate, message)
        .symptom("the Pods stay SchedulingGated")
        .help("remove the gate, or run the controller that lifts it");
}
