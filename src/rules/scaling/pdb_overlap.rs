use k8s_openapi::api::policy::v1::PodDisruptionBudget;
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::rules::prelude::*;

check!(scaling / "pdb-overlap", unit: check);

fn check(unit: &Index, report: &mut Report) {
    if unit.all::<PodDisruptionBudget>().nth(1).is_none() {
        return;
    }
    for budget in unit.own.of_kind("policy", "PodDisruptionBudget").filter_map(Object::typed::<PodDisruptionBudget>) {
        let Some(selector) = at!(budget.spec?.selector?) else { continue };
        let covered = unit.selection(budget.object().namespace(), selector.value.into());
        let mut covers = covered.iter().filter_map(|workload| Some((workload, first_cover(&workload, unit)?)));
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

/// The selector of the first budget for these Pods. Those of the cluster come first, so that a finding falls on a
/// written one.
fn first_cover<'a>(workload: &Workload, unit: &Index<'a>) -> Option<At<'a, LabelSelector>> {
    let groups = unit.groups_selecting::<PodDisruptionBudget>(workload, |budget| {
        Some(budget.value.spec.as_ref()?.selector.as_ref()?.into())
    });
    let firsts = groups.into_iter().filter_map(|group| unit.current(group).next());
    let budget =
        unit.object(firsts.min_by_key(|&id| (id.origin == unit.origin, id))?).typed::<PodDisruptionBudget>()?;
    at!(budget.spec?.selector?)
}
