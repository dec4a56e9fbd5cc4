use k8s_openapi::api::core::v1::{Service, ServicePort};

use crate::diagnostic::Severity;
use crate::model::has_placeholder;
use crate::predict::network::{
    Port, declared_ports, endpoints_command, first_declaring, pod_port, selected_pods, service_ports,
};
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::support::spelling::closest;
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
        let may_be_served = workloads.any("with a sidecar", asks_for_sidecar)
            || workloads.answer(format_args!("{name}/{} elsewhere", port.protocol()), || {
                unit.matching_elsewhere(service.object().namespace(), selector).any(|other| has_it(&other))
            });
        let finding = describe(service, port, name, &first, report);
        finding.at_most(if may_be_served { Severity::Warning } else { Severity::Error });
        finding.rests_on_all(&workloads);
    }
}

/// Some webhook other than a known mesh's may add a container that has the port.
fn asks_for_sidecar(workload: &Workload) -> bool {
    let maps = workload.pod_metadata.into_iter().flat_map(|it| [&it.value.annotations, &it.value.labels]);
    let is_mesh = |key: &str| key.starts_with("sidecar.istio.io/") || key.starts_with("linkerd.io/");
    maps.flatten().flat_map(|map| map.keys()).any(|key| key.contains("inject") && !is_mesh(key))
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
