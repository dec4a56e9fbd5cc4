//! A script stands in for `helm`.

use std::os::unix::fs::PermissionsExt;

use super::argo::application;
use super::*;
use crate::project::Run;

/// Prints the template with the first values file's `memory` in it.
const RENDER: &str = r#"echo "$@" > "$RECORD"
memory=$(sed -n 's/^memory: //p' given-values-0.yaml chart/values.yaml 2>/dev/null | head -n 1)
printf '%s\n' --- '# Source: shop/templates/web.yaml'
sed "1d; s/{{ .Values.memory }}/$memory/" chart/templates/web.yaml"#;
const FAIL: &str = "echo 'Error: execution error at (shop/templates/web.yaml:5:9): memory is required' >&2; exit 1";

fn chart() -> Project {
    Project::with(&[
        ("chart/Chart.yaml", "apiVersion: v2\nname: shop\nversion: 1.0.0\n"),
        ("chart/values.yaml", "memory: 1Mi\n"),
        ("chart/templates/web.yaml", &web("{{ .Values.memory }}")),
        ("prod.yaml", "memory: 1Gi\n"),
    ])
}

fn check(project: &Project, script: &str, arguments: &[&str]) -> Run {
    let tools = Project::with(&[("helm", &format!("#!/bin/sh\n{script}\n"))]);
    std::fs::set_permissions(tools.path().join("helm"), PermissionsExt::from_mode(0o755))
        .expect("an executable script");
    let mut command = project.command(&[&["check"], arguments].concat());
    command
        .env("PATH", format!("{}:/usr/bin:/bin", tools.path().display()))
        .env("RECORD", project.path().join("record"));
    Run::of(&mut command, "")
}

#[test]
fn a_finding_names_the_template_and_shows_the_rendered_line() {
    let project = chart();
    assert_eq!(check(&project, RENDER, &[]).status, 0);
    for path in [".", "chart/templates/web.yaml", "prod.yaml"] {
        let run = check(&project, RENDER, &["--values", "prod.yaml", path]);
        let is_shown =
            ["chart/templates/web.yaml:4", "memory: '1Gi'", "as Helm renders it"].map(|it| run.stdout.contains(it));
        assert_eq!((run.status, is_shown), (1, [true; 3]), "{}", run.stdout);
    }
}

#[test]
fn argo_variables_are_filled_in_where_they_stand() {
    let project = chart();
    let helm = "parameters: [{name: path, value: '/$ARGOCD_APP_NAME/${ARGOCD_APP_REVISION}/$HOME'}]";
    project.write("argo/web.yaml", application(&format!("path: chart, helm: {{{helm}}}"), ""));
    check(&project, RENDER, &[]);
    let record = std::fs::read_to_string(project.path().join("record")).unwrap();
    assert!(record.contains(" --set=path=/web/argocd/$HOME "), "{record}");
}

#[test]
fn values_of_another_repository_are_not_taken_from_this_one() {
    let project = chart();
    for (lender, status) in [("deploy", 1), ("other", 0)] {
        let chart = "{repoURL: 'https://example.com/deploy', path: chart, helm: {valueFiles: [$v/prod.yaml]}}";
        let spec = format!("spec: {{sources: [{chart}, {{repoURL: 'https://example.com/{lender}', ref: v}}]}}");
        project.write("argo/web.yaml", object("argoproj.io/v1alpha1", "Application", "web", &spec));
        let run = check(&project, RENDER, &[]);
        assert_eq!(run.status, status, "{}", run.stdout);
    }
}

#[test]
fn a_malformed_setting_fails_and_a_question_to_the_cluster_does_not() {
    let project = chart();
    let malformed = "echo 'Error: failed parsing --set data: key has no value' >&2; exit 1";
    assert_eq!(check(&project, malformed, &["--set", "memory"]).status, 1);
    project.write("chart/templates/web.yaml", web("{{ .Capabilities.APIVersions }}"));
    assert_eq!(check(&project, FAIL, &["--set", "a=b"]).status, 0);
}

