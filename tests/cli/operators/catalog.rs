use super::{assert_twins, object};
use crate::project::Project;

fn repository() -> String {
    let spec =
        "spec: {interval: 1h, url: 'https://example.com/a', provider: github, ref: {branch: main}, suspend: false}";
    object("source.toolkit.fluxcd.io/v1 GitRepository apps", spec)
}

#[test]
fn slips_warn_and_what_may_be_newer_is_a_note() {
    assert_twins(
        &repository(),
        &[
            ("branch", "brnach", "warning unknown-field"),
            ("ref: {branch: main}", "branch: main", "warning unknown-field"),
            ("}, suspend: false", ", suspend: false}", "warning unknown-field"),
            ("suspend: false", "suspend: 'false'", "warning wrong-type"),
            ("github", "GitHub", "warning crd-violation"),
            ("interval: 1h, ", "", "note crd-violation"),
            ("GitRepository", "GitRepositroy", "warning unknown-kind"),
            ("toolkit", "tolkit", "warning unserved-api-version"),
            ("suspend", "hibernate", "note unknown-field"),
            ("github", "codeberg", "note crd-violation"),
            // A list is no slip for a mapping.
            ("ref: {branch: main}", "refs: [main]", "note unknown-field"),
            ("suspend: false", "suspend: '${PAUSED}'", ""),
            ("GitRepository", "SvnRepository", ""),
            ("/v1", "/v9", ""),
        ],
    );
}

#[test]
fn envoy_gateway_is_in_the_catalog() {
    let spec = "spec: {timeout: {http: {connectionIdleTimeout: 5s}}}";
    let policy = object("gateway.envoyproxy.io/v1alpha1 BackendTrafficPolicy web", spec);
    assert_twins(&policy, &[("connectionIdle", "idle", "warning unknown-field")]);
}

#[test]
fn the_catalog_counts_as_a_check_and_never_fails_a_run() {
    let project = Project::with(&[("app.yaml", &repository().replace("false", "[]"))]);
    let run = project.run(&["check", "--format", "json"]);
    assert_eq!((run.status, run.json()["summary"]["uncheckedObjects"].as_u64()), (0, Some(0)));
    assert!(project.findings(&["--complete"]).contains(&"warning wrong-type app.yaml:5".to_owned()));
}

#[test]
fn a_crd_at_hand_wins_over_the_catalog() {
    let crd = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: gitrepositories.source.toolkit.fluxcd.io}
spec:
  group: source.toolkit.fluxcd.io
  scope: Namespaced
  names: {kind: GitRepository, plural: gitrepositories}
  versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";
    let project = Project::with(&[("crd.yaml", crd), ("app/app.yaml", &repository().replace("branch", "brnach"))]);
    assert_eq!(project.findings(&["--cluster", "crd.yaml", "app"]), [""; 0]);
}

#[test]
fn operators_refuse_more_than_their_types() {
    const REFUSED: &str = "warning operator-refuses";
    let rules = object("monitoring.coreos.com/v1 PrometheusRule web", "spec: {groups: [{name: a}, {name: b}]}");
    assert_twins(&rules, &[("name: b", "name: a", REFUSED)]);
    let policy = object("crd.projectcalico.org/v1 NetworkPolicy web", "spec: {selector: \"app == 'web'\"}");
    assert_twins(&policy, &[("==", "=", REFUSED)]);
    let spec = "spec: {telemetry: {accessLog: {settings: [{format: {type: Text, text: x}}]}}}";
    assert_twins(&object("gateway.envoyproxy.io/v1alpha1 EnvoyProxy edge", spec), &[("Text", "JSON", REFUSED)]);
    let routes = object("networking.istio.io/v1 VirtualService web", "spec: {hosts: [a.example.com, b.example.com]}");
    assert_twins(&routes, &[("b.example", "a.example", REFUSED)]);
}
