use super::*;

#[test]
fn files_says_which_unit_checks_each_file_or_why_none_does() {
    let fragment = object("apps/v1", "Deployment", "web", "spec: {replicas: 3}");
    let project = Project::with(&[
        (".gitignore", "out/\n*.local.yaml\n!kept.local.yaml\n"),
        (".github/web.yaml", &web("1Gi")),
        ("out/web.yaml", &web("1Gi")),
        ("app/WEB.YAML", &web("1Mi")),
        ("app/web.local.yaml", &web("1Gi")),
        ("app/kept.local.yaml", &config_map("kept", "")),
        ("app/values.yaml", "replicas: 3\n"),
        ("app/scale-patch.yaml", &fragment),
        ("kind.yaml", "apiVersion: kind.x-k8s.io/v1alpha4\nkind: Cluster\n"),
        ("talos.yaml", "apiVersion: v1alpha1\nkind: HostnameConfig\nhostname: a\n"),
        ("tools/tsconfig.json", "{ // comment\n \"a\": [ }"),
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("base/web.yaml", &web("1Mi")),
        ("base/debug.yaml", &fragment),
        ("dev/kustomization.yaml", "resources: [../base]\n"),
        ("prod/kustomization.yaml", "resources: [../base]\n"),
        ("unused/kustomization.yaml", "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\nnamePrefix: a\n"),
    ]);
    assert_eq!(findings(&project, &[]), NONE);
    insta::assert_snapshot!(project.run(&["files"]).stdout);
    let listing = project.run(&["files", "--format", "json", "base/web.yaml"]).json();
    let expected = serde_json::json!([{"file": "base/web.yaml", "units": ["dev", "prod"], "skipped": null}]);
    assert_eq!(listing["files"], expected);
    for named in ["out", ".github", "app/web.local.yaml"] {
        assert_eq!(faulty(&project, &[named]).len(), 1, "{named}");
    }
}

#[test]
fn a_fault_of_a_base_is_one_finding_that_lists_its_overlays() {
    let project = Project::with(&[
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("dev/kustomization.yaml", "resources: [../base]\n"),
        ("prod/kustomization.yaml", "resources: [../base]\n"),
    ]);
    assert_eq!(findings(&project, &[]), ["error kustomize-path base/kustomization.yaml: dev, prod"]);
    project.write(".gitignore", "web.yaml\n");
    assert_eq!(findings(&project, &[]), ["warning kustomize-path base/kustomization.yaml: dev, prod"]);
}

#[test]
fn a_cycle_with_no_root_is_found() {
    let project = Project::with(&[
        ("a/kustomization.yaml", "resources: [../b]\n"),
        ("b/kustomization.yaml", "resources: [../a]\n"),
    ]);
    assert_eq!(findings(&project, &[]), ["error kustomize-cycle b/kustomization.yaml: a"]);
}

#[test]
fn a_snippet_without_a_type_is_an_error_only_when_it_is_named() {
    let project = Project::with(&[("docs/port.yaml", "kind: ConfigMap\nmetadata: {name: a}\n")]);
    assert_eq!((faulty(&project, &[]).len(), findings(&project, &[]).len()), (0, 1));
    assert_eq!(faulty(&project, &["docs/port.yaml"]), ["docs/port.yaml"]);
}

#[test]
fn the_cluster_file_and_the_previous_state_are_never_inputs() {
    let project =
        Project::with(&[("web.yaml", &web("1Mi")), ("cluster.yaml", &web("1Gi")), ("old/web.yaml", &web("1Gi"))]);
    for path in [".", "web.yaml"] {
        assert_eq!(findings(&project, &["--cluster", "cluster.yaml", "--previous", "old", path]), NONE);
    }
}

#[test]
fn each_overlay_is_compared_with_its_own_previous_state() {
    let project = Project::new();
    for (state, prod_tier) in [("old", "prod"), ("new", "live")] {
        project.write(&format!("{state}/base/kustomization.yaml"), "resources: [web.yaml]\n");
        project.write(&format!("{state}/base/web.yaml"), web("1Mi"));
        for (overlay, tier) in [("dev", "dev"), ("prod", prod_tier)] {
            let text = format!("resources: [../base]\ncommonLabels: {{tier: {tier}}}\n");
            project.write(&format!("{state}/{overlay}/kustomization.yaml"), text);
        }
    }
    project.write("new/test/kustomization.yaml", "resources: [../base]\n");
    let found = findings(&project, &["--previous", "old", "new"]);
    assert!(matches!(&found[..], [only] if only.starts_with("error") && only.ends_with(": new/prod")), "{found:?}");
}

#[test]
fn listed_units_have_their_own_cluster_and_excluded_files_have_no_unit() {
    let configuration = "version: 1\nexclude: [vendor/]\nunits:\n\
        - {path: dev, name: development, namespace: default, complete: true}\n\
        - {path: prod, namespace: default, complete: true, cluster: [live.yaml]}\n";
    let project = Project::with(&[
        (".kubeseer.yaml", configuration),
        ("live.yaml", &config_map("settings", "a: b")),
        ("dev/apps/web.yaml", &reader()),
        ("prod/web.yaml", &reader()),
        ("other/web.yaml", &reader()),
        ("vendor/web.yaml", &web("1Gi")),
    ]);
    let found = findings(&project, &[]);
    assert!(
        matches!(&found[..], [only] if only.starts_with("error") && only.ends_with("dev/apps/web.yaml: development")),
        "{found:?}"
    );
    assert_eq!(findings(&project, &["vendor/web.yaml"]), ["error request-above-limit vendor/web.yaml: vendor"]);
    assert_eq!(project.run(&["check", "vendor"]).status, 2);
}

