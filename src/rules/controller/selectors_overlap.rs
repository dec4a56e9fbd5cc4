use crate::diagnostic::Severity;
use crate::model::Controller;
use crate::rules::prelude::*;

check!(controller / "selectors-overlap", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let Some((selector, place)) = workload.selector().filter(|(it, _)| !it.is_empty() && !workload.is_batch()) else {
        return;
    };
    let object = workload.object;
    let adopts_pods = matches!(workload.controller, Controller::ReplicaSet(_) | Controller::ReplicationController(_));
    let is_rival = |other: &Workload| {
        let is_kept_elsewhere = match other.controller {
            Controller::Pod => adopts_pods,
            Controller::Job(_) | Controller::CronJob(_) => false,
            // A Rollout takes over from a Deployment, and the two run side by side meanwhile.
            Controller::Rollout(_) => false,
            _ => !matches!(workload.controller, Controller::Rollout(_)),
        };
        // Two that select each other are one fault. One name in two files is one workload in two forms.
        let comes_later = || other.object.id > object.id && other.object.id.origin == unit.origin;
        let selects_back = || other.selector().is_some_and(|(selector, _)| selector.matches(workload));
        is_kept_elsewhere
            && other.object.name != object.name
            && other.object.namespace() == object.namespace()
            && other.object.node.get_path(&["metadata", "ownerReferences"]).is_none()
            && !(comes_later() && selects_back())
    };
    let selected = unit.selection(object.namespace(), selector);
    let has_others = selected.any(format_args!("not named {}", object.name), |other| other.object.name != object.name);
    let Some(other) = has_others.then(|| selected.iter().find(is_rival)).flatten() else { return };
    let symptom = match other.controller {
        Controller::Pod => "the controller adopts that Pod, counts it as a replica and may delete it".to_owned(),
        _ => format!(
            "`kubectl logs`, autoscalers and disruption budgets take the Pods of {other} for those of {workload}"
        ),
    };
    // Files of different kinds in one plain folder are often alternatives, or steps of a tutorial.
    let is_loose = unit.is_loose(object);
    let may_be_alternative =
        is_loose && other.object.kind != object.kind && other.object.node.span().file != object.node.span().file;
    report
        .add(
            if may_be_alternative { Severity::Note } else { Severity::Warning },
            place,
            format!("the selector of {workload} also matches the Pods of {other}"),
        )
        .related(other.pod_labels().map_or(other.object.name_place(), Into::into), "these labels match it too")
        .symptom(symptom)
        .confirm(object.kubectl("get pods -l").word(selector))
        .help("give each workload a label of its own in selector and template; a selector cannot change in place");
}
