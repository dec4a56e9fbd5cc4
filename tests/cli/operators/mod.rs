//! Custom resources without their CRD, and what is known about common operators, images and drivers.

mod catalog;
mod references;
mod well_known;

use crate::project::{Project, text};

/// Rules that have something to say about nearly every small example.
const GENERAL_ADVICE: [&str; 4] = ["missing-namespace", "no-requests", "no-readiness-probe", "plain-secret"];

/// `head` is an `apiVersion`, a kind and a name. It is in the namespace `shop`.
fn object(head: &str, body: &str) -> String {
    let [api_version, kind, name] = head.split(' ').collect::<Vec<_>>()[..] else { panic!("three words: {head}") };
    let metadata = format!("{{name: {name}, namespace: shop, labels: {{app: {name}}}}}");
    format!("---\napiVersion: {api_version}\nkind: {kind}\nmetadata: {metadata}\n{body}\n")
}

/// A Pod and a Service named `orders`, with the port `http`.
fn orders() -> String {
    let container = "{name: app, image: 'example.com/app:1', ports: [{name: http, containerPort: 8080}]}";
    object("v1 Pod orders", &format!("spec: {{containers: [{container}]}}"))
        + &object(
            "v1 Service orders",
            "spec: {selector: {app: orders}, ports: [{name: http, port: 80, targetPort: http}]}",
        )
}

/// `severity rule` of each finding, for the manifests of one kustomization.
fn verdicts(manifests: &str) -> Vec<String> {
    let project = Project::with(&[("kustomization.yaml", "resources: [app.yaml]\n"), ("app.yaml", manifests)]);
    let mut found = project.diagnostics(&["--advice"]);
    found.retain(|finding| !GENERAL_ADVICE.contains(&text(finding, "rule")));
    found.iter().map(|finding| format!("{} {}", text(finding, "severity"), text(finding, "rule"))).collect()
}

/// `healthy` gets no finding, and with each replacement it gets that one alone.
#[track_caller]
fn assert_twins(healthy: &str, faults: &[(&str, &str, &str)]) {
    assert_eq!(verdicts(healthy), [""; 0], "{healthy}");
    for (old, new, expected) in faults {
        let position = healthy.rfind(old).unwrap_or_else(|| panic!("no `{old}` in {healthy}"));
        let changed = [&healthy[..position], new, &healthy[position + old.len()..]].concat();
        assert_eq!(verdicts(&changed).join(", "), *expected, "{old} -> {new}");
    }
}
