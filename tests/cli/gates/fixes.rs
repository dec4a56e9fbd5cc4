use std::fs;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{AUTOSCALER, DEPLOYMENT, NONE, SERVICE};
use crate::project::Project;

/// What is right, and a slip for it. Some slips hide others until they are mended.
const SLIPS: [(&str, &str); 7] = [
    ("resources:", "resoruces:"),
    ("limits:", "Limits:"),
    ("image:", "imgae:"),
    ("containerPort:", "containerport:"),
    ("targetPort:", "targetport:"),
    ("\"0644\"", "0644"),
    ("protocol: TCP", "protocol: tcp"),
];

fn healthy() -> String {
    let env = "          env:\n            - {name: MASK, value: \"0644\"}   # kept  \n";
    format!("# é\n{DEPLOYMENT}{env}\n---\n{}", SERVICE.replace("port: 80", "port: 80, protocol: TCP"))
}

fn with_slips(slips: &[(&str, &str)]) -> String {
    slips.iter().fold(healthy(), |text, (right, slip)| text.replace(right, slip))
}

fn saved_as(text: &str, way: usize) -> Vec<u8> {
    match way {
        0 => text.into(),
        1 => text.trim_end().replace('\n', "\r\n").into(),
        2 => format!("\u{FEFF}{text}").into(),
        3 => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        _ => format!("\u{FEFF}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn fixes_give_back_the_healthy_bytes(slips in prop::sample::subsequence(&SLIPS[..], 1..=SLIPS.len()), way in 0..5usize) {
        let project = Project::new();
        project.write("a b.yaml", saved_as(&with_slips(&slips), way));
        project.check(&["--fix"]).assert(0, "0 errors, 0 warnings");
        prop_assert_eq!(fs::read(project.path().join("a b.yaml"))?, saved_as(&healthy(), way));
        project.check(&["--fix"]).assert(0, "made 0 edits");
    }
}

#[test]
fn a_change_of_behaviour_needs_unsafe_fixes() {
    let project = Project::with(&[("app.yaml", DEPLOYMENT), ("hpa.yaml", AUTOSCALER)]);
    project.check(&["--fix"]).assert(0, "--fix --unsafe-fixes to mend 1 finding");
    assert_eq!(project.read("app.yaml"), DEPLOYMENT);
    assert_eq!(project.findings(&["--fix", "--unsafe-fixes"]), NONE);
    assert_eq!(project.read("app.yaml"), DEPLOYMENT.replace("  replicas: 2\n", ""));
}

#[test]
fn the_diff_changes_nothing_and_git_can_apply_it() {
    let faulty = with_slips(&SLIPS);
    let project = Project::repository(&[("a b.yaml", faulty.trim_end())]);
    let run = project.check(&["--diff"]);
    run.assert(1, "would make 7 edits in 1 file");
    assert_eq!(project.read("a b.yaml"), faulty.trim_end());
    project.write("fixes.diff", run.stdout);
    project.git(&["apply", "fixes.diff"]);
    assert_eq!(project.read("a b.yaml"), healthy().trim_end());
    project.check(&["--diff"]).assert(0, "0 edits");
}

#[test]
fn a_base_outside_the_paths_and_a_suppressed_finding_are_left_alone() {
    let faulty = DEPLOYMENT.replace("image:", "imgae:");
    let project = Project::with(&[
        ("base/kustomization.yaml", "resources: [app.yaml]\n"),
        ("base/app.yaml", &faulty),
        ("prod/kustomization.yaml", "resources: [../base]\n"),
        ("other/app.yaml", &format!("# kubeseer: ignore[unknown-field]\n{faulty}")),
    ]);
    project.check(&["--fix", "prod"]).assert(1, "made 0 edits in 0 files, and none in 1 file outside");
    project.check(&["--fix", "prod"]).assert(1, "unit: prod");
    project.check(&["--fix"]).assert(0, "made 1 edit in 1 file");
    assert_eq!(project.read("base/app.yaml"), DEPLOYMENT);
}

#[cfg(unix)]
#[test]
fn the_mode_survives_and_a_link_in_the_project_is_written_through() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let faulty = with_slips(&SLIPS);
    let project = Project::with(&[("given/own.yaml", &faulty), ("other/app.yaml", &faulty)]);
    let own = project.path().join("given/own.yaml");
    fs::create_dir(project.path().join("given/linked")).expect("a folder");
    symlink("../../other/app.yaml", project.path().join("given/linked/app.yaml")).expect("a link");
    fs::set_permissions(&own, fs::Permissions::from_mode(0o440)).expect("a mode");
    project.check(&["--fix", "given"]).assert(2, "given/own.yaml is read-only");

    fs::set_permissions(&own, fs::Permissions::from_mode(0o750)).expect("a mode");
    project.check(&["--fix", "given"]).assert(0, "in 2 files");
    assert!(project.path().join("given/linked/app.yaml").is_symlink());
    assert_eq!(fs::metadata(&own).expect("a file").permissions().mode() & 0o777, 0o750);
    assert_eq!((project.read("given/own.yaml"), project.read("other/app.yaml")), (healthy(), healthy()));

    project.write("other/app.yaml", &faulty);
    project.check(&["--fix", "given/linked/app.yaml"]).assert(0, "in 1 file");
}

