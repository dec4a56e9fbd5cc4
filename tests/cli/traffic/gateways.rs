//! Routes, Gateways and grants.

use super::*;

const HTTP: &str = "{name: http, port: 80, protocol: HTTP}";
const TO_WEB: &str = "name: web, port: 80";
const REFUSED: &str = "error route-not-accepted";

#[test]
fn each_protocol_carries_its_own_kinds_of_route() {
    let carried =
        [("HTTP", "HTTPRoute GRPCRoute"), ("TLS", "TLSRoute TCPRoute"), ("TCP", "TCPRoute"), ("UDP", "UDPRoute")];
    let mut rows = Vec::new();
    for (protocol, kinds) in carried {
        let tls = if protocol == "TLS" { ", tls: {mode: Passthrough}" } else { "" };
        let edge = gateway("edge", &format!("{{name: one, port: 90, protocol: {protocol}{tls}}}"));
        for kind in ["HTTPRoute", "GRPCRoute", "TLSRoute", "TCPRoute", "UDPRoute"] {
            let hostnames = if kind == "TLSRoute" { "hostnames: [a.example.com], rules:" } else { "rules:" };
            let route = route(kind, "web", "name: edge", TO_WEB).replace("rules:", hostnames);
            rows.push((edge.clone() + &route, if kinds.contains(kind) { "" } else { REFUSED }));
        }
    }
    assert_verdicts(&[], &rows);
}

#[test]
fn a_namespace_that_is_not_known_refuses_no_route() {
    let selecting = "{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: Selector, selector: {matchLabels: {a: b}}}}}";
    let from = |name| route("HTTPRoute", name, "name: edge, namespace: infra", TO_WEB);
    let rows = [
        (gateway("infra/edge", HTTP) + &from("web"), ""),
        (gateway("infra/edge", HTTP) + &from("shop/web"), REFUSED),
        (gateway("infra/edge", selecting) + &from("shop/web"), ""),
        (gateway("infra/edge", selecting) + &from("shop/web") + &namespace("shop"), REFUSED),
        (gateway("infra/edge", selecting) + &from("shop/web") + &namespace("shop, labels: {a: b}"), ""),
    ];
    assert_verdicts(&[], &rows);
}

#[test]
fn a_gateway_of_another_unit_causes_a_warning_at_most() {
    let with = |parent| {
        let route = route("HTTPRoute", "shop/web", parent, TO_WEB);
        verdict(
            &Project::with(&[("infra/edge/app.yaml", &gateway("infra/edge", HTTP)), ("apps/web/app.yaml", &route)]),
            &[],
        )
    };
    assert_eq!(with("name: edge, namespace: infra"), "warning route-not-accepted");
    assert_eq!(with("name: edge"), "warning parent-missing");
    assert_eq!(with("name: other, namespace: infra"), "");
}

#[test]
fn backends_of_every_kind_of_route_are_resolved() {
    let to = |kind, backend| web("web") + &route(kind, "web", "group: '', kind: Service, name: web", backend);
    let mirror =
        "filters: [{type: RequestMirror, requestMirror: {backendRef: {name: shadow, port: 80}}}], backendRefs:";
    let alias = with_spec("v1", "Service", "alias", "type: ExternalName, externalName: example.com");
    let rows = [
        (to("GRPCRoute", "name: other, port: 80"), "error backend-service-missing"),
        (to("TCPRoute", "name: web, port: 8080"), "error backend-port-missing"),
        (to("UDPRoute", TO_WEB), "error backend-port-missing"),
        (to("HTTPRoute", TO_WEB).replace("backendRefs:", mirror), "error backend-service-missing"),
        (to("HTTPRoute", "group: example.com, kind: Bucket, name: other"), ""),
        (to("HTTPRoute", "name: alias, port: 443") + &alias, ""),
    ];
    assert_verdicts(COMPLETE, &rows);
}

