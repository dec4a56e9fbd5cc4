use super::probe::{Probe, Purpose, by_fault};
use crate::model::Command;
use crate::rules::command_line::Slip;
use crate::rules::prelude::*;

check!(probes / "probe-command", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let slip_in = |action| Slip::find(&Command::of_action(action)?, workload);
    for container in workload.running_containers() {
        let slip_of = |Probe { spec, .. }| slip_in(at!(spec.exec?)?);
        let faulty_action = |probe: &_| slip_of(*probe).map(|_| &probe.spec.value.exec);
        for (_, probe, others) in by_fault(container, faulty_action) {
            let Some(slip) = slip_of(probe) else { continue };
            let finding = slip.report(&probe.described(workload), report).symptom(match probe.purpose {
                Purpose::Liveness => "the probe never tests what it should, and may restart a healthy container",
                _ => "the Pod runs but never becomes Ready, or is Ready whatever its state",
            });
            for other in others {
                finding.related(other.spec.place.key("exec"), format!("the {other} runs it too"));
            }
        }
        if let Some(slip) = at!(container.lifecycle?.pre_stop?.exec?).and_then(slip_in) {
            slip.report(&format!("the preStop hook of container {} in {workload}", container.name), report)
                .symptom("the hook fails with FailedPreStopHook, and the container is stopped without it");
        }
    }
}
