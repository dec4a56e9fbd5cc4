//! A container's own fields and its ports.

use super::review::for_each_repeat;
use super::vocabulary::*;
use super::{environment, probes, resources, security};

const CONTAINER: Form = Fields(&[
    required("name", DNS_LABEL),
    required("image", Any),
    optional("imagePullPolicy", OneOf(&["Always", "IfNotPresent", "Never"])),
    optional("terminationMessagePolicy", OneOf(&["File", "FallbackToLogsOnError"])),
    optional("ports", Fields(&[also(Each(&PORT)), also(Check(|review, ports| review.unique_by(ports, "name")))])),
    optional("env", Each(&environment::VARIABLE)),
    optional("envFrom", Each(&environment::SOURCE)),
    optional("resources", resources::REQUIREMENTS),
    optional("securityContext", security::CONTAINER),
    optional("resizePolicy", RESIZE_POLICY).since(33),
    optional("restartPolicyRules", Each(&RESTART_RULE)).since(35),
]);

const PORT: Form = Fields(&[
    optional("name", PORT_NAME),
    required("containerPort", PORT_NUMBER),
    optional("hostPort", PORT_NUMBER),
    optional("protocol", PROTOCOL),
]);

const RESIZE_POLICY: Form = Fields(&[
    also(Each(&Fields(&[
        required("resourceName", OneOf(&["cpu", "memory"])),
        required("restartPolicy", OneOf(&["NotRequired", "RestartContainer"])),
    ]))),
    also(Check(|review, policies| review.unique_by(policies, "resourceName"))),
]);

const RESTART_RULE: Form = Fields(&[
    required("action", OneOf(&["Restart", "RestartAllContainers"])),
    required("exitCodes", Fields(&[required("operator", OneOf(&["In", "NotIn"]))])),
]);

/// The init containers of a Pod's `spec`, then the others.
pub fn all(spec: Place<'_>) -> impl Iterator<Item = Place<'_>> + Clone {
    spec.key("initContainers").items().chain(spec.key("containers").items())
}

pub fn names(spec: Place<'_>) -> impl Iterator<Item = Place<'_>> + Clone {
    all(spec).map(|container| container.key("name"))
}

pub fn check_all(review: &mut Review, spec: Place) {
    for (list, is_init) in [("initContainers", true), ("containers", false)] {
        for container in spec.key(list).items() {
            review.check(container, &CONTAINER);
            check_restart_policy(review, container, is_init);
            check_resize_restarts(review, container, spec);
            probes::check(review, container, spec, is_init);
        }
    }
    review.unique(names(spec));
    check_host_ports(review, spec);
}

fn check_restart_policy(review: &mut Review, container: Place, is_init: bool) {
    let policy = container.key("restartPolicy");
    if !policy.exists() {
        return;
    }
    match (review.since(35), review.since(34), is_init) {
        (true, ..) => review.check_choice(policy, &["Always", "OnFailure", "Never"]),
        // 1.34 drops every value that it has no use for.
        (_, true, _) => return,
        (.., true) => review.check_choice(policy, &["Always"]),
        _ => review.invalid(policy, "is allowed only in init containers").help("move it up to the Pod's spec"),
    };
}

fn check_resize_restarts(review: &mut Review, container: Place, spec: Place) {
    let pod_policy = spec.key("restartPolicy");
    if review.since(33) && pod_policy.string() == "Never" {
        let policies = container.key("resizePolicy").items().map(|policy| policy.key("restartPolicy"));
        for policy in policies.filter(|policy| policy.string() == "RestartContainer") {
            review
                .conflict(policy, pod_policy, "asks for a restart in a Pod that never restarts")
                .help("use NotRequired");
        }
    }
}

fn check_host_ports(review: &mut Review, spec: Place) {
    let host_network = spec.key("hostNetwork");
    let ports = spec.key("containers").items().flat_map(|container| container.key("ports").items());
    if host_network.is_true() {
        for port in ports.clone() {
            let (outer, inner) = (port.key("hostPort"), port.key("containerPort"));
            if outer.is_set() && outer.integer() != inner.integer() {
                review
                    .conflict(outer, inner, "differs from containerPort in a Pod on the host's network")
                    .related(host_network, "the host's network")
                    .help("remove hostPort");
            }
        }
    }
    // On the host's network each port becomes a host port, but only once the Pod exists.
    let takes_all = host_network.is_true() && review.object.kind == "Pod";
    check_distinct_host_ports(review, ports, takes_all);
    for container in spec.key("initContainers").items() {
        check_distinct_host_ports(review, container.key("ports").items(), takes_all);
    }
}

fn check_distinct_host_ports<'p>(review: &mut Review, ports: impl Iterator<Item = Place<'p>> + Clone, takes_all: bool) {
    let taken = ports.filter_map(|port| {
        let number = Some(port.key("hostPort")).filter(|number| number.is_set());
        let number = number.or_else(|| takes_all.then(|| port.key("containerPort")))?;
        Some(((number.integer()?, port.key("protocol").string_or("TCP"), port.key("hostIP").string()), number))
    });
    for_each_repeat(taken, |number, first| {
        review
            .duplicate(number, first, format_args!("the host port {}", number.string()))
            .help("give each its own host port");
    });
}
