use super::probe::{Probe, by_fault};
use crate::rules::handler;
use crate::rules::prelude::*;

check!(probes / "probe-request", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for container in workload.running_containers() {
        let slip_of = |Probe { spec, .. }| handler::in_request(at!(spec.http_get?)?, &container);
        for (_, probe, others) in by_fault(container, |probe| slip_of(*probe).map(|slip| slip.problem)) {
            let Some(slip) = slip_of(probe) else { continue };
            let finding = slip.report(&probe.described(workload), report).symptom(probe.failure_symptom());
            for (other, slip) in others.iter().filter_map(|other| Some((other, slip_of(*other)?))) {
                finding.related(slip.place, format!("the {other} has it too"));
            }
        }
    }
}
