//! For a named file, CRDs are read without the schemas that it cannot need. That must not show.

use super::*;

const SCHEMA: &str = "/spec/versions/0/schema/openAPIV3Schema";
const TO_DEFINITION: &str = "target: {name: caches.example.com}";

/// Of 16 lines, and large enough to have its schema left out.
fn definition() -> String {
    format!(
        "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: caches.example.com}}\n\
         spec:\n  group: example.com\n  names: {{kind: Cache, plural: caches}}\n  scope: Namespaced\n  versions:\n  \
         - name: v1\n    served: true\n    storage: true\n    schema:\n      openAPIV3Schema:\n        type: object\n        \
         description: {}\n        properties: {{size: {{type: integer}}}}\n",
        "long ".repeat(2000)
    )
}

fn project(definition: &str, size: &str, more: &str) -> Project {
    Project::with(&[
        ("kustomization.yaml", &format!("resources: [crd.yaml, cache.yaml, web.yaml]\n{more}\n")),
        ("crd.yaml", definition),
        ("cache.yaml", &object("example.com/v1", "Cache", "pages", &format!("size: {size}"))),
        ("web.yaml", &web("1Mi")),
    ])
}

/// The one finding of a full run, which each of `paths` gets too.
fn only_finding(project: &Project, paths: &[&str]) -> String {
    let all = project.diagnostics(&["."]);
    for path in paths {
        assert_eq!(project.diagnostics(&[path]), all, "{path}");
    }
    let found = project.findings(&["."]);
    assert_eq!(found.len(), 1, "{found:?}");
    found[0].clone()
}

#[test]
fn a_custom_resource_and_its_patch_get_the_schema() {
    let project = project(&definition(), "1", "patches: [{path: size.yaml, target: {kind: Cache}}]");
    project.write("size.yaml", "- {op: replace, path: /size, value: large}\n");
    let found = only_finding(&project, &["size.yaml", "cache.yaml", "crd.yaml", "kustomization.yaml"]);
    assert!(found.ends_with(" size.yaml:1"), "{found}");
    assert_eq!(findings(&project, &["web.yaml"]), NONE);
}

#[test]
fn an_object_after_a_schema_keeps_its_lines_in_the_report() {
    let project = project(&(definition() + &reader().replace("web", "api")), "1", "");
    project.write("web.yaml", config_map("settings", "b: c"));
    assert!(only_finding(&project, &["web.yaml"]).ends_with(" crd.yaml:21"));
    let excerpts = |path| project.run(&["check", path]).stdout.split("Checked").next().map(str::to_owned);
    assert_eq!(excerpts("web.yaml"), excerpts("."));
}

#[test]
fn a_patch_of_a_schema_holds_for_the_custom_resource() {
    let project = project(&definition(), "1", &format!("patches: [{{path: edit.yaml, {TO_DEFINITION}}}]"));
    for edit in [
        format!("- {{op: replace, path: {SCHEMA}/properties/size/type, value: string}}"),
        format!(
            "- {{op: remove, path: {SCHEMA}/properties}}\n- {{op: add, path: {SCHEMA}/properties, value: {{a: {{type: string}}}}}}"
        ),
        format!("- {{op: move, from: {SCHEMA}/properties/size, path: {SCHEMA}/properties/bytes}}"),
        format!("- {{op: replace, path: {SCHEMA}, value: {{type: object, properties: {{size: {{type: string}}}}}}}}"),
    ] {
        project.write("edit.yaml", edit);
        assert!(only_finding(&project, &["cache.yaml", "edit.yaml"]).ends_with(" cache.yaml:5"));
        assert_eq!(findings(&project, &["web.yaml"]), NONE);
    }
    project.write("edit.yaml", format!("- {{op: remove, path: {SCHEMA}/absent}}"));
    assert!(only_finding(&project, &["cache.yaml", "edit.yaml"]).ends_with(" edit.yaml:1"));
}

#[test]
fn other_steps_that_reach_into_a_schema_find_it() {
    let target = "{select: {name: caches.example.com}, fieldPaths: [spec.versions.0.schema.openAPIV3Schema.properties.size.type]}";
    let project = project(&definition(), "1", &format!("replacements: [{{sourceValue: string, targets: [{target}]}}]"));
    assert!(only_finding(&project, &["cache.yaml"]).ends_with(" cache.yaml:5"));
    assert_eq!(findings(&project, &["web.yaml"]), NONE);
}

#[test]
fn a_fault_in_a_schema_shows_for_the_files_that_need_it() {
    for fault in ["        type: object\n", "        required: [open\n", "        default: .inf\n"] {
        let project = project(&(definition() + fault), "1", "");
        assert!(only_finding(&project, &["cache.yaml", "crd.yaml", "kustomization.yaml"]).contains(" crd.yaml:"));
    }
}

#[test]
fn a_schema_may_be_written_in_any_way() {
    let version = "  - name: v2\n    served: true\n    storage: false\n    schema:\n      openAPIV3Schema:\n        \
                   type: object\n        properties: *shared\n";
    let in_a_text =
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: notes}\ndata:\n  a: |\n    openAPIV3Schema:\n      b\n";
    for definition in [
        definition().replace("properties:", "properties: &shared") + version,
        definition().replace("        type: object\n", "        type: object\n# a comment\n\n"),
        definition().replace('\n', "\r\n"),
        definition().trim_end().to_owned(),
        definition() + "status: {}",
        definition() + in_a_text,
        definition()
            + &String::from_iter((2..40).map(|it| version.replace("v2", &format!("v{it}")).replace("*shared", "{}"))),
    ] {
        let project = project(&definition, "large", "");
        assert!(only_finding(&project, &["cache.yaml"]).ends_with(" cache.yaml:5"));
        assert_eq!(findings(&project, &["web.yaml"]), NONE);
    }
}
