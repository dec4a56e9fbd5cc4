//! Findings as the files change, and a server that keeps going.

use serde_json::json;

use super::client::{Editor, line_of};
use super::{CONFIG, DEPLOYMENT, project};
use crate::project::Project;

const NOTHING: [&str; 0] = [];

#[test]
fn an_edit_shows_in_the_file_that_it_breaks_until_it_is_closed() {
    let project = project();
    let mut editor = Editor::new(project.path());
    assert_eq!(editor.findings(), NOTHING);
    editor.replace("base/config.yaml", "mode", "mood");
    assert_eq!(editor.findings(), ["missing-config-key base/web.yaml:22"]);
    let related = &editor.published["base/web.yaml"][0]["relatedInformation"][0]["location"];
    assert_eq!(editor.name_of(&related["uri"]), "base/config.yaml");
    editor.close("base/config.yaml");
    assert_eq!(editor.findings(), NOTHING);
}

#[test]
fn values_and_patches_get_their_own_findings() {
    let project = project();
    let mut editor = Editor::new(project.path());
    editor.replace("cluster/green.yaml", "tag: v2", "policy: always");
    editor.replace("prod/more.yaml", "replicas", "replica");
    assert_eq!(editor.findings(), ["invalid-value cluster/green.yaml:14", "unknown-field prod/more.yaml:6"]);
}

#[test]
fn a_file_that_was_never_saved_counts_and_so_does_its_folder() {
    let project = project();
    let mut editor = Editor::new(project.path());
    editor.replace("dev/kustomization.yaml", "- ../base", "- ../base\n- new/more.yaml");
    assert_eq!(editor.findings(), ["kustomize-path dev/kustomization.yaml:4"]);
    editor.set("dev/new/more.yaml", &CONFIG.replace("settings", "more").replace("\ndata:", "\ndate:"));
    assert_eq!(editor.findings(), ["unknown-field dev/new/more.yaml:5"]);
}

#[test]
fn a_half_typed_file_is_one_finding() {
    let project = project();
    project.write(".kubeseer.yaml", "complete: true\n");
    let mut editor = Editor::new(project.path());
    for (name, old) in [("base/config.yaml", "fast"), ("chart/values.yaml", "v1"), ("cluster/flux.yaml", "1m")] {
        let before = editor.findings();
        editor.replace(name, old, "[\"a");
        let new: Vec<_> = editor.findings().into_iter().filter(|finding| !before.contains(finding)).collect();
        assert!(new.len() == 1 && new[0].contains(name), "{new:?}");
        editor.close(name);
    }
}

#[test]
fn the_disk_and_the_configuration_are_followed_without_being_told() {
    let project = project();
    let mut editor = Editor::new(project.path());
    editor.settle();
    project.write("other/web.yaml", DEPLOYMENT.replace("replicas", "replica"));
    while editor.published.get("other/web.yaml").is_none_or(Vec::is_empty) {
        editor.receive();
    }
    project.write(".kubeseer.yaml", "rules: {unknown-field: warning}\n");
    while editor.published["other/web.yaml"][0]["severity"] != 2 {
        editor.receive();
    }
    editor.set(".kubeseer.yaml", "version: 1\nrulez: {}\n");
    assert_eq!(editor.findings(), [" .kubeseer.yaml:2"]);
}

#[test]
fn columns_are_counted_as_the_editor_asks() {
    let text = "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {a: é😀}, date: {}}";
    let project = Project::with(&[("a.yaml", text)]);
    for (offered, column) in [(json!(["utf-8", "utf-16"]), 74), (json!(null), 71), (json!(["utf-32"]), 70)] {
        let mut editor = Editor::start(project.path(), &["--stdio"]);
        editor.initialize(json!({"general": {"positionEncodings": offered}}));
        editor.settle();
        assert_eq!(editor.published["a.yaml"][0]["range"]["start"]["character"], column);
    }
}

