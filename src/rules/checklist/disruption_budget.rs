use k8s_openapi::api::policy::v1::PodDisruptionBudget;

use super::shared::{add_field, is_replicated};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(scaling / "disruption-budget" in Reliability, object: check);

fn selector_of(budget: At<'_, PodDisruptionBudget>) -> Option<Selector<'_>> {
    Some(at!(budget.spec?.selector?)?.value.into())
}

fn check(object: &Object, unit: &Index, report: &mut Report) {
    if object.is("policy", "PodDisruptionBudget") {
        return check_budget(object, report);
    }
    let Some(workload) = Workload::of(object).filter(is_replicated) else { return };
    // A budget for one replica could only block a drain.
    if unit.pod_count(&workload).least > 1 && unit.groups_selecting(&workload, selector_of).is_empty() {
        report
            .warning(workload, format!("no PodDisruptionBudget covers {workload}"))
            .symptom("draining Nodes may evict all its Pods at once")
            .help("add one with its selector and `maxUnavailable: 1`");
    }
}

fn check_budget(budget: &Object, report: &mut Report) {
    let spec = budget.place().key("spec");
    if !spec.key("minAvailable").exists() && !spec.key("maxUnavailable").exists() {
        report
            .warning(budget, format!("{budget} sets neither `minAvailable` nor `maxUnavailable`"))
            .symptom("it does not say how many Pods a drain may take")
            .help("set `maxUnavailable: 1`");
    } else if !spec.key("unhealthyPodEvictionPolicy").exists() {
        report
            .warning(budget, format!("{budget} also protects Pods that are not Ready"))
            .symptom("Pods in a crash loop block the drain of their Nodes")
            .help("set `unhealthyPodEvictionPolicy: AlwaysAllow`, or write `IfHealthyBudget` if that is meant")
            .fix(add_field(spec, &["unhealthyPodEvictionPolicy"], "AlwaysAllow"));
    }
}
