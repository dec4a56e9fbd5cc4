use foldhash::HashMap;
use k8s_openapi::api::core::v1::PersistentVolumeClaim;

use crate::diagnostic::Severity;
use crate::index::{RolloutBudget, Store, has_ended};
use crate::model::{Controller, ObjectId, Place};
use crate::predict::placement;
use crate::rules::prelude::*;

check!(scheduling / "claim-for-one-pod", unit: check);

fn single_pod_mode(claim: At<'_, PersistentVolumeClaim>) -> Option<At<'_, String>> {
    at!(claim.spec?.access_modes?)?.items().find(|mode| **mode == "ReadWriteOncePod")
}

fn check(unit: &Index, report: &mut Report) {
    struct HasSuchClaim(bool);
    let has_such_claim = |store: &Store| {
        let mut claims = store.of_kind("", "PersistentVolumeClaim").filter_map(Object::typed);
        store.memo(|| HasSuchClaim(claims.any(|claim| single_pod_mode(claim).is_some()))).0
    };
    let mounts_one = |workload: Workload| {
        let mut claims =
            workload.claim_names().filter_map(|name| unit.find(workload.object.namespace(), &name).found());
        claims.any(|claim| single_pod_mode(claim).is_some())
    };
    if !(has_such_claim(&unit.own) || has_such_claim(unit.live)) || !unit.own.workloads().any(mounts_one) {
        return;
    }
    let is_running = |it: &Workload| it.object.kind == "Pod" && !has_ended(it.object) && !unit.accounts_for(it.object);
    let mut holders: HashMap<ObjectId, Place> = HashMap::default();
    let lasting = unit.own.workloads().filter(|it| !it.is_batch());
    let batch = unit.own.workloads().filter(Workload::is_batch);
    for workload in unit.live.workloads().filter(is_running).chain(lasting).chain(batch) {
        for name in workload.claim_names() {
            let claim = unit.find::<PersistentVolumeClaim>(workload.object.namespace(), &name).found();
            let Some((claim, mode)) = claim.zip(claim.and_then(single_pod_mode)) else { continue };
            let count = unit.pod_count(&workload);
            if count.most == 0 {
                continue;
            }
            let holder = holders.get(&claim.object().id).copied().filter(|it| it.object.id != workload.object.id);
            let ends = workload.pod.restart_policy.as_deref().is_some_and(|policy| policy != "Always");
            if !ends || workload.object.id.origin != unit.origin {
                holders.entry(claim.object().id).or_insert(name.place);
            }
            let on_nodes = || Some(placement::plan(unit)?.verdict(workload.object)?.pods);
            let least =
                matches!(workload.controller, Controller::DaemonSet(_)).then(on_nodes).flatten().unwrap_or(count.least);
            let budget = RolloutBudget::of(&workload, 1).filter(|budget| budget.unavailable == 0);
            let (fact, is_certain, cause, help) = if let Some(holder) = holder {
                // A Job may get its turn before the other starts.
                (
                    format!("{} mounts it too", holder.object),
                    !ends,
                    (holder, "the other mount"),
                    "give each a claim of its own",
                )
            } else if count.most.max(least) > 1 && !ends {
                let help = "run one replica, or use a StatefulSet with volumeClaimTemplates";
                (
                    format!("it runs up to {} Pods", count.most.max(least)),
                    least > 1,
                    (count.place, "more than one Pod"),
                    help,
                )
            } else if let Some(budget) = budget {
                let is_changed = unit.earlier(&workload).is_some_and(|earlier| {
                    earlier.is_changed && earlier.workload.claim_names().any(|old| old.value == name.value)
                });
                let fact = "its rollout starts the new Pod before it stops the old one".into();
                (fact, is_changed, (budget.place, "a rolling update"), "set strategy.type to Recreate")
            } else {
                continue;
            };
            let message = format!("{workload} mounts {claim}, which only one Pod may use, but {fact}");
            let finding = report.add(if is_certain { Severity::Error } else { Severity::Warning }, name, message);
            finding.related(mode, "one Pod at a time").symptom("the second Pod stays Pending").help(help);
            if cause.0.exists() {
                finding.related(cause.0, cause.1);
            }
        }
    }
}
