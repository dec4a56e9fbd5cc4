use foldhash::HashSet;
use k8s_openapi::api::core::v1::{Service, ServicePort};
use k8s_openapi::api::networking::v1::{Ingress, IngressClass};

use crate::diagnostic::Severity;
use crate::predict::network::{Port, backends, pod_port, selected_pods, service_ports};
use crate::rules::prelude::*;
use crate::support::wording::listed;

check!(traffic / "backend-port-missing", object: check);

/// Ingress controllers that are known to take only a Service's own ports, by a word in the name of their class.
const STRICT_CLASSES: [&str; 7] = ["traefik", "alb", "gce", "contour", "cilium", "istio", "kong"];

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let mut reported = HashSet::default();
    for backend in backends(object) {
        let (Lookup::Found(service), Some((wanted, place))) = (backend.service(unit), backend.port) else { continue };
        // The ports of an alias are optional.
        let is_fine = backend.service_port(service).is_some() || service.is_of_type("ExternalName");
        if is_fine || !reported.insert((service.object().id, wanted)) {
            continue;
        }
        let by_target = service_ports(service).find(|port| port.target() == wanted);
        let severity = match object.typed::<Ingress>().filter(|_| by_target.is_some()) {
            Some(ingress) => severity_for_target_port(ingress, unit),
            None => Severity::Error,
        };
        let other_protocol = service_ports(service).find(|port| Port::Number(port.port) == wanted);
        let protocol = if other_protocol.is_some() { format!("{} ", backend.protocol()) } else { String::new() };
        let help = match (other_protocol, by_target.or_else(|| leads_to(service, wanted, unit))) {
            (Some(_), _) => format!("give the Service a port with `protocol: {}`", backend.protocol()),
            (_, Some(port)) => format!("use the Service's port, {}; {wanted} is the port of its Pods", port.port),
            _ => "use one of the Service's ports, or add this one to it".into(),
        };
        let ports = at!(service.spec?.ports?).map_or(service.object().name_place(), |ports| ports.place);
        report
            .add(severity, place, format!("{object} uses {protocol}port {wanted} of {service}, which has no such port"))
            .label("not a port of the Service")
            .related(ports, format!("its ports: {}", listed(service_ports(service).map(name_of))))
            .symptom(backend.symptom())
            .help(help);
    }
}

fn name_of(port: At<'_, ServicePort>) -> String {
    let protocol = if port.protocol() == "TCP" { String::new() } else { format!("/{}", port.protocol()) };
    let name = port.name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
    format!("{}{protocol}{name}", port.port)
}

/// The port of the Service that ends at this port of its Pods.
fn leads_to<'a>(service: At<'a, Service>, wanted: Port, unit: &Index) -> Option<At<'a, ServicePort>> {
    let workload = selected_pods(unit, service).first()?;
    let number = pod_port(&workload, wanted, "TCP")?;
    service_ports(service).find(|port| pod_port(&workload, port.target(), port.protocol()) == Some(number))
}

/// ingress-nginx also takes a backend port that is written as a targetPort.
fn severity_for_target_port(ingress: At<'_, Ingress>, unit: &Index) -> Severity {
    let name = ingress.class_name().unwrap_or_default();
    let class = match name {
        "" => unit.all::<IngressClass>().find(|class| class.is_default()),
        name => unit.find::<IngressClass>(None, name).found(),
    };
    match class.and_then(|class| class.value.spec.as_ref()?.controller.as_deref()) {
        Some(controller) if controller.contains("ingress-nginx") => Severity::Note,
        Some(_) => Severity::Error,
        None if STRICT_CLASSES.iter().any(|word| name.contains(word)) => Severity::Error,
        None if name.contains("nginx") => Severity::Note,
        None => Severity::Warning,
    }
}
