use super::{AUTOSCALER, DEPLOYMENT, NONE, SERVICE, greedy};
use crate::project::{Project, Run, command_in};

const BASELINE: [&str; 2] = ["--baseline", "old.json"];

fn recorded(files: &[(&str, &str)]) -> Project {
    let project = Project::repository(files);
    project.check(&["--write-baseline", "old.json"]).assert(0, "recorded");
    project
}

#[test]
fn a_team_s_first_week() {
    let project = Project::repository(&[
        ("legacy/app.yaml", &greedy("legacy")),
        ("shop/app.yaml", DEPLOYMENT),
        ("shop/service.yaml", SERVICE),
    ]);
    project.check(&[]).assert(1, "1 error");

    project.check(&["--write-baseline", ".kubeseer-baseline.json"]).assert(0, "recorded 1 finding");
    project.write(".kubeseer.yaml", "baseline: .kubeseer-baseline.json\n");
    project.check(&[]).assert(0, "1 in the baseline");
    project.check(&["--pre-commit", "legacy/app.yaml", ".kubeseer.yaml"]).assert(0, "1 in the baseline");
    project.commit();

    project.git(&["switch", "--quiet", "--create", "topic"]);
    project.edit("shop/app.yaml", "web:1.0", "web:1.1");
    project.commit();
    let comment = project.check(&["--since", "main", "--format", "markdown"]);
    comment.assert(0, "no new errors or warnings");
    comment.assert(0, "will restart\n\n- `Deployment web` in `shop`");

    project.edit("shop/app.yaml", "containerPort", "containerPrt");
    assert_eq!(project.findings(&["--since", "main"]), ["error unknown-field shop/app.yaml:14"]);
    project.check(&["--pre-commit", "shop/app.yaml"]).assert(1, "containerPrt");
    project.check(&["--fix"]).assert(0, "made 1 edit in 1 file");

    project.edit("legacy/app.yaml", "1Gi", "1Mi");
    project
        .check(&["--since", "main", "--format", "markdown"])
        .assert(0, "Fixed by this change\n\n- `legacy/app.yaml`");
    project.check(&[]).assert(0, "1 finding to spare");
}

#[test]
fn it_outlasts_moved_lines_a_renamed_file_and_another_working_directory() {
    let project = recorded(&[("app/a.yaml", &format!("{}---\n{}", greedy("b"), greedy("a")))]);
    let written = project.read("old.json");
    assert!(written.find("Deployment a") < written.find("Deployment b"));
    project.write("app/a.yaml", format!("# moved\n\n{}---\n{}", greedy("a"), greedy("b")));
    project.check(&["--write-baseline", "old.json"]);
    assert_eq!(project.read("old.json"), written);

    project.write("app/a.yaml", greedy("a"));
    project.write("app/b.yaml", greedy("b"));
    assert_eq!(project.findings(&BASELINE), NONE);
    project.check_in("app", &["--baseline", "../old.json"]).assert(0, "2 in the baseline");
    project.write("old.json", format!("\u{FEFF}{}", written.replace('\n', "\r\n")));
    assert_eq!(project.findings(&BASELINE), NONE);
}

#[test]
fn a_copy_of_an_old_fault_is_new_even_when_checked_alone() {
    let project = recorded(&[("staging/app.yaml", &greedy("a"))]);
    project.write("prod/app.yaml", greedy("a"));
    for path in [".", "prod"] {
        assert_eq!(project.findings(&["--baseline", "old.json", path]), ["error request-above-limit prod/app.yaml:16"]);
    }
}

#[test]
fn a_finding_that_becomes_more_severe_is_new() {
    let project = recorded(&[("app.yaml", &format!("{DEPLOYMENT}---\n{AUTOSCALER}"))]);
    project.write(".kubeseer.yaml", "rules: {replicas-fight-hpa: error}\n");
    assert_eq!(project.findings(&BASELINE), ["error replicas-fight-hpa app.yaml:6"]);
}

#[test]
fn one_that_cannot_be_used_stops_the_run() {
    let project = Project::with(&[("app.yaml", DEPLOYMENT)]);
    project.check(&BASELINE).assert(2, "--write-baseline old.json");
    project.write("old.json", "{\n<<<<<<< HEAD\n");
    project.check(&BASELINE).assert(2, "line 2");
    project.write("old.json", r#"{"version": 2, "other": {}}"#);
    project.check(&BASELINE).assert(2, "it has version 2");
}

/// These files are never edited: they stand for those that users have committed.
#[test]
fn the_configuration_and_baseline_of_version_1_still_work() {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/version-1");
    let summary = &Run::of(&mut command_in(folder.as_ref(), &["check", "--format", "json"]), "").json()["summary"];
    assert_eq!(["errors", "warnings", "baselined", "goneFromBaseline"].map(|key| &summary[key]), [0, 0, 3, 0]);
}

#[test]
fn a_partial_run_drops_no_entry_and_calls_none_spare() {
    let (base, overlay) = ("resources: [app.yaml]\n", "resources: [../base]\npatches: [{path: more.yaml}]\n");
    let files = [
        ("plain/app.yaml", &*greedy("a")),
        ("shop/app.yaml", &format!("{DEPLOYMENT}---\n{AUTOSCALER}")),
        ("base/kustomization.yaml", base),
        ("base/app.yaml", DEPLOYMENT),
        ("prod/kustomization.yaml", overlay),
        ("prod/more.yaml", &greedy("web")),
    ];
    let changes = [
        ("plain", "plain/app.yaml", "", ""),
        (".", "prod/kustomization.yaml", "]\n", "\n"),
        (".", "prod/kustomization.yaml", "../base", "https://example.com/base.git"),
        (".", "plain/app.yaml", "limits: {", "limits: {["),
        (".", "shop/app.yaml", "replicas: 2", "replicas: two"),
    ];
    for (path, name, old, new) in changes {
        let project = recorded(&files);
        project.edit(name, old, new);
        assert_eq!(
            project.check(&[path, "--baseline=old.json", "--format=json"]).json()["summary"]["goneFromBaseline"],
            0
        );
        project.check(&[path, "--write-baseline", "old.json"]).assert(0, "kept");
        files.iter().for_each(|(name, text)| project.write(name, text));
        assert_eq!(project.findings(&BASELINE), NONE, "{new}");
    }

    let project = recorded(&files);
    project.edit("plain/app.yaml", "1Gi", "1Mi");
    project.check(&["plain", "--write-baseline", "old.json"]).assert(0, "kept 2 earlier findings");
    assert!(!project.read("old.json").contains("plain/"));
}
