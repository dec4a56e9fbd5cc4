use k8s_openapi::api::core::v1::Service;

use super::{NO_ENDPOINTS, repository};
use crate::model::Controller;
use crate::predict::network::{endpoints_command, selected_pods};
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::schema::selector::{Labelled, Labels};

check!(traffic / "service-selects-idle-pods", object: check);

/// How many workloads with one label are searched for the running variant.
const MOST_COMPARED: usize = 32;

fn check(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    let Some(selector) = service.pod_selector() else { return };
    let workloads = selected_pods(unit, service);
    let is_fixed = |workload: &Workload| unit.autoscalers_of(workload.object).next().is_none();
    let is_parked = |workload: &Workload| workload.replicas().is_some_and(|count| *count == 0) && is_fixed(workload);
    let Some(first) = workloads.first() else { return };
    let finding = if !workloads.any("running", |workload| !is_parked(workload)) {
        other_variant_runs(service, selector, &first, unit, report)
    } else if workloads.len() == 1 {
        ordinal_is_beyond_replicas(service, selector, &first, is_fixed, report)
    } else {
        None
    };
    if let Some(finding) = finding {
        finding.symptom(NO_ENDPOINTS).confirm(endpoints_command(service));
    }
}

fn other_variant_runs<'r>(
    service: At<'_, Service>,
    selector: At<'_, Labels>,
    idle: &Workload,
    unit: &Index,
    report: &'r mut Report,
) -> Option<&'r mut Finding> {
    let program = idle.pod.containers.first().map(repository);
    let shared_labels = idle.pod_labels()?.value.iter().map(|(key, value)| unit.own.with_pod_label(key, value));
    let related = shared_labels.flat_map(|objects| objects.take(MOST_COMPARED)).filter_map(Workload::of);
    let mut running = related.chain(unit.own.workloads().take(MOST_COMPARED)).filter(|it| {
        it.object.may_be_in(idle.object.namespace())
            && it.object.kind == idle.object.kind
            && it.replicas().is_none_or(|count| *count > 0)
            && it.pod.containers.first().map(repository) == program
    });
    // A Service of the same width for the running variant makes this one a preview.
    let (sibling, key, place) = running.find_map(|sibling| {
        let mut unmet = selector.entries().filter(|(key, value)| !sibling.has_label(key, value));
        let (key, value) = unmet.next().filter(|(key, _)| unmet.next().is_none() && sibling.has_label_key(key))?;
        let selects_variant = |other: &At<'_, Service>| other.pod_selector().is_some_and(|it| it.contains_key(key));
        (!unit.services_of(&sibling).iter().any(selects_variant)).then_some((sibling, key, value.place))
    })?;
    let other = sibling.pod_labels()?.entry(key)?;
    let replicas = idle.replicas()?;
    let finding = report
        .warning(place, format!("{service} selects {idle}, which runs no Pod, and not {sibling}, which does"))
        .label("picks the idle variant")
        .related(replicas, "scaled to zero")
        .related(other, "the variant that runs")
        .help(format!("select `{key}: {}`, or scale {idle} up first", *other));
    Some(finding)
}

fn ordinal_is_beyond_replicas<'r>(
    service: At<'_, Service>,
    selector: At<'_, Labels>,
    workload: &Workload,
    is_fixed: impl Fn(&Workload) -> bool,
    report: &'r mut Report,
) -> Option<&'r mut Finding> {
    let Controller::StatefulSet(set) = workload.controller else { return None };
    let label =
        selector.entry("statefulset.kubernetes.io/pod-name").or(selector.entry("apps.kubernetes.io/pod-index"))?;
    let ordinal: i64 = label.rsplit('-').next()?.parse().ok()?;
    let replicas = workload.replicas().filter(|count| **count > 0)?;
    let start = i64::from(set.spec.ordinals.as_ref().and_then(|ordinals| ordinals.start).unwrap_or(0));
    let last = start + i64::from(*replicas) - 1;
    if (start..=last).contains(&ordinal) || !is_fixed(workload) {
        return None;
    }
    let finding = report
        .warning(label, format!("{service} selects Pod {ordinal} of {workload}, whose Pods are {start} to {last}"))
        .label("no such Pod")
        .related(replicas, "the number of Pods")
        .help("select an ordinal that runs, or raise replicas");
    Some(finding)
}
