use serde_json::{Value, json};

use super::{AUTOSCALER, DEPLOYMENT, NONE, SERVICE, SETTINGS, configured, greedy};
use crate::project::{Project, text};

const SINCE: [&str; 2] = ["--since", "main"];

fn change(project: &Project) -> Value {
    project.check(&["--since", "main", "--format", "json"]).json()["change"].take()
}

fn overlays() -> Project {
    Project::branched(&[
        ("base/kustomization.yaml", "resources: [app.yaml]\n"),
        ("base/app.yaml", DEPLOYMENT),
        ("dev/kustomization.yaml", "namespace: dev\nresources: [../base]\n"),
        ("prod/kustomization.yaml", "namespace: prod\nresources: [../base, service.yaml]\n"),
        ("prod/service.yaml", SERVICE),
    ])
}

#[test]
fn moved_lines_renamed_files_and_later_work_on_main_introduce_nothing() {
    let project = Project::branched(&[("old/app.yaml", &greedy("a"))]);
    project.git(&["switch", "--quiet", "main"]);
    project.edit("old/app.yaml", "1Gi", "1Mi");
    project.commit();
    project.git(&["switch", "--quiet", "topic"]);
    project.git(&["mv", "old", "new"]);
    project.edit("new/app.yaml", "spec:\n  replicas: 2\n", "# moved\n\nspec:\n  \"replicas\": 2\n");

    let status = project.git(&["status", "--porcelain"]);
    for path in [".", "new", "new/app.yaml"] {
        project.check(&["--since", "main", path]).assert(0, "1 older than this change");
    }
    assert_eq!((&change(&project)["objects"], &change(&project)["fixed"]), (&json!([]), &json!([])));
    assert_eq!(project.git(&["status", "--porcelain"]), status);
}

#[test]
fn a_renamed_label_breaks_a_file_that_was_not_touched() {
    let project = Project::branched(&[("app.yaml", DEPLOYMENT), ("service.yaml", SERVICE)]);
    project.edit("app.yaml", "tier: front", "tier: frontend");
    assert_eq!(project.findings(&SINCE), ["warning service-selects-no-pod service.yaml:6"]);
}

#[test]
fn a_base_that_breaks_one_overlay_names_it_and_restarts_both() {
    let project = overlays();
    project.edit("base/app.yaml", "name: http", "name: plain");
    let comment = project.check(&["--since", "main", "--format", "markdown"]);
    comment.assert(1, "### In `prod`\n\n**At the traffic stage**\n\n- **error** `prod/service.yaml:8`");
    comment.assert(1, "will restart\n\n- `Deployment dev/web` in `dev`, for `containers[name=web].ports");
    comment.assert(1, "\n- `Deployment prod/web` in `prod`, for");
}

#[test]
fn an_old_fault_is_new_for_the_overlay_that_it_reaches() {
    let project = overlays();
    for overlay in ["prod", "dev"] {
        project.git(&["branch", "--force", "main"]);
        project.write(&format!("{overlay}/hpa.yaml"), AUTOSCALER);
        project.edit(&format!("{overlay}/kustomization.yaml"), "../base", "../base, hpa.yaml");
        project.commit();
        let found = project.diagnostics(&SINCE);
        assert_eq!((found.len(), &found[0]["units"]), (1, &json!([overlay])));
    }
}

#[test]
fn updates_are_checked_against_the_same_unit_only() {
    let project = Project::branched(&[("eu/prod/app.yaml", DEPLOYMENT)]);
    let relabelled = DEPLOYMENT.replace("app: web", "app: shop");
    project.write("us/prod/app.yaml", &relabelled);
    assert_eq!(project.findings(&SINCE), NONE);
    project.write("eu/prod/app.yaml", &relabelled);
    let found = project.diagnostics(&SINCE);
    assert_eq!((found.len(), text(&found[0], "stage")), (1, "admission"));
    let base = text(&change(&project), "base").to_owned();
    assert_eq!(found[0]["related"][0]["location"]["file"], format!("{base}:eu/prod/app.yaml"));
}

#[test]
fn variants_of_one_object_are_not_updates_of_each_other() {
    let project =
        Project::branched(&[("a.yaml", DEPLOYMENT), ("b.yaml", &DEPLOYMENT.replace("app: web", "app: shop"))]);
    assert_eq!(project.findings(&SINCE), NONE);
}

