use foldhash::HashMap;
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::rules::prelude::*;

check!(scaling / "pdb-overlap", unit: check);

fn check(unit: &Index, report: &mut Report) {
    let mut budgets: Vec<At<PodDisruptionBudget>> = unit.all().collect();
    // Those of the cluster come first, so that the finding falls on a written one.
    budgets.sort_by_key(|budget| budget.object().id.origin == unit.origin);
    let mut first_cover = HashMap::default();
    for budget in budgets {
        let Some(selector) = at!(budget.spec?.selector?) else { continue };
        let covered = unit.select(budget.object().namespace(), selector.value.into());
        let earlier =
            covered.iter().map(|workload| (workload, *first_cover.entry(workload.object.id).or_insert(selector)));
        let overlaps: Vec<_> = earlier.filter(|(_, earlier)| earlier.object().name != budget.object().name).collect();
        if let Some(&(workload, earlier)) = overlaps.first() {
            report
                .warning(selector, format!("{budget} and {} both cover the Pods of {workload}", earlier.object()))
                .related(earlier, "covers them as well")
                .related(*workload, "the workload")
                .symptom("every eviction fails with \"This pod has more than one PodDisruptionBudget\", so drains hang")
                .help("keep one budget for these Pods");
        }
    }
}
