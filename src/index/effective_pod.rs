//! The Pod as the cluster will see it, after defaults and admission have changed its template.

use std::sync::{Arc, OnceLock};

use k8s_openapi::api::core::v1::{Container, LimitRange, Namespace, Toleration};
use k8s_openapi::api::node::v1::RuntimeClass;
use k8s_openapi::apimachinery::pkg::api::resource::Quantity;

use super::{Index, InjectedSidecar, Provenance, Resources, Setting, Side};
use crate::model::{At, ContainerRole, Controller, Origin, Workload, at};
use crate::schema::quantity::Amount;

/// Older servers drop `spec.resources`.
const POD_LEVEL_RESOURCES_SINCE: u8 = 34;

pub(super) type PodSlot<'a> = OnceLock<Arc<EffectivePod<'a>>>;

#[derive(Debug)]
pub struct EffectiveContainer<'a> {
    pub role: ContainerRole,
    pub container: At<'a, Container>,
    pub resources: Resources<'a>,
}

#[derive(Debug)]
pub struct EffectivePod<'a> {
    pub workload: Workload<'a>,
    /// In the order that they start. The injected sidecar is not among them.
    pub containers: Vec<EffectiveContainer<'a>>,
    /// `spec.resources`. A request that the server sums up from the containers is left out.
    pub pod_level: Resources<'a>,
    pub runtime_class: Option<At<'a, RuntimeClass>>,
    pub injected: Option<InjectedSidecar<'a>>,
}

impl<'a> Index<'a> {
    /// Computed once for each workload that the rules are running on.
    pub fn effective_pod(&self, workload: &Workload) -> Arc<EffectivePod<'a>> {
        let id = workload.object.id;
        let compute = || {
            let workload = Workload::of(self.object(id)).expect("the object of a workload is a workload");
            Arc::new(EffectivePod::new(workload, self))
        };
        let slot = self.pods.get((id.position as usize).wrapping_sub(self.first_pod));
        slot.filter(|_| id.origin == self.origin).map_or_else(compute, |slot| slot.get_or_init(compute).clone())
    }

    /// The Namespace object that `namespace` names, if the unit or the cluster has it.
    pub fn namespace_object(&self, namespace: Option<&str>) -> Option<At<'a, Namespace>> {
        let name = namespace?;
        [&self.own, self.live].into_iter().find_map(|store| store.find("", "Namespace", None, name))?.typed()
    }
}

impl<'a> EffectivePod<'a> {
    fn new(workload: Workload<'a>, unit: &Index<'a>) -> Self {
        let (spec, namespace) = (workload.pod, workload.object.namespace());
        let containers = workload.containers().map(|(role, container)| {
            let mut resources = Resources::written(at!(container.resources?));
            resources.request_limits(|_| true);
            EffectiveContainer { role, container, resources }
        });
        let mut containers: Vec<_> = containers.collect();

        let has_pod_level = unit.options.kube_version.minor >= POD_LEVEL_RESOURCES_SINCE;
        let mut pod_level = Resources::written(at!(spec.resources?).filter(|_| has_pod_level));
        pod_level.request_limits(|resource| containers.iter().all(|it| it.resources.request(resource).is_none()));

        let mut pod = Self { workload, containers: Vec::new(), pod_level, runtime_class: None, injected: None };
        // A running Pod has been through admission already.
        if !(workload.object.id.origin == Origin::Live && matches!(workload.controller, Controller::Pod)) {
            unit.all_in::<LimitRange>(namespace).for_each(|range| apply_defaults(range, &mut containers));
            pod.runtime_class = spec.runtime_class_name.as_ref().and_then(|name| unit.find(None, name).found());
            pod.injected = InjectedSidecar::of(&workload, unit.namespace_object(namespace));
        }
        Self { containers, ..pod }
    }

