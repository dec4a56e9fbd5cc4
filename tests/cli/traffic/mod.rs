//! The traffic rules, in the shapes that their pages do not show.

mod gateways;
mod ingresses;
mod policies;
mod services;

use rayon::prelude::*;

use crate::project::{Project, text};

const COMPLETE: &[&str] = &["--complete"];
const HTTP_PORT: &str = "ports: [{name: http, containerPort: 8080}]";

/// `name` may be `NAMESPACE/NAME`, and may go on with further entries of `metadata`.
fn object(version: &str, kind: &str, name: &str, body: &str) -> String {
    let metadata = match name.split_once('/').filter(|(namespace, _)| !namespace.contains(' ')) {
        Some((namespace, name)) => format!("namespace: {namespace}, name: {name}"),
        None => format!("name: {name}"),
    };
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{{metadata}}}\n{body}\n")
}

fn with_spec(version: &str, kind: &str, name: &str, spec: &str) -> String {
    object(version, kind, name, &format!("spec: {{{spec}}}"))
}

/// `spec`, `pod` and `container` are further entries at each level; the first two end in a comma.
fn workload(kind: &str, name: &str, labels: &str, [spec, pod, container]: [&str; 3]) -> String {
    let image = name.rsplit('/').next().and_then(|name| name.split('-').next()).unwrap_or_default();
    let pod = format!("{pod} containers: [{{name: main, image: '{image}:1', {container}}}]");
    let (version, selector) = match kind {
        "Job" => ("batch/v1", String::new()),
        _ => ("apps/v1", format!("selector: {{matchLabels: {{{labels}}}}},")),
    };
    with_spec(
        version,
        kind,
        name,
        &format!("{spec} {selector} template: {{metadata: {{labels: {{{labels}}}}}, spec: {{{pod}}}}}"),
    )
}

fn deployment(name: &str, labels: &str, container: &str) -> String {
    workload("Deployment", name, labels, ["", "", container])
}

fn service(name: &str, selector: &str, ports: &str) -> String {
    with_spec("v1", "Service", name, &format!("selector: {{{selector}}}, ports: [{ports}]"))
}

/// A Deployment on port 8080 behind a Service on port 80, both labelled `app: web`.
fn web(name: &str) -> String {
    deployment(name, "app: web", HTTP_PORT) + &service(name, "app: web", "{name: http, port: 80, targetPort: http}")
}

fn namespace(name: &str) -> String {
    object("v1", "Namespace", name, "")
}

fn gateway_object(kind: &str, name: &str, spec: &str) -> String {
    with_spec("gateway.networking.k8s.io/v1", kind, name, spec)
}

/// With its class.
fn gateway(name: &str, listeners: &str) -> String {
    gateway_object("GatewayClass", "istio", "controllerName: istio.io/gateway-controller")
        + &gateway_object("Gateway", name, &format!("gatewayClassName: istio, listeners: [{listeners}]"))
}

fn route(kind: &str, name: &str, parent: &str, backend: &str) -> String {
    gateway_object(kind, name, &format!("parentRefs: [{{{parent}}}], rules: [{{backendRefs: [{{{backend}}}]}}]"))
}

/// The errors and warnings of the traffic stage, as `severity rule`, joined by commas. The files must parse.
fn verdict(project: &Project, arguments: &[&str]) -> String {
    let found = project.diagnostics(arguments);
    let ours = found.iter().filter(|it| matches!(text(it, "stage"), "render" | "traffic"));
    ours.map(|it| format!("{} {}", text(it, "severity"), text(it, "rule"))).collect::<Vec<_>>().join(", ")
}

/// Each row is the manifests and their verdict.
#[track_caller]
fn assert_verdicts(arguments: &[&str], rows: &[(String, &str)]) {
    let judge = |(manifests, expected): &(String, &str)| {
        let found = verdict(&Project::with(&[("app.yaml", manifests)]), arguments);
        (found != *expected).then(|| format!("expected `{expected}`, found `{found}` in\n{manifests}"))
    };
    let wrong: Vec<_> = rows.par_iter().filter_map(judge).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
