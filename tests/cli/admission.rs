//! The API server's own checks. `cargo xtask admission` compares them with a real server, field by field.

use std::path::Path;

use crate::project::{Project, Run, command_in, text};

/// Each admission finding as `severity rule path`.
fn findings_in(project: &Project, arguments: &[&str]) -> Vec<String> {
    let all = project.diagnostics(arguments);
    let own = all.iter().filter(|found| text(found, "stage") == "admission");
    own.map(|found| ["severity", "rule", "path"].map(|key| text(found, key)).join(" ")).collect()
}

fn findings(manifest: &str, version: &str) -> Vec<String> {
    findings_in(&Project::with(&[("app.yaml", manifest)]), &["--kube-version", version])
}

fn object(api_version: &str, kind: &str, rest: &str) -> String {
    format!("apiVersion: {api_version}\nkind: {kind}\nmetadata: {{name: web}}\n{rest}\n")
}

fn pod(container: &str, spec: &str) -> String {
    object("v1", "Pod", &format!("spec: {{containers: [{{name: web, image: 'web:1', {container}}}], {spec}}}"))
}

fn controller(kind: &str, spec: &str, pod: &str) -> String {
    let template =
        format!("{{metadata: {{labels: {{app: web}}}}, spec: {{containers: [{{name: web, image: 'web:1'}}], {pod}}}}}");
    let (api_version, selector) =
        if kind == "Job" { ("batch/v1", "") } else { ("apps/v1", "selector: {matchLabels: {app: web}},") };
    object(api_version, kind, &format!("spec: {{{selector} template: {template}, {spec}}}"))
}

fn service(spec: &str) -> String {
    object("v1", "Service", &format!("spec: {{{spec}}}"))
}

/// `manifest` has `@` where the faulty text or its healthy twin goes.
#[track_caller]
fn twins(manifest: &str, faulty: &str, healthy: &str, expected: &str) {
    assert_eq!(findings(&manifest.replace('@', faulty), "1.34"), [format!("error {expected}")], "{faulty}");
    assert_eq!(findings(&manifest.replace('@', healthy), "1.34"), [""; 0], "{healthy}");
}

