//! The script of the action and the definitions of the hooks, as their runners would take them.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

use super::greedy;
use crate::project::{Project, Run, text};

fn read(name: &str) -> Value {
    let yaml = std::fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).expect("the file");
    serde_yaml::from_str(&yaml).expect("YAML")
}

#[test]
fn the_action_annotates_what_is_new_and_writes_sarif_for_everything() {
    let project = Project::branched(&[("old.yaml", &greedy("old"))]);
    project.write("new.yaml", greedy("new"));
    let (action, runner) = (read("action.yml"), Project::new());
    let step = action["runs"]["steps"].as_array().and_then(|steps| steps.last()).expect("a step");
    let script = format!("kubeseer() {{ \"$BINARY\" \"$@\"; }}\n{}", text(step, "run"));
    let mut bash = Command::new("bash");
    bash.current_dir(project.path()).args(["-eo", "pipefail", "-c", &script]);
    bash.envs([("PATHS", "."), ("SINCE", "main"), ("FAIL_ON", "error"), ("EXTRA", ""), ("SARIF", "all.sarif")]);
    bash.env("BINARY", env!("CARGO_BIN_EXE_kubeseer")).env("RUNNER_TEMP", runner.path());
    bash.envs(["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"].map(|name| (name, runner.path().join(name))));

    let run = Run::of(&mut bash, "");
    run.assert(1, "::error file=new.yaml");
    assert!(!run.stdout.contains("old.yaml"), "{}", run.stdout);
    assert!(["old.yaml", "new.yaml"].iter().all(|name| project.read("all.sarif").contains(name)));
    assert!(runner.read("GITHUB_STEP_SUMMARY").starts_with("<!-- kubeseer -->"));
    assert!(text(&action["inputs"]["since"], "default").contains("merge_group.base_sha"));
}

#[test]
fn the_hooks_run_only_where_a_commit_is_in_the_making() {
    for hook in read(".pre-commit-hooks.yaml").as_array().expect("a list") {
        assert_eq!(hook["stages"], serde_json::json!(["pre-commit", "pre-merge-commit", "manual"]));
    }
}
