use super::metrics::resource_metrics;
use crate::index::{Absence, NearMiss};
use crate::model::{Autoscaler, gateway};
use crate::rules::prelude::*;

check!(scaling / "hpa-target", object: check);

const SYMPTOM: &str = "nothing is scaled, and the autoscaler shows AbleToScale=False with FailedGetScale";
const WITHOUT_SCALE: [(&str, &str); 5] =
    [("apps", "DaemonSet"), ("batch", "Job"), ("batch", "CronJob"), ("", "Pod"), ("", "Service")];

fn check(autoscaler: Autoscaler, unit: &Index, report: &mut Report) {
    let Autoscaler { reference, target_group: group, target_kind: kind, target_name: name, .. } = autoscaler;
    if WITHOUT_SCALE.contains(&(group, kind)) {
        report
            .error(reference.key("kind"), format!("{autoscaler} targets a {kind}, which has no replicas to scale"))
            .symptom(SYMPTOM)
            .help("target a Deployment or a StatefulSet, or remove the autoscaler");
        return;
    }
    let is_built_in_group = matches!(group, "" | "extensions" | "batch" | "autoscaling");
    if is_built_in_group && Autoscaler::SCALABLE.contains(&("apps", kind)) {
        let written = reference.key("apiVersion");
        report
            .error(written, format!("{autoscaler} looks for {kind} {name} outside the `apps` group"))
            .symptom(SYMPTOM)
            .help("set scaleTargetRef.apiVersion to apps/v1")
            .fix(written.text().map(|old| Fix::replace(written.value_span(), old, "apps/v1")));
        return;
    }
    match unit.scale_target(&autoscaler) {
        Lookup::Found(target)
            if !autoscaler.is_keda && target.place().key("spec").key("replicas").text() == Some("0") =>
        {
            report.unknown(target, format_args!("how it scales: {autoscaler} leaves it alone while replicas is 0"));
        }
        Lookup::Found(target) => {
            let spec = autoscaler.object.place().key("spec");
            let metrics = spec.key(if autoscaler.is_keda { "triggers" } else { "metrics" }).items();
            if report.is_tracing() && metrics.len() > resource_metrics(&autoscaler).len() {
                report.unknown(
                    target,
                    format_args!("whether anything serves the metrics of {autoscaler}; only the cluster knows"),
                );
            }
            let ((least, _), (most, _)) = (autoscaler.least(), autoscaler.most());
            report.fact(target, format_args!("{autoscaler} scales it between {least} and {most} replicas"));
        }
        Lookup::Absent(_) if is_made_for_gateway(&autoscaler, unit) => {}
        Lookup::Absent(absence) => {
            let absence = Absence { near_miss: of_other_kind(&autoscaler, unit).or(absence.near_miss), ..absence };
            report
                .absent(
                    reference.key("name"),
                    absence,
                    format!("{autoscaler} targets {kind} {name}, which is not there"),
                )
                .symptom(SYMPTOM)
                .help("name a workload of the autoscaler's namespace");
        }
        Lookup::Unknown(unknown) => report.unknown(autoscaler.object, format_args!("{kind} {name}: {unknown}")),
    }
}

/// Istio and others run each Gateway as a Deployment named `GATEWAY-CLASS`.
fn is_made_for_gateway(autoscaler: &Autoscaler, unit: &Index) -> bool {
    let name = autoscaler.target_name;
    name.match_indices('-').any(|(end, _)| {
        let found = unit.own.find(gateway::GROUP, "Gateway", autoscaler.object.namespace(), &name[..end]);
        found.and_then(|gateway| gateway.place().key("spec").key("gatewayClassName").text()) == Some(&name[end + 1..])
    })
}

/// A workload of that name but another kind; else the namespace's only one, if nothing scales it.
fn of_other_kind<'a>(autoscaler: &Autoscaler, unit: &Index<'a>) -> Option<NearMiss<'a>> {
    let namespace = autoscaler.object.namespace();
    let named = |(group, kind)| unit.own.find(group, kind, namespace, autoscaler.target_name);
    if let Some(object) = Autoscaler::SCALABLE.into_iter().find_map(named) {
        return Some(NearMiss {
            place: object.place().key("kind"),
            difference: format!("{} is a {}", object.name, object.kind),
            help: format!("set kind: {} and apiVersion: {}", object.kind, object.api_version),
        });
    }
    let mut of_kind = unit.own.in_namespace(autoscaler.target_group, autoscaler.target_kind, namespace);
    let only = of_kind.next().filter(|_| of_kind.next().is_none())?;
    unit.autoscalers_of(only).next().is_none().then(|| NearMiss::similar_name(only))
}
