use k8s_openapi::api::core::v1::ServicePort;

use super::probe::{Probe, by_fault, container_ports, relate_ports};
use crate::model::{Command, Place};
use crate::predict::network::{Clue, Port, service_ports, settings};
use crate::rules::prelude::*;

check!(probes / "probe-port-number", workload: check);

/// Ports for a program's main work, which nobody picks for a separate health port.
const MAIN_PORTS: [i32; 8] = [80, 443, 3000, 4000, 5000, 8000, 8080, 8443];

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    let faults = |container| by_fault(container, |probe| undeclared_number(probe, workload));
    for (number, probe, others) in workload.running_containers().flat_map(faults) {
        let services: Vec<_> = unit.services_of(workload).into_iter().flat_map(service_ports).collect();
        if services.iter().any(|port| port.target() == Port::Number(number)) || is_mentioned(number, workload, unit) {
            continue;
        }
        let found = std::iter::once(&probe).chain(&others).find_map(|it| contradiction(it, number, &services, unit));
        let (Some((evidence, label)), Some((_, place))) = (found, probe.port()) else {
            let text = format_args!("nothing in the files says that port {number} of the {probe} is open");
            report.unknown(workload.object, format_args!("{text}; declaring it in `ports` would"));
            continue;
        };
        let subject = probe.described(workload);
        let finding = report
            .warning(place, format!("{subject} connects to port {number}, but the program listens elsewhere"))
            .label("not a port of this Pod")
            .related(evidence, label)
            .symptom(probe.failure_symptom())
            .help(format!("probe the container's port by its name; if {number} is right, declare it in `ports`"));
        relate_ports(finding, &others);
    }
}

fn undeclared_number(probe: &Probe, workload: &Workload) -> Option<i32> {
    let (Port::Number(number), _) = probe.port()? else { return None };
    let mut declared = workload.running_containers().flat_map(|it| it.value.ports.iter().flatten());
    (probe.host().is_none() && !declared.any(|port| port.container_port == number)).then_some(number)
}

/// A program may listen on ports that it does not declare, so something must show where this one does listen.
fn contradiction<'a>(
    probe: &Probe<'a>,
    number: i32,
    services: &[At<'a, ServicePort>],
    unit: &Index<'a>,
) -> Option<(Place<'a>, String)> {
    let declared = || container_ports(probe.container).filter(|port| port.protocol() == "TCP");
    let own = |target: Port| {
        declared()
            .find(|it| target == Port::Number(it.container_port) || it.name.as_deref().map(Port::Name) == Some(target))
    };
    if let Some(port) = services.iter().find(|port| port.port == number && own(port.target()).is_some()) {
        let inner = own(port.target())?.container_port;
        return Some((port.place, format!("{number} is the port of {}, which forwards to {inner}", port.object())));
    }
    if let Some(port) = declared().find(|port| is_typo(number, port.container_port)) {
        return Some((at!(port.container_port).place, format!("the container declares {}", port.container_port)));
    }
    let is_main = MAIN_PORTS.contains(&number);
    let asks_the_same = |other: &Probe| probe.http_path().is_some() && other.http_path() == probe.http_path();
    let sibling = Probe::of(probe.container).filter(|other| is_main || asks_the_same(other)).find_map(|other| {
        let (port, place) = other.port()?;
        Some((place, format!("the {other} goes to the declared port {}", own(port)?.container_port)))
    });
    sibling.or_else(|| {
        let (told, place) = told_port(probe, unit).filter(|&(told, _)| is_main && own(Port::Number(told)).is_some())?;
        Some((place, format!("the program is told to listen on {told}")))
    })
}

/// Two neighbouring digits swapped, or one digit lost from a number that is no port in its own right.
fn is_typo(written: i32, declared: i32) -> bool {
    let (is_main, written, declared) = (MAIN_PORTS.contains(&written), written.to_string(), declared.to_string());
    let is_one_slip = strsim::osa_distance(&written, &declared) == 1;
    let differing = written.bytes().zip(declared.bytes()).filter(|(left, right)| left != right).count();
    is_one_slip && if written.len() == declared.len() { differing == 2 } else { written.len() == 3 && !is_main }
}

/// The port in `PORT` or `--port`.
fn told_port<'a>(probe: &Probe<'a>, unit: &Index<'a>) -> Option<(i32, Place<'a>)> {
    let words = Command::of(probe.container).map(|command| command.words).unwrap_or_default();
    let in_command = words.iter().enumerate().find_map(|(position, word)| {
        let value = match word.split_once('=') {
            Some(("--port" | "-port" | "--http-port" | "--server.port", value)) => value,
            _ => words.get(position + 1).filter(|_| word.as_str() == "--port")?,
        };
        Some((value.parse().ok()?, word.place))
    });
    in_command.or_else(|| {
        let is_port = |name: &str| matches!(name, "PORT" | "HTTP_PORT" | "SERVER_PORT");
        let variables = unit.variables(probe.container, "ports", is_port);
        variables.last().and_then(|variable| Some((variable.value.parse().ok()?, variable.place)))
    })
}

/// Whether an option, a variable or a configuration file of the Pod has this number in it.
fn is_mentioned<'a>(number: i32, workload: &Workload<'a>, unit: &Index<'a>) -> bool {
    let (clue, number) = (Clue::Number(number), number.to_string());
    settings(unit, workload, clue)
        .iter()
        .any(|it| it.text.split(|c: char| !c.is_ascii_digit()).any(|digits| digits == number))
}
