//! Final values and rule pages.

use super::client::Editor;
use super::{project, release};
use crate::project::text;

fn hover(editor: &mut Editor, name: &str, needle: &str) -> String {
    text(&editor.ask("hover", name, needle)["contents"], "value").to_owned()
}

#[test]
fn a_field_shows_its_value_in_each_overlay() {
    let project = project();
    let mut editor = Editor::new(project.path());
    let (dev, prod) =
        ("# dev (Deployment dev/web)\nspec.replicas: 1\n", "# prod (Deployment prod/p-web)\nspec.replicas: 5\n");
    assert_eq!(hover(&mut editor, "base/web.yaml", "replicas"), format!("```yaml\n{dev}{prod}```"));
    assert_eq!(hover(&mut editor, "prod/more.yaml", "replicas"), format!("```yaml\n{prod}```"));
    assert!(hover(&mut editor, "base/web.yaml", "name: settings").contains("configMapKeyRef.name: p-settings\n"));
    assert!(hover(&mut editor, "dev/kustomization.yaml", "namespace: dev").contains("metadata.namespace: dev\n"));
}

#[test]
fn a_value_shows_what_it_is_in_each_release() {
    let project = project();
    let mut editor = Editor::new(project.path());
    let both = hover(&mut editor, "chart/templates/pod.yaml", ".image.tag");
    let lines: Vec<_> = both.lines().collect();
    assert!(lines[1].contains("blue") && lines[3].contains("green"), "{both}");
    assert_eq!([lines[2], lines[4]], [".Values.image.tag: v1", ".Values.image.tag: v2"]);
    assert_eq!(hover(&mut editor, "chart/values.yaml", "tag"), both);
    assert!(
        hover(&mut editor, "cluster/green.yaml", "image").contains(".Values.image:\n  policy: Always\n  tag: v2\n")
    );
    editor.replace("chart/templates/pod.yaml", ".image.tag", ".image.tog");
    assert!(hover(&mut editor, "chart/templates/pod.yaml", ".image.tog").contains(".Values.image.tog: # not set"));
}

#[test]
fn a_finding_shows_the_page_of_its_rule() {
    let project = project();
    let mut editor = Editor::new(project.path());
    editor.replace("base/web.yaml", "replicas", "replica");
    let page = project.run(&["explain", "unknown-field"]).stdout;
    assert!(hover(&mut editor, "base/web.yaml", "replica").ends_with(page.trim_end()));
}

#[test]
fn no_place_in_any_file_shows_a_secret() {
    let project = project();
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: given, namespace: flux-system}\nstringData:\n  values.yaml: |\n    image: {tag: hunter3}\n";
    let generator = "secretGenerator:\n- name: db\n  literals: [word=hunter4]\n  envs: [db.env]\n";
    let copies = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: copies}\ndata:\n  url: postgres://app:hunter6@db/app\n  apiToken: hunter7\n  copy: hunter4\n";
    let added = [
        ("cluster/secret.yaml", secret.to_owned()),
        (
            "cluster/red.yaml",
            release(
                "red",
                "  valuesFrom: [{kind: Secret, name: given}]\n  values: {login: hunter8, db: {password: hunter9}}\n",
            ),
        ),
        ("dev/kustomization.yaml", format!("resources: [copies.yaml]\n{generator}")),
        ("dev/copies.yaml", copies.to_owned()),
        ("dev/db.env", "WORD=hunter5\n".to_owned()),
    ];
    added.iter().for_each(|(name, text)| project.write(name, text));
    let mut editor = Editor::new(project.path());
    for name in added.iter().map(|(name, _)| *name).chain(["chart/values.yaml", "chart/templates/pod.yaml"]) {
        let content = editor.text_of(name);
        for end in (1..content.len()).step_by(2) {
            let shown = hover(&mut editor, name, &content[..end]);
            assert!(!shown.contains("hunter") && !shown.contains("aHVudGVy"), "{name} at {end}: {shown}");
        }
    }
    assert!(!editor.transcript.contains("hunter"));
    assert!(hover(&mut editor, "chart/templates/pod.yaml", ".login").contains(".Values.login: <hidden>"));
}

#[test]
fn nor_does_a_field_that_flux_fills_from_a_secret() {
    let project = project();
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: vars, namespace: flux-system}\nstringData: {PIN: q7}\n";
    let settings = "prune: true, postBuild: {substituteFrom: [{kind: Secret, name: vars}]},";
    project.write("cluster/secret.yaml", secret);
    project.write("cluster/flux.yaml", super::FLUX.replace("prune: true,", settings));
    project.write("cluster/config.yaml", super::CONFIG.replace("fast", "a-${PIN}"));
    let shown = hover(&mut Editor::new(project.path()), "cluster/config.yaml", "mode");
    assert!(shown.contains("data.mode: ") && !shown.contains("q7"), "{shown}");
}
