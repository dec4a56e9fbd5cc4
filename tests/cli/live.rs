//! Dumps as the input, and what `trace` reads from statuses and Events.

use std::path::Path;

use serde_json::Value;

use crate::project::{Project, Run, text};

fn example(name: &str) -> String {
    std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/live").join(name))
        .expect("the example")
}

fn project_of(folder: &str) -> Project {
    let [apps, dump] = ["apps", "dump"].map(|name| example(&format!("{folder}/{name}.yaml")));
    Project::with(&[("apps.yaml", &apps), ("dump.yaml", &dump)])
}

fn piped(arguments: &[&str], input: &str) -> Run {
    Run::of(&mut Project::new().command(&[arguments, &["-", "--format", "json"]].concat()), input)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().expect("a list")
}

/// Each report of the cluster as `workload stage status reason field`.
fn reports(trace: &Value) -> Vec<String> {
    let mut lines = Vec::new();
    for workload in list(&trace["workloads"]) {
        for stage in list(&workload["stages"]) {
            for report in list(&stage["cluster"]) {
                assert!(!["passed", "unknown", "unused"].contains(&text(stage, "status")), "{stage}");
                let field = text(&report["cause"], "path").rsplit('.').next().unwrap_or_default();
                let words = [&workload["object"]["name"], &stage["stage"], &report["status"], &report["reason"]];
                lines.push(format!("{} {field}", words.map(|word| word.as_str().unwrap_or_default()).join(" ")));
            }
        }
    }
    lines.sort();
    lines
}

#[test]
fn each_stuck_workload_of_a_real_cluster_gets_its_stage_and_its_line() {
    let expected = [
        "account controller fails FailedCreate serviceAccountName",
        "big scheduling fails Unschedulable cpu",
        "command startup fails RunContainerError command",
        "config startup fails CreateContainerConfigError name",
        "crash startup fails Error command",
        "failed startup fails BackoffLimitExceeded backoffLimit",
        "failed startup fails Error command",
        "init startup at-risk Init command",
        "killed probes fails CrashLoopBackOff livenessProbe",
        "mount startup fails FailedMount secretName",
        "nightly startup fails BackoffLimitExceeded backoffLimit",
        "nightly startup fails Error command",
        "picky scheduling fails Unschedulable pool",
        "pull startup fails ErrImagePull image",
        "pull startup fails ProgressDeadlineExceeded progressDeadlineSeconds",
        "store scheduling fails ProvisioningFailed storageClassName",
        "store scheduling fails Unschedulable storageClassName",
        "unready probes fails Unhealthy readinessProbe",
        "unready scaling fails FailedGetPodsMetric ",
    ];
    let alone = piped(&["trace"], &example("stuck/dump.yaml")).json();
    assert_eq!(reports(&alone), expected);
    let passing = list(&alone["workloads"]).iter().filter(|workload| workload["status"] == "passed");
    assert_eq!(Vec::from_iter(passing.map(|workload| text(&workload["object"], "name"))), ["agent", "healthy", "done"]);
    assert_eq!(list(&alone["workloads"]).len(), 17);

    let beside = project_of("stuck").run(&["trace", "apps.yaml", "--cluster", "dump.yaml", "--format", "json"]);
    assert_eq!((reports(&beside.json()), beside.status), (expected.map(String::from).to_vec(), 1));
}

