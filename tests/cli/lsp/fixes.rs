//! Quick fixes, and "ignore here".

use serde_json::Value;

use super::client::Editor;
use super::project;
use crate::project::{Project, text};

/// Takes the action whose title starts so, in a file of ASCII.
fn take(editor: &mut Editor, name: &str, needle: &str, title: &str) {
    let actions = editor.ask("codeAction", name, needle);
    let action = actions.as_array().into_iter().flatten().find(|action| text(action, "title").starts_with(title));
    let edits = &action.unwrap_or_else(|| panic!("{actions}"))["edit"]["changes"][editor.uri(name)];
    let mut content = editor.text_of(name);
    for edit in edits.as_array().expect("edits").iter().rev() {
        let number = |value: &Value| value.as_u64().expect("a number") as usize;
        let [start, end] = ["start", "end"].map(|end| {
            let position = &edit["range"][end];
            let above = content.split_inclusive('\n').take(number(&position["line"]));
            above.map(str::len).sum::<usize>() + number(&position["character"])
        });
        content.replace_range(start..end, text(edit, "newText"));
    }
    editor.set(name, &content);
}

#[test]
fn a_fix_mends_a_manifest_and_a_value() {
    let project = project();
    let mut editor = Editor::new(project.path());
    for (name, right, wrong) in [("base/web.yaml", "TCP", "tcp"), ("chart/values.yaml", "Always", "always")] {
        let healthy = editor.text_of(name);
        editor.replace(name, right, wrong);
        take(&mut editor, name, wrong, "Fix");
        assert_eq!(editor.text_of(name), healthy);
    }
}

#[test]
fn a_fix_of_a_password_does_not_repeat_it() {
    let project = Project::with(&[(
        "a.yaml",
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData:\n  pin: 20251224\n",
    )]);
    let mut editor = Editor::new(project.path());
    take(&mut editor, "a.yaml", "2025", "Fix");
    assert!(editor.text_of("a.yaml").contains("pin: \"20251224\"\n"));
    assert!(!editor.transcript.contains("20251224"), "{}", editor.transcript);
}

#[test]
fn ignoring_silences_the_finding_and_changes_no_object() {
    let inline =
        "- path: more.yaml\n- target: {kind: Deployment}\n  patch: |\n    - {op: add, path: /spec/pausd, value: true}";
    let faults = [
        (
            "base/web.yaml",
            "replicas: 1",
            "replica: 1 # why",
            "replica",
            "replica: 1 # why # kubeseer: ignore[unknown-field]\n",
        ),
        (
            "prod/kustomization.yaml",
            "- path: more.yaml",
            inline,
            "pausd",
            "patch: | # kubeseer: ignore[unknown-field]\n",
        ),
        ("chart/templates/pod.yaml", "env:", "envs:", "envs", "envs:{{/* # kubeseer: ignore[unknown-field] */}}\n"),
    ];
    let project = project();
    let mut editor = Editor::new(project.path());
    for (name, old, new, needle, expected) in faults {
        editor.replace(name, old, new);
        take(&mut editor, name, needle, "Ignore unknown-field");
        assert!(editor.text_of(name).contains(expected), "{}", editor.text_of(name));
        assert!(editor.findings().iter().all(|finding| !finding.contains(name)), "{:?}", editor.published);
    }
}

#[test]
fn json_can_hold_no_comment() {
    let object = r#"{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "a"}, "date": {}}"#;
    let project = Project::with(&[("a.json", object)]);
    let mut editor = Editor::new(project.path());
    assert_eq!(editor.findings(), ["unknown-field a.json:1"]);
    assert!(!editor.ask("codeAction", "a.json", "date").to_string().contains("Ignore"));
}
