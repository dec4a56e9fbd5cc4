//! The changes to an existing object that the server refuses.

use super::configuration::SecretEntry;
use super::difference::{Change, between};
use super::review::{Refusal, quoted};
use super::vocabulary::*;
use super::{IMMUTABLE_FIELD, volume_drivers};

pub fn check(review: &mut Review) {
    let object = review.object;
    let Some(previous) = review.previous().filter(|previous| {
        !previous.is_lossy() && !review.unit.unit_of(review.object).lifts_immutability(&object.node)
    }) else {
        return;
    };
    let root = Change { old: previous.place(), new: object.place() };
    let spec = root.key("spec");
    match (object.group.as_str(), object.kind.as_str()) {
        ("apps", "Deployment" | "DaemonSet" | "ReplicaSet") => freeze(review, spec, &["selector"]),
        ("apps", "StatefulSet") => {
            freeze(review, spec, &["selector", "serviceName", "podManagementPolicy", "volumeClaimTemplates"])
        }
        ("batch", "Job") => check_job(review, spec),
        ("", "Pod") => check_pod(review, spec),
        ("", "Service") => check_service(review, spec),
        ("", "PersistentVolumeClaim") => check_claim(review, spec),
        ("", "PersistentVolume") => check_volume(review, spec),
        ("", "ConfigMap" | "Secret") => check_data(review, root),
        ("", "ResourceQuota") => check_scopes(review, spec.key("scopes")),
        ("discovery.k8s.io", "EndpointSlice") => freeze(review, root, &["addressType"]),
        ("networking.k8s.io", "IngressClass") => freeze(review, spec, &["controller"]),
        ("node.k8s.io", "RuntimeClass") => freeze(review, root, &["handler"]),
        ("rbac.authorization.k8s.io", "RoleBinding" | "ClusterRoleBinding") => freeze(review, root, &["roleRef"]),
        ("scheduling.k8s.io", "PriorityClass") => freeze(review, root, &["value", "preemptionPolicy"]),
        ("storage.k8s.io", "StorageClass") => {
            freeze(review, root, &["provisioner", "parameters", "reclaimPolicy", "volumeBindingMode"])
        }
        _ => {}
    }
}

fn freeze(review: &mut Review, parent: Change, fields: &[&'static str]) {
    for field in fields {
        if let Some(change) = parent.in_field(field, &[]) {
            refuse(review, change, format_args!("{field} cannot change"));
        }
    }
}

fn refuse<'r>(review: &'r mut Review, change: Change, reason: impl std::fmt::Display) -> Refusal<'r> {
    let Change { old, new } = change;
    let kind = &review.object.kind;
    let is_data =
        matches!(kind.as_str(), "Secret" | "ConfigMap") && !matches!(new.path().as_str(), "type" | "immutable");
    let what = match (old.text(), new.text()) {
        (Some(before), Some(after)) if !is_data => format!("changes from {} to {}", quoted(before), quoted(after)),
        _ if !old.exists() => "is new".into(),
        _ if !new.exists() => "is removed".into(),
        _ => "changes".into(),
    };
    let refusal = review.refuse(&IMMUTABLE_FIELD, new, format_args!("{what}, but {reason}"));
    refusal
        .with(|finding| if is_data { finding.span(new.key_span()) } else { finding })
        .related_span(if is_data || !old.exists() { old.key_span() } else { old.span() }, "as it was last applied")
        .help(format_args!("undo the change, give the {kind} a new name, or delete it before applying"))
}

/// The fields of Pods and Jobs that this server knows but drops, so that changing them changes nothing.
fn dropped_fields(review: &Review) -> Vec<&'static str> {
    let first_kept: [(u8, &[&str]); 4] = [
        (32, &["managedBy"]),
        (33, &["hostUsers", "procMount", "resizePolicy", "seLinuxChangePolicy", "supplementalGroupsPolicy"]),
        (34, &["claims", "resourceClaims", "volumeAttributesClassName"]),
        (35, &["hostnameOverride", "restartPolicyRules"]),
    ];
    first_kept.into_iter().filter(|(minor, _)| !review.since(*minor)).flat_map(|(_, fields)| fields).copied().collect()
}

