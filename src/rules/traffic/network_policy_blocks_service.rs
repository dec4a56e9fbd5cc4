use k8s_openapi::api::core::v1::{Service, ServicePort};
use k8s_openapi::api::networking::v1::NetworkPolicy;

use super::blocked::Blocked;
use crate::index::{FEW, NearMiss};
use crate::model::gateway::{GatewayClass, RouteSpec};
use crate::predict::network::{
    Backend, Connection, Direction, Party, Passage, any_isolating, attach, backends_to, declared_ports, has_policies,
    is_same_namespace, pod_port, selected_pods, service_ports,
};
use crate::rules::prelude::*;

check!(traffic / "network-policy-blocks-service", object: check);

/// Words in the name of a workload that may be an ingress controller.
const PROXY_WORDS: [&str; 7] = ["ingress", "traefik", "nginx", "haproxy", "envoy", "kong", "contour"];

struct HasProxy(bool);

fn check(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    if !has_policies(unit) {
        return;
    }
    let is_isolated = |workload: &Workload| any_isolating(unit, workload, Direction::Ingress, "is there", |_| true);
    let workloads = selected_pods(unit, service).filter("isolated", is_isolated);
    if workloads.is_empty() {
        return;
    }
    let backends = backends_to(unit, service);
    for port in service_ports(service) {
        let backend =
            backends.iter().find(|it| it.service_port(service).is_some_and(|it| std::ptr::eq(it.value, port.value)));
        let check_one =
            |workload: &Workload, report: &mut Report| check_port(service, port, backend, workload, unit, report);
        let is_reported = if report.is_tracing() || workloads.len() <= FEW {
            workloads.iter().any(|workload| check_one(&workload, report))
        } else {
            let route = (port.port, port.target(), port.protocol(), backend.map(|backend| sender(backend, unit)));
            let kind = (service.spec.as_ref().map(|spec| &spec.type_), service.is_headless());
            let is_blocked = |workload: &Workload| check_one(workload, &mut Report::new(false));
            let blocked = workloads.find(format_args!("blocked on {route:?} of {kind:?}"), is_blocked);
            blocked.is_some_and(|workload| check_one(&workload, report))
        };
        if is_reported {
            return;
        }
    }
}

/// Returns whether it was reported.
fn check_port(
    service: At<'_, Service>,
    port: At<'_, ServicePort>,
    backend: Option<&Backend>,
    workload: &Workload,
    unit: &Index,
    report: &mut Report,
) -> bool {
    let Some(number) = pod_port(workload, port.target(), port.protocol()) else { return false };
    let is_published = service.is_of_type("LoadBalancer") || service.is_of_type("NodePort");
    let (party, cause, why) = match backend {
        Some(backend) => (sender(backend, unit), backend.place, format!("{} sends requests there", backend.referrer())),
        None if is_published => (Party::Outsider, port.place, "published outside the cluster".into()),
        None => (Party::Anyone, port.place, format!("leads to port {number} of the Pods")),
    };
    let connection = Connection {
        workload: *workload,
        direction: Direction::Ingress,
        party,
        port: number,
        protocol: port.protocol(),
    };
    let is_wanted = backend.is_some() || is_published;
    let Some(mut blocked) = Blocked::of(&connection, port.port, unit) else {
        match connection.passage(unit) {
            Passage::Allowed(policy) => report.fact(workload.object, format_args!("{policy} allows port {number}")),
            Passage::Unknown(policy) if is_wanted => report.unknown(
                workload.object,
                format_args!("whether {policy} lets requests in on port {number}; it depends on where they come from"),
            ),
            _ => {}
        }
        return false;
    };
    blocked.near_miss =
        blocked.near_miss.or_else(|| allows_no_port_of(&connection, &blocked.policies).filter(|_| is_wanted));
    // A port that nothing is known to use may be closed on purpose.
    if !is_wanted && (blocked.near_miss.is_none() || service.is_headless()) {
        report.unknown(
            workload.object,
            format_args!("whether anything needs port {number}; no NetworkPolicy lets it in"),
        );
        return false;
    }
    let from = backend.map(|backend| format!(" from {}", backend.referrer())).unwrap_or_default();
    let message = format!("no NetworkPolicy lets requests{from} through {service} to port {number} of {workload}");
    let Some(finding) = blocked.report(workload, (cause, why), message, unit, report) else { return false };
    finding
        .symptom("the Pods are Ready and the Service has endpoints, but connections time out")
        .help(format!("add an ingress rule that allows port {number} from where the requests come"));
    true
}

/// A policy that was written for these Pods, and opens only ports that they do not have.
fn allows_no_port_of<'a>(connection: &Connection, policies: &[At<'a, NetworkPolicy>]) -> Option<NearMiss<'a>> {
    let specific = policies.iter().filter(|policy| !policy.pod_selector().0.is_empty());
    let mut ports =
        specific.flat_map(|it| it.allowances(Direction::Ingress)).flat_map(|it| it.ports.items()).peekable();
    let first = *ports.peek()?;
    let numbers: Vec<_> =
        declared_ports(&connection.workload).map(|it| it.container_port).chain([connection.port]).collect();
    let is_useful =
        ports.any(|allowed| numbers.iter().any(|&port| Connection { port, ..*connection }.fits_number(&allowed)));
    let help = format!("allow port {}", connection.port);
    (!is_useful).then(|| NearMiss { place: first.place, difference: "the Pods declare no such port".into(), help })
}

/// Where the proxies run that send the requests of a route or an Ingress, as far as that is known.
fn sender<'a>(backend: &Backend, unit: &Index<'a>) -> Party<'a> {
    let Some(route) = RouteSpec::of(backend.referrer()) else {
        let is_proxy = |workload: Workload| PROXY_WORDS.iter().any(|word| workload.object.name.contains(word));
        let has_proxy = unit.memo(|| HasProxy(unit.own.workloads().any(is_proxy)));
        return if has_proxy.0 { Party::Anyone } else { Party::Outsider };
    };
    let attachment = at!(route.parent_refs).items().find_map(|reference| attach(unit, route, reference));
    let Some(gateway) = attachment.map(|it| it.parent).filter(|it| it.parent_ref.is_none()) else {
        return Party::Anyone;
    };
    let class = unit.find::<GatewayClass>(None, &gateway.gateway_class_name).found();
    let controller = class.map_or(&gateway.gateway_class_name, |class| &class.value.spec.controller_name);
    match gateway.object().namespace() {
        // Istio runs the proxies beside the Gateway. Others run them there or in their own namespace.
        Some(namespace) if controller.starts_with("istio") => Party::ProxiesIn(namespace),
        namespace if is_same_namespace(namespace, backend.namespace) == Some(false) => Party::Outsider,
        _ => Party::Anyone,
    }
}
