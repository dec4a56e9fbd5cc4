use crate::predict::placement;
use crate::rules::prelude::*;

check!(startup / "pod-addresses-run-out", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let Some(plan) = placement::plan(unit) else { return };
    let Some(shortage) = plan.verdict(workload.object).and_then(|verdict| verdict.addresses.as_ref()) else { return };
    let node = unit.object(shortage.node);
    let ranges = ["podCIDR", "podCIDRs"].map(|field| node.place().key("spec").key(field));
    let message = format!(
        "with {workload}, {node} gets {} Pods, but its range has {} addresses for them",
        shortage.pods, shortage.addresses
    );
    // Some network plugins take their addresses from elsewhere, so this is never certain.
    report
        .warning(workload.replicas().map_or(workload.object.name_place(), Into::into), message)
        .related(ranges[usize::from(!ranges[0].exists())], "the scheduler does not look at this")
        .symptom("the further Pods stay ContainerCreating: \"no IP addresses available in range set\"")
        .help("give the Nodes larger ranges, or lower the kubelet's maxPods to what the range holds");
}
