use super::*;

const REPOSITORY: &str = "repoURL: 'https://git.example.com/shop/deploy.git'";

pub fn application(source: &str, more: &str) -> String {
    let spec = format!("spec: {{source: {{{REPOSITORY}, {source}}}, destination: {{namespace: shop}}, {more}}}");
    object("argoproj.io/v1alpha1", "Application", "web", &spec)
}

fn application_set(generator: &str, path: &str, namespace: &str) -> String {
    let spec = format!("{{source: {{{REPOSITORY}, path: '{path}'}}, destination: {{namespace: '{namespace}'}}}}");
    let body =
        format!("spec: {{generators: [{generator}], template: {{metadata: {{name: '{namespace}'}}, spec: {spec}}}}}");
    object("argoproj.io/v1alpha1", "ApplicationSet", "all", &body)
}

#[test]
fn a_directory_source_takes_what_its_settings_say() {
    let project = Project::with(&[
        ("argo/web.yaml", &application("path: app, directory: {recurse: true, exclude: 'test/*'}", "")),
        ("app/deep/web.yaml", &web("1Gi")),
        ("app/test/web.yaml", &web("1Gi")),
    ]);
    let expected =
        ["error request-above-limit app/deep/web.yaml: app", "warning request-above-limit app/test/web.yaml: app/test"];
    assert_eq!(findings(&project, &[]), expected);
}

#[test]
fn kustomize_settings_are_laid_over_the_folder() {
    let source =
        "path: app, kustomize: {nameSuffix: _BAD, images: ['example.com/app:2'], replicas: [{name: web, count: '2'}]}";
    let project = Project::with(&[
        ("argo/web.yaml", &application(source, "")),
        ("app/kustomization.yaml", "resources: [web.yaml]\n"),
        ("app/web.yaml", &web("1Mi")),
    ]);
    assert_eq!(findings(&project, &[]), ["error invalid-name argo/web.yaml: app"]);
}

#[test]
fn generators_that_need_no_cluster_are_expanded() {
    let git =
        format!("{{git: {{{REPOSITORY}, directories: [{{path: 'apps/*'}}, {{path: apps/old, exclude: true}}]}}}}");
    let sets = [
        application_set("{list: {elements: [{app: web}]}}", "apps/{{app}}", "{{ app }}"),
        application_set(&git, "{{path}}", "{{path.basename}}"),
        application_set(&git, "{{.path.path}}", "{{index .path.segments 1}}")
            .replace("spec: {generators", "spec: {goTemplate: true, generators"),
    ];
    for set in sets {
        let project = Project::with(&[
            ("argo/all.yaml", &set),
            ("apps/old/web.yaml", &web("1Gi")),
            ("apps/web/web.yaml", &web("1Gi")),
        ]);
        let found = project.diagnostics(&[]);
        assert_eq!(found.iter().map(|it| text(&it["object"], "namespace")).collect::<Vec<_>>(), ["", "web"], "{set}");
    }
    let project = Project::with(&[("argo/all.yaml", &application_set("{clusters: {}}", "apps/{{name}}", "shop"))]);
    assert_eq!((findings(&project, &[]).len(), gaps(&project, &[]).len()), (0, 1));
}

#[test]
fn a_missing_path_is_a_warning_when_it_is_a_slip_away_from_a_folder() {
    let project = Project::with(&[
        ("argo/web.yaml", &application("path: envs/production", "")),
        ("envs/prod/web.yaml", &web("1Mi")),
    ]);
    assert_eq!(findings(&project, &[]), ["warning entry-point-path argo/web.yaml: Application web"]);
    project.write("argo/web.yaml", application("path: envs/production, targetRevision: v1.2.0", ""));
    assert_eq!(findings(&project, &[]), NONE);
}

#[test]
fn respected_ignore_differences_lift_the_autoscaler_warning() {
    let target = "spec: {maxReplicas: 5, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}";
    let manifests = web_with("replicas: 2") + &object("autoscaling/v2", "HorizontalPodAutoscaler", "web", target);
    let ignore = "ignoreDifferences: [{group: apps, kind: Deployment, jsonPointers: [/spec/replicas]}]";
    for (option, is_warned) in [("RespectIgnoreDifferences=true", false), ("CreateNamespace=true", true)] {
        let more = format!("{ignore}, syncPolicy: {{syncOptions: [{option}]}}");
        let project =
            Project::with(&[("argo/web.yaml", &application("path: app", &more)), ("app/web.yaml", &manifests)]);
        assert_eq!(findings(&project, &[]).iter().any(|it| it.contains("replicas-fight-hpa")), is_warned);
    }
}

#[test]
fn hooks_and_force_lift_an_immutable_field() {
    let rows = [
        ("a: b", "", 1),
        ("a: b", "Replace=true", 1),
        ("argocd.argoproj.io/hook: PreSync", "", 0),
        ("argocd.argoproj.io/sync-options: Force=true", "", 0),
    ];
    for (annotation, option, errors) in rows {
        let entry = application("path: app", &format!("syncPolicy: {{syncOptions: [{option}]}}"));
        let changed = relabelled_web().replacen("name: web", &format!("name: web, annotations: {{{annotation}}}"), 1);
        let project = Project::with(&[
            ("new/argo/web.yaml", &entry),
            ("new/app/web.yaml", &changed),
            ("old/argo/web.yaml", &entry),
            ("old/app/web.yaml", &web("1Mi")),
        ]);
        assert_eq!(faulty(&project, &["--previous", "old", "new"]).len(), errors, "{annotation} {option}");
    }
}
