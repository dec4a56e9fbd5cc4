//! A Pod, or all the equal Pods of a workload, as the scheduler reads it.

use std::sync::Arc;

use k8s_openapi::api::core::v1::{PodAffinityTerm, TopologySpreadConstraint};
use k8s_openapi::api::scheduling::v1::PriorityClass;

use crate::index::{BUILT_IN_PRIORITIES, EffectivePod, Index, Side};
use crate::model::{At, Place, Workload, at};
use crate::schema::quantity::Amount;

/// The positions of the resources that every scene counts.
pub const PODS: usize = 0;
pub const CPU: usize = 1;
pub const MEMORY: usize = 2;
/// Sums of such amounts over all Nodes stay within 128 bits, and differences within 64.
pub const UNLIMITED: i64 = i64::MAX / 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It runs on this Node already.
    Running(usize),
    /// One Pod on each Node that suits it.
    Daemon,
    Lasting,
    /// Its Pods come and go, so they take no room from others.
    Passing,
    /// Nothing says where its Pods are or will be.
    Unplaced,
}

#[derive(Clone, Copy, Debug)]
pub struct HostPort<'a> {
    pub number: i32,
    pub protocol: &'a str,
    address: Option<&'a str>,
    pub place: Place<'a>,
}

impl HostPort<'_> {
    pub fn clashes_with(&self, other: &Self) -> bool {
        (self.number, self.protocol) == (other.number, other.protocol)
            && self.address.zip(other.address).is_none_or(|(own, other)| own == other)
    }
}

pub struct Pod<'a> {
    pub effective: Arc<EffectivePod<'a>>,
    pub role: Role,
    /// How many of them need a Node.
    pub count: i64,
    /// In the order of the scene's resources.
    pub requests: Vec<i64>,
    /// The same, with an injected sidecar.
    pub likely_requests: Vec<i64>,
    pub ports: Vec<HostPort<'a>>,
    pub near: Vec<At<'a, PodAffinityTerm>>,
    pub apart: Vec<At<'a, PodAffinityTerm>>,
    pub spread: Vec<At<'a, TopologySpreadConstraint>>,
    pub priority: i32,
    /// It may evict the Pods whose priority is lower than this.
    pub evicts_below: i32,
}

/// As the scheduler counts: CPU in thousandths, the rest in whole units.
pub fn scheduler_units(resource: &str, amount: Amount) -> i64 {
    let units = if resource == "cpu" { amount.millis() } else { amount.whole() };
    units.clamp(0, UNLIMITED.into()) as i64
}

pub fn requests_of(pod: &EffectivePod, resources: &[&str]) -> Vec<i64> {
    let request = |name: &&str| if *name == "pods" { 1 } else { scheduler_units(name, pod.total(Side::Request, name)) };
    resources.iter().map(request).collect()
}

impl<'a> Pod<'a> {
    pub fn new(effective: Arc<EffectivePod<'a>>, role: Role, count: i64, resources: &[&str], unit: &Index<'a>) -> Self {
        let (workload, spec) = (effective.workload, effective.workload.pod);
        let requests = requests_of(&effective, resources);
        let sidecar = |name: &str| {
            let amount = effective.injected?.amount(Side::Request, name)?;
            effective.pod_level.request(name).is_none().then(|| scheduler_units(name, amount))
        };
        let likely = requests.iter().zip(resources).map(|(own, name)| own + sidecar(name).unwrap_or_default());
        let skips_scheduler = spec.node_name.as_ref().is_some_and(|name| !name.is_empty());
        let terms =
            |list: Option<At<'a, Vec<PodAffinityTerm>>>| list.into_iter().flat_map(|list| list.items()).collect();
        let near = at!(spec.affinity?.pod_affinity?.required_during_scheduling_ignored_during_execution?);
        let apart = at!(spec.affinity?.pod_anti_affinity?.required_during_scheduling_ignored_during_execution?);
        let spread = at!(spec.topology_spread_constraints?).filter(|_| !skips_scheduler).into_iter();
        let (priority, evicts_below) = priority(&workload, unit);
        Self {
            role,
            count,
            likely_requests: likely.collect(),
            requests,
            ports: host_ports(&workload),
            near: terms(near.filter(|_| !skips_scheduler)),
            apart: terms(apart.filter(|_| !skips_scheduler || matches!(role, Role::Running(_)))),
            spread: spread
                .flat_map(|list| list.items())
                .filter(|it| it.when_unsatisfiable == "DoNotSchedule")
                .collect(),
            priority,
            evicts_below,
            effective,
        }
    }

    pub fn workload(&self) -> &Workload<'a> {
        &self.effective.workload
    }
}

pub fn host_ports<'a>(workload: &Workload<'a>) -> Vec<HostPort<'a>> {
    let is_on_host = workload.pod.host_network == Some(true);
    let ports = workload.running_containers().filter_map(|it| at!(it.ports?)).flat_map(|list| list.items());
    let host_ports = ports.filter_map(|port| {
        let number =
            at!(port.host_port?).filter(|it| **it > 0).or_else(|| is_on_host.then(|| at!(port.container_port)))?;
        Some(HostPort {
            number: *number,
            protocol: port.value.protocol.as_deref().unwrap_or("TCP"),
            address: port.value.host_ip.as_deref().filter(|address| !matches!(*address, "" | "0.0.0.0")),
            place: number.place,
        })
    });
    host_ports.collect()
}

/// Its priority, and that below which it evicts. A class that is not at hand may be of any height.
fn priority(workload: &Workload, unit: &Index) -> (i32, i32) {
    let spec = workload.pod;
    let name = spec.priority_class_name.as_deref().filter(|name| !name.is_empty());
    let built_in = BUILT_IN_PRIORITIES.iter().find(|(known, _)| Some(*known) == name).map(|&(_, value)| value);
    let class = match (spec.priority.or(built_in), name) {
        (Some(_), _) => None,
        (None, Some(name)) => unit.find::<PriorityClass>(None, name).found(),
        (None, None) => unit.default_priority_class(),
    };
    let value = spec.priority.or(built_in).or(class.and_then(|class| class.value.value));
    let policy = class.and_then(|class| class.value.preemption_policy.as_deref()).or(spec.preemption_policy.as_deref());
    let evicts_below = match (policy, value, name) {
        (Some("Never"), ..) => i32::MIN,
        (_, None, Some(_)) => i32::MAX,
        _ => value.unwrap_or_default(),
    };
    (value.unwrap_or_default(), evicts_below)
}
