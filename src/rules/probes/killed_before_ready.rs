use super::probe::{Probe, Purpose, container_ports};
use crate::diagnostic::Severity;
use crate::model::{Command, Place};
use crate::rules::prelude::*;

check!(probes / "killed-before-ready", workload: check);

/// People pad a readiness delay, so it shows a slow start only when it is this many times the limit.
const CLEAR_MARGIN: i64 = 3;

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for guard in workload.running_containers().filter_map(Probe::start_guard) {
        let patience = guard.patience_seconds();
        let slow_start = sleep_before_start(&guard, workload).filter(|it| it.seconds > patience);
        let Some(start) = slow_start.or_else(|| readiness_delay(&guard)).filter(|it| it.seconds > patience) else {
            continue;
        };
        let (subject, needs) = (guard.described(workload), format!("{} {} s", start.says, start.seconds));
        report
            .add(start.severity, guard.spec, format!("{subject} kills it after about {patience} s, but {needs}"))
            .span(guard.spec.place.key_span())
            .label("initialDelaySeconds + failureThreshold × periodSeconds")
            .related(start.place, needs)
            .symptom("the container is killed while it is still starting, each time, until it shows CrashLoopBackOff")
            .help(match guard.purpose {
                Purpose::Startup => format!("raise `failureThreshold` until it allows more than {} s", start.seconds),
                _ => format!("add a startup probe that allows more than {} s; liveness waits for it", start.seconds),
            });
    }
}

/// What shows how long the container needs.
struct SlowStart<'a> {
    seconds: i64,
    says: &'static str,
    place: Place<'a>,
    severity: Severity,
}

fn readiness_delay<'a>(guard: &Probe<'a>) -> Option<SlowStart<'a>> {
    let readiness = Probe::find(guard.container, Purpose::Readiness)?;
    let (spec, seconds) = (readiness.spec, readiness.delay_seconds());
    // A different check may well pass long before the container is ready, unless even the port is closed.
    let port_is_closed = spec.tcp_socket.is_some() && readiness.port_number() == guard.port_number();
    let is_clear =
        seconds >= CLEAR_MARGIN * guard.patience_seconds() && (port_is_closed || readiness.has_same_check(guard));
    Some(SlowStart {
        seconds,
        says: "its readiness probe expects a start of",
        place: at!(spec.initial_delay_seconds?)?.place,
        severity: if is_clear { Severity::Warning } else { Severity::Note },
    })
}

fn sleep_before_start<'a>(guard: &Probe<'a>, workload: &Workload) -> Option<SlowStart<'a>> {
    let (steps, place) = Command::of(guard.container)?.steps();
    let prepares = |program| matches!(program, "sleep" | "echo" | "set" | "cd" | "export");
    let preamble = steps.iter().take_while(|step| step.is_awaited() && prepares(step.call().0));
    let seconds = preamble.clone().filter_map(|step| step.sleep_seconds()).fold(0, i64::saturating_add);
    let mut neighbours = workload.running_containers().filter(|other| other.name != guard.container.name);
    let is_served_by_neighbour =
        neighbours.any(|other| container_ports(other).any(|port| Some(port.container_port) == guard.port_number()));
    let starts_a_program = preamble.count() < steps.len();
    (starts_a_program && !is_served_by_neighbour && guard.host().is_none()).then_some(SlowStart {
        seconds,
        says: "its command first sleeps for",
        place,
        severity: Severity::Warning,
    })
}
