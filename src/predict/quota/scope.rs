//! Which Pods and claims a quota counts.

use k8s_openapi::api::core::v1::{PodAffinityTerm, PodSpec, ResourceQuota};

use crate::index::{EffectivePod, Index};
use crate::model::Claim;
use crate::schema::quantity::Amount;

/// Name, operator and values of each scope, in whichever form it is written.
fn scopes(quota: &ResourceQuota) -> impl Iterator<Item = (&str, &str, &[String])> {
    let spec = quota.spec.iter();
    let plain = spec.clone().flat_map(|it| it.scopes.iter().flatten()).map(|name| (name.as_str(), "Exists", &[][..]));
    let expressions = spec.filter_map(|it| it.scope_selector.as_ref()?.match_expressions.as_ref()).flatten();
    plain.chain(
        expressions.map(|it| (it.scope_name.as_str(), it.operator.as_str(), it.values.as_deref().unwrap_or_default())),
    )
}

fn class_matches(class: Option<&str>, operator: &str, values: &[String]) -> bool {
    let class = class.filter(|name| !name.is_empty());
    let is_listed = values.iter().any(|value| Some(value.as_str()) == class);
    match operator {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => class.is_some(),
        _ => class.is_none(),
    }
}

pub fn is_unscoped(quota: &ResourceQuota) -> bool {
    scopes(quota).next().is_none()
}

pub fn covers_claim(quota: &ResourceQuota, claim: &Claim) -> bool {
    let class = claim.spec.volume_attributes_class_name.as_deref();
    scopes(quota)
        .all(|(name, operator, values)| name == "VolumeAttributesClass" && class_matches(class, operator, values))
}

pub fn covers_pod(quota: &ResourceQuota, pod: &EffectivePod, unit: &Index) -> bool {
    let spec = pod.workload.pod.value;
    let is_best_effort =
        || !pod.settings().any(|it| matches!(it.resource, "cpu" | "memory") && it.amount != Some(Amount::ZERO));
    scopes(quota).all(|(name, operator, values)| match name {
        "Terminating" => spec.active_deadline_seconds.is_some(),
        "NotTerminating" => spec.active_deadline_seconds.is_none(),
        "BestEffort" => is_best_effort(),
        "NotBestEffort" => !is_best_effort(),
        "CrossNamespacePodAffinity" => looks_across_namespaces(spec),
        "PriorityClass" => {
            let default = || Some(unit.default_priority_class()?.object().name.as_str());
            class_matches(
                spec.priority_class_name.as_deref().filter(|it| !it.is_empty()).or_else(default),
                operator,
                values,
            )
        }
        _ => false,
    })
}

fn looks_across_namespaces(spec: &PodSpec) -> bool {
    let Some(affinity) = &spec.affinity else { return false };
    let near = affinity.pod_affinity.as_ref().map(|it| {
        (
            &it.required_during_scheduling_ignored_during_execution,
            &it.preferred_during_scheduling_ignored_during_execution,
        )
    });
    let apart = affinity.pod_anti_affinity.as_ref().map(|it| {
        (
            &it.required_during_scheduling_ignored_during_execution,
            &it.preferred_during_scheduling_ignored_during_execution,
        )
    });
    let crosses =
        |term: &PodAffinityTerm| term.namespace_selector.is_some() || term.namespaces.iter().flatten().count() > 0;
    near.into_iter().chain(apart).any(|(required, preferred)| {
        required.iter().flatten().chain(preferred.iter().flatten().map(|it| &it.pod_affinity_term)).any(crosses)
    })
}
