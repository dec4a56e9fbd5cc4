//! Objects with thousands of entries: checked up to the limits, and named past them.

use crate::project::{Project, text};

fn pod(fields: &str, containers: &str) -> String {
    format!(
        "apiVersion: v1\nkind: Pod\nmetadata: {{name: web}}\nspec:\n{fields}  containers:\n  - name: web\n    image: web:1\n{containers}"
    )
}

fn variables(count: usize) -> String {
    (0..count).fold("    env:\n".to_owned(), |list, index| list + &format!("    - {{name: V{index}, value: x}}\n"))
}

#[test]
fn a_list_at_the_limit_is_checked_and_a_longer_one_is_named() {
    let check = |count: usize| {
        let last = "    - {name: LAST, value: $(UNDEFINED)}\n";
        Project::with(&[("pod.yaml", &pod("", &(variables(count - 1) + last)))]).diagnostics(&[])
    };
    let [found] = &check(5000)[..] else { panic!("one finding") };
    assert_eq!(
        (text(found, "rule"), text(found, "path")),
        ("variable-not-expanded", "spec.containers[0].env[4999].value")
    );
    let [found] = &check(5001)[..] else { panic!("one finding") };
    assert_eq!((text(found, "severity"), text(found, "rule")), ("error", "past-limit"));
    assert!(text(found, "message").ends_with("has 5001 items; kubeseer's limit is 5000"));
}

#[test]
fn among_many_volumes_only_the_mounted_one_needs_its_config_map() {
    let volumes: String =
        (0..40).map(|index| format!("  - {{name: v{index}, configMap: {{name: c{index}}}}}\n")).collect();
    let manifest = pod(&format!("  volumes:\n{volumes}"), "    volumeMounts: [{name: v30, mountPath: /data}]\n");
    assert_eq!(
        Project::with(&[("pod.yaml", &manifest)]).findings(&["--complete"]),
        ["error missing-config pod.yaml:36"]
    );
}

#[test]
fn a_patch_of_an_endless_list_names_the_limit() {
    let check = |count: usize| {
        let files = [
            ("kustomization.yaml", "resources: [pod.yaml]\npatches: [{path: patch.yaml}]\n"),
            ("pod.yaml", &pod("", &variables(count))),
            ("patch.yaml", &pod("", &variables(1))),
        ];
        Project::with(&files).diagnostics(&[])
    };
    assert!(check(300).is_empty());
    assert!(text(&check(4000)[0], "message").contains("the limit of 4000 items"));
}

fn messages_past_limit(manifests: &str) -> Vec<String> {
    let found = Project::with(&[("a.yaml", manifests)]).diagnostics(&[]);
    assert!(found.iter().all(|it| (text(it, "severity"), text(it, "rule")) == ("error", "past-limit")), "{found:?}");
    found.iter().map(|diagnostic| text(diagnostic, "message").to_owned()).collect()
}

#[test]
fn cel_past_a_limit_is_an_error_that_names_the_limit() {
    let policy = |expression: &str| {
        let head = "apiVersion: admissionregistration.k8s.io/v1\nmetadata: {name: p}\nkind: ValidatingAdmissionPolicy";
        let rule = "{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}";
        format!(
            "{head}\nspec:\n  matchConstraints: {{resourceRules: [{rule}]}}\n  validations: [{{expression: '{expression}'}}]\n\
             ---\n{head}Binding\nspec: {{policyName: p, validationActions: [Deny]}}\n---\n{}",
            pod("", &variables(100))
        )
    };
    let custom = |expression: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: as.example.com}}\n\
             spec:\n  group: example.com\n  scope: Cluster\n  names: {{kind: A, plural: as}}\n  versions:\n  \
             - name: v1\n    served: true\n    storage: true\n    schema:\n      \
             openAPIV3Schema: {{type: object, x-kubernetes-validations: [{{rule: '{expression}'}}]}}\n\
             ---\napiVersion: example.com/v1\nkind: A\nmetadata: {{name: a}}\n"
        )
    };
    let nested = |levels: usize| format!("{}true{}", "(".repeat(levels), ")".repeat(levels));
    let list = format!("[{}0]", "0,".repeat(99));
    let past = [
        (nested(105), "100 levels"),
        (format!("\"{}\" != \"\"", "a".repeat(20_000)), "20000 bytes"),
        (format!("{list}.all(a, {list}.all(b, {list}.all(c, a == c)))"), "500000 steps"),
    ];
    for manifests in [&policy as &dyn Fn(&str) -> String, &custom] {
        assert!(messages_past_limit(&manifests(&nested(98))).is_empty());
        for (expression, limit) in &past {
            let messages = messages_past_limit(&manifests(expression));
            assert!(messages.len() == 1 && messages[0].contains(limit), "{limit}: {messages:?}");
        }
    }
}
