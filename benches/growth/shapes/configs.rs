//! Many references to one large object.

use super::objects::{definition_and_resource, deployment_with, object, policy};
use super::{Project, Shape};

fn add_key(project: &mut Project, kind: &str, index: usize) {
    project.append("app/shared.yaml", &object("v1", kind, "shared", "data:"), format!("  key{index}: dmFsdWUK"));
}

fn reader(index: usize, source: &str, key: &str) -> String {
    let variables = format!("env: [{{name: A, valueFrom: {{{source}: {{name: shared, key: {key}}}}}}}]");
    deployment_with(&format!("a{index}"), "", &variables)
}

fn mounter(index: usize, key: &str) -> String {
    let mounts = format!("volumeMounts: [{{name: files, mountPath: /etc/app, subPath: {key}}}]");
    deployment_with(&format!("a{index}"), "volumes: [{name: files, configMap: {name: shared}}]", &mounts)
}

pub const SHAPES: &[Shape] = &[
    ("keys of one Secret", |project, index| {
        add_key(project, "Secret", index);
        project.add(reader(index, "secretKeyRef", &format!("key{index}")));
    }),
    ("keys that one ConfigMap lacks", |project, index| {
        add_key(project, "ConfigMap", index);
        project.add(reader(index, "configMapKeyRef", &format!("key{index}x")));
    }),
    ("files of one ConfigMap", |project, index| {
        add_key(project, "ConfigMap", index);
        project.add(mounter(index, &format!("key{index}")));
    }),
    ("files that one ConfigMap lacks", |project, index| {
        add_key(project, "ConfigMap", index);
        project.add(mounter(index, &format!("key{index}x")));
    }),
    ("scripts of one ConfigMap", |project, index| {
        add_key(project, "ConfigMap", index);
        let container = format!("volumeMounts: [{{name: files, mountPath: /app}}]\n        command: [/app/key{index}]");
        let volumes = "volumes: [{name: files, configMap: {name: shared, defaultMode: 0755}}]";
        project.add(deployment_with(&format!("a{index}"), volumes, &container));
    }),
    ("one ConfigMap that all read whole", |project, index| {
        add_key(project, "ConfigMap", index);
        if index == 0 {
            project.add(policy("closed", "podSelector: {}, policyTypes: [Egress]"));
        }
        let container = format!("envFrom: [{{configMapRef: {{name: shared}}}}]\n        args: ['$(KEY{index}X)']");
        project.add(deployment_with(&format!("a{index}"), "", &container).replace("{port: http}", "{port: 8090}"));
    }),
    ("ConfigMaps that are not there", |project, index| {
        project.add(object("v1", "ConfigMap", &format!("settings-{index}"), "data: {mode: fast}"));
        let container = format!("envFrom: [{{configMapRef: {{name: setings-{index}}}}}]");
        project.add(deployment_with(&format!("a{index}"), "", &container));
    }),
    ("CRDs of one group", |project, index| {
        definition_and_resource(index).iter().for_each(|object| project.add(object));
    }),
    ("Jobs past one quota", |project, index| {
        if index == 0 {
            project.add(object("v1", "ResourceQuota", "all", "spec: {hard: {requests.cpu: '1000'}}"));
        }
        project.add(deployment_with(&format!("a{index}"), "", ""));
        let container = "{name: job, image: 'example.com/job:1.0', resources: {requests: {cpu: '2000'}}}";
        let spec = format!("spec: {{template: {{spec: {{restartPolicy: Never, containers: [{container}]}}}}}}");
        project.add(object("batch/v1", "Job", &format!("j{index}"), &spec));
    }),
];
