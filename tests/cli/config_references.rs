//! ConfigMaps and Secrets: who creates them, which keys they have, and what a change does to their readers.

use crate::pods::{assert_verdicts, container, deployment, in_every_shape, object, verdict, verdict_in, workload};
use crate::project::Project;

const READS_URL: &str = "env: [{name: URL, valueFrom: {secretKeyRef: {name: db, key: url}}}]";
const ABSENT: &str = "error missing-config";
const NO_KEY: &str = "error missing-config-key";

#[test]
fn a_missing_key_is_found_in_every_shape() {
    for manifests in in_every_shape(READS_URL) {
        assert_eq!(verdict(&(manifests + &object("v1", "Secret", "db", "data: {user: YQ==}")), &[]), NO_KEY);
    }
}

#[test]
fn one_absent_object_is_one_finding() {
    let twice = deployment(&format!("{READS_URL}, envFrom: [{{secretRef: {{name: db}}}}]"));
    assert_eq!(verdict(&twice, &["--complete"]), ABSENT);
    assert_eq!(verdict(&twice, &[]), "");
}

#[test]
fn an_external_secret_has_the_keys_that_it_lists() {
    let with = |spec: &str| deployment(READS_URL) + &object("external-secrets.io/v1", "ExternalSecret", "db", spec);
    let rows = [
        ("spec: {data: [{secretKey: url}]}", ""),
        ("spec: {data: [{secretKey: user}]}", NO_KEY),
        ("spec: {dataFrom: [{extract: {key: db}}]}", ""),
        ("spec: {data: [{secretKey: url}], target: {template: {data: {dsn: x}}}}", NO_KEY),
        ("spec: {data: [{secretKey: url}], target: {template: {mergePolicy: Merge, data: {dsn: x}}}}", ""),
        ("spec: {data: [{secretKey: url}], target: {name: other}}", ABSENT),
        ("spec: {data: [{secretKey: url}], target: {creationPolicy: Merge}}", ABSENT),
    ];
    assert_verdicts(&["--complete"], with, &rows);
    let merged_into = with(rows[6].0) + &object("v1", "Secret", "db", "data: {user: YQ==}");
    assert_eq!(verdict(&merged_into, &["--complete"]), "");
}

#[test]
fn other_controllers_create_secrets_too() {
    let synced = "spec: {secretObjects: [{secretName: db, data: [{key: url}]}]}";
    let installer = container("command: [sh, -c, 'kubectl create secret generic db --from-literal url=x']");
    let token = "db, annotations: {kubernetes.io/service-account.name: web}";
    let rows: [(&str, &str); 8] = [
        (&object("bitnami.com/v1alpha1", "SealedSecret", "db", "spec: {encryptedData: {uri: x}}"), NO_KEY),
        (&object("cert-manager.io/v1", "Certificate", "tls", "spec: {secretName: db}"), NO_KEY),
        (&object("secrets-store.csi.x-k8s.io/v1", "SecretProviderClass", "unmounted", synced), ABSENT),
        (&object("secrets.hashicorp.com/v1beta1", "VaultStaticSecret", "x", "spec: {destination: {name: db}}"), ""),
        (&object("rabbitmq.com/v1beta1", "RabbitmqCluster", "db", "spec: {}"), ""),
        (&workload("Job", &format!("containers: [{installer}]")), ""),
        (&object("v1", "Secret", token, "type: kubernetes.io/service-account-token"), ""),
        (&object("v1", "ConfigMap", "db", "data: {url: x}"), ABSENT),
    ];
    assert_verdicts(&["--complete"], |maker| deployment(READS_URL) + maker, &rows);
}

#[test]
fn a_service_account_needs_a_registry_login_too() {
    let account = object("v1", "ServiceAccount", "web", "imagePullSecrets: [{name: registry}]");
    assert_eq!(verdict(&(account + &object("v1", "Secret", "registry", "")), &[]), "warning pull-secret");
}

fn change(before: &str, now: &str) -> String {
    verdict_in(&Project::with(&[("before/app.yaml", before), ("now/app.yaml", now)]), &["--previous", "before", "now"])
}

#[test]
fn removing_what_a_pod_still_reads_is_a_warning() {
    let secret = object("v1", "Secret", "db", "stringData: {url: x}");
    let sealed = object("bitnami.com/v1alpha1", "SealedSecret", "db", "spec: {encryptedData: {url: x}}");
    let reader = deployment(READS_URL);
    assert_eq!(change(&format!("{reader}{secret}"), &reader), "warning missing-config");
    assert_eq!(change(&format!("{reader}{sealed}"), &reader), "warning missing-config");
    assert_eq!(change(&format!("{reader}{secret}"), &format!("{reader}{sealed}")), "");
}

#[test]
fn only_a_new_value_that_nothing_rolls_out_is_stale() {
    let state = |entries: &str, data| deployment(entries) + &object("v1", "Secret", "db", data);
    let before = state(READS_URL, "stringData: {url: a}");
    assert_eq!(change(&before, &state(READS_URL, "data: {url: Yg==}")), "warning stale-config");
    assert_eq!(change(&before, &state(READS_URL, "data: {url: YQ==}")), "");
    assert_eq!(change(&before, &state(&format!("args: [-v], {READS_URL}"), "data: {url: Yg==}")), "");
    assert_eq!(change(&before, &state(READS_URL, "data: {uri: YQ==}")), NO_KEY);
}

#[test]
fn no_finding_quotes_a_secret() {
    let state = |value| deployment(READS_URL) + &object("v1", "Secret", "db", &format!("stringData: {{url: {value}}}"));
    let project = Project::with(&[("before/app.yaml", &state("hunter1")), ("now/app.yaml", &state("\"hunter2\\n\""))]);
    let output = project.run(&["check", "--advice", "--format", "json", "--previous", "before", "now"]).stdout;
    assert!(["stale-config", "plain-secret", "secret-final-newline"].iter().all(|rule| output.contains(rule)));
    assert!(!output.contains("hunter"), "{output}");
}