#[test]
fn an_application_gives_its_values_and_none_of_its_text_becomes_an_option() {
    let project = chart();
    let helm =
        "releaseName: --post-renderer=x, valueFiles: [../prod.yaml], parameters: [{name: --debug, value: 'a,b'}]";
    project.write("argo/web.yaml", application(&format!("path: chart, helm: {{{helm}}}"), ""));
    assert_eq!(check(&project, RENDER, &[]).status, 1);
    let record = std::fs::read_to_string(project.path().join("record")).unwrap();
    assert!(record.contains("--skip-schema-validation") && record.contains("--namespace=shop"), "{record}");
    assert!(record.contains(" --set=--debug=a") && record.ends_with(" -- --post-renderer=x ./chart\n"), "{record}");
}

#[test]
fn a_failing_template_is_an_error_only_with_values() {
    let project = chart();
    let run = check(&project, FAIL, &["--format", "json", "--set", "a=b"]);
    assert_eq!(
        run.diagnostics().iter().map(crate::project::describe).collect::<Vec<_>>(),
        ["error helm-template chart/templates/web.yaml:5"]
    );
    let missing = "echo 'Error: found in Chart.yaml, but missing in charts/ directory: redis' >&2; exit 1";
    let rows: [(&str, &[&str], &str); 4] = [
        (FAIL, &[], "fails with its default values"),
        (missing, &["--set", "a=b"], "needs redis"),
        (FAIL, &["--no-helm"], "--no-helm"),
        ("exec sleep 60", &["--helm-timeout", "0"], "did not finish"),
    ];
    for (script, arguments, reason) in rows {
        let run = check(&project, script, arguments);
        assert!(
            run.status == 0 && run.stdout.contains("Partly checked: chart: ") && run.stdout.contains(reason),
            "{}",
            run.stdout
        );
    }
    assert!(Run::of(project.command(&["check"]).env("PATH", ""), "").stdout.contains("`helm` is not on the PATH"));
    assert_eq!(check(&project, RENDER, &["--values", "absent.yaml"]).status, 2);
}

#[test]
fn a_chart_with_a_link_out_of_the_project_is_not_rendered() {
    let (outside, project) = (Project::with(&[("private", "hunter2")]), chart());
    std::os::unix::fs::symlink(outside.path().join("private"), project.path().join("chart/file")).unwrap();
    assert!(check(&project, RENDER, &[]).stdout.contains("chart/file cannot be used: it lies outside the project"));
}

#[test]
fn values_that_link_out_of_the_project_are_not_read() {
    let (outside, project) = (Project::with(&[("private", "memory: hunter2")]), chart());
    std::os::unix::fs::symlink(outside.path().join("private"), project.path().join("linked")).unwrap();
    let run = check(&project, RENDER, &["--values", "linked"]);
    assert!(run.stdout.contains("linked cannot be used") && !run.stdout.contains("hunter2"), "{}", run.stdout);
}

#[test]
fn a_file_that_does_not_parse_is_a_warning_with_no_values() {
    let rows = [
        ("parse error at (shop/templates/web.yaml:5): unexpected EOF", "chart/templates/web.yaml:5"),
        ("cannot load values.yaml: error converting YAML to JSON: yaml: line 1: no key", "chart/values.yaml:1"),
        ("cannot load Chart.yaml: error converting YAML to JSON: yaml: line 3: no key", "chart/Chart.yaml:3"),
    ];
    for (complaint, place) in rows {
        let run = check(&chart(), &format!("echo 'Error: {complaint}' >&2; exit 1"), &["--format", "json"]);
        let found: Vec<_> = run.diagnostics().iter().map(crate::project::describe).collect();
        assert_eq!(found, [format!("warning helm-template {place}")]);
    }
}

#[test]
fn values_that_no_unit_uses_are_counted_as_skipped() {
    let project = chart();
    project.write("chart/values-prod.yaml", "memory: 1Mi\n");
    let skipped = |arguments: &[&str]| {
        let run = check(&project, RENDER, &[&["--format", "json", "chart"], arguments].concat());
        run.json()["summary"]["skippedFiles"].as_u64()
    };
    assert_eq!((skipped(&[]), skipped(&["--values", "chart/values-prod.yaml"])), (Some(1), Some(0)));
}
