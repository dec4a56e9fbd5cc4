use super::probe::by_fault;
use crate::rules::handler::host_fault;
use crate::rules::prelude::*;

check!(probes / "probe-host", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    for container in workload.running_containers() {
        for (fault, probe, others) in by_fault(container, |probe| host_fault(&probe.host()?, workload, unit)) {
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
