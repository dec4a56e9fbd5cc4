use k8s_openapi::api::rbac::v1::{ClusterRole, ClusterRoleBinding, PolicyRule, Role};

use crate::diagnostic::Severity;
use crate::rules::prelude::*;
use crate::support::spelling;

check!(probes / "readiness-gate-unset", workload: check);

/// Conditions that the control plane sets.
const BUILT_IN: [&str; 4] = ["PodScheduled", "PodReadyToStartContainers", "Initialized", "ContainersReady"];
/// The starts of conditions that a cloud's load balancer controller sets, which is seldom among the files.
const OF_LOAD_BALANCERS: [&str; 5] = [
    "target-health.elbv2.k8s.aws",
    "target-health.alb.ingress.k8s.aws",
    "application-networking.k8s.aws",
    "cloud.google.com",
    "target-health.alb.k8s.alibabacloud",
];

struct StatusWriter(bool);

fn check(workload: &Workload, unit: &Index, report: &mut Report) {
    let pod = workload.pod;
    let gates = at!(pod.readiness_gates?).into_iter().flat_map(|gates| gates.items());
    for gate in gates.map(|gate| at!(gate.condition_type)).filter(|gate| !BUILT_IN.contains(&gate.as_str())) {
        let domain = gate.split('/').next().unwrap_or_default();
        let meant = spelling::closest(domain, OF_LOAD_BALANCERS);
        if meant == Some(domain) || unit.memo(|| StatusWriter(has_status_writer(unit))).0 {
            report.unknown(workload.object, format_args!("a controller has to set readiness gate {}", *gate));
            continue;
        }
        let Lookup::<()>::Absent(absence) = unit.not_found(None, || None) else {
            report
                .unknown(workload.object, format_args!("what sets readiness gate {} may be in an unread part", *gate));
            continue;
        };
        let message = format!("{workload} waits for condition {}, which nothing in these files may set", *gate);
        let finding = match meant {
            Some(meant) => report.warning(gate, message).help(format!("did you mean `{meant}`?")),
            // A controller outside the cluster needs no role in it.
            None => report.absent(gate, absence, message).at_most(Severity::Warning),
        };
        finding
            .label("false until a controller sets it")
            .symptom("the containers are ready, but the Pod never is: `kubectl get pods -o wide` shows 0/1 gates")
            .help("install the controller that sets this condition, or remove the gate");
    }
}

/// Whether some role beyond Kubernetes' own allows writing the status of Pods.
fn has_status_writer(unit: &Index) -> bool {
    let has = |list: &[String], wanted: &[&str]| list.iter().any(|it| it == "*" || wanted.contains(&it.as_str()));
    let allows = |rule: &PolicyRule| {
        has(rule.resources.as_deref().unwrap_or_default(), &["pods/status", "*/status"])
            && has(&rule.verbs, &["patch", "update"])
    };
    let is_added = |object: &Object| !object.name.starts_with("system:") && object.name != "cluster-admin";
    unit.all::<Role>().any(|role| role.rules.iter().flatten().any(allows))
        || unit.all::<ClusterRole>().any(|role| is_added(role.object()) && role.rules.iter().flatten().any(allows))
        || unit.all::<ClusterRoleBinding>().any(|it| is_added(it.object()) && it.role_ref.name == "cluster-admin")
}
