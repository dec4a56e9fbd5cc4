use crate::index::Provenance;
use crate::model::ContainerRole;
use crate::rules::prelude::*;

check!(scheduling / "memory-overcommit" in Efficiency, workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = unit.effective_pod(workload);
    for own in pod.containers.iter().filter(|container| container.role != ContainerRole::Init) {
        let Some((request, limit)) = own.resources.request("memory").zip(own.resources.limit("memory")) else {
            continue;
        };
        let Some((reserved, allowed)) = request.amount.zip(limit.amount) else { continue };
        if reserved < allowed && request.provenance == Provenance::Written {
            let [reserved, allowed] = [request, limit].map(|setting| setting.place.text().unwrap_or_default());
            let name = &own.container.name;
            report
                .warning(
                    request.place,
                    format!("container {name} of {workload} reserves {reserved} of memory and may use {allowed}"),
                )
                .related(limit.place, "the limit")
                .symptom("when a Node's Pods use more than they reserved, one of them is killed")
                .help("make the request and the limit equal, at what it needs at its peak");
        }
    }
}
