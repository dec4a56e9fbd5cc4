use super::probe::{Probe, Purpose, by_fault};
use crate::diagnostic::Severity;
use crate::model::{Command, Place};
use crate::rules::command_line::Slip;
use crate::rules::mounted_data::Refusal;
use crate::rules::mounted_program::Failure;
use crate::rules::prelude::*;
use crate::rules::{Finding, handler};

check!(probes / "probe-command", workload: check);

enum Fault<'a> {
    Words(Slip<'a>),
    Program(Failure<'a>),
    Data((Refusal<'a>, Place<'a>)),
}

impl Fault<'_> {
    fn report<'r>(self, subject: &str, report: &'r mut Report) -> &'r mut Finding {
        match self {
            Self::Words(slip) => slip.report(subject, report),
            Self::Program(failure) => failure.report(subject, report),
            Self::Data((refusal, place)) => refusal.report(place, subject, report),
        }
    }
}

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for container in workload.running_containers() {
        let fault_in = |command: &Command<'a>| {
            let in_program = || Failure::find(command, container, false, workload, unit).map(Fault::Program);
            let in_data = || Refusal::find(command, container, workload, unit).map(Fault::Data);
            Slip::find(command, workload).map(Fault::Words).or_else(in_program).or_else(in_data)
        };
        let fault_of = |Probe { spec, .. }: Probe<'a>| {
            let command = Command::of_action(at!(spec.exec?)?)?;
            let slip = || {
                handler::in_variables(&command, container, true, unit).or_else(|| slow(&command, spec.timeout_seconds))
            };
            fault_in(&command).or_else(|| slip().map(Fault::Words))
        };
        let faulty_action = |probe: &_| fault_of(*probe).map(|_| &probe.spec.value.exec);
        for (_, probe, others) in by_fault(container, faulty_action) {
            let Some(fault) = fault_of(probe) else { continue };
            let finding = fault.report(&probe.described(workload), report);
            match probe.purpose {
                // The kubelet discards the result of a command that cannot be started, and the Pod runs on.
                Purpose::Liveness => finding
                    .at_most(Severity::Warning)
                    .symptom("the probe never tests what it should, and may restart a healthy container"),
                _ => finding.symptom("the Pod runs but never becomes Ready, or is Ready whatever its state"),
            };
            for other in others {
                finding.related(other.spec.place.key("exec"), format!("the {other} runs it too"));
            }
        }
        let hook = at!(container.lifecycle?.pre_stop?.exec?).and_then(Command::of_action);
        if let Some(fault) = hook.as_ref().and_then(fault_in) {
            let subject = format!("the preStop hook of container {} in {workload}", container.name);
            fault.report(&subject, report).symptom(super::FAILED_HOOK);
        }
    }
}

fn slow<'a>(command: &Command<'a>, timeout: Option<i32>) -> Option<Slip<'a>> {
    let (steps, place) = command.steps();
    let before_exit = steps.iter().take_while(|step| !step.words.contains(&"exit"));
    let sleeps = before_exit.filter(|step| step.is_awaited()).filter_map(|step| step.sleep_seconds());
    let (seconds, timeout) = (sleeps.fold(0, i64::saturating_add), timeout.unwrap_or(0).max(1));
    (seconds > timeout.into()).then(|| Slip {
        severity: Severity::Warning,
        place,
        problem: format!("the command sleeps for longer than its timeout of {timeout} s"),
        help: "raise `timeoutSeconds`; a wait before the first attempt is `initialDelaySeconds`",
    })
}
