//! What a real API server warns about. The expected lines are those for which server 1.34.3 printed a warning.

use std::path::Path;

use crate::project::{Project, Run, command_in, text};

fn deprecated(file: &str, version: &str) -> Vec<(String, u64)> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/deprecations");
    let input = std::fs::read_to_string(folder.join(file)).expect("the example");
    let arguments = ["check", "-", "--advice", "--format", "json", "--kube-version", version];
    let found = Run::of(&mut command_in(Project::new().path(), &arguments), &input).diagnostics();
    let wanted =
        found.iter().filter(|own| text(own, "rule").starts_with("deprecated-") || own["rule"] == "volume-driver");
    wanted.map(|own| (text(own, "severity").to_owned(), own["location"]["line"].as_u64().expect("a line"))).collect()
}

fn lines(file: &str, version: &str) -> Vec<u64> {
    deprecated(file, version).into_iter().map(|(_, line)| line).collect()
}

#[test]
fn each_warning_of_the_server_is_reported_once() {
    assert_eq!(lines("old.yaml", "1.34"), [17, 35, 36, 38, 40, 44]);
    let of_pod = [6, 7, 8, 10, 11, 13, 17, 18, 19, 20, 21, 22, 26, 32, 34];
    let of_template = [44, 55, 56, 57, 58, 59, 60, 61, 62, 63];
    // The server is silent about the volume type on line 91, and drops the second field on line 121.
    let of_others = [79, 80, 84, 85, 86, 91, 95, 102, 109, 110, 116, 121, 121, 125, 129, 140, 148];
    assert_eq!(lines("every-kind.yaml", "1.34"), [&of_pod[..], &of_template, &of_others].concat());
}

#[test]
fn a_warning_starts_with_its_release() {
    assert_eq!(lines("old.yaml", "1.32"), [35, 36, 38, 40, 44]);
    let count = |version| lines("every-kind.yaml", version).len();
    assert_eq!(["1.31", "1.32", "1.35", "1.36"].map(count), [41, 42, 43, 44]);
}

#[test]
fn what_the_next_release_removes_is_a_warning() {
    assert_eq!(deprecated("old.yaml", "1.31")[0], ("warning".to_owned(), 1));
}

#[test]
fn a_definition_can_deprecate_a_version() {
    let definition =
        std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/deprecations/every-kind.yaml"));
    let definition = definition.expect("the example").rsplit("---\n").next().expect("a document").to_owned();
    for (version, expected) in [("v1beta1", &["note deprecated-api thing.yaml:1"][..]), ("v1", &[])] {
        let thing = format!("apiVersion: example.com/{version}\nkind: Thing\nmetadata: {{name: a}}\n");
        let project = Project::with(&[("crd.yaml", &definition), ("thing.yaml", &thing)]);
        assert_eq!(project.findings(&["--advice"]), expected);
    }
}
