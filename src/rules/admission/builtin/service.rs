//! Services.

use super::address::parse_ip;
use super::form::Form::Text;
use super::review::for_each_repeat;
use super::vocabulary::*;

const SOURCE_RANGES_ANNOTATION: &str = "service.beta.kubernetes.io/load-balancer-source-ranges";
const TRAFFIC_POLICY: Form = OneOf(&["Cluster", "Local"]);

pub const SERVICE: Form = Fields(&[
    optional(
        "spec",
        Fields(&[
            optional("type", OneOf(&["ClusterIP", "NodePort", "LoadBalancer", "ExternalName"])),
            optional("externalTrafficPolicy", TRAFFIC_POLICY),
            also(Check(check_fields_of_type)),
            optional("ports", PORTS),
            optional("selector", LABELS),
            optional("externalIPs", Each(&ROUTABLE_IP)),
            nonempty("internalTrafficPolicy", TRAFFIC_POLICY),
            optional("healthCheckNodePort", NODE_PORT),
            nonempty("loadBalancerClass", QUALIFIED_NAME),
            optional("loadBalancerSourceRanges", Each(&Text(&PADDED_CIDR))),
            optional("sessionAffinity", OneOf(&["None", "ClientIP"])),
            also(Check(check_affinity_timeout)),
            nonempty("trafficDistribution", Check(check_distribution)),
            nonempty("ipFamilyPolicy", OneOf(&["SingleStack", "PreferDualStack", "RequireDualStack"])),
            optional(
                "ipFamilies",
                Fields(&[
                    also(Each(&OneOf(&["IPv4", "IPv6"]))),
                    also(Check(|review, list| review.unique(list.items()))),
                ]),
            ),
            also(Check(check_cluster_ips)),
        ]),
    ),
    also(Check(|review, service| check_needs_of_type(review, service.key("spec")))),
    also(Check(check_annotations)),
]);

const PADDED_CIDR: Format =
    Format::addresses(CIDR_FORMAT.noun, CIDR_FORMAT.advice, |text| CIDR_FORMAT.accepts(text.trim()));

const NODE_PORT: Form = Check(|review, port| {
    let has_own_range = review.unit.unit_of(review.object).usages.has_own_node_ports;
    let range = if has_own_range { 1..=65535 } else { 30000..=32767 };
    if let Some(number) = port.integer().filter(|number| !range.contains(number)) {
        review.invalid(port, format_args!("is {number}, outside the range for node ports, 30000 to 32767")).help(
            "pick a port in that range, or leave it out; ignore this if your cluster sets --service-node-port-range",
        );
    }
});

/// What the ports of Services and of Endpoints have in common.
pub const NAMED_PORTS: Form = Fields(&[
    also(Each(&Fields(&[
        optional("name", DNS_LABEL),
        required("port", PORT_NUMBER),
        optional("protocol", PROTOCOL),
        nonempty("appProtocol", QUALIFIED_NAME),
    ]))),
    also(Check(|review, ports| {
        for name in ports.items().map(|port| port.key("name")).filter(|name| !name.is_set() && ports.items().len() > 1)
        {
            review.missing_for(name, ports, "a list of several ports").help("give each port a name");
        }
    })),
]);

const PORTS: Form = Fields(&[
    also(NAMED_PORTS),
    also(Each(&Fields(&[optional("targetPort", PORT_NUMBER_OR_NAME), optional("nodePort", NODE_PORT)]))),
    also(Check(check_distinct_ports)),
]);

fn check_distinct_ports(review: &mut Review, ports: Place) {
    review.unique_by(ports, "name");
    for field in ["port", "nodePort"] {
        let numbered = ports.items().filter(|port| port.key(field).is_set());
        let keyed =
            numbered.map(|port| ((port.key(field).integer(), port.key("protocol").string_or("TCP")), port.key(field)));
        for_each_repeat(keyed, |number, first| {
            review.duplicate(number, first, number.string()).help("use each number once for a protocol");
        });
    }
}

