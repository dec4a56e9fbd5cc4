//! What is not applied as it stands is no error, and the same file is one once something applies it.

use super::*;

const TORN: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  a: b\n  no colon\n  c: d\n";
const JINJA: &str = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata:\n  {% for a in b %}\n  {% endfor %}\n";

fn part() -> String {
    object("apps/v1", "Deployment", "web", "spec: {replicas: 3}")
}

fn chainsaw(operations: &str) -> String {
    object("chainsaw.kyverno.io/v1alpha1", "Test", "a", &format!("spec: {{steps: [{{try: [{operations}]}}]}}"))
}

fn flux(path: &str, source: &str, rest: &str) -> String {
    let spec = format!("spec: {{interval: 1m, prune: true, path: {path}, sourceRef: {{{source}}}, {rest}}}");
    object("kustomize.toolkit.fluxcd.io/v1", "Kustomization", "apps", &spec)
}

fn argo(path: &str, options: &str) -> String {
    let source = format!("source: {{repoURL: 'https://example.com/a.git', path: {path}}}");
    let spec = format!("spec: {{project: default, {source}, syncPolicy: {{syncOptions: [{options}]}}}}");
    object("argoproj.io/v1alpha1", "Application", "apps", &spec)
}

/// The files that have an error or a warning, each once.
fn flagged(project: &Project, arguments: &[&str]) -> Vec<String> {
    let all = project.diagnostics(arguments);
    let mut files: Vec<String> = all.iter().map(|found| text(&found["location"], "file").to_owned()).collect();
    files.dedup();
    files
}

/// `file` is flagged without the evidence, when it is named, and when Argo CD applies its folder; else it is not.
#[track_caller]
fn assert_excused(file: &str, content: &str, evidence: &[(&str, &str)]) {
    let project = Project::with(&[(file, content)]);
    assert_eq!(flagged(&project, &[]), [file], "with no evidence");
    evidence.iter().for_each(|(name, text)| project.write(name, text));
    assert_eq!(flagged(&project, &[]), NONE);
    let folder = file.rsplit_once('/').expect("a folder").0;
    assert_eq!(flagged(&project, &[folder]), NONE, "with its folder given");
    assert_eq!(flagged(&project, &[file]), [file], "when it is named");
    project.write("argo/app.yaml", argo(folder, ""));
    assert!(flagged(&project, &[]).contains(&file.to_owned()), "when it is deployed");
}

#[test]
fn an_assertion_is_skipped_with_its_reason() {
    let test = chainsaw("{assert: {file: 'ready-*.yaml'}}");
    assert_excused("e2e/a/ready-web.yaml", &part(), &[("e2e/a/chainsaw-test.yaml", &test)]);
    let suite = "apiVersion: kuttl.dev/v1beta1\nkind: TestSuite\ntestDirs: [e2e]\n";
    assert_excused("e2e/a/01-errors.yaml", &part(), &[("kuttl-test.yaml", suite)]);
    let project = Project::with(&[("e2e/ready-web.yaml", &part()), ("e2e/chainsaw-test.yaml", &test)]);
    assert!(project.run(&["files"]).stdout.contains("ready-web.yaml: a test compares it with live objects"));
}

#[test]
fn a_step_may_merge_or_be_refused_and_is_otherwise_checked() {
    let with = |operations: &str| chainsaw(&format!("{{sleep: {{duration: 1s}}}}, {operations}"));
    let merge = with("{apply: {file: first.yaml}}, {apply: {file: web.yaml}}");
    assert_excused("e2e/a/web.yaml", &part(), &[("e2e/a/chainsaw-test.yaml", &merge)]);
    let refusal = with("{apply: {file: web.yaml, expect: [{check: {($error != null): true}}]}}");
    assert_excused("e2e/a/web.yaml", &web("1Gi"), &[("e2e/a/chainsaw-test.yaml", &refusal)]);
    for (content, test) in [
        (web("1Gi"), merge),
        (web("1Gi"), refusal.replace("true", "false")),
        (web("1Gi"), with("{apply: {file: web.yaml}}, {assert: {file: web.yaml}}")),
        (part(), with("{apply: {file: web.yaml}}")),
        (part(), with("{apply: {file: first.yaml}}, {create: {file: web.yaml}}")),
    ] {
        let project = Project::with(&[("e2e/web.yaml", &content), ("e2e/chainsaw-test.yaml", &test)]);
        assert_eq!(flagged(&project, &[]), ["e2e/web.yaml"], "{test}");
    }
}

