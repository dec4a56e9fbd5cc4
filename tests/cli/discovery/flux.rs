use super::*;

/// Flux has no default namespace.
fn web(memory: &str) -> String {
    super::web(memory).replacen("name: web", "name: web, namespace: default", 1)
}

fn relabelled_web() -> String {
    web("1Mi").replace("app: web", "app: shop")
}

pub fn entry(name: &str, path: &str, more: &str) -> String {
    let spec = format!("spec: {{path: {path}, sourceRef: {{kind: GitRepository, name: flux-system}}, {more}}}");
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", &format!("{name}, namespace: flux-system"), &spec)
}

#[test]
fn each_cluster_fills_in_its_own_variables() {
    let with = |memory| entry("web", "./apps/web", &format!("postBuild: {{substitute: {{MEMORY: {memory}}}}}"));
    let project = Project::with(&[
        ("apps/web/web.yaml", &web("${MEMORY}")),
        ("clusters/dev/web.yaml", &with("1Mi")),
        ("clusters/prod/web.yaml", &with("1Gi")),
    ]);
    let expected = ["error request-above-limit apps/web/web.yaml: apps/web (clusters/prod/flux-system/web)"];
    for path in [".", "apps", "apps/web/web.yaml"] {
        assert_eq!(findings(&project, &[path]), expected, "{path}");
    }
    assert_eq!(faulty(&project, &["clusters/prod/web.yaml"]), ["apps/web/web.yaml"]);
    assert_eq!(findings(&project, &["clusters/dev"]), NONE);
    assert!(project.run(&["check"]).stdout.contains("Flux fills in MEMORY from here"));
}

#[test]
fn variables_come_from_a_config_map_and_are_unknown_without_it() {
    let from = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}";
    let entries = entry("web", "./apps/web", from) + &entry("config", "./config", "");
    let project = Project::with(&[
        ("apps/web/web.yaml", &web("${MEMORY}")),
        ("config/vars.yaml", &config_map("vars, namespace: flux-system", "MEMORY: 1Gi")),
        ("clusters/prod/all.yaml", &entries),
    ]);
    for path in [".", "config/vars.yaml", "apps/web/web.yaml"] {
        assert_eq!(faulty(&project, &[path]), ["apps/web/web.yaml"], "{path}");
    }
    project.write("config/vars.yaml", config_map("other, namespace: flux-system", ""));
    assert_eq!(findings(&project, &[]), NONE);
}

#[test]
fn an_entry_point_is_taken_as_the_one_that_applies_it_patches_it() {
    let patch = "- {op: add, path: /spec/postBuild, value: {substitute: {MEMORY: 1Gi}}}";
    let patches = format!("patches: [{{target: {{kind: Kustomization, name: web}}, patch: '{patch}'}}]");
    let project = Project::with(&[
        ("apps/web/web.yaml", &web("${MEMORY}")),
        ("clusters/prod/web.yaml", &entry("web", "./apps/web", "")),
        ("clusters/prod/flux-system/kustomization.yaml", "resources: [sync.yaml]\n"),
        ("clusters/prod/flux-system/sync.yaml", &entry("flux-system", "./clusters/prod", &patches)),
    ]);
    assert_eq!(findings(&project, &[]), ["error request-above-limit apps/web/web.yaml: apps/web"]);
}

#[test]
fn components_namespace_and_metadata_apply_without_the_load_restrictor() {
    let more = "targetNamespace: shop, components: [../extra], commonMetadata: {labels: {team: 'not valid'}}";
    let project = Project::with(&[
        ("shared/settings.yaml", &config_map("settings", "")),
        ("app/kustomization.yaml", "resources: [../shared/settings.yaml]\n"),
        ("extra/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamePrefix: x-\n"),
        ("flux/app.yaml", &entry("app", "./app", more)),
    ]);
    let found = project.diagnostics(&[]);
    assert_eq!(faulty(&project, &[]), ["flux/app.yaml"]);
    assert_eq!([text(&found[0]["object"], "namespace"), text(&found[0]["object"], "name")], ["shop", "x-settings"]);
}

#[test]
fn a_path_of_another_repository_is_a_gap_and_no_fault() {
    let foreign = |path| entry("tool", path, "").replace("name: flux-system}", "name: tool}");
    for path in ["./", "./config/default"] {
        let project = Project::with(&[("flux/tool.yaml", &foreign(path))]);
        assert_eq!(findings(&project, &[]), NONE);
        assert_eq!(
            gaps(&project, &[]),
            [format!("Kustomization flux-system/tool: its path {path} is not in this repository")]
        );
    }
}

#[test]
fn force_lifts_an_immutable_field() {
    for (more, errors) in [("", 1), ("force: true", 0)] {
        let entries = entry("web", "./apps/web", more) + &entry("twin", "./apps/twin", "");
        let project = Project::with(&[
            ("flux/all.yaml", &entries),
            ("apps/web/web.yaml", &relabelled_web()),
            ("apps/twin/web.yaml", &relabelled_web()),
            ("old/flux/all.yaml", &entries),
            ("old/apps/web/web.yaml", &web("1Mi")),
            ("old/apps/twin/web.yaml", &relabelled_web()),
        ]);
        assert_eq!(faulty(&project, &["--previous", "old"]), ["apps/web/web.yaml"][..errors]);
    }
}

#[test]
fn a_helm_release_makes_its_namespace_partly_checked() {
    let release = |namespace| {
        object("helm.toolkit.fluxcd.io/v2", "HelmRelease", &format!("db, namespace: {namespace}"), "spec: {}")
    };
    let project = Project::with(&[
        ("app/web.yaml", &reader()),
        ("db/kustomization.yaml", "resources: [release.yaml]\n"),
        ("db/release.yaml", &release("default")),
    ]);
    assert!(!faulty(&project, &["--complete"]).contains(&"app/web.yaml".to_owned()));
    assert_eq!(gaps(&project, &[]), ["HelmRelease default/db: the source of its chart is not in this repository"]);
    project.write("db/release.yaml", release("kube-system"));
    assert!(faulty(&project, &["--complete"]).contains(&"app/web.yaml".to_owned()));
}
