use foldhash::HashSet;

use super::blocked::Blocked;
use crate::diagnostic::Severity;
use crate::predict::network::{
    Call, Connection, Direction, Party, Passage, calls, has_policies, pod_port, selected_pods,
};
use crate::rules::prelude::*;

check!(traffic / "network-policy-blocks-call", workload: check);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    if !has_policies(unit) || workload.pod.host_network == Some(true) {
        return;
    }
    let mut called = HashSet::default();
    for call in calls(unit, workload) {
        if call.service.is_some_and(|service| called.insert(service.object().id)) {
            check_call(workload, &call, unit, report);
        }
    }
}

fn check_call(workload: &Workload, call: &Call, unit: &Index, report: &mut Report) -> Option<()> {
    let (service, port) = (call.service?, call.service_port()?);
    let targets = selected_pods(unit, service);
    // A workload that names its own Service usually advertises it.
    let target = targets.first().filter(|_| !targets.contains(workload))?;
    let protocol = port.protocol();
    let number = if service.is_headless() { port.port } else { pod_port(&target, port.target(), protocol)? };
    let out = Connection {
        workload: *workload,
        direction: Direction::Egress,
        party: Party::Pods(target),
        port: number,
        protocol,
    };
    let into = Connection { workload: target, direction: Direction::Ingress, party: Party::Pods(*workload), ..out };
    let (blocked, help) = match Blocked::of(&out, port.port, unit) {
        // Without DNS the call fails earlier, and that has its own finding.
        Some(blocked) if blocked.near_miss.is_none() && cannot_resolve(&out, unit) => return None,
        Some(blocked) => (blocked, format!("add an egress rule for {workload} to port {number} of {target}")),
        // A wrong port there shuts out every caller, and is reported for the Service.
        None => (
            Blocked::of(&into, port.port, unit).filter(|blocked| blocked.near_miss.is_none())?,
            format!("add an ingress rule for port {number} of {target} from {workload}"),
        ),
    };
    let message = format!("{workload} calls {service}, but no NetworkPolicy lets it reach port {number} of {target}");
    blocked
        .report(workload, (call.setting.place, format!("calls {}", call.host)), message, unit, report)?
        .at_most(if call.setting.is_bulk { Severity::Note } else { Severity::Warning })
        .symptom("the name resolves, but connections to it time out")
        .help(help);
    Some(())
}

fn cannot_resolve(out: &Connection, unit: &Index) -> bool {
    matches!(Connection::dns_lookup(out.workload).passage(unit), Passage::Blocked(_))
}