#[test]
fn a_merged_step_does_not_show_all_keys_of_its_object() {
    let project = Project::with(&[("e2e/settings.yaml", &config_map("settings", "b: c")), ("e2e/web.yaml", &reader())]);
    for (operations, is_fine) in [("{patch: {file: settings.yaml}}", true), ("{create: {file: settings.yaml}}", false)]
    {
        project.write("e2e/chainsaw-test.yaml", chainsaw(operations));
        assert_eq!(faulty(&project, &[]).is_empty(), is_fine, "{operations}");
    }
}

#[test]
fn a_test_does_not_excuse_a_manifest_outside_its_folder() {
    let kyverno = "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\nresources: [../deploy/web.yaml]\n";
    for test in [kyverno, &chainsaw("{assert: {file: ../deploy/web.yaml}}")] {
        let project = Project::with(&[("deploy/web.yaml", &web("1Gi")), ("tests/test.yaml", test)]);
        assert_eq!(faulty(&project, &[]), ["deploy/web.yaml"]);
    }
}

#[test]
fn a_fixture_is_known_by_the_test_beside_it() {
    let kyverno = "apiVersion: cli.kyverno.io/v1alpha1\nkind: Test\nresources: [bad.yaml]\n";
    let gatekeeper =
        "apiVersion: test.gatekeeper.sh/v1alpha1\nkind: Suite\ntests: [{cases: [{object: in/bad.yaml}]}]\n";
    assert_excused("load/testdata/bad.yaml", TORN, &[("load/load.go", "package load")]);
    assert_excused("tests/fixtures/bad.yaml", &web("1Gi"), &[("tests/unit/test_load.py", "")]);
    assert_excused("policy/fixtures/bad.yaml", &web("1Gi"), &[("policy/limits_test.rego", "")]);
    assert_excused("policy/a/bad.yaml", &web("1Gi"), &[("policy/a/kyverno-test.yaml", kyverno)]);
    assert_excused("policy/in/bad.yaml", &web("1Gi"), &[("policy/suite.yaml", gatekeeper)]);
}

#[test]
fn a_lowered_finding_says_why_and_has_no_fix() {
    let project = Project::with(&[("a/testdata/web.yaml", &web_with("replcas: 1")), ("a/a_test.go", "")]);
    let found = project.diagnostics(&["--advice"]);
    let lowered = found.iter().find(|found| text(found, "rule") == "unknown-field").expect("a note");
    assert!(text(lowered, "symptom") == "none expected: it is input of the tests in a", "{lowered}");
    assert!(lowered["fix"].is_null());
}

#[test]
fn a_fixture_or_a_bundle_does_not_hide_the_faults_of_its_base() {
    let base = [("config/app/kustomization.yaml", "resources: [web.yaml]"), ("config/app/web.yaml", &web("1Gi"))];
    let fixture = [("a/a.go", ""), ("a/testdata/kustomization.yaml", "resources: [../../config/app, absent.yaml]")];
    let bundle = [
        ("PROJECT", "plugins:\n  manifests.sdk.operatorframework.io/v2: {}\n"),
        ("config/manifests/kustomization.yaml", "resources:\n- bases/a.clusterserviceversion.yaml\n- ../app\n"),
    ];
    for user in [fixture, bundle] {
        assert_eq!(flagged(&Project::with(&[base, user].concat()), &[]), ["config/app/web.yaml"]);
    }
}

#[test]
fn a_placeholder_is_a_note_until_something_applies_the_file_as_it_is() {
    let named = |name| config_map(&format!("'a-{name}'"), "");
    let mut contents = ["${TEAM}", "$TEAM", "((TEAM))", "<team>", "__TEAM__", "%TEAM%", "CHANGEME"].map(named).to_vec();
    contents.push(JINJA.into());
    for content in contents {
        let project = Project::with(&[("k8s/a.yaml", &content)]);
        assert_eq!(flagged(&project, &[]), NONE, "{content}");
        assert_eq!(flagged(&project, &["k8s/a.yaml"]), ["k8s/a.yaml"]);
        project.write("Makefile", "deploy:\n\tkubectl apply \\\n\t  -f $(ROOT)/k8s\n");
        assert_eq!(flagged(&project, &[]), ["k8s/a.yaml"]);
    }
    let project = Project::with(&[("a.yaml", &named("${TEAM}").replace("\ndata:", "\ndta:"))]);
    assert_eq!(findings(&project, &[]), ["error unknown-field a.yaml: ."]);
}

