use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Service;

use crate::diagnostic::Severity;
use crate::index::{Absence, NearMiss};
use crate::predict::network::{Clue, Setting, selected_pods, settings};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(traffic / "statefulset-service", object: check);

const SYMPTOM: &str = "the Pods start, but their own DNS names do not resolve, so they cannot find each other";

fn check(set: At<'_, StatefulSet>, unit: &Index, report: &mut Report) {
    let Some(workload) = Workload::of(set.object()) else { return };
    let Some(name) = at!(set.spec.service_name?).filter(|name| !name.is_empty()) else { return };
    match unit.find::<Service>(set.object().namespace(), &name) {
        Lookup::Found(service) => check_service(&workload, name, service, unit, report),
        Lookup::Absent(absence) => report_absent(&workload, name, absence, unit, report),
        Lookup::Unknown(_) => {}
    }
}

/// A setting that uses a name of the form `POD.SERVICE`.
fn use_of_pod_names<'a, 'u: 'a>(workload: &Workload<'a>, service: &str, unit: &Index<'u>) -> Option<Setting<'a>> {
    let suffix = format!(".{service}");
    settings(unit, workload, Clue::Address).into_iter().find(|setting| {
        setting.text.match_indices(&suffix).any(|(at, _)| {
            setting.text[..at].ends_with(|c: char| c.is_ascii_digit() || ")}".contains(c))
                && !setting.text[at + suffix.len()..].starts_with(|c: char| c.is_ascii_alphanumeric() || c == '-')
        })
    })
}

/// Many StatefulSets name a Service that nobody made, and never miss it.
fn report_absent(workload: &Workload, name: At<'_, String>, absence: Absence, unit: &Index, report: &mut Report) {
    let headless = unit.services_of(workload).into_iter().find(|service| service.is_headless());
    let selects_it = |near_miss: &NearMiss| {
        let selector = near_miss.place.object.typed::<Service>().and_then(|service| service.pod_selector());
        selector.is_some_and(|labels| Selector::from(labels.value).matches(workload))
    };
    let near_miss = absence.near_miss.filter(selects_it).or(headless.map(|it| NearMiss::similar_name(it.object())));
    let used = use_of_pod_names(workload, &name, unit);
    let message = format!("{workload} names Service {} for the DNS names of its Pods, which is not there", *name);
    let finding = match (used, &near_miss) {
        (None, None) => report.note(name, message),
        _ => report.absent(name, Absence { near_miss, ..absence }, message),
    };
    match used {
        Some(setting) => finding.related(setting.place, "relies on those names"),
        None => finding.at_most(Severity::Warning),
    };
    finding.label("no such Service").symptom(SYMPTOM).help("add a Service of that name, with `clusterIP: None`");
}

fn check_service(
    workload: &Workload,
    name: At<'_, String>,
    service: At<'_, Service>,
    unit: &Index,
    report: &mut Report,
) {
    let Some(selector) = service.pod_selector() else { return };
    if !Selector::from(selector.value).matches(workload) {
        // One that selects nothing has a finding of its own.
        let Some(other) = selected_pods(unit, service).first() else { return };
        let is_used = use_of_pod_names(workload, &name, unit).is_some();
        let severity = if is_used || service.is_headless() { Severity::Warning } else { Severity::Note };
        report
            .add(
                severity,
                name,
                format!("{workload} names {service} for the DNS names of its Pods, which selects others"),
            )
            .related(selector, format!("selects {other}"))
            .symptom(SYMPTOM)
            .help("name a headless Service that selects these Pods");
    } else if !service.is_headless() {
        report
            .note(name, format!("{workload} names {service}, which is not headless"))
            .related(service.object(), "has a cluster IP")
            .symptom("the Service's name resolves to one virtual address, not to the Pods")
            .help("name a Service with `clusterIP: None`, if the Pods look each other up through it");
    }
}
