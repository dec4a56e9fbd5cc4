use crate::model::ContainerRole;
use crate::rules::prelude::*;

check!(scheduling / "no-requests", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = unit.effective_pod(workload);
    let running = pod.containers.iter().filter(|container| container.role != ContainerRole::Init);
    let lacking = running.filter_map(|container| {
        let is_unset = |name: &&str| container.resources.request(name).or(pod.pod_level.request(name)).is_none();
        let resources: Vec<&str> = ["cpu", "memory"].into_iter().filter(is_unset).collect();
        (!resources.is_empty()).then_some((container.container, resources))
    });
    for (container, resources) in lacking {
        let resources = resources.join(" or ");
        report
            .note(at!(container.name), format!("container {} of {workload} requests no {resources}", container.name))
            .symptom("the scheduler reserves nothing for it, so it is starved or evicted first on a busy Node")
            .help("set `resources.requests` to what it usually uses");
    }
}
