//! What the findings about refused Pods have in common.

use crate::diagnostic::{Severity, Stage};
use crate::model::{Controller, Place};
use crate::predict::placement::{Outcome, contradiction, plan};
use crate::predict::quota::Account;
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::schema::quantity::Amount;

impl Finding {
    /// Nothing fails while a workload is scaled to zero, suspended or a DaemonSet for no Node, so it is a warning at most.
    pub fn unless_idle(&mut self, workload: &Workload, unit: &Index) -> &mut Self {
        let has_no_node = || {
            contradiction(&unit.effective_pod(workload), unit).is_some()
                || plan(unit).is_some_and(|plan| {
                    plan.verdict(workload.object)
                        .is_some_and(|it| it.eligible == 0 && matches!(it.outcome, Outcome::Short(_)))
                })
        };
        let is_daemon_set = matches!(workload.controller, Controller::DaemonSet(_));
        if unit.pod_count(workload).most == 0 || (is_daemon_set && has_no_node()) {
            self.at_most(Severity::Warning)
        } else {
            self
        }
    }

    /// Sets stage, symptom and command for Pods that the API server will refuse, in its own `words`.
    pub fn refuses_pods(&mut self, workload: &Workload, unit: &Index, words: &str) -> &mut Self {
        if matches!(workload.controller, Controller::Pod) {
            return self.stage(Stage::Admission).symptom(format!("`kubectl apply` fails with \"{words}\""));
        }
        self.unless_idle(workload, unit)
            .symptom(format!("the apply succeeds, but Pods are missing, and a FailedCreate event says \"{words}\""))
            .confirm(workload.object.kubectl("get events --field-selector reason=FailedCreate"))
    }
}

/// `place`, unless the value comes from another object. A finding stands in the object at fault.
pub fn within<'a>(object: &'a Object, place: impl Into<Option<Place<'a>>>) -> Place<'a> {
    place.into().filter(|place| place.object.id == object.id).unwrap_or_else(|| object.name_place())
}

/// Points at the line of the quota, and says what others use of it.
pub fn quota_line<'f>(finding: &'f mut Finding, account: &Account) -> &'f mut Finding {
    let mut words = format!("{} allows {}", account.quota, account.line.0);
    if account.likely_others > Amount::ZERO {
        words += &format!(", of which {} is already in use", account.show(account.likely_others));
    }
    finding.related(account.line, words).confirm(account.quota.object().describe_command())
}
