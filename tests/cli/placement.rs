//! The scheduling rules, in the shapes that the recorded cases and the rule pages lack.

use crate::pods::{container, in_every_shape, object};
use crate::project::{Project, text};

const APART: &str = "affinity: {podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [TERM]}}";
pub const RECREATE: &str = "strategy: {type: Recreate}";

pub fn cpu(amount: &str) -> String {
    format!("containers: [{}]", container(&format!("resources: {{requests: {{cpu: {amount}}}}}")))
}

/// `spec` and `pod` are entries of flow mappings.
pub fn app(kind: &str, name: &str, spec: &str, pod: &str) -> String {
    let template = format!("template: {{metadata: {{labels: {{app: {name}, tier: front}}}}, spec: {{{pod}}}}}");
    object("apps/v1", kind, name, &format!("spec: {{selector: {{matchLabels: {{app: {name}}}}}, {template}, {spec}}}"))
}

pub fn replicas(name: &str, count: i32, pod: &str) -> String {
    app("Deployment", name, &format!("replicas: {count}, {RECREATE}"), pod)
}

fn pool(spec: &str) -> String {
    object("kubeseer/v1", "NodePool", "general", &format!("spec: {{allocatable: {{cpu: 4, memory: 16Gi}}, {spec}}}"))
}

fn node(name: &str, more: &str) -> String {
    object("v1", "Node", name, &format!("status: {{allocatable: {{cpu: '4', memory: 16Gi, pods: '110'}}}}\n{more}"))
}

/// A running Pod of the Deployment `owner`.
pub fn running(owner: &str, node: &str, pod: &str) -> String {
    let owners = format!("ownerReferences: [{{apiVersion: apps/v1, kind: ReplicaSet, name: {owner}-5d8b9, uid: u}}]");
    let body = format!("spec: {{nodeName: {node}, {pod}}}\nstatus: {{phase: Running}}");
    object("v1", "Pod", &format!("{owner}-5d8b9-{node}, {owners}"), &body)
}

fn apart(term: &str) -> String {
    format!("{}, {}", APART.replace("TERM", term), cpu("100m"))
}

/// Every error and warning, as `severity rule`, joined by commas. `before` is the previous state, if not empty.
pub fn judge_change(cluster: &str, before: &str, manifests: &str) -> String {
    let project = Project::with(&[("cluster.yaml", cluster), ("app/app.yaml", manifests), ("before/app.yaml", before)]);
    let mut arguments = vec!["--complete", "app"];
    arguments.extend(["--cluster", "cluster.yaml"].into_iter().filter(|_| !cluster.is_empty()));
    arguments.extend(["--previous", "before"].into_iter().filter(|_| !before.is_empty()));
    let found = project.diagnostics(&arguments);
    let ours = found.iter().filter(|it| !matches!(text(it, "stage"), "traffic" | "probes"));
    ours.map(|it| format!("{} {}", text(it, "severity"), text(it, "rule"))).collect::<Vec<_>>().join(", ")
}

pub fn judge(cluster: &str, manifests: &str) -> String {
    judge_change(cluster, "", manifests)
}

#[test]
fn a_request_too_large_is_found_in_every_kind_of_workload() {
    for (amount, expected) in [("4100m", "error no-node-fits"), ("4", "")] {
        for workload in in_every_shape(&format!("resources: {{requests: {{cpu: {amount}}}}}")) {
            assert_eq!(judge(&pool("count: 2"), &workload), expected, "{workload}");
        }
    }
}

#[test]
fn the_finding_says_what_is_asked_and_what_the_best_node_has() {
    let cluster = node("a", "") + &node("b", "spec: {unschedulable: true}") + &running("old", "a", &cpu("1500m"));
    let project = Project::with(&[("cluster.yaml", &cluster), ("app/app.yaml", &replicas("web", 1, &cpu("3")))]);
    assert_eq!(
        text(&project.diagnostics(&["--cluster", "cluster.yaml", "app"])[0], "message"),
        "a Pod of Deployment web fits none of 2 Nodes: \
         1 short of cpu (each Pod asks for 3, the best Node has 2500m to give), 1 cordoned"
    );
}

#[test]
fn a_live_dump_does_not_count_the_workloads_own_pods_twice() {
    let web = replicas("web", 1, &cpu("3"));
    assert_eq!(judge(&(node("a", "") + &running("web", "a", &cpu("3"))), &web), "");
    assert_eq!(judge(&(node("a", "") + &running("other", "a", &cpu("3"))), &web), "error no-node-fits");
}