#[test]
fn a_template_is_known_by_what_renders_it() {
    let in_flow = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: ${name}}\n";
    let terraform = "locals { a = templatefile(\"${path.module}/k8s/a.yaml\", {}) }";
    assert_excused("infra/k8s/a.yaml", in_flow, &[("infra/main.tf", terraform)]);
    assert_excused("roles/a/templates/a.yaml", in_flow, &[("roles/a/tasks/main.yml", "- name: a")]);
    let script = "sed 's/TEAM/a/' $DIR/k8s/a.yaml | kubectl apply -f -";
    assert_excused("k8s/a.yaml", &config_map("TEAM", ""), &[("deploy.sh", script)]);
    let secret = object("v1", "Secret", "a", "type: kubernetes.io/basic-auth\nstringData: {password: null}");
    let script = "yq '.stringData.password = \"a\"' k8s/a.yaml | kubectl apply -f -";
    assert_excused("k8s/a.yaml", &secret, &[("deploy.sh", script)]);
    assert_eq!(faulty(&Project::with(&[("k8s/a.yaml", &web("1Gi")), ("deploy.sh", script)]), &[]), ["k8s/a.yaml"]);
}

#[test]
fn no_word_in_a_name_hides_a_slip() {
    for folder in ["custom-errors", "nginx-snippets", "expected", "patches", "patch-manager", "testdata", "templates"] {
        let file = format!("{folder}/web.yaml");
        let project = Project::with(&[(&file, &web("1Mi").replace("image:", "imgae:"))]);
        assert_eq!(faulty(&project, &[]), [file]);
    }
    assert_eq!(flagged(&Project::with(&[("patches/web.yaml", &part())]), &[]), NONE);
    assert_eq!(flagged(&Project::with(&[("custom-errors/web.yaml", &part())]), &[]), ["custom-errors/web.yaml"]);
}

#[test]
fn files_side_by_side_are_variants_unless_they_are_applied_together() {
    let project = Project::with(&[("k8s/large.yaml", &web("2Mi")), ("k8s/small.yaml", &web("1Mi"))]);
    assert_eq!(findings(&project, &[]), NONE);
    let repeat = ["warning duplicate-object k8s/small.yaml: k8s"];
    assert_eq!(findings(&project, &["k8s/small.yaml"]), repeat);
    project.write("README.md", "Run `kubectl apply -f k8s/`.");
    assert_eq!(findings(&project, &[]), repeat);
    let copied = Project::with(&[("web.yaml", &web("2Mi")), ("worker.yaml", &web("1Mi"))]);
    assert_eq!(findings(&copied, &[]), ["warning duplicate-object worker.yaml: ."]);
}

#[test]
fn a_large_object_is_fine_where_nobody_applies_it_on_the_clients_side() {
    let large = config_map("a", &format!("a: {}", "x".repeat(300_000)));
    let page = ("docs/install.md", "kubectl apply --server-side -f https://example.com/a.yaml");
    assert_excused("dist/a.yaml", &large, &[page]);
    let project = Project::with(&[("dist/a.yaml", &large), page, ("install.sh", "kubectl apply -f dist/a.yaml")]);
    assert_eq!(flagged(&project, &[]), ["dist/a.yaml"]);
}

#[test]
fn argo_applies_a_part_only_on_the_servers_side_and_without_validation() {
    for (options, is_fine) in
        [("ServerSideApply=true, Validate=false", true), ("ServerSideApply=true", false), ("Validate=false", false)]
    {
        let project = Project::with(&[("argo/app.yaml", &argo("dns", options)), ("dns/web.yaml", &part())]);
        assert_eq!(faulty(&project, &[]).is_empty(), is_fine, "{options}");
    }
}

