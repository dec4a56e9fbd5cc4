use super::probe::{Probe, by_fault, is_loopback};
use crate::rules::prelude::*;

check!(probes / "probe-host", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for container in workload.running_containers() {
        for (fault, probe, others) in by_fault(container, |probe| fault(probe, workload)) {
            let Some(host) = probe.host() else { continue };
            let finding = report
                .warning(host, format!("{} connects to {}, {fault}", probe.described(workload), *host))
                .label("the kubelet connects from the Node")
                .symptom(probe.failure_symptom())
                .help("remove `host`, which defaults to the Pod's address; for a virtual host, set a `Host` header")
                .fix(Fix::remove_entry(host.place.span(), "host"));
            for (other, host) in others.iter().filter_map(|other| Some((other, other.host()?))) {
                finding.related(host, format!("the {other} does too"));
            }
        }
    }
}

fn fault(probe: &Probe, workload: &Workload) -> Option<&'static str> {
    let host = probe.host()?;
    if is_loopback(&host) {
        (workload.pod.host_network != Some(true)).then_some("which is the Node and not the Pod")
    } else if host.contains("$(") {
        Some("but variables are not expanded there")
    } else {
        (host.ends_with(".svc") || host.contains(".svc."))
            .then_some("but the Node does not resolve the names of Services")
    }
}