#[test]
fn a_hidden_finding_is_not_called_fixed() {
    let hidings = [
        ("replicas: 2", "replicas: 2 # kubeseer: ignore[replicas-fight-hpa]", 0),
        ("image:", "imgae:", 0),
        ("replicas: 2", "replicas: [", 0),
        ("  replicas: 2\n", "", 1),
    ];
    for (old, new, fixed) in hidings {
        let project = Project::branched(&[("app.yaml", DEPLOYMENT), ("hpa.yaml", AUTOSCALER)]);
        project.edit("app.yaml", old, new);
        assert_eq!(change(&project)["fixed"].as_array().map(Vec::len), Some(fixed), "{new}");
    }
}

#[test]
fn the_base_has_its_own_cluster_but_today_s_levels() {
    let project = Project::branched(&[
        (".kubeseer.yaml", "complete: true\nexternal: [{kind: ConfigMap, name: settings}]\n"),
        ("app.yaml", &configured()),
        ("hpa.yaml", AUTOSCALER),
    ]);
    project.write(".kubeseer.yaml", "complete: true\nrules: {scaling: error}\n");
    assert_eq!(project.findings(&SINCE), ["error missing-config app.yaml:21"]);
}

#[cfg(unix)]
#[test]
fn links_and_ignored_files_are_the_same_on_both_sides() {
    let project = Project::repository(&[
        (".gitignore", "*.env\n"),
        ("app/kustomization.yaml", "resources: [link.yaml]\nsecretGenerator: [{name: a, envs: [a.env]}]\n"),
        ("app/a.env", "A=1\n"),
        ("app/real/app.txt", &greedy("a")),
    ]);
    std::os::unix::fs::symlink("real/../real/app.txt", project.path().join("app/link.yaml")).expect("a link");
    project.commit();
    project.check(&[]).assert(1, "1 error");
    project.check_in("app", &SINCE).assert(0, "0 objects changed");
}

#[test]
fn a_base_that_cannot_be_had_is_status_2_with_the_cure() {
    let origin = Project::branched(&[("app.yaml", SETTINGS)]);
    origin.commit();
    origin.check(&["--since", "mian"]).assert(2, "no such commit");
    origin.check(&["--since=--output=written"]).assert(2, "no such commit");
    assert!(!origin.path().join("written").exists());
    Project::new().check(&SINCE).assert(2, "not a git repository");

    let clone = Project::new();
    clone.git(&[
        "clone",
        "--quiet",
        "--no-local",
        "--depth=1",
        "--no-single-branch",
        &origin.path().to_string_lossy(),
        ".",
    ]);
    clone.check(&SINCE).assert(2, "did you mean `origin/main`?");
    clone.check(&["--since", "origin/main"]).assert(2, "git fetch --unshallow");
    clone.git(&["fetch", "--quiet", "--unshallow"]);
    clone.check(&["--since", "origin/main"]).assert(0, "0 objects changed");
}

#[test]
fn a_partial_clone_fetches_nothing() {
    let origin = Project::branched(&[("app.yaml", SETTINGS)]);
    origin.edit("app.yaml", "live", "test");
    origin.commit();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = Project::new();
    clone.git(&["clone", "--quiet", "--filter=blob:none", &format!("file://{}", origin.path().display()), "."]);
    clone.check(&["--since", "origin/main"]).assert(2, "this partial clone lacks app.yaml");
}

#[cfg(unix)]
#[test]
fn git_runs_no_monitor_and_no_diff_program() {
    let project =
        Project::branched(&[("app.yaml", SETTINGS), ("gone.yaml", SERVICE), (".gitattributes", "* diff=f\n")]);
    project.git(&["rm", "--quiet", "gone.yaml"]);
    project.edit("app.yaml", "live", "test");
    for key in ["core.fsmonitor", "diff.f.textconv", "diff.external"] {
        project.git(&["config", key, "touch ran; cat"]);
    }
    project.check(&SINCE).assert(0, "2 objects changed");
    project.check(&["--pre-commit", "app.yaml"]).assert(0, "2 objects changed");
    assert!(!project.path().join("ran").exists());
}

#[test]
fn a_number_in_another_spelling_is_no_change() {
    let project = Project::branched(&[("app.yaml", DEPLOYMENT)]);
    let changed_objects = |replicas: &str| {
        project.write("app.yaml", DEPLOYMENT.replace("replicas: 2", replicas));
        change(&project)["objects"].as_array().map(Vec::len)
    };
    assert_eq!(["replicas: 0x2", "replicas: 0x3"].map(changed_objects), [Some(0), Some(1)]);
}
