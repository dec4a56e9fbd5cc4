use k8s_openapi::api::core::v1::Service;

use crate::rules::prelude::*;

check!(traffic / "open-port" in Security, object: check);

const SSH_PORT: i32 = 22;

fn check(object: &Object, _: &Index, report: &mut Report) {
    if let Some(service) = object.typed::<Service>() {
        return check_service(service, report);
    }
    let containers = Workload::of(object).into_iter().flat_map(|workload| workload.running_containers());
    for port in containers.flat_map(|container| at!(container.ports).items()) {
        if port.container_port == SSH_PORT && port.protocol.as_deref().is_none_or(|protocol| protocol == "TCP") {
            report
                .warning(at!(port.container_port), format!("{object} declares the port of SSH"))
                .symptom("a login there passes by the cluster's RBAC and its audit log")
                .help("remove the SSH server, and use `kubectl exec` or `kubectl debug`");
        }
    }
}

fn check_service(service: At<Service>, report: &mut Report) {
    let Some(kind) = at!(service.spec?.type_?) else { return };
    let is_narrowing = |(key, value): (&str, At<String>)| {
        let is_internal = key.ends_with("-internal") && *value != "false" || value.eq_ignore_ascii_case("internal");
        is_internal || key.ends_with("source-ranges")
    };
    let ranges = at!(service.spec?.load_balancer_source_ranges?);
    let is_narrowed = ranges
        .is_some_and(|ranges| !ranges.is_empty() && !ranges.iter().any(|range| range.ends_with("/0")))
        || at!(service.metadata.annotations).entries().any(is_narrowing);
    let (message, help) = match kind.as_str() {
        "NodePort" => ("opens a port on every Node", "use the type ClusterIP, behind a Gateway or an Ingress"),
        "LoadBalancer" if !is_narrowed => (
            "gets an address outside the cluster, open to any source",
            "use the type ClusterIP behind a Gateway or an Ingress, or set `loadBalancerSourceRanges`",
        ),
        _ => return,
    };
    report
        .warning(kind, format!("{service} {message}"))
        .symptom("whoever reaches that address talks to the Pods directly")
        .help(help);
}
