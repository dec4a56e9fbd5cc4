use k8s_openapi::api::core::v1::Service;

use super::NO_ENDPOINTS;
use crate::index::{Absence, NearMiss};
use crate::model::ObjectId;
use crate::predict::network::{Port, declared_ports, endpoints_command, service_ports};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(traffic / "service-selects-no-pod", object: check);

/// In a larger unit, some workload has the port by chance.
const MOST_UNSELECTED: usize = 8;

fn check(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    let Some(labels) = service.pod_selector() else { return };
    let (object, selector) = (service.object(), Selector::from(labels.value));
    if !unit.selection_nearby(object.namespace(), selector).is_empty() {
        return;
    }
    let absence = match unit.find_pods(object, object.namespace(), selector) {
        Lookup::Found(_) => return,
        Lookup::Unknown(why) => return report.unknown(object, format_args!("the Pods of {service}: {why}")),
        Lookup::Absent(absence) => absence,
    };
    let near_miss = absence.near_miss.or_else(|| unselected_with_port(service, unit));
    let place = near_miss.as_ref().and_then(|it| it.unmet_label(labels.place)).unwrap_or(labels.place);
    report
        .absent(place, Absence { near_miss, ..absence }, format!("{service} selects no Pod: none has {selector}"))
        .label("matches no Pod")
        .symptom(NO_ENDPOINTS)
        .confirm(endpoints_command(service))
        .help("make the selector match the labels of a Pod template in the same namespace");
}

/// The first few workloads of the unit that declare a port and that no Service selects.
struct Unselected(Vec<ObjectId>);

fn unselected_with_port<'a>(service: At<'_, Service>, unit: &Index<'a>) -> Option<NearMiss<'a>> {
    let unselected = unit.memo(|| {
        let is_unselected = |it: &Workload| declared_ports(it).next().is_some() && unit.services_of(it).is_empty();
        let workloads = unit.own.workloads().filter(is_unselected).take(MOST_UNSELECTED);
        Unselected(workloads.map(|workload| workload.object.id).collect())
    });
    let workloads = unselected.0.iter().filter_map(|id| Workload::of(unit.object(*id)));
    let has_port = |workload: &Workload, target| {
        declared_ports(workload).any(|declared| match target {
            Port::Number(number) => declared.container_port == number,
            Port::Name(name) => declared.name.as_deref() == Some(name),
        })
    };
    workloads.filter(|workload| workload.object.may_be_in(service.object().namespace())).find_map(|workload| {
        let port = service_ports(service).map(|port| port.target()).find(|&target| has_port(&workload, target))?;
        let labels = workload.pod_labels();
        Some(NearMiss {
            place: labels.map_or(workload.into(), |labels| labels.place),
            difference: format!("{workload} has port {port}, and no Service selects it"),
            help: match labels {
                Some(labels) => format!("if that is the one, select {}", Selector::from(labels.value)),
                None => "if that is the one, give its Pods the labels of the selector".into(),
            },
        })
    })
}