    pub fn container(&self, name: &str) -> Option<&EffectiveContainer<'a>> {
        self.containers.iter().find(|it| it.container.name == name)
    }

    /// Every request and limit, those of the whole Pod first.
    pub fn settings(&self) -> impl Iterator<Item = &Setting<'a>> + Clone {
        self.pod_level.iter().chain(self.containers.iter().flat_map(|container| container.resources.iter()))
    }

    /// A placeholder or another unreadable amount, which makes the totals mere lower bounds.
    pub fn unknown_amount(&self) -> Option<&Setting<'a>> {
        self.settings().find(|setting| setting.amount.is_none())
    }

    /// What the RuntimeClass adds to the Pod's totals.
    pub fn overhead(&self) -> impl Iterator<Item = (&'a str, At<'a, Quantity>)> + use<'a> {
        let spec = self.workload.pod;
        let overhead = self.runtime_class.and_then(|class| at!(class.overhead?.pod_fixed?));
        overhead.or_else(|| at!(spec.overhead?)).into_iter().flat_map(|overhead| overhead.entries())
    }

    /// The whole Pod's request or limit, as the scheduler and quotas count it, without the injected sidecar.
    pub fn total(&self, side: Side, resource: &str) -> Amount {
        let total = match self.pod_level.get(side, resource) {
            Some(_) => self.pod_level.amount(side, resource),
            None => self.total_of_containers(side, resource),
        };
        let overhead = self.overhead().find(|(name, _)| *name == resource).and_then(|(_, it)| Amount::of(&it));
        // Overhead does not turn "no limit" into a limit.
        if side == Side::Limit && total == Amount::ZERO { total } else { total + overhead.unwrap_or_default() }
    }

    /// The larger of what runs side by side, and of each init container with the sidecars started before it.
    pub fn total_of_containers(&self, side: Side, resource: &str) -> Amount {
        let (mut running, mut peak) = (Amount::ZERO, Amount::ZERO);
        for EffectiveContainer { role, resources, .. } in &self.containers {
            match role {
                ContainerRole::Init => peak = peak.max(running + resources.amount(side, resource)),
                ContainerRole::Sidecar | ContainerRole::Main => running = running + resources.amount(side, resource),
            }
        }
        peak.max(running)
    }

    /// The setting that adds most to [`Self::total`].
    pub fn largest(&self, side: Side, resource: &str) -> Option<&Setting<'a>> {
        let of_containers = self.containers.iter().rev().filter_map(|it| it.resources.get(side, resource));
        self.pod_level.get(side, resource).or_else(|| of_containers.max_by_key(|setting| setting.amount))
    }

    /// The labels that its Node must have: the Pod's own `nodeSelector`, then that of its RuntimeClass.
    pub fn node_selector(&self) -> impl Iterator<Item = (&'a str, At<'a, String>)> + Clone + use<'a> {
        let spec = self.workload.pod;
        let of_class = self.runtime_class.and_then(|class| at!(class.scheduling?.node_selector?));
        at!(spec.node_selector?).into_iter().chain(of_class).flat_map(|labels| labels.entries())
    }

    /// The Pod's own, then those of its RuntimeClass.
    pub fn tolerations(&self) -> impl Iterator<Item = At<'a, Toleration>> + Clone + use<'a> {
        let spec = self.workload.pod;
        let of_class = self.runtime_class.and_then(|class| at!(class.scheduling?.tolerations?));
        at!(spec.tolerations?).into_iter().chain(of_class).flat_map(|list| list.items())
    }
}

/// The server completes a LimitRange: `default` from `max`, and `defaultRequest` from `default`, then from `min`.
fn apply_defaults<'a>(range: At<'a, LimitRange>, containers: &mut [EffectiveContainer<'a>]) {
    let Some(limits) = at!(range.spec?.limits) else { return };
    let mut items: Vec<_> = limits.items().filter(|item| item.type_ == "Container").collect();
    // Of two items the later one wins.
    while let Some(item) = items.pop() {
        let (default, max) = (at!(item.default), at!(item.max));
        for EffectiveContainer { resources, .. } in containers.iter_mut() {
            for values in [default, max] {
                resources.fill(Side::Limit, values, Provenance::LimitRange);
            }
            for values in [at!(item.default_request), default, max, at!(item.min)] {
                resources.fill(Side::Request, values, Provenance::LimitRange);
            }
        }
    }
}