#[test]
fn pods_that_already_run_on_a_cordoned_node_are_no_error() {
    let (web, cordoned) = (replicas("web", 1, &cpu("1")), node("a", "spec: {unschedulable: true}"));
    assert_eq!(judge(&format!("{cordoned}{web}status: {{readyReplicas: 1}}\n"), &web), "warning no-node-fits");
    assert_eq!(judge(&cordoned, &web), "error no-node-fits");
}

#[test]
fn a_higher_priority_makes_room_unless_it_never_preempts() {
    let cluster = node("a", "") + &running("other", "a", &cpu("3"));
    let with_class = |policy| {
        object("scheduling.k8s.io/v1", "PriorityClass", "high", &format!("value: 10\npreemptionPolicy: {policy}"))
            + &replicas("web", 1, &format!("priorityClassName: high, {}", cpu("3")))
    };
    assert_eq!(judge(&cluster, &with_class("PreemptLowerPriority")), "");
    assert_eq!(judge(&cluster, &with_class("Never")), "error no-node-fits");
}

#[test]
fn only_a_proof_makes_crowding_an_error() {
    let two_nodes = pool("count: 2");
    let (small, large) = (replicas("small", 2, &cpu("2")), replicas("large", 1, &cpu("4")));
    assert_eq!(judge(&two_nodes, &(large.clone() + &small)), "");
    assert_eq!(judge(&two_nodes, &(small + &large)), "warning nodes-crowded");
    // The sum fits, but no Node holds two.
    let thirds = ["a", "b", "c"].map(|name| replicas(name, 1, &cpu("2500m"))).concat();
    assert_eq!(judge(&two_nodes, &thirds), "error nodes-crowded");

    let by_tier = apart("{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {tier: front}}}");
    let both = replicas("web", 2, &by_tier) + &replicas("api", 2, &by_tier);
    assert_eq!(judge(&pool("count: 3"), &both), "error nodes-crowded");
    assert_eq!(judge(&pool("count: 4"), &both), "");
}

#[test]
fn an_assumed_sidecar_never_causes_an_error() {
    let web = replicas("web", 1, &cpu("3950m"));
    assert_eq!(judge(&pool("count: 1"), &web), "");
    let meshed = web.replace("tier: front", "sidecar.istio.io/inject: 'true'");
    assert_eq!(judge(&pool("count: 1"), &meshed), "warning no-node-fits");
}

#[test]
fn pools_count_at_their_maximum_and_over_their_zones() {
    let zoned = pool("count: {min: 1, max: 6}, zones: [a, b]");
    let by_zone = apart("{topologyKey: topology.kubernetes.io/zone, labelSelector: {matchLabels: {app: web}}}");
    assert_eq!(judge(&zoned, &replicas("web", 6, &cpu("3"))), "");
    assert_eq!(judge(&zoned, &replicas("web", 7, &cpu("3"))), "error replicas-do-not-fit");
    assert_eq!(judge(&zoned, &replicas("web", 2, &by_zone)), "");
    assert_eq!(judge(&zoned, &replicas("web", 3, &by_zone)), "error replicas-do-not-fit");
}

#[test]
fn a_dump_of_a_cluster_that_adds_nodes_proves_nothing() {
    let made = node("a, labels: {karpenter.sh/nodepool: default}", "");
    assert_eq!(judge(&made, &replicas("web", 1, &cpu("8"))), "warning no-node-fits");
}

