//! NetworkPolicies.

use super::*;

const FROM_INFRA: &str = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: infra}}";

fn policy(spec: &str) -> String {
    with_spec(
        "networking.k8s.io/v1",
        "NetworkPolicy",
        "shop/web",
        &format!("podSelector: {{matchLabels: {{app: web}}}}, {spec}"),
    )
}

/// The Service `web` behind a Gateway of another namespace, with a policy of this one ingress rule.
fn routed(rule: &str) -> String {
    web("shop/web")
        + &gateway("infra/edge", "{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}")
        + &route("HTTPRoute", "shop/web", "name: edge, namespace: infra", "name: web, port: 80")
        + &policy(&format!("policyTypes: [Ingress], ingress: [{rule}]"))
}

#[test]
fn a_routed_port_must_be_allowed_from_the_gateway() {
    let blocked = "warning network-policy-blocks-service";
    let cilium = with_spec("cilium.io/v2", "CiliumNetworkPolicy", "shop/more", "endpointSelector: {}");
    let rows = [
        (routed("{}"), ""),
        (routed(&format!("{{from: [{{{FROM_INFRA}}}]}}")), ""),
        (routed("{ports: [{port: 8000, endPort: 9000}]}"), ""),
        (routed("{from: [{ipBlock: {cidr: 10.0.0.0/8}}]}"), ""),
        (routed("{from: [{podSelector: {}}]}"), blocked),
        (routed(&format!("{{from: [{{{}}}]}}", FROM_INFRA.replace("infra", "billing"))), blocked),
        (routed(""), blocked),
        (routed("") + &cilium, ""),
    ];
    assert_verdicts(COMPLETE, &rows);
    assert_verdicts(&[], &[(routed(""), ""), (routed("{ports: [{port: 3000}]}"), blocked)]);
}

#[test]
fn a_peer_is_reported_only_beside_a_near_miss() {
    let from = |peer: &str| web("shop/web") + &policy(&format!("ingress: [{{from: [{{{peer}}}]}}]"));
    let (proxy, of_proxy) = (deployment("infra/proxy", "app: proxy", ""), "podSelector: {matchLabels: {app: proxy}}");
    let (missed, by_name) =
        ("warning network-policy-selects-nothing", "namespaceSelector: {matchLabels: {name: infra}}");
    let leaked = "namespaceSelector: {}, podSelector: {matchLabels: {app: proxy, team: shop}}";
    let rows = [
        (from(of_proxy), ""),
        (from(of_proxy) + &proxy, missed),
        (from(&format!("{FROM_INFRA}, {of_proxy}")) + &proxy, ""),
        (from(leaked) + &proxy, missed),
        (from(by_name), ""),
        (from(by_name) + &namespace("infra"), missed),
        (from(by_name) + &namespace("infra, labels: {name: infra}"), ""),
    ];
    assert_verdicts(&[], &rows);
}

#[test]
fn a_slip_in_a_selector_is_the_only_finding() {
    let deny = with_spec("networking.k8s.io/v1", "NetworkPolicy", "shop/deny", "podSelector: {}");
    let manifests =
        routed("{}").replace("podSelector: {matchLabels: {app: web}}", "podSelector: {matchLabels: {app: wbe}}");
    assert_verdicts(COMPLETE, &[(manifests + &deny, "warning network-policy-selects-nothing")]);
}

#[test]
fn dns_needs_udp_to_kube_system() {
    let egress = |rule: &str| {
        deployment("shop/web", "app: web", "args: ['https://example.com']")
            + &policy(&format!("policyTypes: [Egress], egress: [{rule}]"))
    };
    let to = |peer: &str| egress(&format!("{{to: [{{{peer}}}], ports: [{{port: 53, protocol: UDP}}]}}"));
    let blocked = "warning network-policy-blocks-dns";
    let rows = [
        (egress(""), blocked),
        (egress("").replace("https://example.com", "10.0.0.1:80"), ""),
        (egress("{to: [{namespaceSelector: {}}]}"), ""),
        (to(&FROM_INFRA.replace("infra", "kube-system")), ""),
        (to("podSelector: {matchLabels: {k8s-app: kube-dns}}"), blocked),
        (to("namespaceSelector: {matchLabels: {name: kube-system}}"), blocked),
        (to("ipBlock: {cidr: 169.254.20.10/32}"), ""),
    ];
    assert_verdicts(COMPLETE, &rows);
    assert_verdicts(&[], &[(egress(""), ""), (egress("{ports: [{port: 53}]}"), blocked)]);
}

#[test]
fn a_call_needs_the_consent_of_both_ends() {
    let calling = |port: u16| {
        let rules = format!(
            "{{ports: [{{port: 53, protocol: UDP}}]}}, {{to: [{{podSelector: {{}}}}], ports: [{{port: {port}}}]}}"
        );
        deployment("shop/web", "app: web", "env: [{name: API_URL, value: 'http://api'}]")
            + &deployment("shop/api", "app: api", HTTP_PORT)
            + &service("shop/api", "app: api", "{port: 80, targetPort: http}")
            + &policy(&format!("policyTypes: [Egress], egress: [{rules}]"))
    };
    let (blocked, deny) = (
        "warning network-policy-blocks-call",
        with_spec("networking.k8s.io/v1", "NetworkPolicy", "shop/deny", "podSelector: {}"),
    );
    assert_verdicts(&[], &[(calling(8080), ""), (calling(80), blocked), (calling(8080) + &deny, "")]);
    assert_verdicts(COMPLETE, &[(calling(8080) + &deny, blocked)]);
}
