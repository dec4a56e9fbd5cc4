use foldhash::HashMap;

use crate::rules::prelude::*;

check!(startup / "port-clash", workload: check);

fn check(workload: &Workload, _: &Index, report: &mut Report) {
    let listeners = workload.running_containers().filter(|container| container.ports.is_some());
    if listeners.clone().nth(1).is_none() {
        return;
    }
    let mut taken = HashMap::default();
    for container in listeners {
        for port in at!(container.ports).items() {
            let (number, protocol) = (port.container_port, port.value.protocol.as_deref().unwrap_or("TCP"));
            let (owner, first) = *taken.entry((number, protocol)).or_insert((&container.value.name, port));
            if *owner != container.name {
                let both = format!("containers {owner} and {} of {workload}", container.name);
                report
                    .warning(at!(port.container_port), format!("{both} both listen on port {number}/{protocol}"))
                    .label("already taken")
                    .related(at!(first.container_port), format!("container {owner} listens here"))
                    .symptom("whichever binds second exits with `address already in use` and shows CrashLoopBackOff")
                    .help("move one of them to another port: the containers of a Pod share one address");
            }
        }
    }
}
