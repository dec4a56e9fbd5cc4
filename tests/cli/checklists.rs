//! `--checklist`. The examples on each rule's page test the rule itself.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use crate::project::{Project, text};

const ALL: [&str; 2] = ["--checklist", "security,reliability,efficiency"];

const BARE: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
        - {name: web, image: 'example.com/web:1'}
        - {name: helper, image: 'example.com/helper:1'}
";

const HARDENED: &str = "\
apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      automountServiceAccountToken: false
      priorityClassName: serving
      serviceAccountName: web
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      topologySpreadConstraints:
        - {maxSkew: 1, topologyKey: zone, whenUnsatisfiable: ScheduleAnyway, labelSelector: {matchLabels: {app: web}}}
      containers:
        - name: web
          image: example.com/web:1
          livenessProbe: {exec: {command: [alive]}}
          resources: {limits: {cpu: 1, memory: 1Gi}}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec: {selector: {matchLabels: {app: web}}, unhealthyPodEvictionPolicy: AlwaysAllow, maxUnavailable: 1}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata: {name: closed, namespace: shop}
spec: {podSelector: {}, policyTypes: [Ingress, Egress], egress: [{ports: [{port: 53, protocol: UDP}, {port: 53}]}]}
";

fn rules(project: &Project, arguments: &[&str]) -> Vec<String> {
    let mut rules: Vec<_> = project.diagnostics(arguments).iter().map(|found| text(found, "rule").to_owned()).collect();
    rules.sort();
    rules
}

#[test]
fn each_list_gives_its_own_warnings_once_and_none_is_on_by_default() {
    let project = Project::with(&[("app.yaml", BARE)]);
    assert_eq!(rules(&project, &["--advice"]), ["missing-namespace", "no-requests", "no-requests"]);
    let of = |list| rules(&project, &["--checklist", list]);
    assert_eq!(of("security"), ["no-network-policy", "unhardened-container", "unneeded-token"]);
    assert_eq!(of("reliability"), ["no-liveness-probe", "no-priority-class", "single-replica"]);
    assert_eq!(of("efficiency"), ["no-limits", "no-requests", "no-requests"]);
    assert_eq!(project.run(&["check", ALL[0], ALL[1]]).status, 0);
    assert_eq!(project.run(&["check", "--checklist", "securty"]).status, 2);
}

#[test]
fn one_slip_in_a_hardened_workload_gives_one_warning() {
    let after = |old: &str, new: &str| {
        assert!(HARDENED.contains(old), "{old}");
        Project::with(&[("app.yaml", &HARDENED.replacen(old, new, 1))]).findings(&ALL).join(", ")
    };
    assert_eq!(after("", ""), "");
    let pod = "priorityClassName: serving";
    for (old, new, expected) in [
        (pod, "priorityClassName: a\n      hostPID: true", "host-access app.yaml:12"),
        (
            pod,
            "priorityClassName: a\n      volumes: [{name: a, hostPath: {path: /run/docker.sock}}]",
            "host-access app.yaml:12",
        ),
        ("{drop: [ALL]}", "{drop: [ALL], add: [NET_ADMIN]}", "host-access app.yaml:24"),
        ("{drop: [ALL]}", "{drop: [ALL], add: [NET_RAW]}", "host-access app.yaml:24"),
        ("allowPrivilegeEscalation: false", "privileged: true", "host-access app.yaml:23"),
        ("{drop: [ALL]}", "{drop: [CHOWN]}", "unhardened-container app.yaml:21"),
        ("runAsNonRoot: true", "runAsUser: 0", "unhardened-container app.yaml:21"),
        ("runAsNonRoot: true", "runAsUser: 1000, runAsGroup: 0", "unhardened-container app.yaml:21"),
        (
            "image: example.com/web:1",
            "image: a:1\n          ports: [{containerPort: 22}]\n          readinessProbe: {exec: {command: [a]}}",
            "open-port app.yaml:19",
        ),
        ("Token: false", "Token: true", "unneeded-token app.yaml:10"),
        ("serviceAccountName", "serviceAccount", "deprecated-field app.yaml:12"),
        ("example.com/web:1", "example.com/web", "floating-image-tag app.yaml:18"),
        ("[Ingress, Egress]", "[Egress]", "no-network-policy app.yaml:3"),
        ("cpu: 1, memory: 1Gi}", "memory: 1Gi}, requests: {cpu: 1}", "no-limits app.yaml:20"),
        (pod, "priorityClassName: a\n      volumes: [{name: a, emptyDir: {}}]", "no-limits app.yaml:21"),
        (", maxUnavailable: 1", "", "disruption-budget app.yaml:28"),
    ] {
        assert_eq!(after(old, new), format!("warning {expected}"), "{new}");
    }
}

