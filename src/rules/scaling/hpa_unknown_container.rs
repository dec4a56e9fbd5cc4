use super::metrics::resource_metrics;
use crate::model::Autoscaler;
use crate::rules::prelude::*;
use crate::support::spelling::closest;
use crate::support::wording::listed;

check!(scaling / "hpa-unknown-container", object: check);

/// Webhooks add these after the files are applied.
const INJECTED: [&str; 5] = ["istio-proxy", "linkerd-proxy", "daprd", "vault-agent", "envoy"];

fn check(autoscaler: Autoscaler, unit: &Index, report: &mut Report) {
    for written in resource_metrics(&autoscaler).iter().filter_map(|metric| metric.container) {
        let Lookup::Found(target) = unit.scale_target(&autoscaler).and_then(Workload::of) else { return };
        let names = target.running_containers().map(|container| container.value.name.as_str());
        let Some(name) = written.text().filter(|name| !INJECTED.contains(name) && names.clone().all(|it| it != *name))
        else {
            continue;
        };
        let pod = target.pod;
        report
            .error(written, format!("{autoscaler} measures container {name}, which {target} does not run"))
            .related(at!(pod.containers), format!("it runs {}", listed(names.clone())))
            .symptom("the target shows as <unknown>, with FailedGetContainerResourceMetric")
            .help(
                closest(name, names)
                    .map_or("name one of its containers".into(), |meant| format!("did you mean `{meant}`?")),
            );
    }
}
