//! Which units are found, and what they are made of.

mod application_sets;
mod argo;
mod context;
mod examples;
mod flux;
mod flux_graph;
mod quiet;
mod releases;
mod walk;

use crate::pods::{deployment, object};
use crate::project::{Project, text};

const NONE: [&str; 0] = [];

/// A Deployment `web`, all of whose `spec` is on line 5. It is refused when it asks for more than 256Mi.
fn web(memory: &str) -> String {
    deployment(&format!("resources: {{requests: {{memory: '{memory}'}}, limits: {{memory: 256Mi}}}}"))
}

/// The same, reading the ConfigMap `settings`.
fn reader() -> String {
    deployment("env: [{name: A, valueFrom: {configMapKeyRef: {name: settings, key: a}}}]")
}

fn config_map(name: &str, data: &str) -> String {
    object("v1", "ConfigMap", name, &format!("data: {{{data}}}"))
}

/// `web` with one more entry in its `spec`.
fn web_with(entry: &str) -> String {
    web("1Mi").replacen("spec: {", &format!("spec: {{{entry}, "), 1)
}

/// `web` with another selector, which cannot be changed in place.
fn relabelled_web() -> String {
    web("1Mi").replace("app: web", "app: shop")
}

/// Each error and warning as `severity rule file: units`.
fn findings(project: &Project, arguments: &[&str]) -> Vec<String> {
    let describe = |it: &serde_json::Value| {
        let units: Vec<_> = it["units"].as_array().into_iter().flatten().filter_map(|unit| unit.as_str()).collect();
        format!("{} {} {}: {}", text(it, "severity"), text(it, "rule"), text(&it["location"], "file"), units.join(", "))
    };
    project.diagnostics(arguments).iter().map(describe).collect()
}

/// The files that have an error.
fn faulty(project: &Project, arguments: &[&str]) -> Vec<String> {
    let errors = project.diagnostics(arguments).into_iter().filter(|it| text(it, "severity") == "error");
    errors.map(|it| text(&it["location"], "file").to_owned()).collect()
}

fn gaps(project: &Project, arguments: &[&str]) -> Vec<String> {
    let report = project.run(&[&["check", "--format", "json"], arguments].concat()).json();
    let gaps = report["summary"]["partlyChecked"].as_array().into_iter().flatten();
    gaps.map(|gap| format!("{}: {}", text(gap, "unit"), text(gap, "reason"))).collect()
}
