use crate::diagnostic::Severity;
use crate::model::Controller;
use crate::predict::placement::{self, Outcome};
use crate::rules::prelude::*;

check!(scheduling / "daemon-set-runs-nowhere", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let Controller::DaemonSet(_) = workload.controller else { return };
    let Some(plan) = placement::plan(unit) else { return };
    let Some(Outcome::Short(shortage)) =
        plan.verdict(workload.object).filter(|it| it.eligible == 0).map(|it| &it.outcome)
    else {
        return;
    };
    // Many DaemonSets ship for a kind of Node that a cluster may never have.
    let severity = if unit.is_complete && !plan.is_elastic { Severity::Warning } else { Severity::Note };
    report.unknown(workload.object, "it selects none of the Nodes, so no Pod was placed");
    report
        .shortage(workload.object, None, shortage, format!("{workload} runs on no Node"), unit)
        .at_most(severity)
        .symptom("the DaemonSet shows 0 desired Pods, and nothing reports a fault")
        .confirm(workload.object.describe_command())
        .help(shortage.help);
}
