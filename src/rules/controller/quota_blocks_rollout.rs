use super::refusal::{quota_line, within};
use crate::diagnostic::Severity;
use crate::index::RolloutBudget;
use crate::model::Controller;
use crate::predict::quota::{Account, Measure, Payer};
use crate::rules::prelude::*;

check!(controller / "quota-blocks-rollout", unit: check);

fn check(unit: &Index, report: &mut Report) {
    let accounts = Account::all(unit);
    let mut reported = Account::over_limit(&accounts);
    for account in &accounts {
        let (certain, likely) = account.at_rest();
        for charge in
            account.charges.iter().filter(|it| it.payer == Payer::Controller && !it.is_lasting && it.count > 0)
        {
            let Some(workload) = Workload::of(charge.object) else { continue };
            let Some(budget) = RolloutBudget::of(&workload, charge.count) else { continue };
            let is_daemon_set = matches!(workload.controller, Controller::DaemonSet(_));
            if budget.unavailable > 0 && !is_daemon_set {
                continue;
            }
            let earlier = unit.earlier(&workload).filter(|earlier| earlier.is_changed);
            let old = earlier.map(|it| (unit.effective_pod(&it.workload), unit.pod_count(&it.workload).least));
            let (old_each, old_count) = match (&old, Measure::named(account.name)) {
                (Some((pod, count)), Some(Measure::Compute(side, resource))) => (pod.total(side, resource), *count),
                (Some((_, count)), _) => (charge.each, *count),
                (None, _) => (charge.each, charge.count),
            };
            let old_count = if is_daemon_set { charge.count } else { old_count.min(charge.count) };
            // The first new Pod runs beside all old ones, and the last old Pod beside all new ones.
            let at_start = old_each.times(old_count) + charge.each - charge.each.times(charge.count);
            let extra = at_start.max(old_each);
            if old_count == 0 || likely + extra + charge.assumed <= account.limit || !reported.insert(charge.object.id)
            {
                continue;
            }
            let is_certain = earlier.is_some() && certain + extra > account.limit;
            let message = format!(
                "a rollout of {workload} needs one more Pod before it may stop one, which takes {} to {}, but {} allows {}",
                account.name,
                account.show(likely + extra + charge.assumed),
                account.quota,
                account.line.0
            );
            let place = if budget.place.exists() {
                budget.place
            } else {
                within(charge.object, unit.pod_count(&workload).place)
            };
            let finding = report.add(if is_certain { Severity::Error } else { Severity::Warning }, place, message);
            let which = if earlier.is_some() { "this rollout" } else { "the next rollout" };
            quota_line(finding, account)
                .label("no Pod may be unavailable")
                .symptom(format!(
                    "{which} hangs with old Pods running, and a FailedCreate event says \"exceeded quota\""
                ))
                .help("leave room for one more Pod in the quota, or set maxUnavailable to 1");
        }
    }
}