/// Refuses the fields that the Service's type has no use for.
fn check_fields_of_type(review: &mut Review, spec: Place) {
    let kind = spec.key("type");
    let name = kind.string_or("ClusterIP");
    let is_balanced = name == "LoadBalancer";
    let is_external = is_balanced || name == "NodePort" || (name == "ClusterIP" && spec.key("externalIPs").is_set());
    let is_local = spec.key("externalTrafficPolicy").string() == "Local";
    // When an update takes away the use of a field that it leaves as it was, the server drops the field.
    let old_spec = review.previous().map(|old| old.place().key("spec"));
    let is_kept = |field: &'static str| {
        old_spec.is_some_and(|old| {
            old.key(field).exists() && super::difference::between(old.key(field), spec.key(field)).is_none()
        })
    };
    for (field, place) in spec.entries() {
        let (field, needs) = match field {
            "loadBalancerClass" if !is_balanced => ("loadBalancerClass", "the type LoadBalancer"),
            "allocateLoadBalancerNodePorts" if !is_balanced => {
                ("allocateLoadBalancerNodePorts", "the type LoadBalancer")
            }
            "loadBalancerSourceRanges" if !is_balanced && place.is_set() => ("", "the type LoadBalancer"),
            "externalTrafficPolicy" if !is_external && place.is_set() => {
                ("externalTrafficPolicy", "the type NodePort or LoadBalancer, or externalIPs")
            }
            "healthCheckNodePort" if !(is_balanced && is_local) && place.is_set() => {
                ("healthCheckNodePort", "the type LoadBalancer with `externalTrafficPolicy: Local`")
            }
            "clusterIP" | "clusterIPs" if name == "ExternalName" && place.is_set() => {
                ("clusterIP", "another type than ExternalName")
            }
            "ipFamilies" if name == "ExternalName" && place.is_set() => {
                ("ipFamilies", "another type than ExternalName")
            }
            "ipFamilyPolicy" if name == "ExternalName" => ("ipFamilyPolicy", "another type than ExternalName"),
            _ => continue,
        };
        if !is_kept(field) && !review.is_refused(spec.key("externalTrafficPolicy")) {
            review.conflict(place, kind, format_args!("needs {needs}")).help("remove it, or change the type");
        }
    }
    let was_node_port = |number: Place| {
        old_spec
            .is_some_and(|old| old.key("ports").items().any(|port| port.key("nodePort").integer() == number.integer()))
    };
    for number in spec.key("ports").items().map(|port| port.key("nodePort")) {
        if name == "ClusterIP" && number.is_set() && !was_node_port(number) {
            review
                .conflict(number, kind, "needs the type NodePort or LoadBalancer")
                .help("remove it, or set `type: NodePort`");
        }
    }
}

fn check_needs_of_type(review: &mut Review, spec: Place) {
    const HOST: Format =
        Format::name("a host name", 254, "write only the name, in lower case, with no scheme or port", |text| {
            SUBDOMAIN_FORMAT.accepts(text.strip_suffix('.').unwrap_or(text))
        });
    let [kind, address, ports] = ["type", "clusterIP", "ports"].map(|name| spec.key(name));
    match (kind.string(), address.string()) {
        ("ExternalName", _) if !spec.key("externalName").is_set() => {
            review
                .missing_for(spec.key("externalName"), kind, "the type ExternalName")
                .help("add the host name to point at");
        }
        ("ExternalName", _) => review.check_text(spec.key("externalName"), &HOST),
        (name @ ("NodePort" | "LoadBalancer"), "None") => {
            review
                .conflict(address, kind, format_args!("is None, but a {name} Service cannot be headless"))
                .help("remove one of the two");
        }
        (_, "None") => {}
        // An update that leaves the address out keeps it.
        (_, "") if review.previous().is_some_and(|old| old.place().key("spec").key("clusterIP").string() == "None") => {
        }
        _ if !ports.is_set() && !review.is_refused(kind) && !review.is_refused(address) => {
            review.missing(ports).help("list a port, or make the Service headless with `clusterIP: None`");
        }
        _ => {}
    }
}

