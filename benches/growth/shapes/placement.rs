//! Pods, volumes and Nodes.

use super::objects::{app, budget, cluster_object, deployment, deployment_with, in_namespace, ingress, ingress_rule};
use super::objects::{binding, definition_and_resource, gateway, node, object, policy, route};
use super::{DUMP, OBJECTS, Project, Shape};

const NODES: usize = 12;

fn add_few_nodes(project: &mut Project, index: usize) {
    (0..NODES).filter(|_| index == 0).for_each(|index| project.add_to(DUMP, node(index)));
}

fn add_claim(project: &mut Project, index: usize, gibibytes: usize) {
    let volumes = format!("volumes: [{{name: data, persistentVolumeClaim: {{claimName: c{index}}}}}]");
    project.add(deployment_with(&format!("a{index}"), &volumes, "volumeMounts: [{name: data, mountPath: /data}]"));
    let size = format!("resources: {{requests: {{storage: {gibibytes}Gi}}}}");
    let spec = format!("spec: {{storageClassName: '', accessModes: [ReadWriteOnce], {size}}}");
    project.add(object("v1", "PersistentVolumeClaim", &format!("c{index}"), &spec));
}

fn add_volume(project: &mut Project, index: usize, gibibytes: usize, rest: &str) {
    let spec = format!("spec: {{accessModes: [ReadWriteOnce], capacity: {{storage: {gibibytes}Gi}}, {rest}}}");
    project.add(cluster_object("v1", "PersistentVolume", &format!("v{index}"), &spec));
}

const NFS: &str = "nfs: {server: files, path: /data}";

fn apart_from(selector: &str) -> String {
    let term = format!("{{topologyKey: kubernetes.io/hostname, labelSelector: {{{selector}}}}}");
    format!("affinity: {{podAntiAffinity: {{requiredDuringSchedulingIgnoredDuringExecution: [{term}]}}}}")
}

fn add_running_pods(project: &mut Project, index: usize) {
    project.add_to(DUMP, node(index));
    for replica in 0..4 {
        let container = "{name: app, image: 'example.com/app:1.0', resources: {requests: {cpu: 100m}}}";
        let rest = format!("spec: {{nodeName: n{index}, containers: [{container}]}}\nstatus: {{phase: Running}}");
        project.add_to(DUMP, in_namespace("others", object("v1", "Pod", &format!("p{index}-{replica}"), &rest)));
    }
}

pub const SHAPES: &[Shape] = &[
    ("claims and volumes", |project, index| {
        add_few_nodes(project, index);
        add_claim(project, index, 1);
        add_volume(project, index, 1, NFS);
    }),
    ("claims and volumes of every size", |project, index| {
        add_claim(project, index, index + 1);
        add_volume(project, index, index + 1, NFS);
    }),
    ("more claims than volumes", |project, index| {
        add_claim(project, index, 2);
        add_volume(project, index, 1 + index % 2, NFS);
    }),
    ("claims and reserved volumes", |project, index| {
        add_claim(project, index, 1);
        add_volume(project, index, 1, &format!("{NFS}, claimRef: {{namespace: shop, name: c{index}}}"));
    }),
    ("claims and local volumes", |project, index| {
        add_few_nodes(project, index);
        add_claim(project, index, 1);
        let on_node = format!("{{key: kubernetes.io/hostname, operator: In, values: [n{}]}}", index % NODES);
        let affinity =
            format!("nodeAffinity: {{required: {{nodeSelectorTerms: [{{matchExpressions: [{on_node}]}}]}}}}");
        add_volume(project, index, 1, &format!("local: {{path: /data}}, {affinity}"));
    }),
    ("workloads with tolerations of their own", |project, index| {
        add_few_nodes(project, index);
        let tolerations = format!("tolerations: [{{key: team{index}, operator: Exists}}]");
        project.add(deployment_with(&format!("a{index}"), &tolerations, ""));
    }),
    ("workloads that keep apart, with In", |project, index| {
        add_few_nodes(project, index);
        let selector = format!("matchExpressions: [{{key: app, operator: In, values: [a{index}, b{index}]}}]");
        project.add(deployment_with(&format!("a{index}"), &apart_from(&selector), ""));
    }),
    ("workloads that fit no Node", |project, index| {
        add_few_nodes(project, index);
        project.add(deployment(&format!("a{index}")).replace("cpu: 10m", "cpu: '40'"));
    }),
    ("workloads with a priority of their own", |project, index| {
        add_few_nodes(project, index);
        project.add(cluster_object("scheduling.k8s.io/v1", "PriorityClass", &format!("p{index}"), "value: 10"));
        project.add(deployment_with(&format!("a{index}"), &format!("priorityClassName: p{}", index / 2 * 2), ""));
        project.add(deployment(&format!("b{index}")));
    }),
    ("one folder and a dump", |project, index| {
        add_running_pods(project, index);
        project.add(app(&format!("a{index}")));
    }),
    ("folders and a dump of Nodes and Pods", |project, index| {
        add_running_pods(project, index);
        project.add_to(&format!("apps/a{index}/objects.yaml"), app(&format!("a{index}")));
    }),
    ("folders and a dump of applications", |project, index| {
        let name = format!("old{index}");
        let selector = format!("matchLabels: {{app: {name}}}");
        let objects = [
            app(&name),
            budget(&name, &selector),
            policy(&name, &format!("podSelector: {{{selector}}}")),
            ingress(&name, &ingress_rule(&name, &name)),
            object("v1", "ResourceQuota", &name, "spec: {hard: {pods: '10'}}"),
        ];
        project.add_to(DUMP, in_namespace(&name, objects.join("\n---\n")));
        let name = format!("a{index}");
        let objects = [
            app(&name),
            budget(&name, &format!("matchLabels: {{app: b{index}}}")),
            policy(&name, &format!("podSelector: {{matchLabels: {{app: {name}}}}}")),
            ingress(&name, &ingress_rule(&format!("old{index}"), &name)),
        ];
        project.add_to(&format!("apps/{name}/objects.yaml"), objects.join("\n---\n"));
    }),
    ("folders and a dump of routes, bindings and CRDs", |project, index| {
        let (old, new, [definition, resource]) =
            (format!("old{index}"), format!("a{index}"), definition_and_resource(index));
        if index == 0 {
            project.add_to(DUMP, gateway());
        }
        project.add_to(DUMP, [route(&old, &old, &old), binding(&old, &old), definition].join("\n---\n"));
        let objects = [app(&new), route(&new, &old, &new), binding(&new, &new), resource];
        project.add_to(&format!("apps/{new}/objects.yaml"), objects.join("\n---\n"));
    }),
    ("folders and a dump with one quota", |project, index| {
        if index == 0 {
            project.add_to(
                DUMP,
                in_namespace("others", object("v1", "ResourceQuota", "all", "spec: {hard: {pods: '90'}}")),
            );
        }
        add_running_pods(project, index);
        project.add_to(&format!("apps/a{index}/objects.yaml"), in_namespace("others", app(&format!("a{index}"))));
    }),
    ("folders with a claim and a volume each", |project, index| {
        add_claim(project, index, 1);
        add_volume(project, index, 1, NFS);
        let objects = project.files.remove(OBJECTS).unwrap_or_default();
        project.add_to(&format!("apps/a{index}/objects.yaml"), objects);
    }),
];
