use super::probe::{Probe, Purpose, by_fault, container_ports, port_named, relate_ports};
use crate::diagnostic::Severity;
use crate::predict::network::Port;
use crate::rules::prelude::*;
use crate::support::{spelling, wording};

check!(probes / "probe-port-name", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for container in workload.running_containers() {
        for (name, probe, others) in by_fault(container, undeclared_name) {
            report_name(workload, name, probe, &others, report);
        }
    }
}

fn undeclared_name<'a>(probe: &Probe<'a>) -> Option<&'a str> {
    match probe.port()?.0 {
        // A number in quotes is refused at admission.
        Port::Name(name) if probe.port_number().is_none() && name.parse::<i32>().is_err() => Some(name),
        _ => None,
    }
}

fn report_name(workload: &Workload, name: &str, probe: Probe, others: &[Probe], report: &mut Report) {
    let (Some((_, place)), container) = (probe.port(), probe.container) else { return };
    let (severity, symptom) = match probe.purpose {
        Purpose::Liveness => (Severity::Warning, "the probe never runs, so a container that hangs is never restarted"),
        _ => (Severity::Error, "the Pod runs but never becomes Ready: each attempt ends in `probe errored`"),
    };
    let message = format!("{} uses port {name}, which the container does not declare", probe.described(workload));
    let finding = report.add(severity, place, message).label("no port of this name").symptom(symptom);
    let names: Vec<&str> = container_ports(container).filter_map(|port| port.value.name.as_deref()).collect();
    if let Some(ports) = at!(container.ports?) {
        let has = if names.is_empty() { "no named port".into() } else { wording::listed(&names) };
        finding.related(ports, format!("the container has {has}"));
    }
    relate_ports(finding, others);
    if let Some((owner, port)) = workload.running_containers().find_map(|it| Some((it, port_named(it, name)?))) {
        finding.related(at!(port.name), format!("this port belongs to container {}", owner.name)).help(format!(
            "a name is looked up in the probed container only: write `{}` to probe that port",
            port.container_port
        ));
    } else if let Some(meant) = spelling::closest(name, &names).or(names.first().filter(|_| names.len() == 1)) {
        let fix = Fix::replace(place.value_span(), name, *meant).unsafe_to_assume();
        finding.help(format!("did you mean `{meant}`?")).fix(fix);
    }
    finding.help(format!("give one of the container's ports `name: {name}`, or use the port's number"));
}