fn check_cluster_ips(review: &mut Review, spec: Place) {
    let [first, all, families, policy] =
        ["clusterIP", "clusterIPs", "ipFamilies", "ipFamilyPolicy"].map(|name| spec.key(name));
    if first.string().eq_ignore_ascii_case("None") {
        review.check_choice(first, &["None"]);
    } else if first.is_set() {
        review.check(first, &IP);
    }
    review.check_count(all, 2);
    if all.is_set() && !first.is_set() {
        review.missing_for(first, all, "clusterIPs").help("set clusterIP to the first of them");
    } else if all.is_set() && all.item(0).string() != first.string() {
        review.conflict(all.item(0), first, "differs from clusterIP").help("make them equal, or remove clusterIPs");
    }
    let is_v4 = |address: Place| parse_ip(address.string()).map(|address| address.is_ipv4());
    let second = all.item(1);
    if second.exists() {
        review.check(second, &IP);
        if is_v4(first).is_none() || is_v4(first) == is_v4(second) {
            review.conflict(second, first, "must be an address of the other IP family").help("remove it");
        }
    }
    for (address, family) in [first, second].into_iter().zip(families.items()) {
        if is_v4(address).is_some_and(|is_v4| is_v4 != (family.string() == "IPv4")) {
            review.conflict(family, address, "is not the family of the cluster IP").help("make them agree");
        }
    }
    let is_selectorless_headless = first.string() == "None" && spec.key("selector").entries().next().is_none();
    let is_single =
        policy.string_or(if is_selectorless_headless { "RequireDualStack" } else { "SingleStack" }) == "SingleStack";
    for extra in [second, families.item(1)].into_iter().filter(|extra| extra.exists() && is_single) {
        review
            .conflict(extra, policy, "is a second IP family in a single-stack Service")
            .help("set `ipFamilyPolicy: PreferDualStack`");
    }
}

fn check_affinity_timeout(review: &mut Review, spec: Place) {
    if spec.key("sessionAffinity").string() == "ClientIP" {
        review.check_range(spec.key("sessionAffinityConfig").key("clientIP").key("timeoutSeconds"), 1, 86400);
    }
}

fn check_distribution(review: &mut Review, distribution: Place) {
    let choices = ["PreferClose", "PreferSameZone", "PreferSameNode"];
    review.check_choice(distribution, &choices[..if review.since(34) { 3 } else { 1 }]);
}

fn check_annotations(review: &mut Review, service: Place) {
    const RANGES: Format =
        Format::addresses("a list of address ranges", "write it like 192.0.2.0/24,198.51.100.0/24", |text| {
            text.trim().is_empty() || text.split(',').all(|range| PADDED_CIDR.accepts(range))
        });
    let (annotations, spec) = (service.key("metadata").key("annotations"), service.key("spec"));
    let ranges = annotations.key(SOURCE_RANGES_ANNOTATION);
    if ranges.exists() && !spec.key("loadBalancerSourceRanges").is_set() {
        if spec.key("type").string() != "LoadBalancer" {
            review
                .conflict(ranges, spec.key("type"), "needs the type LoadBalancer")
                .help("remove it, or change the type");
        }
        review.check_text(ranges, &RANGES);
    }
    let [old, new] = ["service.kubernetes.io/topology-aware-hints", "service.kubernetes.io/topology-mode"]
        .map(|key| annotations.key(key));
    if old.exists() && new.exists() && old.text() != new.text() {
        review.conflict(old, new, "differs from topology-mode, which replaces it").help("remove the older annotation");
    }
}