#[test]
fn the_seeds_that_a_real_server_accepts_get_no_error() {
    let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("xtask/seeds");
    let files = ["network.yaml", "pods.yaml", "settings.yaml", "volumes.yaml", "workloads.yaml"];
    let arguments = [&["check", "--format", "json", "--kube-version", "1.34"][..], &files].concat();
    let run = Run::of(&mut command_in(&seeds, &arguments), "");
    assert!(run.json()["summary"]["objects"].as_u64() > Some(50));
    let errors = run.diagnostics().into_iter().filter(|it| it["stage"] == "admission" && it["severity"] == "error");
    assert_eq!(errors.map(|it| it["message"].to_string()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn faults_in_a_pod_are_blamed_once() {
    let mounted = "volumeMounts: [{name: a, mountPath: /a}, {name: a, mountPath: /b}]";
    twins(&pod(mounted, "volumes: [{name: @}]"), "A", "a", "invalid-name spec.volumes[0].name");
    twins(
        &pod(mounted, "volumes: [{name: a, nfs: {server: s, path: @}}]"),
        "x",
        "/x",
        "invalid-value spec.volumes[0].nfs.path",
    );
    twins(
        &pod("ports: [{containerPort: 80, hostPort: @}]", "hostNetwork: true"),
        "81",
        "80",
        "conflicting-fields spec.containers[0].ports[0].hostPort",
    );
    twins(
        &pod("resources: {requests: {cpu: 2}}", "resources: {requests: {cpu: @}}"),
        "1",
        "2",
        "conflicting-fields spec.resources.requests.cpu",
    );
    twins(
        &pod("lifecycle: {preStop: {sleep: {seconds: @}}}", ""),
        "31",
        "30",
        "conflicting-fields spec.containers[0].lifecycle.preStop.sleep.seconds",
    );
    twins(
        &pod("", "os: {name: @}, securityContext: {fsGroup: 1, runAsUser: 1}"),
        "windows",
        "linux",
        "conflicting-fields spec.securityContext.fsGroup",
    );
}

#[test]
fn faults_in_other_kinds_are_blamed_once() {
    let balanced = "type: @, externalTrafficPolicy: Local, ports: [{port: 80, nodePort: 30080}]";
    twins(&service(balanced), "loadBalancer", "LoadBalancer", "invalid-value spec.type");
    twins(&service(balanced), "ClusterIP", "NodePort", "conflicting-fields spec.externalTrafficPolicy");
    twins(
        &service("type: NodePort, ports: [{port: 80, nodePort: @}]"),
        "8080",
        "30080",
        "invalid-value spec.ports[0].nodePort",
    );
    let limits = "spec: {limits: [{type: Container, min: {cpu: 1}, default: {cpu: 2}, max: {cpu: @}}]}";
    twins(&object("v1", "LimitRange", limits), "500m", "2", "conflicting-fields spec.limits[0].min.cpu");
    let slice = object("discovery.k8s.io/v1", "EndpointSlice", "addressType: IPv4\nendpoints: [{addresses: ['@']}]");
    twins(&slice, "127.0.0.1", "192.0.2.1", "invalid-value endpoints[0].addresses[0]");
    twins(&object("node.k8s.io/v1", "RuntimeClass", "handler: @"), "gVisor", "runsc", "invalid-name handler");
    let policy = "completionMode: Indexed, completions: 3, successPolicy: {rules: [{succeededIndexes: '@'}]}";
    twins(
        &controller("Job", policy, "restartPolicy: Never"),
        "1-3",
        "0,2",
        "conflicting-fields spec.successPolicy.rules[0].succeededIndexes",
    );
}

#[test]
fn a_bare_pod_is_held_to_more_than_a_template() {
    assert_eq!(findings(&pod("", "priority: 5"), "1.34"), ["error invalid-value spec.priority"]);
    assert_eq!(findings(&controller("Deployment", "", "priority: 5"), "1.34"), [""; 0]);
}

#[test]
fn checks_follow_the_version() {
    let refused_until = [
        (pod("env: [{name: 2FA, value: x}]", ""), "1.31", "1.32"),
        (pod("lifecycle: {preStop: {sleep: {seconds: 0}}}", ""), "1.32", "1.33"),
        (pod("restartPolicy: Never", ""), "1.33", "1.35"),
        (service("ports: [{port: 80}], trafficDistribution: PreferSameNode"), "1.33", "1.34"),
        (service("ports: [{port: 80}]").replace("web", "3d"), "1.35", "1.36"),
    ];
    for (manifest, last, relaxed) in refused_until {
        assert_eq!((findings(&manifest, last).len(), findings(&manifest, relaxed).len()), (1, 0), "{manifest}");
    }
    let gated = pod("", "tolerations: [{key: a, operator: Gt, value: '1'}]");
    assert_eq!(findings(&gated, "1.34"), ["error invalid-value spec.tolerations[0].operator"]);
    assert_eq!(findings(&gated, "1.35"), ["warning invalid-value spec.tolerations[0].operator"]);
}

#[test]
fn an_old_server_leaves_a_stateful_sets_template_to_the_controller() {
    let project = Project::with(&[("app.yaml", &controller("StatefulSet", "serviceName: web", "dnsPolicy: none"))]);
    for (version, stage) in [("1.31", "controller"), ("1.34", "admission")] {
        let found = project.diagnostics(&["--kube-version", version]);
        assert!(found.iter().any(|it| it["rule"] == "invalid-value" && it["stage"] == stage), "{version}");
    }
}

#[test]
fn a_misread_field_sets_off_nothing_else() {
    let misspelt = pod("", "").replace("image:", "imgae:");
    assert_eq!(findings(&misspelt, "1.34"), ["error unknown-field spec.containers[0].imgae"]);
    assert_eq!(findings(&misspelt.replace("name: web,", "name: Web,"), "1.34").len(), 2);
    assert_eq!(findings(&service("ports: {port: 80}"), "1.34"), ["error wrong-type spec.ports"]);
}

#[test]
fn placeholders_are_warnings_and_encrypted_values_are_nothing() {
    let placeholders = service("type: '${TYPE}', ports: [{port: 80, nodePort: 30080}], selector: {'${KEY}': web}");
    assert_eq!(
        findings_in(&Project::with(&[("app.yaml", &placeholders)]), &["app.yaml"]),
        ["warning invalid-value spec.type", "warning invalid-name spec.selector.${KEY}"]
    );
    let secret =
        "type: kubernetes.io/dockerconfigjson\nstringData: {.dockerconfigjson: 'ENC[AES256_GCM,data:x]'}\nsops: {}";
    assert_eq!(findings(&object("v1", "Secret", secret), "1.34"), [""; 0]);
}

#[test]
fn a_custom_resource_is_refused_only_with_its_definition() {
    let note = "apiVersion: example.com/v1\nkind: Note\nmetadata: {name: To_Do}\n";
    assert_eq!(findings(note, "1.34"), ["warning invalid-name metadata.name"]);
    let cluster = Path::new(env!("CARGO_MANIFEST_DIR")).join("xtask/seeds/cluster/cluster.yaml");
    let arguments = ["--cluster", cluster.to_str().unwrap()];
    assert_eq!(findings_in(&Project::with(&[("app.yaml", note)]), &arguments), ["error invalid-name metadata.name"]);
}

#[test]
fn size_limits_count_decoded_data_and_the_copy_of_client_side_apply() {
    let holding =
        |field: &str, bytes: usize| object("v1", "ConfigMap", &format!("{field}: {{big: {}}}", "A".repeat(bytes)));
    let applied = |manifest: String, server_side: bool| {
        let annotation =
            format!("{{name: web, annotations: {{argocd.argoproj.io/sync-options: ServerSideApply={server_side}}}}}");
        findings(&manifest.replace("{name: web}", &annotation), "1.34")
    };
    assert_eq!(applied(holding("data", (1 << 20) + 4), true), ["error too-large "]);
    assert_eq!(applied(holding("binaryData", (1 << 20) + 4), true), [""; 0]);
    assert_eq!(applied(holding("data", 1 << 18), false), ["error too-large "]);
    assert_eq!(applied(holding("data", (1 << 18) - 1000), false), [""; 0]);
    assert_eq!(findings(&holding("data", 1 << 18), "1.34"), ["warning too-large "]);
}

#[test]
fn a_repeated_variable_is_an_error_only_under_server_side_apply() {
    let repeated = pod("env: [{name: A, value: a}, {name: A, value: b}]", "");
    assert_eq!(findings(&repeated, "1.34"), ["warning duplicate-entry spec.containers[0].env[1].name"]);
    let marked = repeated
        .replace("{name: web}", "{name: web, annotations: {argocd.argoproj.io/sync-options: ServerSideApply=true}}");
    assert_eq!(findings(&marked, "1.34"), ["error duplicate-entry spec.containers[0].env[1].name"]);
}

fn update(old: &str, new: &str) -> Project {
    Project::with(&[("old/app.yaml", old), ("new/app.yaml", new)])
}

#[test]
fn updates_see_through_defaults() {
    let changes = |old: &str, new: &str| findings_in(&update(old, new), &["--previous", "old", "new"]);
    let job = controller("Job", "", "restartPolicy: Never");
    let spelt_out =
        controller("Job", "completions: 1", "restartPolicy: Never, dnsPolicy: ClusterFirst, hostPID: false")
            .replace("'web:1'", "'web:1', imagePullPolicy: IfNotPresent, resources: {}");
    assert_eq!(changes(&job, &spelt_out), [""; 0]);
    let as_root = controller("Job", "", "restartPolicy: Never, securityContext: {runAsUser: 0}");
    assert_eq!(changes(&job, &as_root), ["error immutable-field spec.template.spec.securityContext"]);
    let hook = |job: &str| job.replace("{name: web}", "{name: web, annotations: {argocd.argoproj.io/hook: PreSync}}");
    assert_eq!(changes(&hook(&job), &hook(&as_root)), [""; 0]);

    let on_host = |port: u16| pod(&format!("ports: [{{containerPort: 80, hostPort: {port}}}]"), "hostNetwork: true");
    assert_eq!(changes(&on_host(80), &on_host(0)), [""; 0]);
    let by_alias = |name: &str| controller("Deployment", "", &format!("serviceAccount: {name}"));
    assert_eq!(changes(&by_alias("web"), &by_alias("WEB")), [""; 0]);

    let exposed = service("type: NodePort, ports: [{port: 80, nodePort: 30080}]");
    assert_eq!(changes(&exposed, &exposed.replace("NodePort", "ClusterIP")), [""; 0]);
}

#[test]
fn no_report_shows_a_secrets_value() {
    let secret = |value: &str| {
        object(
            "v1",
            "Secret",
            &format!("type: kubernetes.io/dockercfg\nimmutable: true\nstringData:\n  .dockercfg: {value}"),
        )
    };
    for (old, new, rule) in
        [("'{}'", "hunter2", "invalid-value"), ("'{\"hunter1\": 1}'", "'{\"hunter2\": 1}'", "immutable-field")]
    {
        let run = update(&secret(old), &secret(new)).run(&["check", "--format", "json", "--previous", "old", "new"]);
        assert!(run.stdout.contains(rule) && !run.stdout.contains("hunter"), "{}", run.stdout);
    }
}

#[test]
fn the_name_limit_of_a_cron_job_spares_an_unused_prefix() {
    let template = "{spec: {restartPolicy: Never, containers: [{name: web, image: 'web:1'}]}}";
    let spec = format!("spec: {{schedule: '@daily', jobTemplate: {{spec: {{template: {template}}}}}}}");
    let with = |key: &str| {
        object("batch/v1", "CronJob", &spec).replacen("name: web", &format!("{key}: {}", "x".repeat(53)), 1)
    };
    assert_eq!(findings(&with("name: web, generateName"), "1.34"), [""; 0]);
    assert_eq!(findings(&with("name"), "1.34"), ["error invalid-name metadata.name"]);
}
