//! Kinds, fields and types, for built-in kinds, the Gateway API and custom resources.

use crate::project::{Project, text};

const CRD: &str = "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: caches.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Cache, plural: caches}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations: [{rule: novel(self)}]
              properties:
                size: {type: integer, maximum: 9}
                zone: {type: string, x-kubernetes-validations: [{rule: self == oldSelf}]}
                owner: {type: string, pattern: '^[a-z]+$'}
";

fn cache(spec: &str) -> String {
    format!("apiVersion: example.com/v1\nkind: Cache\nmetadata: {{name: web}}\nspec: {spec}\n")
}

#[test]
fn the_server_does_not_enforce_the_format_of_an_integer() {
    let crd = CRD.replace("maximum: 9", "format: int32");
    let project = Project::with(&[("crd.yaml", &crd), ("cache.yaml", &cache("{size: 2147483648}"))]);
    assert!(project.findings(&[]).is_empty());
}

#[test]
fn a_name_left_for_a_script_is_only_a_warning() {
    for (name, severity) in [("TEAM_NAMESPACE", "warning"), ("$TEAM", "warning"), ("TEAM_A", "error")] {
        let namespace = format!("apiVersion: v1\nkind: Namespace\nmetadata: {{name: {name}}}\n");
        let found = Project::with(&[("app.yaml", &namespace)]).findings(&["app.yaml"]);
        assert_eq!(found, [format!("{severity} invalid-name app.yaml:3")]);
    }
}

#[test]
fn repeats_in_several_files_mark_a_folder_of_alternatives() {
    let account = "apiVersion: v1\nkind: ServiceAccount\nmetadata: {name: web}\n";
    let project = Project::with(&[("a.yaml", account), ("web.yaml", account)]);
    assert_eq!(project.findings(&[]), ["warning duplicate-object web.yaml:3"]);
    project.write("c.yaml", account);
    assert!(project.findings(&[]).is_empty());
    assert_eq!(project.findings(&["--complete"]).len(), 2);
}

#[test]
fn where_the_crd_is_decides_the_severity() {
    let project = Project::with(&[("crds/cache.yaml", CRD), ("app/cache.yaml", &cache("{size: 10}"))]);
    assert_eq!(project.findings(&["--cluster", "crds/cache.yaml", "app"]), ["error crd-violation app/cache.yaml:4"]);
    assert_eq!(project.findings(&["app", "crds"]), ["warning crd-violation app/cache.yaml:4"]);
}

#[test]
fn a_custom_resource_without_its_crd_is_counted_and_never_refused() {
    let project = Project::with(&[("cache.yaml", &cache("{size: 10}"))]);
    let run = project.run(&["check", "--complete", "--format", "json"]);
    assert_eq!((run.status, run.json()["summary"]["uncheckedObjects"].as_u64()), (0, Some(1)));
    assert!(project.run(&["check"]).stdout.contains("Left 1 custom resource unchecked"));
}

#[test]
fn an_update_runs_transition_rules_and_may_keep_an_invalid_value() {
    let project = Project::with(&[("crd.yaml", CRD), ("old/cache.yaml", &cache("{size: 10, zone: a}"))]);
    let arguments = ["--cluster", "crd.yaml", "--previous", "old", "new"];
    project.write("new/cache.yaml", cache("{size: 10, zone: a, owner: me}"));
    assert_eq!(project.findings(&arguments), [""; 0]);
    project.write("new/cache.yaml", cache("{size: 10, zone: b}"));
    let paths: Vec<_> = project.diagnostics(&arguments).iter().map(|it| text(it, "path").to_owned()).collect();
    assert_eq!(paths, ["spec.zone"]);
}

#[test]
fn encrypted_values_pass_and_placeholders_only_warn() {
    let encrypted = cache("{size: 'ENC[AES256_GCM,data:x]', owner: 'ENC[AES256_GCM,data:y]'}") + "sops: {version: 3}\n";
    let project = Project::with(&[("crd.yaml", CRD), ("a/x.yaml", &encrypted), ("b/x.yaml", &cache("{size: '${N}'}"))]);
    assert_eq!(project.findings(&["--cluster", "crd.yaml", "a", "b/x.yaml"]), ["warning wrong-type b/x.yaml:4"]);
}

#[test]
fn experimental_gateway_fields_and_versions_are_refused_only_under_complete() {
    let route = |version: &str, rule: &str| {
        format!(
            "apiVersion: gateway.networking.k8s.io/{version}\nkind: HTTPRoute\nmetadata: {{name: a}}\nspec: {{rules: [{rule}]}}\n"
        )
    };
    for (manifest, refusal) in [
        (route("v1", "{retry: {attempts: 2}}"), "error unknown-field app.yaml:4"),
        (route("v1", "{filters: [{type: ExternalAuth}]}"), "error invalid-gateway-api app.yaml:4"),
        (route("v1alpha2", "{}"), "error unserved-api-version app.yaml:1"),
    ] {
        let project = Project::with(&[("app.yaml", &manifest)]);
        assert_eq!(project.run(&["check"]).status, 0, "{manifest}");
        assert!(project.findings(&["--complete"]).contains(&refusal.to_owned()), "{manifest}");
    }
}

#[test]
fn slips_with_one_right_answer_are_fixed() {
    let broken =
        "apiVersion: v1\nkind: Configmap\nmetadata: {name: a, lables: {v: 1.10}}\nimmutable: 'true'\ndata: {a: no}\n";
    let mended = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {v: \"1.10\"}}\nimmutable: true\ndata: {a: \"no\"}\n";
    let project = Project::with(&[("app.yaml", broken)]);
    assert_eq!(project.run(&["check", "--fix"]).status, 0);
    assert_eq!(std::fs::read_to_string(project.path().join("app.yaml")).unwrap(), mended);
}

#[test]
fn a_secret_of_the_wrong_type_is_not_quoted() {
    let secret = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\ndata: {a: hunter2}\nstringData: {b: 314159}\n";
    let run = Project::with(&[("app.yaml", secret)]).run(&["check", "--format", "json"]);
    assert_eq!(run.diagnostics().len(), 2);
    assert!(!run.stdout.contains("hunter2") && !run.stdout.contains("314159"));
}

#[test]
fn a_policy_may_read_only_what_it_declares() {
    let findings = |expression: &str| {
        let policy = format!(
            "apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {{name: p}}
spec:
  matchConstraints: {{resourceRules: [{{apiGroups: [''], apiVersions: [v1], operations: [CREATE], resources: [pods]}}]}}
  variables: [{{name: all, expression: object.spec.containers}}]
  validations: [{{expression: \"{expression}\"}}]
"
        );
        Project::with(&[("app.yaml", &policy)]).findings(&[])
    };
    assert_eq!(
        findings("variables.all.all(i, c, type(c.name) == string && sets.contains([i], [0].map(n, n)))"),
        [""; 0]
    );
    for expression in ["objet.spec == null", "params.data == null", "variables.al == []", "object.spec =="] {
        assert_eq!(findings(expression), ["error invalid-api-extension app.yaml:7"], "{expression}");
    }
}
