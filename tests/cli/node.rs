//! What goes wrong on the Node, in the shapes and versions that the recorded cases do not have.

use crate::pods::{assert_verdicts, container, deployment, object, verdict, workload};
use crate::project::{Project, text};

fn with_volumes(volumes: &str, entries: &str) -> String {
    workload("Deployment", &format!("containers: [{}], volumes: [{volumes}]", container(entries)))
}

#[test]
fn only_the_steps_of_a_script_that_always_run_are_judged() {
    let with = |script: &str| {
        let entries = format!("command: [sh, -c, {script:?}], volumeMounts: [{{name: files, mountPath: /app}}]");
        with_volumes("{name: files, configMap: {name: files}}", &entries)
            + &object("v1", "ConfigMap", "files", "data: {run.sh: x}")
    };
    let rows = [
        ("set -e\n/app/run.sh\nserve", "error mounted-command"),
        ("echo starting && /app/run.sh && serve", "error mounted-command"),
        ("serve; /app/run.sh", "warning mounted-command"),
        ("/app/run.sh; serve", "warning mounted-command"),
        ("/app/run.sh && serve || serve", ""),
        ("if [ -x /app/run.sh ]; then /app/run.sh; fi; serve", ""),
        ("test -x /app/run.sh || exec serve; /app/run.sh", ""),
        ("[ -x /app/run.sh ] || exit 0; /app/run.sh", ""),
        ("/app/$NAME.sh", ""),
        ("touch /app/up; serve", ""),
        ("touch /app/up <<END\nEND\nserve", ""),
        ("serve > /app/log", "warning mounted-file"),
    ];
    assert_verdicts(&[], with, &rows);
}

#[test]
fn what_is_not_at_hand_causes_no_error() {
    let with = |entries: &str| with_volumes("{name: files, configMap: {name: elsewhere}}", entries);
    let rows = [
        ("command: [/app/run.sh], volumeMounts: [{name: files, mountPath: /app}]", ""),
        ("workingDir: /app/run, volumeMounts: [{name: files, mountPath: /app}]", ""),
        ("volumeMounts: [{name: files, mountPath: /etc}]", "warning mount-conflict"),
    ];
    assert_verdicts(&[], with, &rows);
    let on_windows =
        format!("nodeSelector: {{kubernetes.io/os: windows}}, containers: [{}]", container("workingDir: a"));
    assert_eq!(verdict(&workload("Pod", &on_windows), &[]), "");
}

#[test]
fn limits_of_a_kubelet_follow_its_version() {
    let claims = ["a", "b"].map(|name| format!("{{name: {name}, persistentVolumeClaim: {{claimName: data}}}}"));
    let twice = with_volumes(&claims.join(", "), "volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]");
    let binary =
        deployment("envFrom: [{secretRef: {name: keys}}]") + &object("v1", "Secret", "keys", "data: {A: /w==}");
    let sysctls = "securityContext: {sysctls: [{name: net.ipv4.tcp_rmem, value: '4096 8192 16384'}]}";
    let buffers = workload("Pod", &format!("{sysctls}, containers: [{}]", container("")));
    for (manifests, affected, spared, expected) in [
        (twice, "1.34", "1.35", "warning volume-setup"),
        (binary, "1.34", "1.33", "warning unusable-variable"),
        (buffers, "1.31", "1.32", "warning sysctl-refused"),
    ] {
        assert_eq!([affected, spared].map(|version| verdict(&manifests, &["--kube-version", version])), [expected, ""]);
    }
}

#[test]
fn a_stateful_sets_host_name_comes_from_its_service() {
    let with = |service: &str| {
        workload("StatefulSet", &format!("setHostnameAsFQDN: true, containers: [{}]", container("")))
            .replace("selector:", &format!("serviceName: {service}, selector:"))
    };
    let (long, longer) = ("s".repeat(40), "s".repeat(60));
    let rows = [("web", ""), (&long, "warning name-too-long-for-node"), (&longer, "error name-too-long-for-node")];
    assert_verdicts(&[], with, &rows);
}

#[test]
fn a_script_in_a_secret_is_judged_and_never_shown() {
    let entries = "command: [/app/run.sh], volumeMounts: [{name: files, mountPath: /app}]";
    let manifests = with_volumes("{name: files, secret: {secretName: files, defaultMode: 0755}}", entries)
        + &object("v1", "Secret", "files", "stringData: {run.sh: 'login hunter2'}");
    let output = Project::with(&[("app.yaml", &manifests)]).run(&["check", "."]).stdout;
    assert!(output.contains("does not start with `#!`") && !output.contains("hunter2"), "{output}");
}

#[test]
fn a_spare_port_of_a_working_service_is_an_error_only_where_it_is_used() {
    let severity = |target: &str, more: &str| {
        let ports = format!("[{{name: a, port: 80, targetPort: http}}, {{name: b, port: 443, targetPort: {target}}}]");
        let manifests = deployment("ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 90}]")
            + &object("v1", "Service", "web", &format!("spec: {{selector: {{app: web}}, ports: {ports}}}"))
            + more;
        let found = Project::with(&[("app.yaml", &manifests)]).diagnostics(&["--advice"]);
        let finding = found.iter().find(|finding| text(finding, "rule") == "target-port-name");
        finding.map(|finding| text(finding, "severity").to_owned()).unwrap_or_default()
    };
    let backend = "spec: {defaultBackend: {service: {name: web, port: {number: 443}}}}";
    let ingress = object("networking.k8s.io/v1", "Ingress", "web", backend);
    let found = [severity("metrics", ""), severity("tls", ""), severity("metrcs", ""), severity("tls", &ingress)];
    assert_eq!(found, ["", "note", "warning", "error"]);
}
