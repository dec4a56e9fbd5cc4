use std::sync::Arc;

use foldhash::HashSet;
use k8s_openapi::api::core::v1::{Service, ServicePort};

use crate::diagnostic::Severity;
use crate::index::Selection;
use crate::model::has_placeholder;
use crate::predict::network::{
    Port, backends_to, declared_ports, endpoints_command, first_declaring, pod_port, selected_pods, service_ports,
};
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::support::limits;
use crate::support::spelling::{closest, slips};
use crate::support::wording::listed;

check!(traffic / "target-port-name", object: check);

/// Ports of the sidecars that Istio, Linkerd and Dapr inject.
const INJECTED: [&str; 3] = ["http-envoy-prom", "linkerd-", "dapr-"];

fn check(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    let workloads = selected_pods(unit, service);
    let Some(first) = workloads.first() else { return };
    for port in service_ports(service) {
        let Port::Name(name) = port.target() else { continue };
        let has_it = |workload: &Workload| pod_port(workload, port.target(), port.protocol()).is_some();
        if first_declaring(&workloads, port.target(), port.protocol()).is_some() {
            continue;
        }
        let selector = service.pod_selector().map(|labels| labels.value.into()).unwrap_or_default();
        let is_templated =
            |workload: &Workload| declared_ports(workload).any(|it| it.name.as_deref().is_some_and(has_placeholder));
        if INJECTED.iter().any(|start| name.starts_with(start)) || workloads.any("templated ports", is_templated) {
            report.unknown(service.object(), format_args!("port {name} is filled in later; check the running Pods"));
            continue;
        }
        let may_be_served = workloads.any("with a sidecar", Workload::asks_for_injection)
            || workloads.answer(format_args!("{name}/{} elsewhere", port.protocol()), || {
                unit.matching_elsewhere(service.object().namespace(), selector).any(|other| has_it(&other))
            });
        let finding = describe(service, port, name, &first, report);
        finding.at_most(if may_be_served { Severity::Warning } else { Severity::Error });
        finding.at_most(weight(service, port, name, &workloads, unit)).rests_on_all(&workloads);
    }
}

/// Charts often list a port that only some setting opens. The Service works, as long as nothing asks for that one.
fn weight(service: At<Service>, port: At<ServicePort>, name: &str, workloads: &Selection, unit: &Index) -> Severity {
    let is_served = |other: &At<ServicePort>| match other.target() {
        Port::Number(_) => true,
        named => first_declaring(workloads, named, other.protocol()).is_some(),
    };
    // The name of a headless Service leads to its Pods, whatever its ports.
    if !service.is_headless() && !service_ports(service).take(limits::COMPARED_ENTRIES).any(|other| is_served(&other)) {
        return Severity::Error;
    }
    let routed = unit.remember(format_args!("routed ports of {:?}", service.object().id), || {
        let backends = backends_to(unit, service);
        Arc::new(HashSet::from_iter(backends.iter().filter_map(|backend| Some(backend.service_port(service)?.port))))
    });
    let is_targeted = |own: &str| service_ports(service).any(|other| other.target() == Port::Name(own));
    let declared = workloads.first().into_iter().flat_map(|workload| declared_ports(&workload));
    let mut names = declared.take(limits::COMPARED_ENTRIES).filter_map(|declared| declared.value.name.as_deref());
    match routed.contains(&port.port) {
        true => Severity::Error,
        false if names.any(|own| own == name || (slips(name, own).is_some() && !is_targeted(own))) => Severity::Warning,
        false => Severity::Note,
    }
}

fn describe<'r>(
    service: At<'_, Service>,
    port: At<'_, ServicePort>,
    name: &str,
    workload: &Workload,
    report: &'r mut Report,
) -> &'r mut Finding {
    let place = port.target_place();
    let named = || declared_ports(workload).filter_map(|declared| Some((declared.value.name.as_deref()?, declared)));
    let message = format!("{service} sends port {} to `{name}`, but {workload} has no", port.port);
    let finding = if let Some((_, namesake)) = named().find(|(own, _)| *own == name) {
        report
            .error(place, format!("{message} {} port of that name", port.protocol()))
            .related(namesake, format!("this one is {}", namesake.protocol()))
            .help(format!("set `protocol: {}` on the Service's port", namesake.protocol()))
    } else {
        let names = || named().map(|(own, _)| own);
        let meant = closest(name, names());
        let ports = workload.running_containers().find_map(|container| at!(container.ports?));
        let finding = report.error(place, format!("{message} port of that name"));
        match ports {
            Some(ports) => finding.related(ports, format!("the names of its ports: {}", listed(names()))),
            None => finding.related(*workload, "declares no port"),
        };
        finding.fix(meant.map(|meant| Fix::replace(place.value_span(), name, meant).unsafe_to_assume())).help(
            match meant {
                Some(meant) => format!("did you mean `{meant}`?"),
                None => format!("give a container's port `name: {name}`, or use its number as the targetPort"),
            },
        )
    };
    finding
        .label("no such port")
        .symptom(format!("port {} of the Service has no endpoints, so connections to it are refused", port.port))
        .confirm(endpoints_command(service))
}