#[test]
fn encrypted_values_cause_no_finding_but_their_keys_count() {
    let secret =
        object("v1", "Secret", "tokens", "data: {a: 'ENC[AES256_GCM,data:x,type:str]'}\nsops: {version: 3.9.4}");
    let reader =
        |key| deployment(&format!("env: [{{name: A, valueFrom: {{secretKeyRef: {{name: tokens, key: {key}}}}}}}]"));
    let project = Project::with(&[("secret.yaml", &secret), ("web.yaml", &reader("a"))]);
    assert_eq!(findings(&project, &[]), NONE);
    project.write("web.yaml", reader("b"));
    assert_eq!(faulty(&project, &[]), ["web.yaml"]);
}

#[cfg(unix)]
#[test]
fn no_link_shows_a_file_from_outside_the_project() {
    let (outside, project) = (Project::with(&[("private.yaml", "kind: [hunter2\n")]), Project::new());
    let link = |target: &std::path::Path, name| std::os::unix::fs::symlink(target, project.path().join(name)).unwrap();
    link(&outside.path().join("private.yaml"), "file.yaml");
    link(outside.path(), "folder");
    link(".".as_ref(), "again");
    link("absent".as_ref(), "dangling.yaml");
    let expected = ["error unreadable-file dangling.yaml: .", "warning unreadable-file file.yaml: ."];
    assert_eq!(findings(&project, &[]), expected);
    for path in [".", "file.yaml", "folder", "folder/private.yaml"] {
        assert!(!project.run(&["check", path]).stdout.contains("hunter2"), "{path}");
    }
}

#[test]
fn a_kustomization_named_in_the_wrong_case_is_a_warning() {
    let project =
        Project::with(&[("app/Kustomization.yaml", "resources: [web.yaml]\n"), ("app/web.yaml", &web("1Mi"))]);
    assert_eq!(findings(&project, &[]), ["warning kustomize-path app/Kustomization.yaml: app"]);
}

#[test]
fn a_kustomization_gets_only_the_first_document_of_a_file_in_utf_16() {
    let project = Project::with(&[("kustomization.yaml", "resources: [all.yaml]\n")]);
    let text = format!("\u{FEFF}{}\n---\n{}", config_map("a", ""), web("1Gi"));
    project.write("all.yaml", text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    assert_eq!(findings(&project, &[]), ["warning yaml-syntax all.yaml: ."]);
}

#[cfg(unix)]
#[test]
fn a_base_that_is_a_link_out_of_the_project_is_not_read() {
    let outside = Project::with(&[("kustomization.yaml", "resources: [web.yaml]\n"), ("web.yaml", &web("1Gi"))]);
    for list in ["resources", "components"] {
        let project = Project::with(&[("kustomization.yaml", &format!("{list}: [linked]\n"))]);
        std::os::unix::fs::symlink(outside.path(), project.path().join("linked")).unwrap();
        assert_eq!(findings(&project, &[]), NONE);
        assert_eq!(gaps(&project, &[]), [".: linked is a link that leaves the project"]);
    }
}

#[test]
fn many_bases_keep_their_order_and_their_faults() {
    let names: Vec<String> = (0..12).rev().map(|number| format!("app-{number}")).collect();
    let top = format!("resources: [{}]\nsortOptions: {{order: fifo}}\n", names.join(", "));
    let project = Project::with(&[("kustomization.yaml", &top)]);
    for name in &names {
        project.write(&format!("{name}/kustomization.yaml"), "resources: [map.yaml]\n");
        project.write(&format!("{name}/map.yaml"), config_map(name, ""));
    }
    let rendered = project.run(&["render"]).stdout;
    assert_eq!(rendered.lines().filter_map(|line| line.strip_prefix("  name: ")).collect::<Vec<_>>(), names);
    project.write("app-3/kustomization.yaml", "resources: [absent.yaml]\n");
    assert_eq!(findings(&project, &[]), ["error kustomize-path app-3/kustomization.yaml: ."]);
}

#[test]
fn a_huge_working_directory_with_no_sign_of_a_project_is_not_taken_for_one() {
    let project = Project::with(&[
        ("base/kustomization.yaml", "resources: [web.yaml]\n"),
        ("base/web.yaml", &web("1Gi")),
        ("near/kustomization.yaml", "resources: [../base]\n"),
        ("data/far/kustomization.yaml", "resources: [../../base]\n"),
    ]);
    assert_eq!(findings(&project, &["base/web.yaml"]), ["error request-above-limit base/web.yaml: data/far, near"]);
    (0..20_000).for_each(|number| project.write(&format!("data/{number}.yaml"), ""));
    assert_eq!(findings(&project, &["base/web.yaml"]), ["error request-above-limit base/web.yaml: base"]);
    project.write(".kubeseer.yaml", "");
    assert_eq!(findings(&project, &["base/web.yaml"]), ["error request-above-limit base/web.yaml: data/far, near"]);
}
