use super::metrics::{ResourceMetric, resource_metrics};
use crate::diagnostic::Severity;
use crate::index::Selection;
use crate::model::{Autoscaler, ContainerRole};
use crate::rules::prelude::*;

check!(scaling / "hpa-missing-request", object: check);

fn check(autoscaler: Autoscaler, unit: &Index, report: &mut Report) {
    let Lookup::Found(target) = unit.scale_target(&autoscaler).and_then(Workload::of) else { return };
    let namespace = target.object.namespace();
    // Every Pod that the selector matches is measured, whoever owns it.
    let selected = target.selector().map(|(selector, _)| unit.selection(namespace, selector));
    let runs = |other: &Workload| other.object.id.origin == unit.origin && unit.pod_count(other).most > 0;
    let is_other = |other: &Workload| {
        !other.object.is(&target.object.group, &target.object.kind) || other.object.name != target.object.name
    };
    for metric in resource_metrics(&autoscaler).iter().filter(|metric| metric.is_utilization) {
        let question = format_args!("without {} in {:?}", metric.resource, metric.container.map(|name| name.text()));
        let lacks_request = |other: &Workload| without_request(other, metric, unit).is_some() && runs(other);
        let lacking = selected.as_ref().map(|selected| selected.filter(question, lacks_request));
        let mut measured = std::iter::once(target).chain(lacking.iter().flat_map(Selection::iter).filter(is_other));
        let Some((workload, container)) = measured.find_map(|it| Some((it, without_request(&it, metric, unit)?)))
        else {
            continue;
        };
        let is_from_other_unit = |range: &Object| range.id.origin != unit.origin;
        if !unit.is_complete
            && unit
                .others()
                .is_some_and(|others| others.in_namespace("", "LimitRange", namespace).any(is_from_other_unit))
        {
            return report
                .unknown(target.object, "a LimitRange of another unit may supply the request that is measured");
        }
        // Outside `--complete`, a LimitRange of the cluster may supply the request.
        let is_certain = unit.is_complete && !workload.is_batch();
        let resource = metric.resource;
        let message = format!(
            "{autoscaler} measures {resource} against the request, but container {} of {workload} has none",
            container.name
        );
        let finding = report.add(if is_certain { Severity::Error } else { Severity::Warning }, metric.place, message);
        finding
            .label(if metric.place.exists() {
                "a share of the request"
            } else {
                "with no metric, 80% of the CPU request"
            })
            .related(at!(container.name), format!("no {resource} request"))
            .rests_on(target.object)
            .symptom(
                "the target shows as <unknown>, with FailedGetResourceMetric, and the autoscaler cannot act on it",
            );
        if let Some((_, selector)) = target.selector().filter(|_| workload.object.id != target.object.id) {
            finding
                .related(selector, format!("this selector also matches the Pods of {workload}"))
                .help("give the other Pods labels that the selector does not match");
        }
        finding.help(format!("set resources.requests.{resource} on every container, or measure an averageValue"));
    }
}

fn without_request<'a>(
    workload: &Workload,
    metric: &ResourceMetric,
    unit: &Index<'a>,
) -> Option<At<'a, k8s_openapi::api::core::v1::Container>> {
    let pod = unit.effective_pod(workload);
    if metric.container.is_none() && pod.pod_level.request(metric.resource).is_some() {
        return None;
    }
    let is_measured = |name: &str| metric.container.is_none_or(|only| only.text() == Some(name));
    let mut measured =
        pod.containers.iter().filter(|it| it.role != ContainerRole::Init && is_measured(&it.container.name));
    // Istio's injector completes a container of its own, requests included.
    let is_injected = |image: Option<&str>| image == Some("auto");
    measured
        .find(|it| it.resources.request(metric.resource).is_none() && !is_injected(it.container.image.as_deref()))
        .map(|it| it.container)
}
