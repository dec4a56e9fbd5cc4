//! Where a Pod may run: affinity, tolerations and spread, and the classes for priority and runtime.

use super::review::{for_each_repeat, quoted};
use super::selectors::{LABEL_SELECTOR, NODE_SELECTOR, NODE_SELECTOR_TERM};
use super::vocabulary::*;
use super::{INVALID_NAME, resources};
use crate::support::limits::COMPARED_ENTRIES;

const HIGHEST_USER_PRIORITY: i64 = 1_000_000_000;
const SYSTEM_PRIORITIES: [(&str, i64); 2] =
    [("system-cluster-critical", 2_000_000_000), ("system-node-critical", 2_000_001_000)];

const REQUIRED: &str = "requiredDuringSchedulingIgnoredDuringExecution";
const PREFERRED: &str = "preferredDuringSchedulingIgnoredDuringExecution";
const WEIGHT: Form = Range(1, 100);
const PREEMPTION_POLICY: Form = OneOf(&["PreemptLowerPriority", "Never"]);

pub const POD: Form = Fields(&[
    optional("nodeName", SUBDOMAIN),
    optional("nodeSelector", LABELS),
    optional(
        "affinity",
        Fields(&[
            optional("nodeAffinity", NODE_AFFINITY),
            optional("podAffinity", POD_AFFINITY),
            optional("podAntiAffinity", POD_AFFINITY),
        ]),
    ),
    optional("tolerations", Each(&TOLERATION)),
    optional("topologySpreadConstraints", Fields(&[also(Each(&SPREAD)), also(Check(check_distinct_spreads))])),
    optional(
        "schedulingGates",
        Fields(&[
            also(Each(&Fields(&[required("name", QUALIFIED_NAME)]))),
            also(Check(|review, gates| review.unique_by(gates, "name"))),
        ]),
    ),
    optional("priorityClassName", SUBDOMAIN),
    nonempty("preemptionPolicy", PREEMPTION_POLICY),
    nonempty("runtimeClassName", SUBDOMAIN),
]);

pub const PRIORITY_CLASS: Form =
    Fields(&[nonempty("preemptionPolicy", PREEMPTION_POLICY), also(Check(check_priority))]);

pub const RUNTIME_CLASS: Form = Fields(&[
    required("handler", DNS_LABEL),
    optional("overhead", Fields(&[optional("podFixed", resources::OVERHEAD)])),
    optional(
        "scheduling",
        Fields(&[
            optional("nodeSelector", LABELS),
            optional("tolerations", Fields(&[also(Each(&TOLERATION)), also(Check(check_distinct_tolerations))])),
        ]),
    ),
]);

const NODE_AFFINITY: Form = Fields(&[
    optional(REQUIRED, NODE_SELECTOR),
    optional(PREFERRED, Each(&Fields(&[required("weight", WEIGHT), optional("preference", NODE_SELECTOR_TERM)]))),
]);

const POD_AFFINITY: Form = Fields(&[
    optional(REQUIRED, Each(&POD_AFFINITY_TERM)),
    optional(PREFERRED, Each(&Fields(&[required("weight", WEIGHT), required("podAffinityTerm", POD_AFFINITY_TERM)]))),
]);

const POD_AFFINITY_TERM: Form = Fields(&[
    required("topologyKey", QUALIFIED_NAME),
    optional("labelSelector", LABEL_SELECTOR),
    optional("namespaceSelector", LABEL_SELECTOR),
    optional("namespaces", Each(&DNS_LABEL)),
    also(Check(|review, term| check_label_keys(review, term, true))),
]);

const SPREAD: Form = Fields(&[
    required("maxSkew", POSITIVE),
    required("topologyKey", Any),
    required("whenUnsatisfiable", OneOf(&["DoNotSchedule", "ScheduleAnyway"])),
    optional("labelSelector", LABEL_SELECTOR),
    nonempty("minDomains", POSITIVE),
    nonempty("nodeAffinityPolicy", OneOf(&["Honor", "Ignore"])),
    nonempty("nodeTaintsPolicy", OneOf(&["Honor", "Ignore"])),
    also(Check(|review, spread| {
        let (domains, action) = (spread.key("minDomains"), spread.key("whenUnsatisfiable"));
        if domains.exists() && action.string() != "DoNotSchedule" {
            review
                .conflict(domains, action, "is allowed only with DoNotSchedule")
                .help("remove it, or use DoNotSchedule");
        }
    })),
    also(Check(|review, spread| check_label_keys(review, spread, review.since(34)))),
]);

const TOLERATION: Form = Fields(&[
    optional("key", QUALIFIED_NAME),
    optional("effect", OneOf(&["NoSchedule", "PreferNoSchedule", "NoExecute"])),
    also(Check(check_toleration)),
]);

