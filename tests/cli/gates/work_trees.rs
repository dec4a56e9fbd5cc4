//! The many ways in which a work tree differs from git's objects without any change.

use super::{DEPLOYMENT, NONE, SETTINGS, configured, greedy};
use crate::project::{Project, Run};

const UNCHANGED: &str = "0 objects changed, 0 workloads to restart, 0 findings fixed";

/// A generator's file, whose bytes decide a name, and a faulty unit.
fn two_units() -> Project {
    Project::repository(&[
        ("a/kustomization.yaml", "resources: [web.yaml]\nconfigMapGenerator: [{name: settings, files: [mode]}]\n"),
        ("a/web.yaml", &configured()),
        ("a/mode", "one\ntwo\n"),
        ("b/kustomization.yaml", "resources: [web.yaml]\n"),
        ("b/web.yaml", &greedy("old")),
    ])
}

fn since_head(project: &Project) -> Run {
    project.check(&["--since", "HEAD"])
}

#[test]
fn a_sparse_checkout_is_checked_as_the_whole_commit() {
    let project = two_units();
    project.write("b/kustomization.yaml", "resources: [web.yaml, ../a]\nnamespace: shop\n");
    project.commit();
    project.git(&["sparse-checkout", "set", "b"]);
    since_head(&project).assert(0, UNCHANGED);
    project.edit("b/kustomization.yaml", "shop", "Not_Valid");
    since_head(&project).assert(1, "ConfigMap settings");
}

#[test]
fn converted_line_ends_are_no_change_also_in_a_file_beside_an_edit() {
    let project = two_units();
    project.commit();
    project.git(&["config", "core.autocrlf", "true"]);
    project.git(&["rm", "-r", "--quiet", "."]);
    project.git(&["reset", "--quiet", "--hard"]);
    assert_eq!(project.read("a/mode"), "one\r\ntwo\r\n");
    since_head(&project).assert(0, UNCHANGED);
    project.edit("a/web.yaml", "replicas: 2", "replicas: 3");
    since_head(&project).assert(0, "1 object changed, 0 workloads to restart");
}

#[cfg(unix)]
#[test]
fn a_filtered_file_is_compared_as_it_is_checked_out() {
    let project = two_units();
    project.git(&["config", "filter.hide.clean", "tr a-z b-za"]);
    project.git(&["config", "filter.hide.smudge", "tr b-za a-z"]);
    project.write(".gitattributes", "web.yaml filter=hide\n");
    project.commit();
    since_head(&project).assert(0, UNCHANGED);
    project.edit("b/web.yaml", "replicas: 2", "replicas: 3");
    since_head(&project).assert(0, "1 object changed");
}

#[test]
fn a_submodule_is_compared_at_its_two_commits() {
    let vendor = Project::branched(&[("kustomization.yaml", "resources: [web.yaml]\n"), ("web.yaml", DEPLOYMENT)]);
    let project = Project::repository(&[("prod/kustomization.yaml", "resources: [../vendor]\n")]);
    let address = vendor.path().to_str().unwrap();
    project.git(&["-c", "protocol.file.allow=always", "submodule", "--quiet", "add", address, "vendor"]);
    project.commit();
    since_head(&project).assert(0, UNCHANGED);

    vendor.write("web.yaml", greedy("web"));
    vendor.commit();
    project.git(&["-C", "vendor", "pull", "--quiet"]);
    project.git(&["add", "vendor"]);
    for gate in [&["--since", "HEAD"][..], &["--pre-commit"]] {
        assert_eq!(project.findings(gate), ["error request-above-limit vendor/web.yaml:16"], "{gate:?}");
    }
}

#[test]
fn a_bad_value_that_an_update_may_keep_is_not_fixed() {
    let definition = "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\n\
        metadata: {name: ovens.example.com}\nspec:\n  group: example.com\n  scope: Namespaced\n  \
        names: {kind: Oven, plural: ovens}\n  versions:\n  - name: v1\n    served: true\n    storage: true\n    \
        schema: {openAPIV3Schema: {type: object, properties: {heat: {type: integer, maximum: 9}}}}\n";
    let oven = "apiVersion: example.com/v1\nkind: Oven\nmetadata: {name: a}\nheat: 10\n";
    let project = Project::branched(&[("crd.yaml", definition), ("oven.yaml", oven)]);
    since_head(&project).assert(0, UNCHANGED);
    project.edit("oven.yaml", "10", "9");
    since_head(&project).assert(0, "1 finding fixed");
}

#[test]
fn a_change_may_mend_a_cluster_file() {
    let project =
        Project::branched(&[(".kubeseer.yaml", "cluster: [live.yaml]\n"), ("live.yaml", ""), ("web.yaml", DEPLOYMENT)]);
    project.write("live.yaml", SETTINGS);
    since_head(&project).assert(0, UNCHANGED);
}

#[test]
fn a_folder_of_another_repository_is_not_taken_for_ours_in_a_linked_work_tree_either() {
    let application = |path: &str| {
        format!(
            "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata: {{name: {}}}\n\
             spec: {{source: {{repoURL: 'https://example.com/vendor/operator.git', path: {path}}}}}\n",
            path.replace('/', "-")
        )
    };
    let project = Project::branched(&[
        (".kubeseer.yaml", "exclude: [config/]\n"),
        ("apps/all.yaml", &application("config/default")),
        ("config/default/web.yaml", &greedy("web")),
        ("config/more/map.yaml", SETTINGS),
    ]);
    project.git(&["remote", "add", "origin", "https://example.com/team/platform.git"]);
    project.git(&["worktree", "add", "--quiet", "--detach", ".linked"]);
    assert_eq!(project.findings(&[]), NONE);
    project.check_in(".linked", &[]).assert(0, "is not in this repository");

    // Several folders in common make it a mirror.
    project.write("apps/more.yaml", application("config/more"));
    assert_eq!(project.findings(&[]), ["error request-above-limit config/default/web.yaml:16"]);
}
