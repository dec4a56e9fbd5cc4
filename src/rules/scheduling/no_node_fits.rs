use crate::index::RolloutBudget;
use crate::model::Controller;
use crate::predict::placement::{self, Outcome, Plan, Verdict};
use crate::rules::prelude::*;
use crate::support::wording::counted;

check!(scheduling / "no-node-fits", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let object = workload.object;
    let Some(plan) = placement::plan(unit) else {
        return report.unknown(object, "no Nodes are given; a dump or node pools in --cluster would settle it");
    };
    let Some(verdict) = plan.verdict(object) else {
        if unit.pod_count(workload).most == 0 {
            report.unknown(object, "it is scaled to zero or suspended, so no Pod was placed");
        }
        return;
    };
    let is_daemon_set = matches!(workload.controller, Controller::DaemonSet(_));
    match &verdict.outcome {
        Outcome::Short(shortage) if is_daemon_set && verdict.eligible > 0 => {
            let refused = verdict.eligible as i64 - shortage.fit;
            let message =
                format!("the Pod of {workload} does not fit {refused} of its {}", counted(verdict.eligible, "Node"));
            report
                .shortage(object, None, shortage, message, unit)
                .symptom("its Pods for those Nodes stay Pending, with a FailedScheduling event")
                .help(shortage.help);
        }
        Outcome::Short(shortage) if shortage.fit == 0 && !is_daemon_set => {
            let symptom = match (workload.pod.node_name.is_some(), plan.is_elastic) {
                (true, _) => "the Pod skips the scheduler, and no kubelet runs it".into(),
                (false, true) => "the Pod stays Pending, unless the autoscaler adds a Node that suits it".into(),
                (false, false) => format!("the Pod stays Pending: \"0/{} nodes are available\"", plan.nodes),
            };
            let subject = if matches!(workload.controller, Controller::Pod) { "" } else { "a Pod of " };
            let message = format!("{subject}{workload} fits none of {}", counted(plan.nodes, "Node"));
            report.shortage(object, None, shortage, message, unit).symptom(symptom).help(shortage.help);
        }
        Outcome::Fits if report.is_tracing() => report.fact(object, describe(workload, verdict, plan)),
        Outcome::CrowdedToo => report.unknown(object, "its Nodes are crowded, so some of its Pods may stay Pending"),
        Outcome::Unknown(why) => report.unknown(object, why),
        _ => {}
    }
}

fn describe(workload: &Workload, verdict: &Verdict, plan: &Plan) -> String {
    let nodes = format!("{} of {}", verdict.eligible, counted(plan.nodes, "Node"));
    let pods = match workload.controller {
        Controller::DaemonSet(_) => return format!("its Pod fits each Node that it selects, {nodes}"),
        Controller::Pod | Controller::Job(_) | Controller::CronJob(_) => counted(verdict.pods, "Pod"),
        _ => counted(verdict.pods, "replica"),
    };
    match RolloutBudget::of(workload, verdict.pods).filter(|budget| budget.surge > 0 && verdict.fits_surge) {
        Some(budget) => format!("{pods} and {} surge fit {nodes}", budget.surge),
        None => format!("{pods} {} {nodes}", if verdict.pods == 1 { "fits" } else { "fit" }),
    }
}
