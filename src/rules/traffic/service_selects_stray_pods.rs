use k8s_openapi::api::core::v1::Service;

use super::repository;
use crate::predict::network::{
    Port, declared_ports, endpoints_command, first_showing, only_calls_port, selected_pods, service_ports, shows_port,
};
use crate::rules::prelude::*;

check!(traffic / "service-selects-stray-pods", object: check);

fn check(service: At<'_, Service>, unit: &Index, report: &mut Report) {
    let Some(selector) = service.pod_selector().filter(|_| !service.is_headless()) else { return };
    let runs = |it: &Workload| it.object.id.origin == unit.origin && it.replicas().is_none_or(|count| *count > 0);
    let workloads = selected_pods(unit, service).filter("written and running", runs);
    let is_alternative = |workload: Workload| unit.may_be_alternatives(workload.object, service.object());
    let has_alternatives = || {
        let question = format_args!("apart from {:?}", service.object().node.span().file);
        unit.holds_alternatives(service.object()) && workloads.answer(question, || workloads.iter().any(is_alternative))
    };
    if workloads.len() < 2 || has_alternatives() {
        return;
    }
    // A named targetPort leaves out the Pods that lack it.
    let numbers = service_ports(service).filter_map(|port| match port.target() {
        Port::Number(number) => Some(number),
        Port::Name(_) => None,
    });
    for number in numbers {
        let name = &service.object().name;
        let declares = |workload: &Workload| declared_ports(workload).any(|port| port.container_port == number);
        let declaring = workloads.find_by(
            "declared ports",
            |one| Vec::from_iter(declared_ports(one).map(|port| port.container_port)),
            number,
            declares,
        );
        let showing = declaring.or_else(|| first_showing(unit, &workloads, number));
        let is_client = |workload: &Workload| {
            declaring.is_some_and(|server| runs_other_image(workload, &server))
                && only_calls_port(unit, workload, name, number)
        };
        let is_presumed = |workload: &Workload| !workload.is_batch() && declared_ports(workload).next().is_none();
        let Some(server) = showing.or_else(|| workloads.find("lasting, with no ports", is_presumed)) else { continue };
        let is_stray = |workload: &Workload| {
            (workload.is_batch() || (showing.is_some() && !runs_same_program(workload, &server)))
                && (!shows_port(unit, workload, number) || is_client(workload))
        };
        let Some(stray) = workloads.find(format_args!("stray on port {number}"), is_stray) else { continue };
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

fn runs_other_image(one: &Workload, other: &Workload) -> bool {
    one.pod.containers.first().map(repository) != other.pod.containers.first().map(repository)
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
