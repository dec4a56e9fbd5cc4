//! Kyverno's policies.

mod cel;
mod reach;
mod rules;

use serde_json::Value;

use crate::project::{Project, text};

const DEPLOYMENT: &str = "apiVersion: apps/v1
kind: Deployment
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: proxy
          image: example.com/proxy:2.1
          resources: {limits: {memory: 64Mi}}
        - name: web
          image: team/web:latest
          resources: {limits: {memory: 2Gi}}
          securityContext:
            privileged: true
";
const PODS: &str = "match: {any: [{resources: {kinds: [Pod]}}]}";
const NOT_LATEST: &str = "validate: {pattern: {spec: {containers: [{image: '!*:latest'}]}}}";
const NONE: [&str; 0] = [];

/// An enforced ClusterPolicy `p` with one rule `r`. Both arguments are entries of a flow mapping.
fn policy_with(spec: &str, rule: &str) -> String {
    format!(
        "---\napiVersion: kyverno.io/v1\nkind: ClusterPolicy\nmetadata: {{name: p}}\n\
         spec: {{rules: [{{name: r, {rule}}}], {spec}}}\n"
    )
}

fn policy(rule: &str) -> String {
    policy_with("validationFailureAction: Enforce", rule)
}

fn run(cluster: &str, app: &str, more: &[&str]) -> Value {
    let project = Project::with(&[("live/cluster.yaml", cluster), ("app/app.yaml", app)]);
    project
        .run(&[&["check", "--format", "json", "--advice", "--cluster", "live/cluster.yaml", "app"], more].concat())
        .json()
}

fn denials_in(report: &Value) -> Vec<&Value> {
    report["diagnostics"]
        .as_array()
        .into_iter()
        .flatten()
        .filter(|finding| finding["rule"] == "policy-denial")
        .collect()
}

/// The severity, stage and line of each denial, then `unjudged` if the summary counts an object as such.
fn verdicts_of(cluster: &str, app: &str, more: &[&str]) -> Vec<String> {
    let report = run(cluster, app, more);
    let describe = |denial: &Value| {
        format!("{} {} {}", text(denial, "severity"), text(denial, "stage"), denial["location"]["line"])
    };
    let unjudged = (report["summary"]["unjudgedObjects"] != 0).then(|| "unjudged".to_owned());
    denials_in(&report).into_iter().map(describe).chain(unjudged).collect()
}

fn verdicts(cluster: &str) -> Vec<String> {
    verdicts_of(cluster, DEPLOYMENT, &[])
}

fn example(name: &str) -> String {
    std::fs::read_to_string(format!("{}/testdata/kyverno/{name}.yaml", env!("CARGO_MANIFEST_DIR")))
        .expect("the example exists")
}

#[test]
fn each_form_of_a_policy_denies_at_the_field_and_shows_its_own_line() {
    for (name, line, rule) in [("classic", 39, true), ("cel", 35, true), ("vpol", 35, false)] {
        let report = run(&example(name), &example("a"), &[]);
        let [denial] = denials_in(&report)[..] else { panic!("{report}") };
        assert_eq!((text(denial, "severity"), &denial["location"]["line"]), ("error", &16.into()), "{name}");
        assert_eq!(denial["related"][0]["location"]["line"], line, "{name}");
        assert!(text(denial, "message").contains("Policy disallow-privileged-containers denies Deployment bad"));
        assert_eq!(text(denial, "message").starts_with("rule privileged-containers of"), rule);
        assert_eq!(
            verdicts_of(&example(name), &example("a").replace("privileged: true", "privileged: false"), &[]),
            NONE
        );
    }
}

#[test]
fn an_expression_of_the_cluster_that_does_not_parse_is_an_error_at_its_line() {
    let report = run(&example("vap-typo"), &example("a"), &[]);
    let errors: Vec<_> =
        report["diagnostics"].as_array().unwrap().iter().filter(|found| found["severity"] == "error").collect();
    let [error] = errors[..] else { panic!("{report}") };
    let place = (text(&error["location"], "file"), &error["location"]["line"]);
    assert_eq!((text(error, "rule"), place), ("invalid-expression", ("live/cluster.yaml", &23.into())));
}