#[test]
fn a_malformed_pool_stops_the_run_and_says_why() {
    for (spec, cause) in [
        ("count: many", "count must be a number of Nodes"),
        ("count: {min: 3, max: 1}", "min 3 above max 1"),
        ("count: 1, label: {}", "unknown field `label`"),
        ("count: 1, taints: [{key: a, effect: Never}]", "the effect `Never`"),
    ] {
        let project = Project::with(&[("cluster.yaml", &pool(spec)), ("app/app.yaml", &replicas("web", 1, &cpu("1")))]);
        let run = project.run(&["check", "--cluster", "cluster.yaml", "app"]);
        assert!(
            run.status == 2 && run.stderr.contains("cluster.yaml:2") && run.stderr.contains(cause),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn huge_counts_are_counted() {
    let spread = "topologySpreadConstraints: [{maxSkew: 1, topologyKey: kubernetes.io/hostname, \
                  whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: web}}}]";
    let pod = format!("{spread}, {}", cpu("10m"));
    assert_eq!(judge(&pool("count: 5000"), &replicas("web", 550_000, &pod)), "");
    for count in [550_001, i32::MAX] {
        assert_eq!(judge(&pool("count: 5000"), &replicas("web", count, &pod)), "error replicas-do-not-fit");
    }
}

#[test]
fn a_tainted_node_holds_a_spread_back_unless_taints_are_honoured() {
    let cluster = node("a", "") + &node("b", "spec: {taints: [{key: control, effect: NoSchedule}]}");
    let with_policy = |policy| {
        let constraint = format!(
            "{{maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, \
             nodeTaintsPolicy: {policy}, labelSelector: {{matchLabels: {{app: web}}}}}}"
        );
        replicas("web", 2, &format!("topologySpreadConstraints: [{constraint}], {}", cpu("100m")))
    };
    assert_eq!(judge(&cluster, &with_policy("Ignore")), "error replicas-do-not-fit");
    assert_eq!(judge(&cluster, &with_policy("Honor")), "");
}

#[test]
fn a_rollout_needs_room_beside_the_old_pods() {
    let rolling = |amount, tag| app("Deployment", "web", "replicas: 2", &cpu(amount).replace("app:1", tag));
    let cluster = pool("count: 1");
    assert_eq!(judge_change(&cluster, &rolling("2", "app:1"), &rolling("1", "app:2")), "error rollout-has-no-room");
    assert_eq!(judge_change(&cluster, &rolling("1", "app:1"), &rolling("2", "app:2")), "error rollout-has-no-room");
    assert_eq!(judge_change(&cluster, &rolling("1", "app:1"), &rolling("1300m", "app:2")), "");

    let one_per_node = |more| {
        let term =
            format!("{{topologyKey: kubernetes.io/hostname, labelSelector: {{matchLabels: {{app: web}}}}, {more}}}");
        judge(&pool("count: 2"), &app("Deployment", "web", "replicas: 2", &apart(&term)))
    };
    assert_eq!(one_per_node(""), "warning rollout-has-no-room");
    assert_eq!(one_per_node("matchLabelKeys: [pod-template-hash]"), "");
}

#[test]
fn each_replica_of_a_stateful_set_needs_a_static_volume() {
    let class = object("storage.k8s.io/v1", "StorageClass", "local", "provisioner: kubernetes.io/no-provisioner");
    let wants = "accessModes: [ReadWriteOnce], storageClassName: local";
    let volume = |name| {
        let spec = format!("spec: {{{wants}, capacity: {{storage: 1Gi}}, hostPath: {{path: /data}}}}");
        object("v1", "PersistentVolume", name, &spec)
    };
    let claims = format!(
        "volumeClaimTemplates: [{{metadata: {{name: data}}, spec: {{{wants}, resources: {{requests: {{storage: 1Gi}}}}}}}}]"
    );
    let set = |count| app("StatefulSet", "db", &format!("replicas: {count}, {claims}"), &cpu("100m"));
    let cluster = class.clone() + &volume("one") + &volume("two");
    assert_eq!(judge(&cluster, &set(2)), "");
    assert_eq!(judge(&cluster, &set(3)), "error claim-cannot-bind");

    let on = |name, node| {
        let terms =
            format!("[{{matchExpressions: [{{key: kubernetes.io/hostname, operator: In, values: [{node}]}}]}}]");
        volume(name)
            .replace("hostPath:", &format!("nodeAffinity: {{required: {{nodeSelectorTerms: {terms}}}}}, local:"))
    };
    let one_out_of_reach = class + &node("a", "") + &on("one", "a") + &on("two", "gone");
    assert_eq!(judge(&one_out_of_reach, &set(1)), "");
    assert_eq!(judge(&one_out_of_reach, &set(2)), "error replicas-do-not-fit");
}

#[test]
fn unit_slips_need_no_nodes() {
    for (requests, expected) in [
        ("memory: 512", "warning request-unit-slip"),
        ("memory: 256m", "warning request-unit-slip"),
        ("cpu: 50, memory: 64Mi", "warning request-unit-slip"),
        ("cpu: 250m, memory: 512Gi", "warning request-unit-slip"),
        ("cpu: 180, memory: 1800Gi", ""),
        ("cpu: 0, memory: 0", ""),
    ] {
        let pod = format!("containers: [{}]", container(&format!("resources: {{requests: {{{requests}}}}}")));
        assert_eq!(judge("", &replicas("web", 1, &pod)), expected, "{requests}");
    }
}

#[test]
fn anti_affinity_reaches_only_the_namespaces_whose_labels_are_known_to_match() {
    let term = "{labelSelector: {matchLabels: {app: web}}, namespaceSelector: {matchLabels: {team: a}}, \
                topologyKey: kubernetes.io/hostname}";
    let web = replicas("web", 3, &apart(term)).replacen("name: web", "name: web, namespace: shop", 1);
    let is_stuck = |labels: &str| {
        let namespace = object("v1", "Namespace", &format!("shop, labels: {{{labels}}}"), "");
        judge(&pool("count: 2"), &(namespace + &web)).starts_with("error")
    };
    assert_eq!(["team: a", "team: b", "team: '${TEAM}'"].map(is_stuck), [true, false, false]);
}
