use super::shared::is_service;
use crate::model::ContainerRole;
use crate::rules::prelude::*;
use crate::support::wording::listed;

check!(probes / "no-liveness-probe" in Reliability, workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let main = workload.containers().filter(|(role, _)| *role == ContainerRole::Main).map(|(_, container)| container);
    let lacking: Vec<_> = main.filter(|container| container.liveness_probe.is_none()).collect();
    if let Some(&first) = lacking.first().filter(|_| is_service(workload)) {
        let names = listed(lacking.iter().map(|container| &container.name));
        report
            .warning(at!(first.name), format!("{workload} has no liveness probe for {names}"))
            .symptom("a program that hangs is never restarted")
            .help(
                "add a `livenessProbe` that asks only the program itself, and is more patient than its readiness probe",
            );
    }
}
