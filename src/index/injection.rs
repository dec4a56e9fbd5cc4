//! The proxy that a service mesh is assumed to add to a Pod.

use k8s_openapi::api::core::v1::Namespace;

use super::Side;
use crate::model::{At, Place, Workload, at};
use crate::schema::quantity::Amount;

/// An assumption: the mesh may be absent or configured otherwise, so it never causes an error alone.
#[derive(Clone, Copy, Debug)]
pub struct InjectedSidecar<'a> {
    pub mesh: &'static str,
    pub container: &'static str,
    /// The label or annotation that asks for it, on the Pod or on its Namespace.
    pub place: Place<'a>,
    /// CPU and memory requests, then CPU and memory limits.
    amounts: [Option<Amount>; 4],
}

const ISTIO_ANNOTATIONS: [&str; 4] = [
    "sidecar.istio.io/proxyCPU",
    "sidecar.istio.io/proxyMemory",
    "sidecar.istio.io/proxyCPULimit",
    "sidecar.istio.io/proxyMemoryLimit",
];
const ISTIO_DEFAULTS: [&str; 4] = ["100m", "128Mi", "2", "1Gi"];
const LINKERD_ANNOTATIONS: [&str; 4] = [
    "config.linkerd.io/proxy-cpu-request",
    "config.linkerd.io/proxy-memory-request",
    "config.linkerd.io/proxy-cpu-limit",
    "config.linkerd.io/proxy-memory-limit",
];

impl<'a> InjectedSidecar<'a> {
    pub(super) fn of(workload: &Workload<'a>, namespace: Option<At<'a, Namespace>>) -> Option<Self> {
        if workload.pod.host_network == Some(true) {
            return None;
        }
        let sidecar = Self::istio(workload, namespace).or_else(|| Self::linkerd(workload, namespace))?;
        workload.containers().all(|(_, container)| container.name != sidecar.container).then_some(sidecar)
    }

    fn istio(workload: &Workload<'a>, namespace: Option<At<'a, Namespace>>) -> Option<Self> {
        const INJECT: &str = "sidecar.istio.io/inject";
        let of_pod = |key| workload.pod_labels()?.entry(key);
        let of_namespace = |key| namespace.and_then(|it| at!(it.metadata.labels?))?.entry(key);
        let choice = of_pod(INJECT).or_else(|| workload.pod_annotation(INJECT));
        if choice.is_some_and(|choice| *choice != "true") {
            return None;
        }
        let switch = match of_namespace("istio-injection") {
            Some(label) => Some(label).filter(|label| **label == "enabled"),
            None => of_namespace("istio.io/rev").or_else(|| of_pod(INJECT)).or_else(|| of_pod("istio.io/rev")),
        }?;
        let written = ISTIO_ANNOTATIONS.map(|key| workload.pod_annotation(key));
        // One annotation replaces all of the defaults.
        let amounts = match written.iter().any(Option::is_some) {
            true => written.map(|text| Amount::parse(text?.value)),
            false => ISTIO_DEFAULTS.map(Amount::parse),
        };
        Some(Self { mesh: "Istio", container: "istio-proxy", place: switch.place, amounts })
    }

    fn linkerd(workload: &Workload<'a>, namespace: Option<At<'a, Namespace>>) -> Option<Self> {
        let annotation = |key| {
            workload.pod_annotation(key).or_else(|| namespace.and_then(|it| at!(it.metadata.annotations?))?.entry(key))
        };
        let switch = annotation("linkerd.io/inject").filter(|it| matches!(it.as_str(), "enabled" | "ingress"))?;
        let amounts = LINKERD_ANNOTATIONS.map(|key| Amount::parse(annotation(key)?.value));
        Some(Self { mesh: "Linkerd", container: "linkerd-proxy", place: switch.place, amounts })
    }

    /// The assumed request or limit.
    pub fn amount(&self, side: Side, resource: &str) -> Option<Amount> {
        let index = ["cpu", "memory"].iter().position(|&known| known == resource)?;
        let limit = self.amounts[index + 2];
        if side == Side::Limit { limit } else { self.amounts[index].or(limit) }
    }
}