#[test]
fn text_shows_what_the_cluster_says_and_the_times() {
    let run = project_of("stuck").run(&["trace", "apps.yaml", "--cluster", "dump.yaml", "--workload", "pull"]);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn old_pods_that_serve_do_not_hide_a_failed_rollout() {
    let project = project_of("rollouts");
    for arguments in [&["trace", "apps.yaml", "--cluster", "dump.yaml", "--complete"][..], &["trace", "dump.yaml"]] {
        let run = project.run(arguments);
        for word in ["CrashLoopBackOff", "OOMKilled", "ImagePullBackOff", "ProgressDeadlineExceeded", "2 failing."] {
            assert!(run.stdout.contains(word), "{word}: {}", run.stdout);
        }
        assert!(
            ["✓ startup", "✓ probes", "duplicate-object"].iter().all(|text| !run.stdout.contains(text)),
            "{}",
            run.stdout
        );
    }
    project.write("apps.yaml", example("rollouts/apps.yaml").replace("memory: 64Mi", "memory: 1Gi"));
    let mended = project.run(&["trace", "apps.yaml", "--cluster", "dump.yaml"]).stdout;
    assert!(mended.contains("apps.yaml:70:13 resources.limits.memory: 1Gi (that Pod still has 64Mi)"), "{mended}");
    let graph = project.run(&["trace", "apps.yaml", "--cluster", "dump.yaml", "--format", "mermaid"]).stdout;
    assert!(graph.contains("✗ startup: ImagePullBackOff"), "{graph}");
}

#[test]
fn what_a_controller_owns_is_no_second_workload() {
    for name in ["healthy.yaml", "quota.yaml"] {
        assert_eq!(Project::with(&[("dump.yaml", &example(name))]).findings(&["dump.yaml"]), [""; 0], "{name}");
    }
    let grown = example("quota.yaml").replacen("    replicas: 2", "    replicas: 4", 1);
    assert_eq!(piped(&["check"], &grown).diagnostics()[0]["rule"], "quota-exceeded");
}

#[test]
fn nodes_in_the_input_are_nodes() {
    let node = "{apiVersion: v1, kind: Node, metadata: {name: a, uid: b}, status: {allocatable: {cpu: CPU, memory: 9Gi, pods: 9}}}";
    for (cpu, status) in [("3", 0), ("1", 1)] {
        let waiting = example("healthy.yaml").replace("readyReplicas: 1", "readyReplicas: 0");
        let dump = format!("{waiting}---\n{}", node.replace("CPU", cpu));
        assert_eq!(piped(&["check"], &dump).status, status, "{cpu}");
    }
    let only_labels = "{apiVersion: v1, kind: Node, metadata: {name: a, labels: {pool: a}}}";
    assert_eq!(piped(&["check"], &format!("{}---\n{only_labels}", example("healthy.yaml"))).status, 0);
}

fn of_pod(status: &str, event: &str) -> Vec<String> {
    let pod = format!(
        "{{apiVersion: v1, kind: Pod, metadata: {{name: a, uid: own, creationTimestamp: '2026-01-01T00:00:00Z'}},\n spec: {{nodeName: n1, \
         containers: [{{name: c, image: 'a:1', resources: {{limits: {{memory: 64Mi}}}}}}]}},\n status: {status}}}\n"
    );
    let event = format!(
        "---\n{{apiVersion: events.k8s.io/v1, kind: Event, metadata: {{name: e, uid: e}}, type: Warning, {event}}}"
    );
    let run = piped(&["trace"], &(pod + &event));
    assert!(!run.stdout.contains("hunter2"));
    reports(&run.json())
}

#[test]
fn a_status_is_believed_and_an_event_only_while_it_holds() {
    let mount = |uid| format!("regarding: {{kind: Pod, name: a, uid: {uid}}}, reason: FailedMount, note: timed out");
    let later = |day| format!("regarding: {{kind: Node, name: n1}}, eventTime: '2026-01-{day}T00:30:00.000000Z'");
    let creating = "{phase: Pending, containerStatuses: [{name: c, state: {waiting: {reason: ContainerCreating}}}]}";
    let ready = |restarts, reason| {
        format!(
            "{{phase: Running, conditions: [{{type: Ready, status: 'True'}}], containerStatuses: [{{name: c, ready: true, \
             restartCount: {restarts}, state: {{running: {{}}}}, lastState: {{terminated: {{reason: {reason}, exitCode: 137, \
             message: hunter2, finishedAt: '2026-01-01T00:10:00Z'}}}}}}]}}"
        )
    };
    assert_eq!(of_pod(creating, &mount("own")), ["a startup fails FailedMount "]);
    assert_eq!(of_pod(creating, &mount("earlier")), ["a startup at-risk ContainerCreating "]);
    assert_eq!(of_pod(creating, &later("01")), ["a startup fails ContainerCreating "]);
    assert_eq!(of_pod(&ready(1, "Unknown"), &mount("own")), [""; 0]);
    assert_eq!(of_pod(&ready(42, "OOMKilled"), &later("01")), ["a startup at-risk OOMKilled memory"]);
    assert_eq!(of_pod(&ready(42, "Error"), &later("01")), ["a startup at-risk Error image"]);
    assert_eq!(of_pod(&ready(3, "Error"), &later("20")), [""; 0]);
    assert_eq!(of_pod("{phase: Failed, reason: Evicted, message: low}", &later("01")), ["a startup fails Evicted "]);
    assert_eq!(of_pod("{phase: Running}", &mount("own")), [""; 0]);
    assert_eq!(of_pod("{phase: Succeeded}", &mount("own")), [""; 0]);
}

#[test]
fn a_workload_that_is_not_ready_does_not_pass_for_want_of_its_pods() {
    let dump = example("stuck/dump.yaml");
    let deployments: Vec<_> =
        dump.split("---\n").filter(|object| object.starts_with("{apiVersion: apps/v1, kind: Deployment")).collect();
    for (name, of_controller) in [("crash", "unknown"), ("pull", "fails")] {
        let trace = piped(&["trace", "--workload", name], &deployments.join("---\n")).json();
        let stages = &trace["workloads"][0]["stages"];
        assert_eq!([&stages[2]["status"], &stages[4]["status"]], [of_controller, "unknown"]);
        assert!(stages[4]["unknowns"].to_string().contains("a dump with Pods and Events would tell"), "{stages}");
    }
}
