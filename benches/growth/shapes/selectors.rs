//! Selectors that match many workloads, or that have no plain label to go by.

use super::Shape;
use super::objects::{app, autoscaler, budget, deployment, deployment_with, in_namespace, object, policy, service};

fn expression(key: &str, operator: &str, values: &str) -> String {
    format!("matchExpressions: [{{key: {key}, operator: {operator}, values: [{values}]}}]")
}

pub const SHAPES: &[Shape] = &[
    ("Services that select all", |project, index| {
        project.add(deployment(&format!("a{index}")));
        project.add(service(&format!("a{index}"), "tier: web", "http"));
    }),
    ("Services that select all, each for another port", |project, index| {
        let port = (10_000 + index).to_string();
        project.add(deployment(&format!("a{index}")).replace("8080", &port));
        project.add(service(&format!("a{index}"), "tier: web", &port));
    }),
    ("Services that select all, for a wrong number", |project, index| {
        project.add(deployment(&format!("a{index}")).replace("{port: http}", "{port: 8090}"));
        project.add(service(&format!("a{index}"), "tier: web", "9090"));
    }),
    ("Services that select all, for a wrong name", |project, index| {
        project.add(deployment(&format!("a{index}")));
        project.add(service(&format!("a{index}"), "tier: web", "web"));
    }),
    ("Services that select nothing", |project, index| {
        project.add(deployment(&format!("a{index}")));
        project.add(service(&format!("a{index}"), &format!("app: a{index}, tier: api"), "http"));
    }),
    ("Services for one Pod of a StatefulSet", |project, index| {
        project.add(deployment(&format!("a{index}")).replace("Deployment", "StatefulSet"));
        let selector = format!("statefulset.kubernetes.io/pod-name: a{index}-0");
        project.add(service(&format!("a{index}"), &selector, "http"));
    }),
    ("budgets that select all", |project, index| {
        project.add(deployment(&format!("a{index}")));
        project.add(budget(&format!("a{index}"), "matchLabels: {tier: web}"));
    }),
    ("budgets and policies with In", |project, index| {
        let selector = expression("app", "In", &format!("a{index}, b{index}"));
        project.add(app(&format!("a{index}")));
        project.add(budget(&format!("a{index}"), &selector));
        let ingress = format!("ingress: [{{from: [{{podSelector: {{{selector}}}}}]}}]");
        project.add(policy(&format!("a{index}"), &format!("podSelector: {{{selector}}}, {ingress}")));
    }),
    ("budgets and policies with Exists", |project, index| {
        let selector = expression(&format!("role{index}"), "Exists", "");
        project.add(app(&format!("a{index}")).replace("tier: web", &format!("role{index}: x")));
        project.add(budget(&format!("a{index}"), &selector));
        project.add(policy(&format!("a{index}"), &format!("podSelector: {{{selector}}}")));
    }),
    ("budgets and policies with one NotIn", |project, index| {
        let selector = expression("tier", "NotIn", "db");
        project.add(app(&format!("a{index}")));
        project.add(budget(&format!("a{index}"), &selector));
        project.add(policy(&format!("a{index}"), &format!("podSelector: {{{selector}}}")));
    }),
    ("scaled Deployments with In", |project, index| {
        let selector = expression("app", "In", &format!("a{index}"));
        project.add(deployment(&format!("a{index}")).replace(&format!("matchLabels: {{app: a{index}}}"), &selector));
        project.add(autoscaler(&format!("a{index}"), &format!("a{index}")));
    }),
    ("scaled Deployments that select all", |project, index| {
        let own = format!("matchLabels: {{app: a{index}}}");
        project.add(deployment(&format!("a{index}")).replace(&own, "matchLabels: {tier: web}"));
        project.add(autoscaler(&format!("a{index}"), &format!("a{index}")));
    }),
    ("autoscalers of one Deployment", |project, index| {
        project.add(deployment(&format!("a{index}")));
        project.add(autoscaler(&format!("a{index}"), "a0"));
    }),
    ("one application in many namespaces", |project, index| {
        let objects = [
            deployment_with("web", "", "envFrom: [{configMapRef: {name: web}}, {secretRef: {name: login}}]"),
            service("web", "app: web", "http"),
            object("v1", "ConfigMap", "web", "data: {mode: fast}"),
            object("v1", "ResourceQuota", "web", "spec: {hard: {pods: '10'}}"),
            object("external-secrets.io/v1", "ExternalSecret", "login", "spec: {dataFrom: [{extract: {key: a}}]}"),
            budget("web", "matchLabels: {app: web}"),
            autoscaler("web", "web"),
            policy("web", "podSelector: {}, ingress: [{}]"),
        ];
        project.add(in_namespace(&format!("team{index}"), objects.join("\n---\n")));
    }),
];