#[test]
fn an_artifacts_path_is_found_through_its_generator() {
    let generator = |copies: &str| {
        let sources = "sources: [{alias: git, kind: GitRepository, name: flux-system}]";
        let spec = format!("spec: {{{sources}, artifacts: [{{name: bundle, copy: [{copies}]}}]}}");
        object("source.extensions.fluxcd.io/v1beta1", "ArtifactGenerator", "parts", &spec)
    };
    let copy = |from: &str, to: &str| format!("{{from: '@git/{from}', to: '@artifact/{to}'}}");
    for (copies, path, is_found) in [
        (copy("apps/**", "apps/"), "./apps/web", true),
        (copy("apps/web/**", ""), "./", true),
        (copy("apps/web/", "all/"), "./all/web", true),
        (format!("{}, {}", copy("other/**", "other/"), copy("apps/**", "all/")), "./all/web", true),
        (format!("{}, {}", copy("apps/web/**", ""), copy("other/**", "")), "./", false),
    ] {
        let variables = "postBuild: {substitute: {memory: 1Gi}}";
        let project = Project::with(&[
            ("cluster/parts.yaml", &generator(&copies)),
            ("cluster/apps.yaml", &flux(path, "kind: ExternalArtifact, name: bundle", variables)),
            ("apps/web/web.yaml", &web("${memory}")),
        ]);
        assert_eq!(faulty(&project, &[]) == ["apps/web/web.yaml"], is_found, "{copies}");
        assert_eq!(gaps(&project, &[]).is_empty(), is_found, "{copies}");
    }
}

#[test]
fn a_variable_that_flux_leaves_is_a_warning_unless_a_webhook_may_supply_it() {
    let project = Project::with(&[
        ("cluster/apps.yaml", &flux("./apps", "kind: GitRepository, name: flux-system", "")),
        ("apps/a.yaml", &config_map("'a-${team}', namespace: shop", "")),
    ]);
    assert_eq!(flagged(&project, &[]), ["apps/a.yaml"]);
    let rules = "spec: {rules: [{mutate: {patchStrategicMerge: {spec: {postBuild: {substitute: {team: a}}}}}}]}";
    project.write("apps/policy.yaml", object("kyverno.io/v1", "ClusterPolicy", "variables", rules));
    assert_eq!(flagged(&project, &[]), NONE);
}

#[test]
fn a_stand_in_excuses_a_missing_mapping_only_as_the_whole_value() {
    for (value, is_flagged) in [("$(LABELS)", false), ("app=$(NAME)", true), (r#"'{"app":"$(NAME)"}'"#, true)] {
        let manifest = object("v1", "ConfigMap", "a", &format!("data: {value}"));
        assert_eq!(
            flagged(&Project::with(&[("apps/a.yaml", &manifest)]), &[]).len(),
            usize::from(is_flagged),
            "{value}"
        );
    }
}

#[test]
fn an_api_that_the_project_turns_on_is_served() {
    let policy = object("admissionregistration.k8s.io/v1beta1", "MutatingAdmissionPolicyBinding", "a", "");
    let project = Project::with(&[("apps/policy.yaml", &policy)]);
    let is_flagged = || findings(&project, &["--kube-version", "1.34"]).iter().any(|it| it.contains("unserved"));
    assert!(is_flagged());
    project.write("talos/node.yaml", "extraArgs:\n  runtime-config: admissionregistration.k8s.io/v1beta1=true\n");
    assert!(!is_flagged());
}

#[test]
fn a_folder_that_is_commented_out_keeps_only_its_errors() {
    let budget = object("policy/v1", "PodDisruptionBudget", "web", "spec: {maxUnavailable: 0, selector: {}}");
    let project = Project::with(&[
        ("cluster/apps.yaml", &flux("./apps", "kind: GitRepository, name: flux-system", "")),
        ("apps/kustomization.yaml", "resources: [a.yaml]\n"),
        ("apps/a.yaml", &config_map("a, namespace: shop", "")),
        ("old/kustomization.yaml", "resources: [budget.yaml, web.yaml, bad.yaml]\n"),
        ("old/budget.yaml", &budget),
        ("old/web.yaml", &web("1Mi")),
        ("old/bad.yaml", &config_map("Bad_Name", "")),
    ]);
    assert_eq!(flagged(&project, &[]), ["old/bad.yaml", "old/budget.yaml"]);
    project.write("apps/kustomization.yaml", "resources:\n- a.yaml\n# - ../old\n");
    assert_eq!(flagged(&project, &[]), ["old/bad.yaml"]);
}

fn oven_definition(version: &str, trays: &str) -> String {
    let schema = format!("{{type: object, properties: {{trays: {{type: array, items: {{type: object}}, {trays}}}}}}}");
    let version = format!("{{name: {version}, served: true, storage: true, schema: {{openAPIV3Schema: {schema}}}}}");
    let names = "group: example.com, scope: Namespaced, names: {kind: Oven, plural: ovens}";
    let spec = format!("spec: {{{names}, versions: [{version}]}}");
    object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "ovens.example.com", &spec)
}

