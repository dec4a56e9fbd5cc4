//! How the port of a Service becomes the port of a Pod.

use std::fmt;

use k8s_openapi::api::core::v1::{ContainerPort, Service, ServicePort};
use k8s_openapi::apimachinery::pkg::util::intstr::IntOrString;

use super::settings::numbers_in;
use super::{Clue, settings};
use crate::diagnostic::ShellCommand;
use crate::index::{Index, Selection};
use crate::model::{At, Place, Workload, at};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Port<'a> {
    Number(i32),
    Name(&'a str),
}

impl<'a> From<&'a IntOrString> for Port<'a> {
    fn from(written: &'a IntOrString) -> Self {
        match written {
            IntOrString::Int(number) => Self::Number(*number),
            IntOrString::String(name) => Self::Name(name),
        }
    }
}

impl fmt::Display for Port<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Name(name) => name.fmt(formatter),
        }
    }
}

/// Admission refuses `udp` and the like. Reading them as they were meant keeps that the only finding.
pub fn protocol(written: &Option<String>) -> &'static str {
    let is_written = |protocol: &&str| written.as_ref().is_some_and(|written| written.eq_ignore_ascii_case(protocol));
    ["UDP", "SCTP"].into_iter().find(is_written).unwrap_or("TCP")
}

impl<'a> At<'a, ServicePort> {
    pub fn protocol(self) -> &'a str {
        protocol(&self.value.protocol)
    }

    /// `targetPort`, which defaults to `port`.
    pub fn target(self) -> Port<'a> {
        let written = self.value.target_port.as_ref().map(Port::from);
        written.filter(|port| !matches!(port, Port::Number(0) | Port::Name(""))).unwrap_or(Port::Number(self.port))
    }

    pub fn target_place(self) -> Place<'a> {
        at!(self.target_port?).map_or(at!(self.port).place, |target| target.place)
    }
}

impl<'a> At<'a, ContainerPort> {
    pub fn protocol(self) -> &'a str {
        protocol(&self.value.protocol)
    }
}

pub fn service_ports<'a>(service: At<'a, Service>) -> impl Iterator<Item = At<'a, ServicePort>> + Clone {
    at!(service.spec?.ports?).into_iter().flat_map(|ports| ports.items())
}

/// Empty when the Service has no selector, and when its Pods are not at hand.
pub fn selected_pods<'u, 'a>(unit: &'u Index<'a>, service: At<'_, Service>) -> Selection<'u, 'a> {
    let Some(labels) = service.pod_selector() else { return Selection::new(unit, Vec::new()) };
    unit.selection_nearby(service.object().namespace(), labels.value.into())
}

/// The command that shows where a Service leads on a live cluster.
pub fn endpoints_command(service: At<'_, Service>) -> ShellCommand {
    service.object().kubectl("get endpointslices -l kubernetes.io/service-name=").word(&service.object().name)
}

pub fn declared_ports<'a>(workload: &Workload<'a>) -> impl Iterator<Item = At<'a, ContainerPort>> + Clone + use<'a> {
    workload.running_containers().filter_map(|container| at!(container.ports?)).flat_map(|ports| ports.items())
}

/// The first port with this number or name that one of the workloads declares for this protocol.
pub fn first_declaring<'a>(workloads: &Selection<'_, 'a>, port: Port, protocol: &str) -> Option<At<'a, ContainerPort>> {
    let keys = |declared: At<'a, ContainerPort>| {
        let names = declared.value.name.as_deref().map(Port::Name).into_iter();
        names.chain([Port::Number(declared.container_port)]).map(move |port| (port, declared.protocol()))
    };
    let in_pods = |workload: &Workload<'a>| {
        declared_ports(workload).find(|declared| keys(*declared).any(|key| key == (port, protocol)))
    };
    let all_keys = |workload: &Workload<'a>| declared_ports(workload).flat_map(keys);
    in_pods(&workloads.find_by("declared ports", all_keys, (port, protocol), |workload| in_pods(workload).is_some())?)
}

/// The number that a port has in these Pods. A name must match in protocol too, or they are left out.
pub fn pod_port(workload: &Workload, port: Port, protocol: &str) -> Option<i32> {
    match port {
        Port::Number(number) => Some(number),
        Port::Name(name) => declared_ports(workload)
            .find(|declared| declared.name.as_deref() == Some(name) && declared.protocol() == protocol)
            .map(|declared| declared.container_port),
    }
}

/// The ports that probes name by number.
pub fn probed_ports<'a>(workload: &Workload<'a>) -> impl Iterator<Item = (i32, Place<'a>)> + use<'a> {
    let probes = workload.running_containers().flat_map(|container| {
        [at!(container.readiness_probe?), at!(container.liveness_probe?), at!(container.startup_probe?)]
    });
    probes.flatten().filter_map(|probe| match at!(probe.http_get?.port).or(at!(probe.tcp_socket?.port)) {
        Some(At { value: IntOrString::Int(number), place }) => Some((*number, place)),
        _ => at!(probe.grpc?.port).map(|port| (*port, port.place)),
    })
}

/// Whether anything suggests that a program in these Pods listens on the port: `containerPort` is optional.
pub fn shows_port(unit: &Index, workload: &Workload, number: i32) -> bool {
    if declared_ports(workload).any(|declared| declared.container_port == number)
        || probed_ports(workload).any(|(probed, _)| probed == number)
    {
        return true;
    }
    let digits = number.to_string();
    let is_in = |text: &str| text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| word == digits);
    let annotations = workload.pod_metadata.and_then(|metadata| metadata.value.annotations.as_ref());
    annotations.is_some_and(|annotations| annotations.values().any(|text| is_in(text)))
        || settings(unit, workload, Clue::Number(number)).iter().any(|setting| is_in(setting.text))
}

/// Whether the Pods show the port only in settings that name the Service too, as those of its clients do.
pub fn only_calls_port(unit: &Index, workload: &Workload, service: &str, number: i32) -> bool {
    let is_own = declared_ports(workload).any(|declared| declared.container_port == number)
        || probed_ports(workload).any(|(probed, _)| probed == number);
    let settings = settings(unit, workload, Clue::Number(number));
    let lines = settings.iter().flat_map(|setting| setting.text.lines());
    let mut mentions = lines.filter(|line| numbers_in(line).any(|other| other == number)).peekable();
    !is_own && mentions.peek().is_some() && mentions.all(|line| line.contains(service))
}

/// The first of the workloads for which [`shows_port`] holds.
pub fn first_showing<'a>(unit: &Index, workloads: &Selection<'_, 'a>, number: i32) -> Option<Workload<'a>> {
    let numbers_of = |workload: &Workload<'a>| {
        let mut numbers: Vec<i32> = declared_ports(workload).map(|declared| declared.container_port).collect();
        numbers.extend(probed_ports(workload).map(|(probed, _)| probed));
        let annotations = workload.pod_metadata.and_then(|metadata| metadata.value.annotations.as_ref());
        numbers.extend(annotations.into_iter().flatten().flat_map(|(_, text)| numbers_in(text)));
        numbers.extend(settings(unit, workload, Clue::AnyNumber).iter().flat_map(|setting| numbers_in(setting.text)));
        numbers
    };
    workloads.find_by("shown ports", numbers_of, number, |workload| shows_port(unit, workload, number))
}
