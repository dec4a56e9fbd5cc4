use super::endless::why_endless;
use crate::model::ContainerRole;
use crate::rules::prelude::*;

check!(startup / "init-never-ends", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    for (_, container) in workload.containers().filter(|(role, _)| *role == ContainerRole::Init) {
        let Some((severity, place, reason)) = why_endless(container) else { continue };
        report
            .add(severity, place, format!("init container {} of {workload} never ends: {reason}", container.name))
            .label("the other containers wait for this to exit")
            .symptom("the Pod stays in Init, and its containers never start")
            .help("give it `restartPolicy: Always`, which makes it a sidecar, or let it exit");
    }
}
