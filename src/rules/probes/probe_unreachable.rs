use k8s_openapi::api::core::v1::Container;

use super::probe::{Probe, Purpose, by_fault, container_ports, relate_ports};
use crate::model::{Command, ContainerRole, Place};
use crate::rules::prelude::*;
use crate::support::limits;

check!(probes / "probe-unreachable", workload: check);

const LOOPBACK: [&str; 3] = ["127.0.0.1", "localhost", "[::1]"];

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for (position, (role, container)) in workload.containers().enumerate().take(limits::COMPARED_ENTRIES) {
        if role == ContainerRole::Sidecar {
            check_sidecar(position, container, workload, report);
        }
        if role != ContainerRole::Init && (container.command.is_some() || container.args.is_some()) {
            check_listener(container, workload, report);
        }
    }
}

/// The kubelet starts nothing after a sidecar until its startup probe passes.
fn check_sidecar(position: usize, sidecar: At<Container>, workload: &Workload, report: &mut Report) -> Option<()> {
    let probe = Probe::find(sidecar, Purpose::Startup).filter(|probe| probe.host().is_none())?;
    let (number, (_, place)) = (probe.port_number()?, probe.port()?);
    let (found_at, owner, port) = workload.containers().enumerate().find_map(|(found_at, (_, container))| {
        Some((found_at, container, container_ports(container).find(|port| port.container_port == number)?))
    })?;
    if found_at > position && !mentions(sidecar, number) {
        let subject = probe.described(workload);
        report
            .warning(
                place,
                format!("{subject} waits for port {number} of container {}, which starts later", owner.name),
            )
            .label("no later container starts until this passes")
            .related(port, "not open yet")
            .symptom("the Pod stays in Init, and the sidecar is restarted again and again")
            .help("probe a port of the sidecar itself");
    }
    Some(())
}

fn check_listener(container: At<Container>, workload: &Workload, report: &mut Report) {
    let fault = |probe: &Probe| {
        let number = probe.port_number().filter(|_| probe.host().is_none())?;
        loopback_option(container, number)?;
        // A proxy beside it may listen on the same port of the Pod's address.
        let mut neighbours = workload.running_containers().filter(|other| other.name != container.name);
        let has_port = |other: At<Container>| container_ports(other).any(|port| port.container_port == number);
        (!neighbours.any(|other| has_port(other) || mentions(other, number))).then_some(number)
    };
    for (number, probe, others) in by_fault(container, fault) {
        let Some(((_, place), option)) = probe.port().zip(loopback_option(container, number)) else { continue };
        let subject = probe.described(workload);
        let finding = report
            .warning(place, format!("{subject} connects to port {number}, which is open on the loopback address only"))
            .label("the kubelet connects to the Pod's address")
            .related(option, "listens only inside the Pod")
            .symptom(probe.failure_symptom())
            .help("let the program listen on 0.0.0.0, or use an `exec` probe");
        relate_ports(finding, &others);
    }
}

fn mentions(container: At<Container>, number: i32) -> bool {
    let values = container.env.iter().flatten().filter_map(|variable| variable.value.as_ref());
    let mut texts = container.command.iter().chain(&container.args).flatten().chain(values);
    let digits = number.to_string();
    texts.any(|text| text.split(|c: char| !c.is_ascii_digit()).any(|word| word == digits))
}

/// The option that binds this port to the loopback address, unless another one opens it more widely.
fn loopback_option(container: At<'_, Container>, number: i32) -> Option<Place<'_>> {
    let command = Command::of(container)?;
    if !command.words.iter().any(|word| LOOPBACK.iter().any(|host| word.contains(host))) {
        return None;
    }
    let mut parts: Vec<(&str, Place)> = Vec::new();
    for word in &command.words {
        let pieces = word.value.split([' ', '\n', '=', ',', '"', '\'']).filter(|piece| !piece.is_empty());
        parts.extend(pieces.map(|piece| (piece, word.place)));
    }
    let (digits, ending) = (number.to_string(), format!(":{number}"));
    let is_local = |address: &str| LOOPBACK.contains(&address.rsplit("//").next().unwrap_or(address));
    if parts
        .iter()
        .any(|(part, _)| *part == "0.0.0.0" || part.strip_suffix(&ending).is_some_and(|host| !is_local(host)))
    {
        return None;
    }
    let names_port = parts.iter().any(|(part, _)| *part == digits);
    let binds = |pair: &&[(&str, Place)]| {
        let (option, value) = (pair[0].0, pair[1].0);
        let is_binding = option.starts_with('-') && (option.contains("listen") || option.contains("bind"));
        match value.strip_suffix(&ending) {
            Some(host) => is_local(host) && (is_binding || matches!(option, "-p" | "-b" | "-S" | "runserver")),
            None => is_local(value) && names_port && matches!(option, "--bind" | "--host" | "-b" | "--ip"),
        }
    };
    parts.windows(2).find(binds).map(|pair| pair[1].1)
}
