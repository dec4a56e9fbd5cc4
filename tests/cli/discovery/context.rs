use super::*;

/// Two overlays of a base in which the Deployment `api` is already faulty.
fn overlays(patch: &str) -> Project {
    Project::with(&[
        ("base/kustomization.yaml", "resources: [web.yaml, api.yaml]\n"),
        ("base/web.yaml", &web("1Mi")),
        ("base/api.yaml", &web("1Gi").replace("web", "api")),
        ("dev/kustomization.yaml", "resources: [../base]\n"),
        ("prod/kustomization.yaml", "resources: [../base]\npatches: [{path: patch.yaml, target: {name: web}}]\n"),
        ("prod/patch.yaml", patch),
        ("README.md", "```\napiVersion: v1\nkind: [\n```\n"),
    ])
}

const MEMORY: &str = "/spec/template/spec/containers/0/resources/requests/memory";

#[test]
fn a_file_gets_the_findings_that_touch_its_objects_in_every_unit() {
    let project = overlays(&format!("- {{op: replace, path: {MEMORY}, value: 1Gi}}\n"));
    let of_web = "error request-above-limit prod/patch.yaml: prod";
    assert_eq!(findings(&project, &["prod/patch.yaml"]), [of_web]);
    assert_eq!(findings(&project, &["base/web.yaml"]), [of_web]);
    assert_eq!(findings(&project, &["base/api.yaml"]), ["error request-above-limit base/api.yaml: dev, prod"]);
    assert_eq!(findings(&project, &["dev/kustomization.yaml"]), ["error request-above-limit base/api.yaml: dev, prod"]);
    assert_eq!(faulty(&project, &["base/kustomization.yaml"]), ["base/api.yaml", "prod/patch.yaml"]);
    assert_eq!(faulty(&project, &["base"]), ["base/api.yaml", "prod/patch.yaml"]);
    assert_eq!(findings(&project, &["README.md", "base/web.yaml"]), [of_web]);
}

#[test]
fn a_patch_that_only_removes_is_checked_too() {
    let project = overlays("- {op: remove, path: /spec/selector}\n");
    assert!(faulty(&project, &["prod/patch.yaml"]).contains(&"base/web.yaml".to_owned()));
}

#[test]
fn a_deleted_file_is_a_finding_where_it_is_listed_and_otherwise_a_mistake() {
    let project = overlays("");
    std::fs::remove_file(project.path().join("prod/patch.yaml")).unwrap();
    assert_eq!(findings(&project, &["prod/patch.yaml"]), ["error kustomize-path prod/kustomization.yaml: prod"]);
    assert_eq!(project.run(&["check", "prod/pach.yaml"]).status, 2);
}

#[test]
fn a_plain_manifest_brings_its_folder_and_under_complete_the_project() {
    let project = Project::with(&[
        ("app/web.yaml", &reader()),
        ("app/settings.yaml", &config_map("settings", "b: c")),
        ("app/broken.yaml", "kind: [\n"),
    ]);
    assert_eq!(faulty(&project, &["app/settings.yaml"]), ["app/web.yaml"]);
    let project =
        Project::with(&[("app/web.yaml", &reader()), ("config/settings.yaml", &config_map("settings", "a: b"))]);
    assert_eq!(findings(&project, &["--complete", "app/web.yaml"]), NONE);
    assert_eq!(faulty(&project, &["--complete", "app"]), ["app/web.yaml"]);
}

#[test]
fn in_a_repository_a_plain_manifest_brings_the_folders_around_its_own() {
    let project = Project::with(&[
        (".kubeseer.yaml", "version: 1\n"),
        ("app/web/web.yaml", &reader()),
        ("app/settings.yaml", &config_map("settings", "b: c")),
        ("app/web/more/api.yaml", &web("1Gi").replace("web", "api")),
    ]);
    let of_web =
        |path| findings(&project, &[path]).into_iter().filter(|it| it.contains("web.yaml")).collect::<Vec<_>>();
    assert_eq!(of_web(".").len(), 1);
    assert_eq!(findings(&project, &["app/web/web.yaml"]), of_web("."));
    assert_eq!(findings(&project, &["app/settings.yaml"]), of_web("."));
}

#[test]
fn a_component_gets_the_findings_of_what_its_users_build() {
    let project = Project::with(&[
        ("all/kustomization.yaml", "resources: [../shop, api.yaml]\n"),
        ("all/api.yaml", &web("1Gi").replace("web", "api")),
        ("shop/kustomization.yaml", "resources: [web.yaml]\ncomponents: [../outer]\n"),
        ("shop/web.yaml", &web("1Gi")),
        ("outer/kustomization.yaml", "kind: Component\ncomponents: [../inner]\n"),
        ("inner/kustomization.yaml", "kind: Component\nnamePrefix: x-\n"),
    ]);
    assert_eq!(faulty(&project, &["inner/kustomization.yaml"]), ["shop/web.yaml"]);
    project.write("all/kustomization.yaml", "resources: [../shop, api.yaml]\ncomponents: [../inner]\n");
    assert_eq!(faulty(&project, &["inner/kustomization.yaml"]), ["all/api.yaml", "shop/web.yaml"]);
}

#[test]
fn what_only_follows_from_a_refused_object_of_the_context_is_dropped() {
    let project = Project::with(&[("web.yaml", &reader()), ("settings.yaml", &config_map("settings", "b: c"))]);
    assert_eq!(faulty(&project, &["web.yaml"]), ["web.yaml"]);
    project.write("settings.yaml", config_map("settings", "a: b").replace("\ndata:", "\ndaat:"));
    assert_eq!(faulty(&project, &["."]), ["settings.yaml"]);
    assert_eq!(faulty(&project, &["web.yaml"]), NONE);
}

#[test]
fn only_the_given_custom_resources_count_as_unchecked() {
    let project =
        Project::with(&[("web.yaml", &web("1Mi")), ("cache.yaml", &object("example.com/v1", "Cache", "a", ""))]);
    let is_counted = |path| {
        let run = project.run(&["check", path]);
        (run.stdout + &run.stderr).contains("1 custom resource unchecked")
    };
    assert_eq!([".", "cache.yaml", "web.yaml"].map(is_counted), [true, true, false]);
}

#[test]
fn an_entry_point_in_utf_16_is_found_for_a_named_file() {
    let spec = "spec: {interval: 1m, prune: true, path: ./app, targetNamespace: Not.Valid, sourceRef: {kind: GitRepository, name: a}}";
    let entry = object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "app", spec);
    let project = Project::with(&[("app/web.yaml", &web("1Mi"))]);
    project
        .write("flux/app.yaml", Vec::from_iter(format!("\u{FEFF}{entry}").encode_utf16().flat_map(u16::to_le_bytes)));
    assert_eq!(faulty(&project, &["app/web.yaml"]), ["flux/app.yaml"]);
}
