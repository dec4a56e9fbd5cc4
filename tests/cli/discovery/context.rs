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
    assert_eq!(findings(&project, &["dev/kustomization.yaml"]), ["error request-above-limit base/api.yaml: dev"]);
    assert_eq!(faulty(&project, &["base/kustomization.yaml"]), ["base/api.yaml", "prod/patch.yaml"]);
    assert_eq!(faulty(&project, &["base"]), ["base/api.yaml", "prod/patch.yaml"]);
    assert_eq!(findings(&project, &["README.md"]), NONE);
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
fn the_schemas_of_a_unit_are_there_for_a_file_that_needs_them() {
    let definition = format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: caches.example.com}}\n\
         spec:\n  group: example.com\n  names: {{kind: Cache, plural: caches}}\n  scope: Namespaced\n  versions:\n  \
         - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        \
         description: {}\n        properties: {{size: {{type: integer}}}}\n",
        "long ".repeat(2000)
    );
    let kustomization =
        "resources: [crd.yaml, cache.yaml, web.yaml]\npatches: [{path: size.yaml, target: {kind: Cache}}]\n";
    let project = Project::with(&[
        ("kustomization.yaml", kustomization),
        ("crd.yaml", &definition),
        ("cache.yaml", &object("example.com/v1", "Cache", "pages", "size: 1")),
        ("size.yaml", "- {op: replace, path: /size, value: large}\n"),
        ("web.yaml", &web("1Mi")),
    ]);
    assert_eq!([faulty(&project, &["size.yaml"]), faulty(&project, &["cache.yaml"])], [["size.yaml"], ["size.yaml"]]);
    assert_eq!(findings(&project, &["web.yaml"]), NONE);
    project.write("crd.yaml", definition + &reader().replace("web", "api"));
    project.write("settings.yaml", config_map("settings", "b: c"));
    project.write("kustomization.yaml", kustomization.replace("web.yaml", "settings.yaml"));
    let found = project.findings(&["settings.yaml"]);
    assert!(matches!(&found[..], [only] if only.ends_with(" crd.yaml:21")), "{found:?}");
    let edit = "- {op: remove, path: /spec/versions/0/schema/openAPIV3Schema/description}";
    let patch = format!("[{{patch: '{edit}', target: {{name: caches.example.com}}}}, ");
    project.write("kustomization.yaml", kustomization.replace("patches: [", &format!("patches: {patch}")));
    assert_eq!(findings(&project, &["web.yaml"]), NONE);
}
