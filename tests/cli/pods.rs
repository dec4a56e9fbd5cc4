//! Small workloads for the tests of the startup and probes rules.

use crate::project::{Project, text};

const KINDS: [&str; 6] = ["Pod", "Deployment", "StatefulSet", "DaemonSet", "Job", "CronJob"];

/// A workload named `web` around a Pod's `spec`, which is given as the entries of a flow mapping.
pub fn workload(kind: &str, pod: &str) -> String {
    let template = |more| format!("template: {{metadata: {{labels: {{app: web}}}}, spec: {{{pod}{more}}}}}");
    let (version, spec) = match kind {
        "Pod" => ("v1", pod.to_owned()),
        "Job" => ("batch/v1", template(", restartPolicy: Never")),
        "CronJob" => (
            "batch/v1",
            format!("schedule: '@daily', jobTemplate: {{spec: {{{}}}}}", template(", restartPolicy: Never")),
        ),
        _ => ("apps/v1", format!("selector: {{matchLabels: {{app: web}}}}, {}", template(""))),
    };
    object(version, kind, "web", &format!("spec: {{{spec}}}"))
}

pub fn object(version: &str, kind: &str, name: &str, body: &str) -> String {
    format!("---\napiVersion: {version}\nkind: {kind}\nmetadata: {{name: {name}}}\n{body}\n")
}

/// A container named `app` with these further entries.
pub fn container(entries: &str) -> String {
    format!("{{name: app, image: 'example.com/app:1', {entries}}}")
}

/// A Deployment of one container.
pub fn deployment(entries: &str) -> String {
    workload("Deployment", &format!("containers: [{}]", container(entries)))
}

/// The errors and warnings of the two stages, as `severity rule`, joined by commas.
pub fn verdict_in(project: &Project, arguments: &[&str]) -> String {
    let found = project.diagnostics(arguments);
    let ours = found.iter().filter(|it| matches!(text(it, "stage"), "render" | "startup" | "probes"));
    ours.map(|it| format!("{} {}", text(it, "severity"), text(it, "rule"))).collect::<Vec<_>>().join(", ")
}

pub fn verdict(manifests: &str, arguments: &[&str]) -> String {
    verdict_in(&Project::with(&[("app.yaml", manifests)]), arguments)
}

/// Checks each row's first text, made into manifests, against the verdict in its second.
#[track_caller]
pub fn assert_verdicts(arguments: &[&str], manifests: impl Fn(&str) -> String, rows: &[(&str, &str)]) {
    let judged = rows.iter().map(|(input, expected)| (input, expected, verdict(&manifests(input), arguments)));
    let wrong: Vec<_> = judged.filter(|(_, expected, found)| **expected != found).collect();
    assert!(wrong.is_empty(), "input, expected and found: {wrong:#?}");
}

/// The container in every kind of workload, as a main container and as a sidecar.
pub fn in_every_shape(entries: &str) -> impl Iterator<Item = String> {
    let sidecar = container(&format!("restartPolicy: Always, {entries}"));
    let pods = [
        format!("containers: [{}]", container(entries)),
        format!("initContainers: [{sidecar}], containers: [{{name: main, image: 'example.com/main:1'}}]"),
    ];
    KINDS.into_iter().flat_map(move |kind| pods.clone().map(|pod| workload(kind, &pod)))
}