#[test]
fn a_list_that_keeps_unknown_fields_keeps_those_of_its_items() {
    let oven = object("example.com/v1", "Oven", "a", "trays: [{dough: rye}]");
    for (setting, is_fine) in [("x-kubernetes-preserve-unknown-fields: true", true), ("", false)] {
        let project = Project::with(&[("crd.yaml", &oven_definition("v1", setting)), ("oven.yaml", &oven)]);
        assert_eq!(flagged(&project, &[]).is_empty(), is_fine);
    }
}

#[test]
fn a_test_of_an_upgrade_may_use_a_version_that_only_the_current_definition_serves() {
    let project = Project::with(&[
        ("config/crd.yaml", &oven_definition("v2", "")),
        ("e2e/old.yaml", &oven_definition("v1", "")),
        ("e2e/oven.yaml", &object("example.com/v2", "Oven", "a", "")),
    ]);
    assert_eq!(faulty(&project, &[]), ["e2e/oven.yaml"]);
    project.write("e2e/chainsaw-test.yaml", chainsaw("{apply: {file: old.yaml}}, {apply: {file: oven.yaml}}"));
    assert_eq!(flagged(&project, &[]), NONE);
    project.write("e2e/oven.yaml", object("example.com/v3", "Oven", "a", ""));
    assert_eq!(faulty(&project, &[]), ["e2e/oven.yaml"]);
    project.write("e2e/oven.yaml", object("example.com/${VERSION}", "Oven", "a", ""));
    assert_eq!(flagged(&project, &[]), NONE);
}

#[test]
fn only_a_version_that_installs_nothing_is_the_base_of_a_bundle() {
    for (deployments, is_fine) in [("null", true), ("[{name: a}]", false)] {
        let spec = format!("spec: {{install: {{spec: {{deployments: {deployments}}}}}}}");
        let project = Project::with(&[
            ("kustomization.yaml", "resources: [version.yaml, web.yaml]"),
            ("version.yaml", &object("operators.coreos.com/v1alpha1", "ClusterServiceVersion", "a.v1", &spec)),
            ("web.yaml", &web_with("forTheBundle: true")),
        ]);
        assert_eq!(flagged(&project, &[]).is_empty(), is_fine);
    }
}

#[test]
fn a_group_of_openshift_needs_no_dns_name() {
    let is_fine = |version, name| {
        flagged(&Project::with(&[("a.yaml", &object(version, "Group", name, "spec: {}"))]), &[]).is_empty()
    };
    assert!(is_fine("user.openshift.io/v1", "night_shift"));
    assert!(!is_fine("user.openshift.io/v1", "'night:shift'"));
    assert!(!is_fine("example.com/v1", "night_shift"));
}

#[test]
fn a_command_lifts_the_load_restrictor_for_the_folder_that_it_names() {
    let project = Project::with(&[
        ("a/kustomization.yaml", "resources: [../shared/map.yaml]"),
        ("b/kustomization.yaml", "resources: [../shared/map.yaml]"),
        ("shared/map.yaml", &config_map("a", "")),
        ("Makefile", "all:\n\tkustomize build --load-restrictor=LoadRestrictionsNone a\n"),
    ]);
    assert_eq!(faulty(&project, &[]), ["b/kustomization.yaml"]);
    project.write("tasks.yml", "- command: '{{ kustomize }} build --load-restrictor LoadRestrictionsNone'\n");
    assert_eq!(faulty(&project, &[]), NONE);
}
