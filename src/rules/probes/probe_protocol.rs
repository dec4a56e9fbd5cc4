use k8s_openapi::api::core::v1::{Container, ContainerPort};

use super::probe::{Probe, by_fault, relate_ports};
use crate::predict::network::declared_ports;
use crate::rules::prelude::*;

check!(probes / "probe-protocol", workload: check);

const PLAIN_PORTS: [i32; 5] = [80, 3000, 5000, 8000, 8080];
const TLS_PORTS: [i32; 2] = [443, 8443];

#[derive(Clone, Copy, PartialEq)]
enum Mismatch {
    NotTcp,
    PlainToTls,
    TlsToPlain,
}

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for container in workload.running_containers() {
        let fault = |probe: &Probe| mismatch(probe, workload).map(|(mismatch, port)| (mismatch, port.container_port));
        for ((_, number), probe, others) in by_fault(container, fault) {
            let Some(((mismatch, port), (_, place))) = mismatch(&probe, workload).zip(probe.port()) else { continue };
            let (speaks, serves, help) = match mismatch {
                Mismatch::NotTcp => ("TCP", port.protocol(), "probe a TCP port, or use an `exec` probe"),
                Mismatch::PlainToTls => ("plain HTTP", "HTTPS", "add `scheme: HTTPS`"),
                Mismatch::TlsToPlain => ("HTTPS", "plain HTTP", "remove `scheme: HTTPS`, or probe the TLS port"),
            };
            let subject = probe.described(workload);
            let finding = report
                .warning(place, format!("{subject} speaks {speaks} to port {number}, which is declared for {serves}"))
                .related(port, format!("declared for {serves}"))
                .symptom(probe.failure_symptom())
                .help(help);
            relate_ports(finding, &others);
        }
    }
}

fn mismatch<'a>(probe: &Probe, workload: &Workload<'a>) -> Option<(Mismatch, At<'a, ContainerPort>)> {
    let number = probe.port_number().filter(|_| probe.host().is_none())?;
    let mut declared = declared_ports(workload).filter(|it| it.container_port == number);
    let Some(port) = declared.clone().find(|port| port.protocol() == "TCP") else {
        return declared.next().map(|port| (Mismatch::NotTcp, port));
    };
    let is_named = |word| port.name.iter().flat_map(|name| name.split('-')).any(|part| part == word);
    match probe.spec.http_get.as_ref()?.scheme.as_deref() {
        Some("HTTPS") => {
            let is_plain =
                is_named("http") && PLAIN_PORTS.contains(&number) && !may_serve_tls(&probe.container, number);
            is_plain.then_some((Mismatch::TlsToPlain, port))
        }
        _ => {
            let is_tls = is_named("https") || is_named("tls") || (port.name.is_none() && TLS_PORTS.contains(&number));
            (is_tls && !is_named("http")).then_some((Mismatch::PlainToTls, port))
        }
    }
}

/// Charts keep the port's name when TLS is switched on, which shows in the options or mounts instead.
fn may_serve_tls(container: &Container, number: i32) -> bool {
    let is_tls =
        |text: &String| ["tls", "ssl", "cert", "https"].iter().any(|it| text.to_ascii_lowercase().contains(it));
    let mut other_ports = container.ports.iter().flatten().filter(|port| port.container_port != number);
    let variables = container.env.iter().flatten().map(|variable| &variable.name);
    let mounts = container.volume_mounts.iter().flatten().flat_map(|mount| [&mount.name, &mount.mount_path]);
    let mut texts = container.command.iter().chain(&container.args).flatten().chain(variables).chain(mounts);
    !other_ports.any(|port| port.name.as_ref().is_some_and(is_tls)) && texts.any(is_tls)
}
