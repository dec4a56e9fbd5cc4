use crate::rules::prelude::*;

check!(startup / "os-mismatch", workload: check);

const REJECTED: &str = "the kubelet rejects the Pod, which fails with PodOSNotSupported";

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let pod = workload.pod;
    let Some(system) = at!(pod.os?.name) else { return };
    let help = format!("set `kubernetes.io/os: {}` in `nodeSelector`", *system);
    let is_steered = pod.node_selector.is_some()
        || pod.node_name.is_some()
        || pod.runtime_class_name.is_some()
        || pod.affinity.as_ref().is_some_and(|affinity| affinity.node_affinity.is_some());
    match at!(pod.node_selector).entry("kubernetes.io/os") {
        Some(selected) if *selected != *system => {
            report
                .error(system, format!("{workload} is for {}, but selects Nodes of {}", *system, *selected))
                .related(selected, "the scheduler reads only this")
                .symptom(REJECTED)
                .help(help);
        }
        None if *system == "windows" && !is_steered => {
            report
                .warning(system, format!("{workload} is for windows, but may be sent to any Node"))
                .label("the scheduler does not read this")
                .symptom(format!("on a Linux Node {REJECTED}"))
                .help(help);
        }
        _ => {}
    }
}
