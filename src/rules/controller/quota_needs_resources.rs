use k8s_openapi::api::core::v1::{LimitRange, ResourceQuota};

use crate::diagnostic::Severity;
use crate::predict::quota::{Measure, covers_pod};
use crate::rules::prelude::*;
use crate::support::wording::listed;

check!(controller / "quota-needs-resources", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let namespace = workload.object.namespace();
    for quota in unit.all_in::<ResourceQuota>(namespace).filter(|it| it.object().namespace() == namespace) {
        let pod = unit.effective_pod(workload);
        if !pod.pod_level.is_empty() || !covers_pod(&quota, &pod, unit) {
            continue;
        }
        let lines = at!(quota.spec?.hard?).into_iter().flat_map(|hard| hard.entries());
        let demands = lines.filter_map(|(name, line)| match Measure::named(name)? {
            Measure::Compute(side, resource @ ("cpu" | "memory")) => Some((side, resource, line)),
            _ => None,
        });
        let has_range = || unit.all_in::<LimitRange>(namespace).next().is_some();
        let lacking = pod.containers.iter().find_map(|it| {
            let lacks: Vec<_> =
                demands.clone().filter(|(side, name, _)| it.resources.get(*side, name).is_none()).collect();
            let container = it.container;
            let place = at!(container.resources?).map_or(at!(container.name).place, Into::into);
            // A LimitRange that is not at hand could fill the gap.
            (!lacks.is_empty()).then_some((container.value.name.as_str(), place, lacks, unit.is_complete))
        });
        let lacking = lacking.or_else(|| {
            let sidecar = pod.injected.filter(|_| !has_range())?;
            let lacks: Vec<_> =
                demands.clone().filter(|(side, name, _)| sidecar.amount(*side, name).is_none()).collect();
            let place = super::refusal::within(workload.object, sidecar.place);
            (!lacks.is_empty()).then_some((sidecar.container, place, lacks, false))
        });
        let Some((container, place, lacks, is_certain)) = lacking else { continue };
        let missing = listed(lacks.iter().map(|(side, resource, _)| format!("a {resource} {}", side.noun())));
        let message = format!("container {container} of {workload} lacks {missing}, which {quota} demands");
        report
            .add(if is_certain { Severity::Error } else { Severity::Warning }, place, message)
            .related(lacks[0].2, "every container must state what this line counts")
            .refuses_pods(workload, unit, "failed quota: must specify")
            .help("set it on every container, init containers too, or add a LimitRange with defaults");
        return;
    }
}