fn check_job(review: &mut Review, spec: Change) {
    let mut mutable = dropped_fields(review);
    if spec.old.key("suspend").is_true() {
        mutable.extend(["labels", "annotations", "nodeSelector", "nodeAffinity", "tolerations", "schedulingGates"]);
        mutable.extend(review.since(35).then_some("resources"));
    }
    let labels = spec.key("template").key("metadata").key("labels");
    if labels.old.exists() && !labels.new.exists() {
        refuse(review, labels, "that would also remove the labels that the server generated");
    }
    let manual = spec.key("manualSelector");
    if manual.old.is_true() && !manual.new.is_true() {
        refuse(review, manual, "a Job keeps the selector that it was given");
    }
    let count = |job: Place| job.key("completions").integer().or((!job.key("parallelism").exists()).then_some(1));
    let is_elastic = spec.new.key("completionMode").string() == "Indexed"
        && count(spec.new) == spec.new.key("parallelism").integer();
    // The server filled in the count of a Job that had neither, and an apply leaves it.
    let is_unwritten = !spec.old.key("completions").exists() && !spec.new.key("completions").exists();
    let completions = (count(spec.old) != count(spec.new) && !is_elastic && !is_unwritten)
        .then(|| ("completions", spec.key("completions")));
    let others =
        ["selector", "completionMode", "podFailurePolicy", "successPolicy", "backoffLimitPerIndex", "managedBy"];
    let others = others
        .into_iter()
        .filter(|field| !mutable.contains(field))
        .filter_map(|field| Some((field, spec.in_field(field, &[])?)));
    let template = spec.in_field("template", &mutable).map(|change| ("template", change));
    for (field, change) in template.into_iter().chain(completions).chain(others) {
        refuse(review, change, format_args!("a Job's {field} cannot change"));
    }
}

fn check_pod(review: &mut Review, spec: Change) {
    let is_gated = spec.old.key("schedulingGates").is_set();
    let mut mutable = dropped_fields(review);
    mutable.extend(["image", "activeDeadlineSeconds", "tolerations", "schedulingGates"]);
    if is_gated {
        mutable.extend(["nodeSelector", "nodeAffinity"]);
    }
    let root = Change { old: spec.old.object.place(), new: spec.new.object.place() };
    let is_kept = |change: &Change| review.since(34) || !change.new.path().starts_with("spec.resources");
    if let Some(change) = root.in_field("spec", &mutable).filter(is_kept) {
        refuse(review, change, "little more than its images can change in a Pod");
    }
    if let Some(change) = loosened_placement(spec).filter(|_| is_gated) {
        refuse(review, change, "a waiting Pod's choice of nodes can only be narrowed");
    }
    let annotations = root.key("metadata").key("annotations");
    for (key, _) in annotations.new.entries().chain(annotations.old.entries()) {
        let is_frozen =
            key.starts_with("container.apparmor.security.beta.kubernetes.io/") || key == "kubernetes.io/config.mirror";
        if is_frozen && annotations.old.key(key).text() != annotations.new.key(key).text() {
            refuse(review, annotations.key(key), "this annotation cannot change in a Pod");
        }
    }
    let deadline = spec.key("activeDeadlineSeconds");
    if deadline.old.integer().is_some_and(|old| deadline.new.integer().is_none_or(|new| new > old)) {
        refuse(review, deadline, "a Pod's deadline can only be shortened");
    }
    let lacks = |list: Place, entry: Place, fields: &[&'static str]| {
        !list.items().any(|other| fields.iter().all(|field| other.key(field).string() == entry.key(field).string()))
    };
    let (tolerations, gates) = (spec.key("tolerations"), spec.key("schedulingGates"));
    if tolerations.old.items().any(|old| lacks(tolerations.new, old, &["key", "operator", "value", "effect"])) {
        refuse(review, tolerations, "tolerations can only be added to a Pod");
    }
    if gates.new.items().any(|new| lacks(gates.old, new, &["name"])) {
        refuse(review, gates, "scheduling gates can only be removed from a Pod");
    }
}

/// The first of the old demands on a node that the new Pod no longer makes.
fn loosened_placement(spec: Change) -> Option<Change> {
    let labels = spec.key("nodeSelector");
    let mut pairs = labels.old.entries().map(|(key, _)| labels.key(key));
    let required = spec.key("affinity").key("nodeAffinity").key("requiredDuringSchedulingIgnoredDuringExecution");
    let terms = required.key("nodeSelectorTerms");
    let keeps = |old: Place, new: Place| {
        ["matchExpressions", "matchFields"].into_iter().all(|list| {
            old.key(list)
                .items()
                .enumerate()
                .all(|(position, demand)| between(demand, new.key(list).item(position)).is_none())
        })
    };
    let are_kept = terms.old.items().len() == terms.new.items().len()
        && terms.old.items().zip(terms.new.items()).all(|(old, new)| keeps(old, new));
    pairs.find(|pair| pair.old.text() != pair.new.text()).or((terms.old.is_set() && !are_kept).then_some(terms))
}

