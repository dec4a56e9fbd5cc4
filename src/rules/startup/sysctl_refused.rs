use crate::diagnostic::Severity;
use crate::model::well_known::SAFE_SYSCTLS;
use crate::rules::prelude::*;

check!(startup / "sysctl-refused", workload: check);

/// The starts of the sysctls that a Pod can have for itself.
const OF_A_POD: [&str; 8] =
    ["net.", "kernel.shm", "kernel.msg", "kernel.sem", "fs.mqueue.", "user.", "kernel.domainname", "kernel.hostname"];
const FORBIDDEN: &str = "the kubelet rejects the Pod, which fails with SysctlForbidden";

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    for sysctl in at!(pod.security_context?.sysctls?).into_iter().flat_map(|list| list.items()) {
        let (name, dotted) = (at!(sysctl.name), sysctl.name.replace('/', "."));
        let is_safe = |&(safe, since): &(&str, u8)| safe == dotted && since <= unit.options.kube_version.minor;
        if !OF_A_POD.iter().any(|start| dotted.starts_with(start)) {
            report
                .error(name, format!("{workload} sets sysctl {}, which belongs to the whole Node", *name))
                .label("no kubelet can allow this")
                .symptom(FORBIDDEN)
                .help("set it on the Node, or from a privileged init container");
        } else if !SAFE_SYSCTLS.iter().any(is_safe) {
            let severity = if expects_prepared_nodes(workload) { Severity::Note } else { Severity::Warning };
            report
                .add(severity, name, format!("{workload} sets sysctl {}, which a kubelet forbids by default", *name))
                .symptom(FORBIDDEN)
                .help("list it under `allowedUnsafeSysctls` in the kubelets' configuration, or remove it");
        } else if let Some(form) = wanted_form(&dotted, &sysctl.value.value) {
            report
                .error(at!(sysctl.value), format!("{workload} gives sysctl {} a value that the kernel refuses", *name))
                .symptom("the Pod stays in ContainerCreating, with FailedCreatePodSandBox events: `invalid argument`")
                .help(format!("write {form}"));
        }
    }
}

/// Nodes that allow more are usually set apart, or set up for a network agent such as a VPN.
fn expects_prepared_nodes(workload: &Workload) -> bool {
    let pod = workload.pod;
    let contexts = pod.containers.iter().filter_map(|container| container.security_context.as_ref());
    let mut added = contexts.filter_map(|context| context.capabilities.as_ref()?.add.as_ref()).flatten();
    pod.node_selector.iter().flatten().any(|(key, _)| !key.starts_with("kubernetes.io/"))
        || pod.affinity.as_ref().is_some_and(|affinity| affinity.node_affinity.is_some())
        || added.any(|capability| capability == "NET_ADMIN")
}

/// What the value of a safe sysctl has to look like, if it does not.
fn wanted_form(name: &str, value: &str) -> Option<&'static str> {
    let is_number = |word: &str| word.parse::<i64>().is_ok() || word.starts_with("0x");
    let are_numbers = |count| value.split_whitespace().take(count).all(is_number);
    let (is_right, form) = match name.rsplit('.').next()? {
        "ip_local_reserved_ports" => (
            value.trim().bytes().all(|byte| b"0123456789,- ".contains(&byte)),
            "ports and ranges, as in `8080,9000-9010`",
        ),
        "ip_local_port_range" => {
            let ports: Vec<i64> = value.split_whitespace().take(2).filter_map(|port| port.parse().ok()).collect();
            let is_range = ports.is_sorted() && ports.iter().all(|port| (1..=65535).contains(port));
            (are_numbers(2) && is_range, "the first port, a space and the last, as in `1024 65535`")
        }
        "ip_unprivileged_port_start" => {
            (are_numbers(1) && value.parse::<i64>().ok().is_none_or(|port| (0..=65535).contains(&port)), "a port, or 0")
        }
        "ping_group_range" => (are_numbers(2), "the first group, a space and the last, as in `0 65535`"),
        "tcp_rmem" | "tcp_wmem" => (are_numbers(3), "three numbers of bytes, with spaces between them"),
        _ => (are_numbers(1), "a whole number, with no unit"),
    };
    (!is_right).then_some(form)
}
