use super::{assert_twins, object, orders};
use crate::project::Project;

const WARNING: &str = "warning operator-reference";
const NOTE: &str = "note operator-reference";

#[test]
fn an_issuer_is_sought_by_kind_and_group() {
    let spec = "spec: {secretName: tls, dnsNames: [example.com], issuerRef: {kind: ClusterIssuer, name: public}}";
    let manifests = object("cert-manager.io/v1 ClusterIssuer public", "spec: {selfSigned: {}}")
        + &object("cert-manager.io/v1 Certificate web", spec);
    assert_twins(
        &manifests,
        &[
            ("public", "pubilc", WARNING),
            ("kind: ClusterIssuer, ", "", WARNING),
            ("public", "vault", NOTE),
            ("name: public", "name: pubilc, group: example.com", ""),
            ("public", "'${ISSUER}'", ""),
            ("dnsNames: [example.com], ", "", "warning operator-refuses"),
        ],
    );
}

#[test]
fn a_store_needs_its_login() {
    let login = "spec: {provider: {doppler: {auth: {secretRef: {dopplerToken: {name: login, key: token}}}}}}";
    let manifests = object("v1 Secret login", "stringData: {token: made-up}")
        + &object("external-secrets.io/v1 SecretStore doppler", login)
        + &object("external-secrets.io/v1 ExternalSecret web", "spec: {secretStoreRef: {name: doppler}}");
    assert_twins(
        &manifests,
        &[("login", "logn", WARNING), ("key: token", "key: id", WARNING), ("doppler", "dopler", WARNING)],
    );
}

#[test]
fn monitors_name_a_port_of_what_they_select() {
    let spec = "spec: {selector: {matchLabels: {app: orders}}, endpoints: [{port: http}]}";
    assert_twins(
        &(orders() + &object("monitoring.coreos.com/v1 ServiceMonitor web", spec)),
        &[
            ("http", "metrics", WARNING),
            ("{port: http}", "{port: http}, {port: metrics}", NOTE),
            ("app: orders", "app: billing", NOTE),
            (
                "Service\nmetadata: {name: orders, namespace: shop, labels: {app: orders}}",
                "Service\nmetadata: {name: orders, namespace: shop}",
                WARNING,
            ),
        ],
    );
    let of_pods = object("monitoring.coreos.com/v1 PodMonitor web", &spec.replace("endpoints", "podMetricsEndpoints"));
    assert_twins(&(orders() + &of_pods), &[("http", "metrics", WARNING), ("http", "http-envoy-prom", "")]);
}

#[test]
fn a_virtual_service_names_hosts_ports_subsets_and_gateways() {
    let destination = "{host: orders, subset: v1, port: {number: 80}}";
    let spec = format!("spec: {{gateways: [mesh, shop/edge], http: [{{route: [{{destination: {destination}}}]}}]}}");
    let subsets = "spec: {host: orders.shop.svc.cluster.local, subsets: [{name: v1}]}";
    let manifests = orders()
        + &object("networking.istio.io/v1 Gateway edge", "spec: {}")
        + &object("networking.istio.io/v1 DestinationRule orders", subsets)
        + &object("networking.istio.io/v1 VirtualService orders", &spec);
    assert_twins(
        &manifests,
        &[
            ("subset: v1", "subset: v2", WARNING),
            ("80", "8080", WARNING),
            ("orders, subset: v1", "ordres", WARNING),
            ("shop/edge", "other/edge", WARNING),
            ("orders, subset: v1", "api.example.com", ""),
        ],
    );
}

#[test]
fn an_ingress_route_names_a_service_and_its_port() {
    let spec = "spec: {routes: [{match: 'Host(`a`)', services: [{name: orders, port: http}]}]}";
    assert_twins(
        &(orders() + &object("traefik.io/v1alpha1 IngressRoute web", spec)),
        &[("http", "8080", WARNING), ("orders", "order", WARNING), ("orders", "api@internal", "")],
    );
}

#[test]
fn snippets_of_a_manual_are_not_held_against_each_other() {
    let store = object("external-secrets.io/v1 SecretStore vault", "");
    let user = object("external-secrets.io/v1 ExternalSecret web", "spec: {secretStoreRef: {name: valut}}");
    let project = Project::with(&[("store.yaml", &store), ("user.yaml", &user)]);
    let is_warned = || project.findings(&[]).contains(&format!("{WARNING} user.yaml:5"));
    assert!(is_warned());
    project.write("other-store.yaml", &store);
    assert!(!is_warned());
}

#[test]
fn a_secret_that_the_same_file_makes_under_a_like_name_outweighs_a_gap() {
    let provider = "spec: {credentials: {source: Secret, secretRef: {name: shop-db-login, namespace: shop}}}";
    for (made, count) in [("shop-db-login", 0), ("shop-login", 1), ("shop-cache-login", 0)] {
        let manifests = object("sql.crossplane.io/v1alpha1 ProviderConfig db", provider)
            + &object("external-secrets.io/v1 ExternalSecret login", &format!("spec: {{target: {{name: {made}}}}}"));
        let kustomization = "resources: [app.yaml, 'https://example.com/org/repo//base']\n";
        let findings = Project::with(&[("kustomization.yaml", kustomization), ("app.yaml", &manifests)]).findings(&[]);
        assert!(findings.len() == count && findings.iter().all(|found| found.starts_with(WARNING)), "{findings:?}");
    }
}

#[test]
fn a_tls_policy_needs_its_authority_of_a_real_kind() {
    let validation = "{hostname: a.example.com, caCertificateRefs: [{group: '', kind: ConfigMap, name: authority}]}";
    let policy =
        format!("spec: {{targetRefs: [{{group: '', kind: Service, name: orders}}], validation: {validation}}}");
    let manifests = orders()
        + &object("v1 ConfigMap authority", "data: {ca.crt: text}")
        + &object("gateway.networking.k8s.io/v1 BackendTLSPolicy orders", &policy);
    let faults =
        [("authority", "authorty", WARNING), ("kind: ConfigMap", "kind: Configmap", "warning reference-kind-unknown")];
    assert_twins(&manifests, &faults);
}
