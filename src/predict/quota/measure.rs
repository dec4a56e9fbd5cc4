//! What one line of a quota counts.

use k8s_openapi::api::core::v1::Service;

use crate::index::{EffectivePod, Side};
use crate::model::{Claim, Object, Place};
use crate::schema::quantity::Amount;

const ONE: Amount = Amount::units(1);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure<'a> {
    Pods,
    Compute(Side, &'a str),
    /// Of one storage class, or of all.
    Storage(Option<&'a str>),
    Claims(Option<&'a str>),
    LoadBalancers,
    NodePorts,
    /// A plural and an API group.
    Objects(&'a str, &'a str),
}

impl<'a> Measure<'a> {
    /// `None` for a line that the server does not enforce.
    pub fn named(name: &'a str) -> Option<Self> {
        if let Some((class, rest)) = name.split_once(".storageclass.storage.k8s.io/") {
            return match rest {
                "requests.storage" => Some(Self::Storage(Some(class))),
                "persistentvolumeclaims" => Some(Self::Claims(Some(class))),
                _ => None,
            };
        }
        let is_compute = |name| matches!(name, "cpu" | "memory" | "ephemeral-storage");
        Some(match name {
            "pods" | "count/pods" => Self::Pods,
            "requests.storage" => Self::Storage(None),
            "persistentvolumeclaims" | "count/persistentvolumeclaims" => Self::Claims(None),
            "services.loadbalancers" => Self::LoadBalancers,
            "services.nodeports" => Self::NodePorts,
            "services" | "secrets" | "configmaps" | "replicationcontrollers" | "resourcequotas" => {
                Self::Objects(name, "")
            }
            _ if is_compute(name) || name.starts_with("hugepages-") => Self::Compute(Side::Request, name),
            _ => match (name.strip_prefix("count/"), name.split_once('.')) {
                (Some(counted), _) => {
                    let (plural, group) = counted.split_once('.').unwrap_or((counted, ""));
                    Self::Objects(plural, group)
                }
                (_, Some(("requests", resource))) => Self::Compute(Side::Request, resource),
                (_, Some(("limits", resource))) if is_compute(resource) => Self::Compute(Side::Limit, resource),
                _ => return None,
            },
        })
    }

    /// What one Pod takes, what its injected sidecar is assumed to add, and where most of it is asked for.
    pub(super) fn of_pod<'p>(self, pod: &EffectivePod<'p>) -> Option<(Amount, Amount, Option<Place<'p>>)> {
        match self {
            Self::Pods => Some((ONE, Amount::ZERO, None)),
            Self::Compute(side, resource) => {
                let sidecar = pod.injected.filter(|_| pod.pod_level.get(side, resource).is_none());
                let assumed = sidecar.and_then(|it| it.amount(side, resource)).unwrap_or_default();
                Some((pod.total(side, resource), assumed, pod.largest(side, resource).map(|it| it.place)))
            }
            _ => None,
        }
    }

    pub(super) fn of_claim<'c>(self, claim: &Claim<'c>, class: Option<&str>) -> Option<(Amount, Option<Place<'c>>)> {
        match self {
            Self::Storage(Some(counted)) | Self::Claims(Some(counted)) if class != Some(counted) => None,
            Self::Storage(_) => claim.size().and_then(|size| Some((Amount::of(&size)?, Some(size.place)))),
            Self::Claims(_) => Some((ONE, None)),
            _ => None,
        }
    }

    pub(super) fn of_object(self, object: &Object) -> Option<Amount> {
        let service = || object.typed::<Service>()?.value.spec.as_ref();
        match self {
            Self::Objects(..) => self.counts(&object.group, &object.kind).then_some(ONE),
            Self::LoadBalancers => (service()?.type_.as_deref() == Some("LoadBalancer")).then_some(ONE),
            Self::NodePorts => {
                let spec = service()?;
                let is_automatic = match spec.type_.as_deref()? {
                    "NodePort" => true,
                    "LoadBalancer" => spec.allocate_load_balancer_node_ports != Some(false),
                    _ => return None,
                };
                let ports = spec.ports.iter().flatten().filter(|port| is_automatic || port.node_port.is_some());
                Some(Amount::units(ports.count() as i64))
            }
            _ => None,
        }
    }

    /// Whether it is the number of objects of this kind.
    pub(super) fn counts(self, group: &str, kind: &str) -> bool {
        let Self::Objects(plural, counted_group) = self else { return false };
        let singular = [("ies", "y"), ("es", ""), ("s", ""), ("", "")];
        counted_group == group
            && singular.iter().any(|(ending, replacement)| {
                let stems = plural.strip_suffix(ending).zip(kind.strip_suffix(replacement));
                stems.is_some_and(|(left, right)| left.eq_ignore_ascii_case(right))
            })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn object_counts_know_their_kind() {
        let counts = |line, group, kind| Measure::named(line).unwrap().counts(group, kind);
        assert!(counts("count/networkpolicies.networking.k8s.io", "networking.k8s.io", "NetworkPolicy"));
        assert!(counts("count/ingresses.networking.k8s.io", "networking.k8s.io", "Ingress"));
        assert!(counts("secrets", "", "Secret") && counts("count/endpoints", "", "Endpoints"));
        assert!(!counts("count/deployments", "apps", "Deployment") && !counts("services", "", "ServiceAccount"));
        assert_eq!(Measure::named("limits.nvidia.com/gpu"), None);
    }
}
