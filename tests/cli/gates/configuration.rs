use serde_json::Value;

use super::{AUTOSCALER, DEPLOYMENT, NONE, SERVICE, configured, greedy};
use crate::project::Project;

const NAME: &str = ".kubeseer.yaml";

#[test]
fn levels_go_by_rule_stage_and_path() {
    let configuration = "\
rules: {admission: warning, replicas-fight-hpa: error, startup: error}
overrides:
  - paths: [./b]
    rules: {admission: off, scaling: off, request-above-limit: error}
";
    let text = format!("{}---\n{}---\n{AUTOSCALER}", greedy("a"), DEPLOYMENT.replace(":1.0", ":latest"));
    let project = Project::with(&[(NAME, configuration), ("a/app.yaml", &text), ("b/app.yaml", &text)]);
    let expected = [
        "warning request-above-limit a/app.yaml:16",
        "error replicas-fight-hpa a/app.yaml:24",
        "error request-above-limit b/app.yaml:16",
    ];
    assert_eq!(project.findings(&[]), expected);
    project.check_in("a", &[]).assert(1, "1 error, 1 warning");
    assert_eq!(project.findings(&["--no-config"]).len(), 4);
}

#[test]
fn every_command_leaves_out_what_is_excluded() {
    let files = [(NAME, "exclude: [vendor/]\n"), ("vendor/app.yaml", &greedy("a")), ("app.yaml", DEPLOYMENT)];
    let project = Project::with(&files);
    assert_eq!(project.findings(&[]), NONE);
    project.run(&["files"]).assert(0, "the configuration excludes it");
    assert!(!project.run(&["trace"]).stdout.contains("Deployment a"));
}

#[test]
fn an_external_object_causes_no_finding() {
    let service = SERVICE.replace("web", "db").replace("front", "back");
    let project = Project::with(&[("app.yaml", &configured()), ("db.yaml", &service)]);
    assert_eq!(project.findings(&["--complete"]).len(), 2);
    project
        .write(NAME, "complete: true\nexternal:\n- {kind: ConfigMap, name: set*}\n- {kind: StatefulSet, name: pg}\n");
    assert_eq!(project.findings(&[]), NONE);
    project.edit(NAME, "name: set*", "name: settings, namespace: other");
    assert_eq!(project.findings(&[]), ["error missing-config app.yaml:21"]);
}

#[test]
fn node_pools_and_a_unit_s_own_cluster_reach_the_scheduler() {
    let small = "{name: small, count: 2, allocatable: {cpu: 1, memory: 32Mi}, labels: {spot: true}}";
    let large = "{apiVersion: kubeseer/v1, kind: NodePool, metadata: {name: large}, spec: {count: 1, allocatable: {memory: 1Gi}}}";
    let project = Project::with(&[
        (NAME, &format!("nodePools: [{small}]\nunits: [{{path: prod, cluster: [large.yaml]}}]\n")),
        ("large.yaml", large),
        ("dev/app.yaml", DEPLOYMENT),
        ("prod/app.yaml", DEPLOYMENT),
    ]);
    let found = project.diagnostics(&[]);
    assert_eq!(found.iter().map(|it| [&it["stage"], &it["units"][0]]).collect::<Vec<_>>(), [["scheduling", "dev"]]);
}

#[test]
fn a_mistake_is_status_2_with_its_line_and_a_suggestion() {
    let mistakes = [
        ("version: 1\nexlude: []\n", ":2:1: `exlude` is no key; did you mean `exclude`?"),
        (
            "rules:\n  replicas-fihgt-hpa: off\n",
            ":2:3: `replicas-fihgt-hpa` is no rule or stage; did you mean `replicas-",
        ),
        ("external: [{kind: Secrt, name: a}]\n", "did you mean `Secret`?"),
        ("rules: {trafic: off}\n", "did you mean `traffic`?"),
        ("rules: {traffic: warn}\n", ":1:18: `warn` is no level; the levels here are: off, note, warning, error"),
        ("rules: {internal-error: off}\n", "is always an error"),
        ("version: 2\nfuture: true\n", ":1:10: this kubeseer reads `version: 1`"),
        ("kubeVersion: 1.3\n", ":1:14: the known Kubernetes versions"),
        ("exclude: vendor\n", ":1:10: this is a string, but a list"),
        ("exclude: ['a[']\n", ":1:11: "),
        ("units:\n  - path: aps\n", ":2:11: `aps` does not exist; did you mean `apps`?"),
        ("units:\n  - name: a\n", ":2:5: this lacks `path`"),
        ("cluster: [../nodes.yaml]\n", ":1:11: `../nodes.yaml` leads out"),
        ("baseline: /baseline.json\n", "leads out"),
        ("nodePools:\n  - name: a\n    count: {min: 3, max: 1}\n", ":3:12: count has min 3 above max 1"),
        ("rules: {}\nrules: {}\n", ":2:1: `rules` stands twice"),
        ("rules:\n\ttraffic: off\n", ":2:1: a tab"),
    ];
    for (text, complaint) in mistakes {
        Project::with(&[(NAME, text), ("apps/app.yaml", DEPLOYMENT)]).check(&[]).assert(2, complaint);
    }
}

