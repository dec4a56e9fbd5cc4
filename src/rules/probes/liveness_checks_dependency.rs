use std::net::IpAddr;

use super::probe::{Probe, Purpose};
use crate::model::client::{contacted, host_of, is_loopback};
use crate::model::{Command, Place, has_placeholder};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(probes / "liveness-checks-dependency", workload: check);

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for probe in workload.running_containers().filter_map(|container| Probe::find(container, Purpose::Liveness)) {
        let Some((host, place)) = hosts(probe, unit).into_iter().find(|(host, _)| is_other(host, workload, unit))
        else {
            continue;
        };
        report
            .warning(place, format!("{} checks {host}, which a restart cannot mend", probe.described(workload)))
            .label("another service")
            .symptom(format!("when {host} is down or slow, every replica is restarted at once, again and again"))
            .help("let liveness check only the container's own process; a dependency belongs in the readiness probe");
    }
}

fn hosts<'a>(probe: Probe<'a>, unit: &Index<'a>) -> Vec<(&'a str, Place<'a>)> {
    let spec = probe.spec;
    let Some(command) = at!(spec.exec?).and_then(Command::of_action) else {
        // A Service's name never resolves there, which `probe-host` reports.
        let host = probe.host().filter(|host| !host.contains(".svc"));
        return host.map(|host| (host.value.as_str(), host.place)).into_iter().collect();
    };
    let (steps, place) = command.steps();
    let resolved = steps.iter().filter_map(contacted).filter_map(|target| {
        let target = target.split_once("://").map_or(target, |(_, rest)| rest);
        let Some(reference) = target.strip_prefix('$') else { return Some(host_of(target)) };
        let name = reference.trim_start_matches(['{', '(']).split(['}', ')', '/', ':']).next()?;
        Some(host_of(unit.variables(probe.container, &format!("${name}"), |it| it == name).last()?.value))
    });
    resolved.map(|host| (host, place)).collect()
}

fn is_other(host: &str, workload: &Workload, unit: &Index) -> bool {
    let pod = workload.pod.value;
    let is_name = !host.is_empty() && host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte));
    if !is_name || is_loopback(host) || has_placeholder(host) {
        return false;
    }
    if host.parse::<IpAddr>().is_ok() {
        return pod.host_network != Some(true);
    }
    let first = host.split('.').next().unwrap_or_default();
    let mut aliases = pod.host_aliases.iter().flatten().flat_map(|alias| alias.hostnames.iter().flatten());
    let service = unit.find::<k8s_openapi::api::core::v1::Service>(workload.object.namespace(), first).found();
    let selector = service.and_then(|service| service.value.spec.as_ref()?.selector.as_ref());
    let is_itself = first == "localhost"
        || first.trim_end_matches("-0") == workload.object.name
        || pod.hostname.as_deref() == Some(first)
        || aliases.any(|alias| alias == host)
        || selector.is_some_and(|labels| Selector::from(labels).matches(workload));
    !is_itself
}