#[test]
fn an_autoscaler_speaks_for_the_replicas() {
    let with = |bounds: &str| {
        let scaler = format!(
            "---\n{{apiVersion: autoscaling/v2, kind: HorizontalPodAutoscaler, metadata: {{name: web, namespace: shop}}, \
             spec: {{{bounds}, scaleTargetRef: {{apiVersion: apps/v1, kind: Deployment, name: web}}}}}}\n"
        );
        rules(&Project::with(&[("app.yaml", &(HARDENED.replace("  replicas: 2\n", "") + &scaler))]), &ALL)
    };
    assert_eq!(with("minReplicas: 2, maxReplicas: 4"), [""; 0]);
    assert_eq!(with("maxReplicas: 4"), ["single-replica"]);
    assert_eq!(with("minReplicas: 2, maxReplicas: 2"), ["single-replica"]);
}

#[test]
fn the_configuration_turns_on_a_list_or_one_rule() {
    let project = Project::with(&[("a/app.yaml", BARE), ("b/app.yaml", BARE)]);
    let with = |configuration: &str| {
        project.write(".kubeseer.yaml", configuration);
        project.findings(&[]).join(", ")
    };
    let both = "warning no-limits a/app.yaml:10, warning no-limits b/app.yaml:10";
    assert_eq!(with("checklists: [efficiency]\nrules: {no-requests: 'off'}"), both);
    assert_eq!(with("rules: {no-limits: warning}"), both);
    assert_eq!(with("overrides: [{paths: [b/], rules: {no-limits: error}}]"), "error no-limits b/app.yaml:10");
    assert_eq!(with("rules: {scheduling: warning}"), "");
    project.write(".kubeseer.yaml", "checklists: [securty]");
    assert!(project.run(&["check"]).stderr.contains("did you mean `security`?"));
}

#[test]
fn a_run_without_the_list_keeps_its_baseline_entries_and_suppressions() {
    let suppressed = BARE.replace("metadata: {name: web,", "# kubeseer: ignore[single-replica]\nmetadata: {name: web,");
    let project = Project::with(&[("app.yaml", &suppressed)]);
    assert!(!rules(&project, &ALL).iter().any(|rule| rule == "single-replica" || rule == "unused-suppression"));
    project.run(&["check", ALL[0], ALL[1], "--write-baseline", "baseline.json"]);
    let plain = project.run(&["check", "--baseline", "baseline.json", "--format", "json"]).json();
    assert_eq!([&plain["summary"]["warnings"], &plain["summary"]["goneFromBaseline"]], [0, 0]);
    project.run(&["check", "--write-baseline", "baseline.json"]);
    assert_eq!(rules(&project, &[ALL[0], ALL[1], "--baseline", "baseline.json"]), [""; 0]);
}

#[test]
fn only_a_fix_that_changes_nothing_is_safe() {
    let loose = HARDENED
        .replace("serviceAccountName", "serviceAccount")
        .replace("            allowPrivilegeEscalation: false\n", "")
        .replace("unhealthyPodEvictionPolicy: AlwaysAllow, ", "");
    let project = Project::with(&[("app.yaml", &loose)]);
    assert_eq!(rules(&project, &[ALL[0], ALL[1], "--fix"]), ["disruption-budget", "unhardened-container"]);
    assert_eq!(rules(&project, &[ALL[0], ALL[1], "--fix", "--unsafe-fixes"]), [""; 0]);
    assert_eq!(fs::read_to_string(project.path().join("app.yaml")).unwrap(), HARDENED);
}

fn page(name: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("docs").join(name)).expect("the page")
}

#[test]
fn the_pages_name_rules_that_exist_and_leave_few_checks_out() {
    let listing = Project::new().run(&["rules"]).stdout;
    let pages: BTreeSet<String> = listing
        .lines()
        .filter_map(|line| line.split_whitespace().next().zip(line.split_whitespace().nth(1)))
        .map(|(id, stage)| format!("[`{id}`](../rules/{stage}/{id}.md)"))
        .collect();
    let switching = page("switching.md");
    let rows: Vec<Vec<&str>> = switching
        .lines()
        .filter(|line| line.starts_with("| `"))
        .map(|line| line.split('|').map(str::trim).collect())
        .collect();
    let (left, covered): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row[2] == "left out");
    assert_eq!(rows.len(), 146);
    assert!(left.len() <= 15 && left.iter().all(|row| !row[3].is_empty()));
    for link in covered.iter().flat_map(|row| row[2].split(", ")) {
        assert!(pages.contains(link), "{link}");
    }

    let overview = page("checklists.md");
    for line in listing.lines() {
        let Some((_, list)) = line.strip_suffix(')').and_then(|line| line.rsplit_once("(--checklist ")) else {
            continue;
        };
        let row = overview.lines().find(|row| row.starts_with(&format!("| `{list}`"))).expect("a row for the list");
        assert!(row.contains(&format!("[`{}`]", line.split(' ').next().unwrap())), "{line}");
    }
}
