use foldhash::{HashMap, HashSet};
use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(scaling / "pdb-overlap", unit: check);

fn check(unit: &Index, report: &mut Report) {
    let mut budgets: Vec<At<PodDisruptionBudget>> = unit.all().collect();
    // Those of the cluster come first, so that the finding falls on a written one.
    budgets.sort_by_key(|budget| budget.object().id.origin == unit.origin);
    let (mut first_cover, mut seen) = (HashMap::default(), HashSet::default());
    for budget in budgets {
        let Some(selector) = at!(budget.spec?.selector?) else { continue };
        let (namespace, wanted) = (budget.object().namespace(), Selector::from(selector.value));
        let covered = unit.selection(namespace, wanted);
        if seen.insert((namespace, wanted)) {
            covered.iter().for_each(|workload| _ = first_cover.entry(workload.object.id).or_insert(selector));
        }
        let mut covers = covered.iter().filter_map(|workload| Some((workload, *first_cover.get(&workload.object.id)?)));
        if let Some((workload, earlier)) = covers.find(|(_, earlier)| earlier.object().name != budget.object().name) {
            report
                .warning(selector, format!("{budget} and {} both cover the Pods of {workload}", earlier.object()))
                .related(earlier, "covers them as well")
                .related(workload, "the workload")
                .symptom("every eviction fails with \"This pod has more than one PodDisruptionBudget\", so drains hang")
                .help("keep one budget for these Pods");
        }
    }
}
