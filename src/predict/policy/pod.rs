//! The Pod that a policy sees, after its controller and the server's own admission plugins have added to it.

use k8s_openapi::api::core::v1::ServiceAccount;
use serde_json::{Value, json};

use crate::index::{Index, Provenance, Side};
use crate::model::{Controller, Workload, at};
use crate::schema::cel::UNKNOWN;
use crate::schema::{self, Resource, fill};
use crate::yaml::Node;

/// The real name ends in five random characters.
const TOKEN_VOLUME: &str = "kube-api-access-xxxxx";
const TOKEN_PATH: &str = "/var/run/secrets/kubernetes.io/serviceaccount";

pub fn of_template(workload: &Workload, unit: &Index) -> Node {
    let (object, span) = (workload.object, workload.pod.place.value_span());
    let mut pod = Node::from_json(&json!({"apiVersion": "v1", "kind": "Pod", "metadata": {}}), span);
    let parts =
        [("metadata", workload.pod_metadata.and_then(|it| it.place.node())), ("spec", workload.pod.place.node())];
    parts.into_iter().for_each(|(name, part)| part.into_iter().for_each(|part| pod.set(name, part.clone())));
    let mut pod = Resource::find("", "Pod").map_or(pod.clone(), |resource| schema::as_stored(&pod, resource));

    let (owner, labels): (&str, &[&str]) = match workload.controller {
        Controller::Deployment(_) => ("ReplicaSet", &["pod-template-hash"]),
        Controller::StatefulSet(_) => (
            "StatefulSet",
            &["controller-revision-hash", "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"],
        ),
        Controller::DaemonSet(_) => ("DaemonSet", &["controller-revision-hash", "pod-template-generation"]),
        _ if workload.is_batch() => ("Job", schema::JOB_LABELS),
        _ => (UNKNOWN, &[]),
    };
    fill(&mut pod, &[("metadata.labels", "{}"), ("metadata.generateName", UNKNOWN)]);
    pod.for_each_at("metadata", &mut |metadata| {
        metadata.remove("name");
        metadata.set("namespace", Node::string(object.namespace().unwrap_or(UNKNOWN), span));
        let reference =
            json!({"kind": owner, "controller": true, "apiVersion": UNKNOWN, "name": UNKNOWN, "uid": UNKNOWN});
        append(metadata, "ownerReferences", &reference);
        metadata.for_each_at("labels", &mut |all| schema::add_labels(all, labels));
    });
    if let Controller::StatefulSet(set) = workload.controller {
        for claim in at!(set.spec.volume_claim_templates).items() {
            let volume = json!({"name": claim.metadata.name, "persistentVolumeClaim": {"claimName": "${name}"}});
            pod.for_each_at("spec", &mut |spec| append(spec, "volumes", &volume));
        }
        fill(&mut pod, &[("spec.hostname", UNKNOWN), ("spec.subdomain", UNKNOWN)]);
    }
    if let Controller::DaemonSet(_) = workload.controller {
        fill(&mut pod, &[("spec.affinity", UNKNOWN)]);
    }
    admit(&mut pod, workload, unit);
    pod
}

pub fn admit(pod: &mut Node, workload: &Workload, unit: &Index) {
    let written = workload.pod;
    let account_name =
        [&written.service_account_name, &written.service_account].into_iter().flatten().find(|it| !it.is_empty());
    let account_name = account_name.map_or("default", String::as_str);
    let account = unit.find::<ServiceAccount>(workload.object.namespace(), account_name).found();
    let mounts_token =
        written.automount_service_account_token.or(account.and_then(|it| it.automount_service_account_token));
    let effective = unit.effective_pod(workload);
    pod.for_each_at("spec", &mut |spec| {
        spec.set(
            "serviceAccountName",
            Node::string(account_name, at!(written.service_account_name).place.value_span()),
        );
        fill(spec, &[("priority", UNKNOWN), ("preemptionPolicy", UNKNOWN)]);
        let may_inherit = [
            ("imagePullSecrets", account.map_or(!unit.is_complete, |it| it.image_pull_secrets.is_some())),
            (
                "priorityClassName",
                !unit.is_complete || unit.all_objects("scheduling.k8s.io", "PriorityClass").next().is_some(),
            ),
            ("nodeSelector", written.runtime_class_name.is_some()),
            ("overhead", written.runtime_class_name.is_some()),
        ];
        may_inherit.iter().filter(|(_, may)| *may).for_each(|(name, _)| fill(spec, &[(name, UNKNOWN)]));
        for condition in ["not-ready", "unreachable"] {
            let key = format!("node.kubernetes.io/{condition}");
            append(
                spec,
                "tolerations",
                &json!({"key": key, "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": UNKNOWN}),
            );
        }
        if mounts_token != Some(false) {
            append(
                spec,
                "volumes",
                &json!({"name": TOKEN_VOLUME, "projected": {"defaultMode": 420, "sources": UNKNOWN}}),
            );
        }
        for list in ["containers", "initContainers"] {
            spec.for_each_at(list, &mut |container| {
                if mounts_token != Some(false) {
                    append(
                        container,
                        "volumeMounts",
                        &json!({"name": TOKEN_VOLUME, "mountPath": TOKEN_PATH, "readOnly": true}),
                    );
                }
                if written.host_network == Some(true) {
                    container.for_each_at("ports", &mut |port| {
                        port.get("containerPort").cloned().into_iter().for_each(|it| port.set("hostPort", it))
                    });
                }
                let settings =
                    container.get_str("name").and_then(|name| effective.container(name)).map(|it| it.resources.iter());
                for setting in settings.into_iter().flatten().filter(|it| it.provenance != Provenance::Written) {
                    let side = if setting.side == Side::Limit { "resources.limits" } else { "resources.requests" };
                    let amount = setting.place.node().and_then(schema::canonical).unwrap_or(UNKNOWN.into());
                    fill(container, &[(side, "{}")]);
                    container
                        .for_each_at(side, &mut |all| all.set(setting.resource, Node::string(&*amount, all.span())));
                }
            });
        }
    });
}

fn append(parent: &mut Node, name: &str, item: &Value) {
    let (old, span) = parent.get(name).map_or((&[][..], parent.span()), |list| (list.items(), list.span()));
    let list = Node::list(old.iter().cloned().chain([Node::from_json(item, span)]), span);
    parent.set(name, list);
}