#[test]
fn a_grant_must_fit_the_kind_the_namespace_and_the_target() {
    let with = |kind, from: &str, to: &str| {
        let grant = format!("from: [{{group: gateway.networking.k8s.io, {from}}}], to: [{{group: '', {to}}}]");
        web("catalog/web")
            + &gateway("shop/edge", HTTP)
            + &route(kind, "shop/web", "name: edge", "name: web, namespace: catalog, port: 80")
            + &gateway_object("ReferenceGrant", "catalog/grant", &grant)
    };
    let (from_shop, near) = ("kind: HTTPRoute, namespace: shop", "warning reference-grant-missing");
    let rows = [
        (with("HTTPRoute", from_shop, "kind: Service, name: web"), ""),
        (with("GRPCRoute", from_shop, "kind: Service"), near),
        (with("HTTPRoute", from_shop, "kind: Secret"), near),
        (with("HTTPRoute", "kind: HTTPRoute, namespace: shops", "kind: Service"), near),
        (with("HTTPRoute", "kind: HTTPRoute, namespace: billing", "kind: Service"), ""),
    ];
    assert_verdicts(&[], &rows);
}

#[test]
fn listeners_conflict_across_listener_sets() {
    let with = |allowed: &str, listener: &str| {
        let allowance = format!("allowedListeners: {{namespaces: {{from: {allowed}}}}}, listeners:");
        gateway("infra/edge", HTTP).replace("listeners:", &allowance)
            + &gateway_object(
                "ListenerSet",
                "shop/team",
                &format!("parentRef: {{name: edge, namespace: infra}}, listeners: [{listener}]"),
            )
    };
    let rows = [
        (with("All", HTTP), "error listener-conflict"),
        (with("All", "{name: a, port: 80, protocol: TCP}"), "error listener-conflict"),
        (with("All", "{name: a, port: 80, protocol: TLS, tls: {mode: Passthrough}}"), "warning listener-conflict"),
        (with("All", "{name: a, port: 80, protocol: UDP}"), ""),
        (with("All", "{name: a, port: 80, protocol: HTTP, hostname: a.example.com}"), ""),
        (with("Same", HTTP), "error listener-set-not-allowed"),
    ];
    assert_verdicts(&[], &rows);
}

#[test]
fn a_certificate_needs_a_key_pair() {
    let edge = gateway("edge", "{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: tls}]}}");
    let secret = |data| object("v1", "Secret", "tls", &format!("stringData: {{{data}}}"));
    let rows = [
        (edge.clone() + &secret("tls.crt: a, tls.key: b"), ""),
        (edge.clone() + &secret("tls.crt: a"), "error tls-secret"),
        (edge.replace("name: edge", "name: edge, annotations: {cert-manager.io/issuer: ca}"), ""),
    ];
    assert_verdicts(COMPLETE, &rows);
}

#[test]
fn equal_matches_are_found_within_and_across_routes() {
    let two = "{name: http, port: 80, protocol: HTTP}, {name: alt, port: 81, protocol: HTTP}";
    let one = |name: &str, section: &str, matches: &str| {
        let rule = format!("{{matches: [{matches}], backendRefs: [{{name: {name}, port: 80}}]}}");
        let parent = format!("{{name: edge, sectionName: {section}}}");
        gateway_object(
            "HTTPRoute",
            name,
            &format!("parentRefs: [{parent}], hostnames: [a.example.com], rules: [{rule}]"),
        )
    };
    let beside = |section, matches| {
        gateway("edge", two) + &one("first", "http", "{path: {value: /api}}") + &one("second", section, matches)
    };
    let grpc = |method: &str| {
        let rule = |method, name| {
            format!(
                "{{matches: [{{method: {{service: a.B, method: {method}}}}}], backendRefs: [{{name: {name}, port: 1}}]}}"
            )
        };
        gateway_object("GRPCRoute", "rpc", &format!("rules: [{}, {}]", rule("Get", "one"), rule(method, "two")))
    };
    let shadowed = "warning route-match-shadowed";
    let rows = [
        (beside("http", "{path: {type: PathPrefix, value: /api/}}"), shadowed),
        (beside("alt", "{path: {value: /api}}"), ""),
        (beside("http", "{path: {type: Exact, value: /api}}"), ""),
        (beside("http", "{path: {value: /api}, method: GET}"), ""),
        (beside("http", "{path: {value: /api}, headers: [{name: track, value: next}]}"), ""),
        (grpc("Get"), shadowed),
        (grpc("Put"), ""),
    ];
    assert_verdicts(&[], &rows);
}