fn check_toleration(review: &mut Review, toleration: Place) {
    let [key, operator, value, effect, seconds] =
        ["key", "operator", "value", "effect", "tolerationSeconds"].map(|name| toleration.key(name));
    match operator.string_or("Equal") {
        "Equal" if !key.is_set() => {
            review
                .missing_for(key, operator, "the operator Equal")
                .help("add a key, or tolerate every taint with `operator: Exists`");
        }
        "Equal" => review.check(value, &LABEL_VALUE),
        "Exists" if !value.string().is_empty() => {
            review.conflict(value, operator, "must be empty with the operator Exists").help("remove it, or use Equal");
        }
        "Lt" | "Gt" => {
            review.check_choice(operator, &["Equal", "Exists"]).unless_gate(35, "TaintTolerationComparisonOperators");
        }
        _ => review.check(operator, &OneOf(&["Equal", "Exists"])),
    }
    if seconds.exists() && effect.string() != "NoExecute" {
        review
            .conflict(seconds, effect, "is allowed only with the effect NoExecute")
            .help("remove it, or use that effect");
    }
}

fn check_distinct_tolerations(review: &mut Review, tolerations: Place) {
    let keyed =
        tolerations.items().map(|it| (["key", "operator", "value", "effect"].map(|name| it.key(name).string()), it));
    for_each_repeat(keyed, |toleration, first| {
        review.duplicate(toleration, first, "a toleration").help("remove one of the two");
    });
}

fn check_distinct_spreads(review: &mut Review, spreads: Place) {
    let keyed = spreads.items().map(|it| (["topologyKey", "whenUnsatisfiable"].map(|name| it.key(name).string()), it));
    for_each_repeat(keyed.filter(|(key, _)| !key.contains(&"")), |spread, first| {
        review
            .duplicate(spread, first, "a pair of topologyKey and whenUnsatisfiable")
            .help("merge the two constraints");
    });
}

/// `are_merged`: the server adds these keys to a Pod's selector, and then refuses only a key that stands there twice.
fn check_label_keys(review: &mut Review, term: Place, are_merged: bool) {
    let [selector, matched, mismatched] =
        ["labelSelector", "matchLabelKeys", "mismatchLabelKeys"].map(|name| term.key(name));
    for keys in [matched, mismatched].into_iter().filter(|keys| keys.is_set()) {
        review.check(keys, &Each(&QUALIFIED_NAME));
        if !selector.exists() {
            review.missing_for(selector, keys, "a list of label keys").help("add `labelSelector: {}`");
        }
    }
    let pod_labels = review.object.place().key("metadata").key("labels");
    for key in matched.items().take(COMPARED_ENTRIES) {
        if let Some(opposite) = mismatched.item_equal_to(key.string()) {
            review.conflict(key, opposite, "stands in mismatchLabelKeys too").help("keep it in one list");
        }
        let expressions = selector.key("matchExpressions").items().map(|expression| expression.key("key"));
        let pair = Some(selector.key("matchLabels").key(key.string())).filter(|pair| pair.exists());
        let is_added = are_merged && review.object.kind == "Pod" && pod_labels.key(key.string()).exists();
        let added = matched.items().filter(|other| is_added && other.string() == key.string());
        let mut uses = pair.into_iter().chain(expressions.filter(|other| other.string() == key.string())).chain(added);
        if let Some(first) = uses.next()
            && (!are_merged || uses.next().is_some())
        {
            review
                .conflict(key, first, format_args!("is {}, which labelSelector uses too", quoted(key.string())))
                .help("use the key once");
        }
    }
}

/// Admission plugins fill these in from the Pod's classes, and refuse a Pod that brings other values.
pub fn check_filled_in_fields(review: &mut Review, spec: Place) {
    let overhead = spec.key("overhead");
    if overhead.entries().next().is_some() && !spec.key("runtimeClassName").exists() {
        review.invalid(overhead, "can come only from a RuntimeClass").help("remove it, and set runtimeClassName");
    }
    let has_default_class = || {
        let mut classes = review.unit.all_objects("scheduling.k8s.io", "PriorityClass");
        classes.any(|class| class.place().key("globalDefault").is_true())
    };
    let priority = Some(spec.key("priority")).filter(|priority| priority.is_set());
    let policy = Some(spec.key("preemptionPolicy")).filter(|policy| policy.string() == "Never");
    if let Some(place) = priority.or(policy)
        && !spec.key("priorityClassName").is_set()
        && !has_default_class()
    {
        review.invalid(place, "can come only from a PriorityClass").help("remove it, and set priorityClassName");
    }
}

fn check_priority(review: &mut Review, class: Place) {
    let (object, value) = (review.object, class.key("value"));
    if !object.name.starts_with("system-") {
        return review.check_range(value, i32::MIN.into(), HIGHEST_USER_PRIORITY);
    }
    if !SYSTEM_PRIORITIES.contains(&(object.name.as_str(), value.integer().unwrap_or(0))) {
        review
            .refuse(
                &INVALID_NAME,
                object.written_name(),
                "starts with \"system-\", which is reserved for Kubernetes' own classes",
            )
            .help("choose another name");
    }
}
