use k8s_openapi::api::core::v1::Service;

use super::repository;
use crate::predict::network::{Port, declared_ports, endpoints_command, selected_pods, service_ports, shows_port};
use crate::rules::prelude::*;

check!(traffic / "service-selects-stray-pods", object: check);

fn check(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    let Some(selector) = service.pod_selector().filter(|_| !service.is_headless()) else { return };
    let mut workloads = selected_pods(unit, service);
    workloads.retain(|it| it.object.id.origin == unit.origin && it.replicas().is_none_or(|count| *count > 0));
    if workloads.len() < 2 || workloads.iter().any(|it| unit.may_be_alternatives(it.object, service.object())) {
        return;
    }
    // A named targetPort leaves out the Pods that lack it.
    let numbers = service_ports(service).filter_map(|port| match port.target() {
        Port::Number(number) => Some(number),
        Port::Name(_) => None,
    });
    for number in numbers {
        let (servers, silent): (Vec<&Workload>, Vec<&Workload>) =
            workloads.iter().partition(|it| shows_port(unit, it, number));
        let presumed = || silent.iter().find(|it| !it.is_batch() && declared_ports(it).next().is_none());
        let Some(server) = servers.first().or_else(presumed) else { continue };
        let is_stray = |it: &&&Workload| it.is_batch() || !(servers.is_empty() || runs_same_program(it, server));
        let Some(stray) = silent.iter().find(is_stray) else { continue };
        let labels = stray.pod_labels().map_or(stray.object.name_place(), |labels| labels.place);
        report
            .warning(selector, format!("{service} also selects {stray}, which does not listen on port {number}"))
            .label(format!("meant for {server}"))
            .related(labels, "these Pods match too")
            .symptom("while those Pods are Ready they get their share of the connections, and refuse them")
            .confirm(endpoints_command(service))
            .help(format!("also select a label that only {server} has, or use a port name as the targetPort"));
        return;
    }
}

/// A canary that merely leaves out `ports` serves as well as the stable one.
fn runs_same_program(one: &Workload, other: &Workload) -> bool {
    let (Some(one_main), Some(other_main)) = (one.pod.containers.first(), other.pod.containers.first()) else {
        return false;
    };
    repository(one_main) == repository(other_main)
        && (&one_main.command, &one_main.args) == (&other_main.command, &other_main.args)
        && declared_ports(one).next().is_none()
}