#[test]
fn bad_messages_are_refused_and_never_quoted() {
    let project = project();
    let mut editor = Editor::start(project.path(), &[]);
    assert_eq!(editor.request("textDocument/hover", json!({}))["error"]["code"], -32002);
    editor.initialize(json!(7));
    editor.send("{\"text\": hunter2");
    editor.send("[]");
    editor.send_bytes(b"Content-Length: 99999999999999999\r\n\r\n\xFF\xFEhunter2");
    editor.notify("textDocument/didChange", json!({"textDocument": 1, "contentChanges": "hunter2"}));
    editor.notify("textDocument/didOpen", json!({"textDocument": {"uri": "untitled:1", "text": "a: ["}}));
    assert_eq!(editor.request("textDocument/hover", json!(null))["error"]["code"], -32602);
    assert_eq!(editor.request("textDocument/rename", json!({}))["error"]["code"], -32601);
    let far = json!({"textDocument": {"uri": editor.uri("base/web.yaml")}, "position": {"line": 999, "character": 9}});
    assert!(editor.request("textDocument/hover", far).get("result").is_some());
    editor.replace("base/web.yaml", "replicas", "replica");
    assert_eq!(editor.findings(), ["unknown-field base/web.yaml:6"]);
    assert!(!editor.transcript.contains("hunter2"));
    editor.request("shutdown", json!(null));
    editor.notify("exit", json!(null));
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
}

#[test]
fn a_burst_of_edits_ends_with_the_findings_of_the_last() {
    let project = project();
    let mut editor = Editor::new(project.path());
    for lines in 0..200 {
        editor.set("base/web.yaml", &("\n".repeat(lines) + &DEPLOYMENT.replace("replicas", "replica")));
    }
    assert_eq!(editor.findings(), ["unknown-field base/web.yaml:205"]);
    assert!(!editor.transcript.contains("a newer edit"));
}

#[test]
fn a_file_outside_every_folder_is_checked_with_its_own_project() {
    let project = project();
    project.write("loose.yaml", DEPLOYMENT.replace("replicas", "replica"));
    project.write("unopened.yaml", DEPLOYMENT.replace("replicas", "replica"));
    let mut editor = Editor::start(project.path(), &[]);
    editor.request("initialize", json!({"rootUri": null}));
    editor.replace("loose.yaml", "web", "web");
    editor.replace("chart/templates/pod.yaml", "env:", "envs:");
    assert_eq!(editor.findings(), ["unknown-field chart/templates/pod.yaml:10", "unknown-field loose.yaml:6"]);
}

#[cfg(unix)]
#[test]
fn a_folder_behind_a_link_keeps_the_name_that_the_editor_knows() {
    let (project, outer) = (project(), Project::new());
    std::os::unix::fs::symlink(project.path(), outer.path().join("link")).unwrap();
    let mut editor = Editor::new(&outer.path().join("link"));
    editor.replace("base/config.yaml", "mode", "mood");
    editor.settle();
    assert_eq!(line_of(&editor.published["base/web.yaml"][0]), 22);
}

#[cfg(target_os = "linux")]
#[test]
fn a_thousand_edits_leave_the_server_no_larger() {
    let project = Project::new();
    super::files()
        .iter()
        .filter(|(name, _)| name.starts_with("chart/"))
        .for_each(|(name, text)| project.write(name, text));
    let mut editor = Editor::new(project.path());
    // Each copy of it that is kept costs 40 kB.
    project.write("chart/templates/_notes.tpl", format!("{{{{/* {} */}}}}", "x".repeat(40_000)));
    let mut kilobytes_after = |edits: std::ops::Range<usize>| {
        for edit in edits {
            editor.set("chart/values.yaml", &format!("image: {{tag: v{edit}, policy: always}}\nlogin: a\n"));
            editor.settle();
        }
        let status = std::fs::read_to_string(format!("/proc/{}/status", editor.server.id())).unwrap();
        let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
        line.trim().trim_end_matches(" kB").parse::<usize>().unwrap()
    };
    let (early, late) = (kilobytes_after(0..200), kilobytes_after(200..1000));
    assert!(late < early + 16_000, "{early} kB, then {late} kB");
}
