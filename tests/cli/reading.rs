//! What `check` reads, what it prints, and how it ends.

use std::path::Path;
use std::process::Stdio;

use crate::project::{Project, Run, command_in};

const SETTINGS: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: settings\ndata:\n  mode: live\n";

fn on_example(arguments: &[&str]) -> Run {
    let example = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/example");
    let project = Project::new();
    for name in ["deployment.yaml", "hpa.yaml", "service.yaml"] {
        project.write(name, std::fs::read(example.join(name)).expect("the example"));
    }
    project.run(arguments)
}

#[test]
fn the_example_in_each_format() {
    for format in ["text", "concise", "json"] {
        let run = on_example(&["check", "--format", format]);
        assert_eq!((run.status, run.stderr.as_str()), (1, ""));
        insta::assert_snapshot!(format!("example_{format}"), run.stdout);
    }
}

#[test]
fn a_file_that_does_not_parse_is_one_finding_and_the_rest_is_checked() {
    let project = Project::with(&[
        ("broken.yaml", &SETTINGS.replace("  mode", "\tmode")),
        ("twice.yaml", &format!("{SETTINGS}  mode: test\n")),
        ("values.yaml", "replicas: 3\n"),
    ]);
    let run = project.run(&["check"]);
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(run.stdout);
}

#[test]
fn a_document_cut_off_by_a_stray_separator_is_not_lost() {
    let project = Project::with(&[("app.yaml", &format!("{SETTINGS}---\n  region: north\n"))]);
    assert_eq!(project.findings(&[]), ["warning yaml-syntax app.yaml:8"]);
}

#[test]
fn the_items_of_a_typed_list_take_its_kind() {
    let project =
        Project::with(&[("app.yaml", "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: {name: B_}\n")]);
    assert_eq!(project.findings(&[]), ["error invalid-name app.yaml:4"]);
}

#[test]
fn standard_input_is_one_unit() {
    let project = Project::new();
    let run = Run::of(&mut project.command(&["check", "--format", "concise", "-"]), &format!("{SETTINGS}  mode: x\n"));
    assert!(run.stdout.starts_with("<stdin>:7:3: warning: the key `mode` stands twice"), "{}", run.stdout);
    assert_eq!(run.status, 0);
}

#[test]
fn what_prevents_a_run_is_status_2_on_standard_error() {
    let project = Project::with(&[("nodes.yaml", "kind: ["), ("failed.yaml", "")]);
    for (arguments, cause) in [
        (&["check", "absent"][..], "absent"),
        (&["check", "--cluster", "nodes.yaml"], "nodes.yaml:1"),
        (&["check", "--cluster", "failed.yaml"], "failed.yaml: it holds no Kubernetes object"),
        (&["check", "--kube-version", "1.20"], "1.31 to 1.37"),
        (&["explain", "replicas-figth-hpa"], "did you mean `replicas-fight-hpa`"),
    ] {
        let run = project.run(arguments);
        assert_eq!((run.status, run.stdout.as_str()), (2, ""));
        assert!(run.stderr.contains(cause), "{}", run.stderr);
    }
}

#[test]
fn a_run_that_checked_nothing_says_so() {
    let run = Project::with(&[("values.yaml", "replicas: 3\n")]).run(&["check"]);
    assert!(run.stdout.starts_with("No Kubernetes object was checked"), "{}", run.stdout);
}

#[test]
fn bytes_that_are_not_utf_8_are_a_warning_on_their_line() {
    let project = Project::new();
    project.write("latin.yaml", [SETTINGS.as_bytes(), b"  word: caf\xE9\n"].concat());
    assert_eq!(project.findings(&[]), ["warning unreadable-file latin.yaml:7"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = command_in(Path::new("."), &["rules"]).stdout(writer).stderr(Stdio::piped()).output().unwrap();
    assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(0), &b""[..]));
}
