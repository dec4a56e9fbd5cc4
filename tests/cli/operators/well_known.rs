use super::{assert_twins, object, orders};
use crate::project::Project;

#[test]
fn a_role_names_groups_resources_and_verbs_that_exist() {
    const WARNING: &str = "warning rbac-grants-nothing";
    let rules = "rules: [{apiGroups: [batch], resources: [cronjobs], verbs: [list]}]";
    assert_twins(
        &object("rbac.authorization.k8s.io/v1 Role reader", rules),
        &[
            ("batch", "batch/v1", WARNING),
            ("cronjobs", "CronJob", WARNING),
            ("cronjobs", "cornjobs", WARNING),
            ("list", "lsit", WARNING),
            ("list", "read", WARNING),
            ("[batch], resources: [cronjobs]", "[cert-manager.io], resources: [certificate]", WARNING),
            ("cronjobs", "deployments", WARNING),
            ("[batch], resources: [cronjobs]", "[batch, apps], resources: [cronjobs, deployments]", ""),
            ("cronjobs", "cronjob, cronjobs", ""),
            ("[batch], resources: [cronjobs]", "[batch, example.com], resources: [cornjobs]", ""),
            ("list", "impersonate", ""),
        ],
    );
}

#[test]
fn a_call_names_a_service_and_one_of_its_ports() {
    const WARNING: &str = "warning service-address";
    let container = "{name: app, image: 'example.com/app:1', args: ['http://orders.shop.svc:80/v1']}";
    assert_twins(
        &(orders() + &object("v1 Pod web", &format!("spec: {{containers: [{container}]}}"))),
        &[
            (":80/", ":8080/", WARNING),
            (".shop.svc:80", ":8080", WARNING),
            ("orders", "order", WARNING),
            (".shop", ".shpo", WARNING),
            (".shop", ".warehouse", ""),
            ("orders", "billing", ""),
        ],
    );
}

#[test]
fn a_config_map_is_read_for_calls_whoever_mounts_it() {
    let config = object("v1 ConfigMap sources", "data: {sources.ini: 'url = http://orders.shop.svc:80'}");
    let faults = [
        (":80", ":9090", "warning service-address"),
        (".shop.svc:80", ":9090", ""),
        ("http://orders.shop.svc:80", "https://orders.shop.svc", ""),
    ];
    assert_twins(&(orders() + &config), &faults);
}

#[test]
fn embedded_text_parses_unless_it_is_a_template() {
    const WARNING: &str = "warning embedded-syntax";
    let data = "data:\n  a.yaml: |\n    a: [1]\n    b: !secret c\n  b.json: |\n    {\"a\": 1,\n     \"b\": 2}";
    let config = object("v1 ConfigMap web", data);
    assert_twins(
        &config,
        &[
            ("[1]", "[1", WARNING),
            ("1,", "1", WARNING),
            ("[1]", "[{{ .x }}", ""),
            ("2}", "2,}", ""),
            ("1,", "1, // one", ""),
        ],
    );
    let project = Project::with(&[("app.yaml", &config.replace("1,", "1"))]);
    assert_eq!(project.findings(&[]), ["warning embedded-syntax app.yaml:11"]);
    let generator = "configMapGenerator: [{name: web, files: [settings.json]}]\n";
    let project = Project::with(&[("kustomization.yaml", generator), ("settings.json", "{\"a\": 1\n \"b\": 2}\n")]);
    assert_eq!(project.findings(&[]), ["warning embedded-syntax settings.json:2"]);
}

#[test]
fn a_stock_image_gets_what_it_needs() {
    const WARNING: &str = "warning image-needs";
    let pod = |container: &str| object("v1 Pod web", &format!("spec: {{containers: [{{name: app, {container}}}]}}"));
    assert_twins(
        &pod("image: 'nginx:1.27', securityContext: {runAsUser: 0}"),
        &[
            ("runAsUser: 0", "runAsUser: 101", WARNING),
            ("runAsUser: 0}", "runAsUser: 101}, command: [nginx, -c, /a.conf]", ""),
            (
                "nginx:1.27', securityContext: {runAsUser: 0",
                "example.com/nginx:1.27', securityContext: {runAsUser: 101",
                "",
            ),
        ],
    );
    let database = pod("image: 'postgres:16.4', env: [{name: POSTGRES_PASSWORD_FILE, value: /a}]");
    assert_twins(&database, &[("POSTGRES_PASSWORD_FILE", "POSTGRES_DB", WARNING)]);
}

#[test]
fn a_dump_tells_who_owns_a_field() {
    let config = |value: &str| object("v1 ConfigMap web", &format!("data: {{mode: {value}}}"));
    let owner = "managedFields: [{manager: tuner, operation: Update, fieldsV1: {'f:data': {'f:mode': {}}}}], labels";
    let project = Project::with(&[("dump.yaml", &config("fast").replace("labels", owner))]);
    for (value, expected) in [("fast", &[][..]), ("slow", &["note field-conflict app/app.yaml:5"])] {
        project.write("app/app.yaml", config(value));
        assert_eq!(project.findings(&["--advice", "--cluster", "dump.yaml", "app"]), expected);
    }
}

#[test]
fn a_subject_is_in_a_namespace_that_the_cluster_has() {
    let role = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}";
    let source = "{repoURL: 'https://example.com/a.git', path: app}";
    let spec =
        format!("spec: {{project: default, source: {source}, destination: {{name: in-cluster, namespace: shop}}}}");
    let project = Project::with(&[("argo/web.yaml", &object("argoproj.io/v1alpha1 Application web", &spec))]);
    for (namespace, is_reported) in [("shop", false), ("kube-system", false), ("store", true)] {
        let subjects = format!("{role}\nsubjects: [{{kind: ServiceAccount, name: web, namespace: {namespace}}}]");
        let binding = object("rbac.authorization.k8s.io/v1 RoleBinding web", &subjects);
        project.write("app/all.yaml", object("v1 ServiceAccount web", "") + &binding);
        let found = project.findings(&[]);
        assert_eq!(found.iter().any(|finding| finding.contains("binding-misses-account")), is_reported, "{found:?}");
    }
}

#[test]
fn a_copied_ingress_names_the_service_of_its_own_namespace() {
    let namespace = "apiVersion: v1\nkind: Namespace\nmetadata: {name: shop}\n";
    let other = object("v1 Service billing", "spec: {ports: [{port: 80}]}").replace("shop", "bank");
    let project = Project::with(&[("bank/all.yaml", &other)]);
    for (backend, is_reported) in [("orders", false), ("search", false), ("billing", true)] {
        let spec = format!("spec: {{defaultBackend: {{service: {{name: {backend}, port: {{number: 80}}}}}}}}");
        let ingress = object("networking.k8s.io/v1 Ingress orders", &spec);
        project.write("shop/all.yaml", [namespace, &orders(), &ingress].concat());
        let found = project.findings(&["shop"]);
        assert_eq!(
            found.iter().any(|finding| finding.starts_with("warning backend-service")),
            is_reported,
            "{found:?}"
        );
    }
}

#[test]
fn a_fault_in_a_secret_shows_none_of_its_text() {
    let secret = object("v1 Secret web", "stringData:\n  a.yaml: |\n    user: me\n    word: *hunter2");
    let project = Project::with(&[("app.yaml", &secret)]);
    for format in ["text", "json"] {
        let output = project.run(&["check", "--format", format]).stdout;
        assert!(output.contains("embedded-syntax") && !output.contains("hunter2"), "{output}");
    }
}
