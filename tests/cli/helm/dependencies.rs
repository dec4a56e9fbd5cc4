//! Where dependencies come from, and where their findings point.

use super::*;

const INNER: &str = "apiVersion: v2\nname: db\nversion: 1.2.0\n";

fn umbrella(repository: &str, defaults: &str) -> Project {
    let project = chart("", defaults);
    let dependency =
        format!("- name: db\n  alias: main\n  version: ^1\n  repository: {repository}\n  condition: main.enabled\n");
    project.write("shop/Chart.yaml", format!("{CHART}dependencies:\n{dependency}"));
    project
}

fn faulty() -> String {
    pod("    image: {{ .Values.image | default \"Bad:1\" }}")
}

#[test]
fn a_chart_of_the_project_needs_no_build_step() {
    let project = umbrella("file://../db", "");
    project.write("db/Chart.yaml", INNER);
    project.write("db/templates/db.yaml", faulty());
    let found = project.diagnostics(&[]);
    assert!(
        matches!(&found[..], [only] if describe(only) == "error invalid-image db/templates/db.yaml:7" && only["units"][1].is_string()),
        "{found:?}"
    );
}

#[test]
fn a_finding_in_a_chart_from_elsewhere_points_into_the_users_files() {
    let packed = archive(&[("db/Chart.yaml", INNER.as_bytes()), ("db/templates/db.yaml", faulty().as_bytes())]);
    let shelf = Project::new();
    shelf.write("db-1.2.0.tgz", &packed);
    shelf.write("db-1.1.0.tgz", "older");
    shelf.write("db-2.0.0.tgz", "out of range");
    for is_vendored in [true, false] {
        let project = umbrella("https://example.com", "");
        let arguments = ["--charts", shelf.path().to_str().unwrap()];
        if is_vendored {
            project.write("shop/charts/db-1.2.0.tgz", &packed);
        } else {
            assert!(gaps(&project, &[]).contains("needs db"));
        }
        let found = places(&project, &arguments);
        assert!(
            matches!(&found[..], [only] if only.starts_with("error invalid-image shop/Chart.yaml:5 ") && only.ends_with("db-1.2.0.tgz/templates/db.yaml:7")),
            "{found:?}"
        );
        project.write("shop/values.yaml", "main:\n  image: Worse:2\n");
        assert_eq!(project.findings(&arguments), ["error invalid-image shop/values.yaml:2"]);
    }
}

#[test]
fn a_missing_dependency_leaves_the_rest_checked_and_is_not_needed_when_off() {
    let project = umbrella("https://example.com", "main: {enabled: true, anything: 1}\n");
    project.write("shop/templates/app.yaml", pod("    image: Bad:1"));
    assert_eq!(project.findings(&[]), ["error invalid-image shop/templates/app.yaml:7"]);
    assert!(!gaps(&project, &["--set", "main.enabled=false"]).contains("needs"));
    project.write("shop/templates/app.yaml", "{{ include \"db.name\" . }}");
    assert_eq!(project.findings(&["--set", "a=b"]), [""; 0]);
}

#[test]
fn charts_that_depend_on_each_other_are_refused() {
    let project = umbrella("file://../db", "");
    project.write(
        "db/Chart.yaml",
        format!("{INNER}dependencies: [{{name: shop, version: '*', repository: 'file://../shop'}}]\n"),
    );
    assert!(project.findings(&["shop"])[0].starts_with("error past-limit"));
}

#[test]
fn a_file_of_crds_that_two_charts_bring_is_no_duplicate() {
    let project = umbrella("https://example.com", "");
    project.write("shop/charts/db/Chart.yaml", INNER);
    project.write("shop/crds/shared.yaml", config_map(""));
    project.write("shop/charts/db/crds/shared.yaml", config_map(""));
    assert_eq!((project.findings(&[]).len(), rendered(&project, &["shop"]).as_array().map(Vec::len)), (0, Some(2)));
}
