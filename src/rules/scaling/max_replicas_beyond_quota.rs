use crate::predict::quota::{Account, Payer};
use crate::rules::controller::quota_line;
use crate::rules::prelude::*;

check!(scaling / "max-replicas-beyond-quota", unit: check);

fn check(unit: &Index, report: &mut Report) {
    let accounts = Account::all(unit);
    let mut reported = Account::over_limit(&accounts);
    for account in &accounts {
        let spare = account.limit - account.at_rest().1;
        for charge in account.charges.iter().filter(|it| it.payer == Payer::Controller && it.is_per_pod) {
            let Some(workload) = Workload::of(charge.object) else { continue };
            let count = unit.pod_count(&workload);
            let Some(autoscaler) = count.autoscaler.filter(|it| it.most().1.exists()) else { continue };
            let each = charge.likely_each();
            if each.times(count.most - count.least) <= spare || !reported.insert(charge.object.id) {
                continue;
            }
            let room = i128::from(count.least) + spare.millis() / each.millis();
            let message = format!(
                "{autoscaler} scales {workload} up to {} Pods, but the {} of {} leaves room for {room}",
                count.most, account.name, account.quota
            );
            let place = if autoscaler.object.id.origin == unit.origin { autoscaler.most().1 } else { workload.into() };
            let finding = quota_line(report.warning(place, message), account);
            finding.related(charge.place.unwrap_or(workload.into()), format!("each Pod takes {}", account.show(each)));
            finding
                .symptom("under load the further Pods are refused with \"exceeded quota\", just when they are needed")
                .help(format!("lower the maximum to {room}, or raise the quota"));
        }
    }
}
