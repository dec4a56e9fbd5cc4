use crate::model::ContainerRole;
use crate::rules::prelude::*;

check!(traffic / "host-port-ignored", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    if workload.pod.host_network == Some(true) {
        return;
    }
    for (_, sidecar) in workload.containers().filter(|(role, _)| *role == ContainerRole::Sidecar) {
        for port in at!(sidecar.ports).items().filter_map(|port| at!(port.host_port?)).filter(|port| **port != 0) {
            report
                .warning(
                    port,
                    format!("sidecar {} of {workload} has hostPort {}, which is never opened", sidecar.name, *port),
                )
                .label("the kubelet maps only the ports of `containers`")
                .symptom("the Pod is Ready, and connections to that port of the Node are refused")
                .help("list the port under one of `containers`: all of them share the Pod's address");
        }
    }
}