fn check_service(review: &mut Review, spec: Change) {
    let both = |holds: &dyn Fn(Place) -> bool| holds(spec.old) && holds(spec.new);
    let differs = |field: Change| field.old.text() != field.new.text();
    let address = spec.key("clusterIP");
    // An address that is left out stays as it is. One that is newly written may be the one that was allocated.
    if both(&|spec| spec.key("type").string() != "ExternalName")
        && address.new.is_set()
        && (address.old.is_set() || address.new.string() == "None")
        && differs(address)
    {
        refuse(review, address, "a Service keeps its cluster IP");
    }
    if both(&|spec| spec.key("type").string() == "LoadBalancer") {
        freeze(review, spec, &["loadBalancerClass"]);
        if both(&|spec| {
            spec.key("externalTrafficPolicy").string() == "Local" && spec.key("healthCheckNodePort").is_set()
        }) {
            freeze(review, spec, &["healthCheckNodePort"]);
        }
    }
}

fn check_claim(review: &mut Review, spec: Change) {
    freeze(review, spec, &["accessModes", "selector", "volumeMode"]);
    // The server copies each of these two into the other.
    let [old_source, new_source] = [spec.old, spec.new]
        .map(|spec| spec.key(if spec.key("dataSourceRef").exists() { "dataSourceRef" } else { "dataSource" }));
    if let Some(change) = between(old_source, new_source).filter(|_| new_source.exists()) {
        refuse(review, change, "a claim's data source cannot change");
    }
    // The cluster fills these in, so a value that is newly written may be the one that it has.
    for field in ["storageClassName", "volumeName"].into_iter().filter(|field| spec.old.key(field).is_set()) {
        freeze(review, spec, &[field]);
    }
    let resources = spec.key("resources");
    freeze(review, resources, &["limits"]);
    if let Some((_, new)) =
        resources.new.key("requests").entries().find(|(name, _)| !resources.old.key("requests").key(name).exists())
    {
        refuse(review, Change { old: resources.old.key("requests"), new }, "only the requested storage can change");
    }
    let size = resources.key("requests").key("storage");
    if size.new.quantity().zip(size.old.quantity()).is_some_and(|(new, old)| new < old) {
        refuse(review, size, "a claim cannot shrink");
    }
}

fn check_volume(review: &mut Review, spec: Change) {
    for (source, _) in volume_drivers::SHARED.iter().chain(volume_drivers::IN_PERSISTENT_VOLUME) {
        // The Secret for expansion may be added later.
        let can_add = !spec.old.key(source).key("controllerExpandSecretRef").exists();
        if let Some(change) = spec.in_field(source, if can_add { &["controllerExpandSecretRef"] } else { &[] }) {
            refuse(review, change, "a volume's source cannot change");
            break;
        }
    }
    freeze(review, spec, &["volumeMode"]);
    if let Some(change) = spec.in_field("nodeAffinity", &[]).filter(|_| spec.old.key("nodeAffinity").exists()) {
        refuse(review, change, "nodeAffinity cannot change").unless_gate(35, "MutablePVNodeAffinity");
    }
}

fn check_data(review: &mut Review, root: Change) {
    const REASON: &str = "the object is marked immutable";
    let is_secret = review.object.kind == "Secret";
    if is_secret {
        freeze(review, root, &["type"]);
    }
    if !root.old.key("immutable").is_true() {
        return;
    }
    let secret_change = || {
        let lists = [root.new, root.old].into_iter().flat_map(|secret| [secret.key("stringData"), secret.key("data")]);
        lists.flat_map(Place::entries).take(crate::support::limits::COMPARED_ENTRIES).find_map(|(key, _)| {
            let (old, new) = (SecretEntry::of(root.old, key), SecretEntry::of(root.new, key));
            let lingers = root.old.key("stringData").key(key).exists();
            let differs = (old.place.exists() != new.place.exists() && !lingers)
                || old.bytes().zip(new.bytes()).is_some_and(|(old, new)| old != new);
            differs.then_some(Change { old: old.place, new: new.place })
        })
    };
    let data = if is_secret {
        secret_change()
    } else {
        root.in_field("data", &[]).or_else(|| root.in_field("binaryData", &[]))
    };
    if let Some(change) = data.or_else(|| root.in_field("immutable", &[])) {
        refuse(review, change, REASON).related(root.new.key("immutable"), "marked here");
    }
}

fn check_scopes(review: &mut Review, scopes: Change) {
    fn set_of(list: Place<'_>) -> std::collections::BTreeSet<&str> {
        list.items().map(Read::string).collect()
    }
    if set_of(scopes.old) != set_of(scopes.new) {
        refuse(review, scopes, "a quota's scopes cannot change");
    }
}