#[cfg(unix)]
#[test]
fn no_link_leads_out_of_the_project() {
    let (project, outside) =
        (Project::with(&[(NAME, "cluster: [out/a.yaml]\n")]), Project::with(&[("a.yaml", "a: b")]));
    std::os::unix::fs::symlink(outside.path(), project.path().join("out")).expect("a link");
    project.check(&[]).assert(2, "leads out");
    std::os::unix::fs::symlink(outside.path().join("a.yaml"), project.path().join("link")).expect("a link");
    project.check(&["--config", "link"]).assert(2, "leads out");
}

#[test]
fn it_is_read_however_it_was_saved() {
    let text = "# settings\r\nrules:  \r\n  admission: off";
    let utf16: Vec<u8> = format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.into(), format!("\u{FEFF}{text}").into_bytes(), utf16] {
        let project = Project::with(&[("app.yaml", &greedy("a"))]);
        project.write(NAME, bytes);
        assert_eq!(project.findings(&[]), NONE);
    }
}

/// The program lists the keys that it knows when it meets another. `wrap` puts a mapping where `schema` applies.
fn assert_same_keys(schema: &Value, wrap: &dyn Fn(&str) -> String) {
    let complaint = |text: &str| Project::with(&[(NAME, &wrap(text))]).check(&[]).stderr;
    let listing = complaint("{zzzzzz: 1}");
    let mut known: Vec<_> = listing.trim_end().rsplit(": ").next().expect("a list").split(", ").collect();
    known.sort_unstable();
    let properties = schema["properties"].as_object().expect("properties");
    let mut described: Vec<_> = properties.keys().collect();
    described.sort_unstable();
    assert_eq!(described, known);
    if let Some(first) = schema["required"][0].as_str() {
        assert!(complaint("{}").contains(" lacks `"), "{first} is not required");
    }
    for (key, property) in properties.iter().filter(|(_, property)| property["items"]["properties"].is_object()) {
        assert_same_keys(&property["items"], &|inner| wrap(&format!("{{{key}: [{inner}]}}")));
    }
}

#[test]
fn the_json_schema_describes_what_is_read() {
    let schema: Value = serde_json::from_str(include_str!("../../../docs/configuration.schema.json")).expect("JSON");
    assert_same_keys(&schema, &str::to_owned);
    let levels = schema["$defs"]["levels"]["additionalProperties"]["enum"].as_array().expect("levels");
    let levels: Vec<_> = levels.iter().filter_map(Value::as_str).collect();
    Project::with(&[(NAME, "rules: {traffic: zzz}")]).check(&[]).assert(2, &format!(": {}\n", levels.join(", ")));
}

#[test]
fn the_example_in_the_manual_is_accepted() {
    let example = include_str!("../../../docs/configuration.md").split("```").nth(1).expect("an example");
    let project = Project::with(&[
        (NAME, example.trim_start_matches("yaml")),
        ("overlays/prod/app.yaml", DEPLOYMENT),
        ("clusters/prod.yaml", "{apiVersion: v1, kind: Namespace, metadata: {name: shop}}"),
    ]);
    project.check(&["--no-baseline"]).assert(0, "Checked 1 object");
}

#[test]
fn the_load_restrictor_can_be_lifted_for_every_gate() {
    let project = Project::with(&[("prod/kustomization.yaml", "resources: [../app.yaml]\n"), ("app.yaml", DEPLOYMENT)]);
    let refusal = ["error kustomize-path prod/kustomization.yaml:1"];
    assert_eq!(project.findings(&[]), refusal);
    project.write(NAME, "loadRestrictor: LoadRestrictionsNone\n");
    assert_eq!(project.findings(&[]), NONE);
    assert_eq!(project.findings(&["--load-restrictor", "LoadRestrictionsRootOnly"]), refusal);
}