#[test]
fn git_applies_a_diff_beside_text_that_cannot_be_printed() {
    let map = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n";
    let texts = [
        format!("\u{FEFF}{}", map.replace("ConfigMap", "configmap")),
        format!("{map}  a: 1\n  b: c\n  step: \"echo ##vso[task.complete]\"\n  port: 1\n"),
        format!("{map}  a: |\n    ::group::b\n  port: 1\n  c: d\n  e: \"\u{202e}\"\n"),
        format!("{}  a: Yg==\nimmutable: \"true\"\ntype: Opaque\n", map.replace("ConfigMap", "Secret")),
    ];
    for text in texts {
        let (patched, fixed) = (Project::repository(&[("a##[.yaml", &text)]), Project::with(&[("a.yaml", &text)]));
        let run = patched.check(&["--diff"]);
        assert!(run.status == 1 && !run.stdout.contains("##") && !run.stderr.contains("reading"), "{}", run.stdout);
        patched.write("fixes.diff", run.stdout);
        patched.git(&["apply", "fixes.diff"]);
        fixed.check(&["--fix"]);
        assert_eq!(patched.read("a##[.yaml"), fixed.read("a.yaml"));
    }
    let secret = format!("{}  pin: 1234\n", map.replace("ConfigMap", "Secret").replace("data:", "stringData:"));
    Project::with(&[("a.yaml", &secret)]).check(&["--diff"]).assert(1, "the diff of a.yaml is only for reading");
}

fn names_in(project: &Project) -> Vec<String> {
    let entries = fs::read_dir(project.path()).expect("a folder").flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned()).collect()
}

#[cfg(unix)]
#[test]
fn a_signal_while_writing_leaves_no_draft_and_no_file_fixed() {
    let faulty = with_slips(&SLIPS);
    let large = format!("{}{}", faulty.replace("web", "large"), "# filling\n".repeat(10_000));
    let project = Project::with(&[("a.yaml", &faulty), ("z.yaml", &large)]);
    // The limit on a file's size sends its signal at a known moment: amid the second draft.
    let mut shell = std::process::Command::new("sh");
    shell.args(["-c", "ulimit -c 0; ulimit -f 16; exec \"$0\" check --fix", env!("CARGO_BIN_EXE_kubeseer")]);
    shell.env(crate::project::CACHE, project.path().join(".no-cache"));
    assert!(!shell.current_dir(project.path()).output().expect("a shell").status.success());
    assert_eq!((names_in(&project).len(), project.read("a.yaml")), (2, faulty));
}

#[test]
fn the_draft_of_a_killed_run_goes_with_the_next() {
    let project = Project::with(&[("a.yaml", &with_slips(&SLIPS)), (".kubeseer-a.yaml-Xy12ab", "half")]);
    project.check(&["--fix"]).assert(0, "in 1 file");
    assert_eq!(names_in(&project), ["a.yaml"]);
}
