//! Go to definition, and find references.

use super::client::{Editor, line_of};
use super::project;

const INGRESS: &str = "apiVersion: networking.k8s.io/v1\nkind: Ingress\nmetadata: {name: door}\nspec:\n  defaultBackend:\n    service: {name: front, port: {number: 80}}\n";

fn places(editor: &mut Editor, method: &str, name: &str, needle: &str) -> String {
    let found = editor.ask(method, name, needle);
    let describe = |location: &serde_json::Value| format!("{}:{}", editor.name_of(&location["uri"]), line_of(location));
    found.as_array().into_iter().flatten().map(describe).collect::<Vec<_>>().join(" ")
}

fn editor_with_ingress(project: &crate::project::Project) -> Editor {
    let mut editor = Editor::new(project.path());
    editor.set("base/door.yaml", INGRESS);
    editor.replace("base/kustomization.yaml", "- web.yaml", "- web.yaml\n- door.yaml");
    editor
}

#[test]
fn each_kind_of_reference_leads_to_its_definition() {
    let project = project();
    let mut editor = editor_with_ingress(&project);
    let expected = [
        ("base/web.yaml", "name: settings", "base/config.yaml:4"),
        ("base/web.yaml", "key: mode", "base/config.yaml:6"),
        ("base/door.yaml", "front", "base/service.yaml:4"),
        ("base/service.yaml", "app: web", "base/web.yaml:11"),
        ("cluster/green.yaml", "- name: blue", "cluster/blue.yaml:4"),
        ("prod/kustomization.yaml", "../base", "base/kustomization.yaml:1"),
        ("prod/kustomization.yaml", "more.yaml", "prod/more.yaml:1"),
        ("base/kustomization.yaml", "door", "base/door.yaml:1"),
        ("chart/templates/pod.yaml", "shop.name", "chart/templates/_helpers.tpl:2"),
        ("chart/templates/pod.yaml", ".image.tag", "chart/values.yaml:2 cluster/green.yaml:14"),
        ("base/web.yaml", "replicas", ""),
    ];
    for (name, needle, found) in expected {
        assert_eq!(places(&mut editor, "definition", name, needle), found, "{needle} in {name}");
    }
}

#[test]
fn each_definition_leads_to_its_references() {
    let project = project();
    let mut editor = editor_with_ingress(&project);
    let expected = [
        ("base/config.yaml", "settings", "base/web.yaml:21"),
        ("base/config.yaml", "mode", "base/web.yaml:22"),
        ("base/service.yaml", "front", "base/door.yaml:6"),
        ("base/web.yaml", "labels: {app", "base/service.yaml:7"),
        ("cluster/blue.yaml", "name: blue", "cluster/green.yaml:11"),
        ("base/kustomization.yaml", "resources", "dev/kustomization.yaml:3 prod/kustomization.yaml:4"),
        ("chart/templates/_helpers.tpl", "shop.name", "chart/templates/pod.yaml:4"),
    ];
    for (name, needle, found) in expected {
        assert_eq!(places(&mut editor, "references", name, needle), found, "{needle} in {name}");
    }
}
