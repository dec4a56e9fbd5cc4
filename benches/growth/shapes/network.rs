//! Policies and routes.

use super::Shape;
use super::objects::{app, deployment, deployment_with, gateway, ingress, ingress_rule, policy, route, service};

/// It calls the one that was added before it.
fn caller(index: usize, selector: &str) -> String {
    let variables = format!("env: [{{name: URL, value: 'http://a{}:80'}}]", index.saturating_sub(1));
    let name = format!("a{index}");
    format!("{}\n---\n{}", deployment_with(&name, "", &variables), service(&name, selector, "http"))
}

fn peer(index: usize) -> String {
    format!("[{{podSelector: {{matchLabels: {{app: a{index}}}}}}}]")
}

const DNS: &str = "{ports: [{port: 53, protocol: UDP}]}";

pub const SHAPES: &[Shape] = &[
    ("policies for all Pods", |project, index| {
        project.add(caller(index, &format!("app: a{index}")));
        // No policy lets the calls of every fifth one in.
        let (from, to) = (peer(index - usize::from(index % 5 == 4)), peer(index));
        let rules = format!("ingress: [{{from: {from}, ports: [{{port: 8080}}]}}], egress: [{{to: {to}}}, {DNS}]");
        project.add(policy(&format!("p{index}"), &format!("podSelector: {{}}, {rules}")));
    }),
    ("policies for all Pods, without DNS", |project, index| {
        project.add(caller(index, &format!("app: a{index}")));
        project.add(policy(&format!("p{index}"), &format!("podSelector: {{}}, egress: [{{to: {}}}]", peer(index))));
    }),
    ("policies and Services for all Pods", |project, index| {
        project.add(caller(index, "tier: web"));
        project.add(policy(&format!("p{index}"), &format!("podSelector: {{}}, ingress: [{{from: {}}}]", peer(index))));
    }),
    ("one Ingress for all Services", |project, index| {
        project.add(app(&format!("a{index}")));
        project.add(policy(&format!("p{index}"), &format!("podSelector: {{matchLabels: {{app: a{index}}}}}")));
        project.append(
            "app/ingress.yaml",
            &ingress("all", ""),
            ingress_rule(&format!("h{index}"), &format!("a{index}")),
        );
    }),
    ("Ingresses for one Service", |project, index| {
        project.add(if index == 0 { app("a0") } else { deployment(&format!("a{index}")) });
        project
            .add(ingress(&format!("i{index}"), &ingress_rule(&format!("h{}", index / 2), &format!("a{}", index % 2))));
    }),
    ("routes of one Gateway", |project, index| {
        if index == 0 {
            project.add(gateway());
        }
        project.add(app(&format!("a{index}")));
        project.add(route(&format!("r{index}"), &format!("h{}", index / 2), &format!("a{index}")));
    }),
];
