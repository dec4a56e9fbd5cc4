use std::collections::BTreeMap;

use crate::index::NearMiss;
use crate::model::has_placeholder;
use crate::rules::prelude::*;

check!(traffic / "calico-policy-selects-nothing", object: check);

/// A policy for Pods that are not there does no harm, so only a near miss is reported.
fn check(policy: &Object, unit: &Index, report: &mut Report) {
    if policy.kind != "NetworkPolicy" || !policy.group.ends_with("projectcalico.org") {
        return;
    }
    let selector = policy.place().key("spec").key("selector");
    let Some(labels) = selector.text().and_then(required_labels) else { return };
    let Lookup::Absent(absence) = unit.find_pods(policy, policy.namespace(), (&labels).into()) else { return };
    let namesake = |name: &String| {
        let mut found = ["Deployment", "StatefulSet", "DaemonSet"]
            .into_iter()
            .filter_map(|kind| unit.own.find("apps", kind, policy.namespace(), name));
        let workload = found.find_map(Workload::of)?;
        Some(NearMiss {
            place: workload.pod_labels()?.place,
            difference: format!("the Pods of {workload} have these labels"),
            help: "select labels that the Pods have; the name of their workload is none".into(),
        })
    };
    // A label that the nearest Pods lack altogether usually picks those that a program starts.
    let has_every_key = |near_miss: &NearMiss| {
        labels.keys().all(|key| Workload::template_labels(near_miss.place.object).any(|(own, _)| own == key))
    };
    let Some(near_miss) = absence.near_miss.filter(has_every_key).or_else(|| labels.values().find_map(namesake)) else {
        return;
    };
    report
        .warning(selector, format!("Calico's {policy} selects no Pod"))
        .related(near_miss.place, near_miss.difference)
        .symptom("it has no effect: what it was meant to allow stays blocked, and what it was meant to deny stays open")
        .help(near_miss.help);
}

/// `None` unless the selector only joins terms like `app == 'web'` with `&&`.
fn required_labels(selector: &str) -> Option<BTreeMap<String, String>> {
    let label = |term: &str| {
        let (key, quoted) = term.split_once("==").map(|(key, quoted)| (key.trim(), quoted.trim()))?;
        let value = ['\'', '"'].into_iter().find_map(|quote| quoted.strip_prefix(quote)?.strip_suffix(quote))?;
        let is_plain = |text: &str| text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_./-".contains(&byte));
        // Calico adds labels of its own.
        (is_plain(key) && is_plain(value) && !key.contains("projectcalico.org") && !has_placeholder(value))
            .then(|| (key.to_owned(), value.to_owned()))
    };
    selector.split("&&").map(label).collect()
}
