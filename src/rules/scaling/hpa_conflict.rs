use crate::diagnostic::Severity;
use crate::discover::UnitKind;
use crate::model::{Autoscaler, Origin};
use crate::rules::prelude::*;

check!(scaling / "hpa-conflict", object: check);

const SYMPTOM: &str = "neither scales anything, and both show ScalingActive=False with AmbiguousSelector";

fn check(autoscaler: Autoscaler, unit: &Index, report: &mut Report) {
    let target = unit.scale_target(&autoscaler).found();
    // The one that exists already, or stands beside the target, is taken to be the one that is meant.
    let rank = |it: &Autoscaler| {
        let origin = it.object.id.origin;
        (origin != Origin::Live, target.is_some_and(|target| target.id.origin != origin), it.object.id)
    };
    // A plain folder may hold alternatives, of which one is applied.
    let is_certain = unit.options.complete || unit.unit.kind != UnitKind::Folder;
    let severity = if is_certain { Severity::Error } else { Severity::Warning };

    let rivals = unit.autoscalers_sharing_target(&autoscaler).into_iter();
    let rivals = rivals.filter(|it| it.object.name != autoscaler.object.name || it.is_keda != autoscaler.is_keda);
    if let Some(first) = rivals.min_by_key(rank) {
        if rank(&first) < rank(&autoscaler) {
            let message =
                format!("{autoscaler} and {first} both scale {} {}", autoscaler.target_kind, autoscaler.target_name);
            report
                .add(severity, autoscaler.reference.key("name"), message)
                .related(first.reference.key("name"), "scaled from here as well")
                .symptom(SYMPTOM)
                .help("keep one autoscaler with all the metrics, or correct the target of this one");
        }
        return;
    }

    let Some((workload, (selector, written))) = target.and_then(Workload::of).and_then(|it| Some((it, it.selector()?)))
    else {
        return;
    };
    for other in unit.select(workload.object.namespace(), selector) {
        let is_reported_there = other.object.id > workload.object.id
            && other.object.id.origin == unit.origin
            && other.selector().is_some_and(|(theirs, _)| theirs.matches(&workload));
        if other.object.name == workload.object.name || is_reported_there {
            continue;
        }
        if let Some(rival) = unit.autoscalers_of(other.object).first() {
            report
                .add(
                    severity,
                    autoscaler.reference,
                    format!("{autoscaler} and {rival} both manage the Pods of {other}"),
                )
                .related(written, format!("this selector also matches the Pods of {other}"))
                .related(rival.reference, "which are scaled from here")
                .symptom(SYMPTOM)
                .help("give each workload a selector that matches its own Pods only");
            return;
        }
    }
}
