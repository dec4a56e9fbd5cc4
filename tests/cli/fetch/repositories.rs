//! Charts that lie in another git repository.

use super::{World, service};
use crate::project::Project;

fn world_with_chart() -> World {
    let world = World::new();
    let files = [
        (
            "charts/web/Chart.yaml",
            "apiVersion: v2\nname: web\nversion: 1.0.0\ndependencies:\n- {name: lib, version: 1.0.0, repository: 'file://../lib'}\n",
        ),
        ("charts/web/values.yaml", "port: 80\n"),
        ("charts/web/templates/a.yaml", &service("{{ include \"port\" . }}")),
        ("charts/lib/Chart.yaml", "apiVersion: v2\nname: lib\nversion: 1.0.0\ntype: library\n"),
        ("charts/lib/templates/_port.tpl", "{{ define \"port\" }}{{ .Values.port }}{{ end }}"),
        ("envs/bad.yaml", "port: 70000\n"),
    ];
    world.push("upstream", "v1.0.0", &files);
    world
}

fn assert_rendered(world: &World, manifest: &str, [healthy, faulty]: [&str; 2], finding: &str) {
    let project = Project::with(&[("app.yaml", &format!("{manifest}{healthy}"))]);
    world.run(&project, &["check"]).assert(0, "(run `kubeseer fetch`)");
    world.fetch(&project);
    let run = world.run(&project, &["check"]);
    assert!(run.status == 0 && !run.stdout.contains("Partly"), "{}", run.stdout);
    project.write("app.yaml", format!("{manifest}{faulty}"));
    assert_eq!(world.findings(&project, &[]), [finding]);
}

#[test]
fn an_application_renders_the_chart_with_files_of_that_repository() {
    let application = "apiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {name: web, namespace: argocd}\n\
                       spec:\n  project: default\n  destination: {name: in-cluster, namespace: default}\n  source:\n    \
                       {repoURL: 'git@git.test:org/upstream', targetRevision: v1.0.0, path: charts/web,\n";
    let values = ["    helm: {releaseName: web}}\n", "    helm: {valueFiles: [../../envs/bad.yaml]}}\n"];
    assert_rendered(&world_with_chart(), application, values, "error invalid-value app.yaml:9");
}

#[test]
fn a_helm_release_renders_the_chart_of_its_git_repository() {
    let release = "apiVersion: source.toolkit.fluxcd.io/v1\nkind: GitRepository\nmetadata: {name: up, namespace: default}\n\
                   spec: {interval: 1h, url: 'ssh://git@git.test/org/upstream', ref: {semver: 1.x}}\n---\n\
                   apiVersion: helm.toolkit.fluxcd.io/v2\nkind: HelmRelease\nmetadata: {name: web, namespace: default}\n\
                   spec:\n  interval: 1h\n  chart:\n    spec:\n      chart: ./charts/web\n      \
                   sourceRef: {kind: GitRepository, name: up}\n";
    let values = ["", "      valuesFiles: [charts/web/values.yaml, envs/bad.yaml]\n"];
    assert_rendered(&world_with_chart(), release, values, "error invalid-value app.yaml:15");
}
