//! Which requests a rule meets, and how hard it strikes.

use super::*;

const DENIED: [&str; 1] = ["error admission 15"];
const PODS_DENIED: [&str; 1] = ["error controller 15"];

fn not_latest() -> String {
    policy(&format!("{PODS}, {NOT_LATEST}"))
}

fn matching(filters: &str) -> Vec<String> {
    verdicts(&policy(&format!("{filters}, {NOT_LATEST}")))
}

#[test]
fn the_action_sets_the_severity() {
    let with = |spec: &str| verdicts(&policy_with(spec, &format!("{PODS}, {NOT_LATEST}")));
    assert_eq!(with(""), ["note admission 15"]);
    assert_eq!(with("validationFailureAction: enforce"), DENIED);
    assert_eq!(with("validationFailureAction: Enforce, admission: false"), ["note admission 15"]);
    assert_eq!(with("validationFailureActionOverrides: [{action: Enforce, namespaces: ['sh*']}]"), DENIED);
    assert_eq!(
        with("validationFailureActionOverrides: [{action: Enforce, namespaces: [other]}]"),
        ["note admission 15"]
    );
    let own = NOT_LATEST.replace("{pattern", "{failureAction: Enforce, pattern");
    assert_eq!(verdicts(&policy_with("validationFailureAction: Audit", &format!("{PODS}, {own}"))), DENIED);
}

#[test]
fn match_and_exclude_pick_the_requests() {
    assert_eq!(matching("match: {resources: {kinds: [Pod], namespaces: ['s*']}}"), DENIED);
    assert_eq!(matching("match: {all: [{resources: {kinds: [Pod]}}, {resources: {namespaces: [other]}}]}"), NONE);
    assert_eq!(matching("match: {resources: {kinds: [Pod], operations: [DELETE]}}"), NONE);
    assert_eq!(matching("match: {resources: {kinds: [Pod/exec]}}"), NONE);
    assert_eq!(matching(&format!("{PODS}, exclude: {{any: [{{resources: {{namespaces: [shop]}}}}]}}")), NONE);
    assert_eq!(matching(&format!("{PODS}, exclude: {{any: [{{resources: {{namespaces: [other]}}}}]}}")), DENIED);
    assert_eq!(matching(&format!("{PODS}, exclude: {{any: [{{clusterRoles: [cluster-admin]}}]}}")), ["unjudged"]);
    let unless_web =
        "preconditions: [{key: '{{ request.object.metadata.labels.app }}', operator: NotEquals, value: web}]";
    assert_eq!(matching(&format!("{PODS}, {unless_web}")), NONE);
}

#[test]
fn a_namespace_selector_needs_the_namespace() {
    let rule = policy(&format!(
        "match: {{resources: {{kinds: [Pod], namespaceSelector: {{matchLabels: {{tier: 'p*'}}}}}}}}, {NOT_LATEST}"
    ));
    let with = |tier| {
        verdicts(&format!(
            "{rule}---\napiVersion: v1\nkind: Namespace\nmetadata: {{name: shop, labels: {{tier: {tier}}}}}"
        ))
    };
    assert_eq!(verdicts(&rule), ["unjudged"]);
    assert_eq!(with("prod"), DENIED);
    assert_eq!(with("test"), NONE);
}

#[test]
fn a_namespaced_policy_stays_in_its_namespace() {
    let within = |name| {
        not_latest().replace("ClusterPolicy", "Policy").replace("{name: p}", &format!("{{name: p, namespace: {name}}}"))
    };
    assert_eq!(verdicts(&within("shop")), DENIED);
    assert_eq!(verdicts(&within("other")), NONE);
}

#[test]
fn a_rule_that_is_not_generated_for_the_controller_meets_its_pods() {
    assert_eq!(matching("match: {resources: {kinds: [Pod], selector: {matchLabels: {app: web}}}}"), PODS_DENIED);
    assert_eq!(matching("match: {resources: {kinds: [Pod], selector: {matchLabels: {app: api}}}}"), NONE);
    assert_eq!(matching("match: {resources: {kinds: [Pod], names: ['web-*']}}"), PODS_DENIED);
    assert_eq!(matching("match: {resources: {kinds: [Pod], names: ['api-*', web]}}"), NONE);
    assert_eq!(matching("match: {resources: {kinds: [v1/Pod]}}"), PODS_DENIED);
    let annotated = "{name: p, annotations: {pod-policies.kyverno.io/autogen-controllers: none}}";
    assert_eq!(verdicts(&not_latest().replace("{name: p}", annotated)), PODS_DENIED);
}

#[test]
fn a_cron_job_is_judged_by_its_template() {
    let job = "apiVersion: batch/v1\nkind: CronJob\nmetadata: {name: a, namespace: shop}\nspec:\n  schedule: '@daily'\n  \
               jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [\n    {name: a, image: 'a:latest'}]}}}}\n";
    let each = "validate: {foreach: [{list: request.object.spec.containers, pattern: {image: '!*:latest'}}]}";
    for rule in [NOT_LATEST, each] {
        assert_eq!(verdicts_of(&policy(&format!("{PODS}, {rule}")), job, &[]), ["error admission 7"]);
    }
}

#[test]
fn an_exception_must_cover_the_controller_and_its_pods() {
    let with = |rules: &str, kinds: &str| {
        verdicts(&format!(
            "{}---\napiVersion: kyverno.io/v2\nkind: PolicyException\nmetadata: {{name: e, namespace: policy}}\nspec:\n  \
             exceptions: [{{policyName: p, ruleNames: [{rules}]}}]\n  \
             match: {{any: [{{resources: {{kinds: [{kinds}], names: ['web*']}}}}]}}",
            not_latest()
        ))
    };
    assert_eq!(with("r, autogen-r", "Pod, Deployment"), NONE);
    assert_eq!(with("r", "Pod, Deployment"), DENIED);
    assert_eq!(with("'*'", "Deployment"), PODS_DENIED);
}

#[test]
fn kyvernos_own_settings_keep_requests_from_it() {
    let within = |cluster: &str, namespace| verdicts_of(cluster, &DEPLOYMENT.replace("shop", namespace), &[]);
    assert_eq!(within(&not_latest(), "kube-system"), NONE);
    assert_eq!(within(&not_latest(), "kyverno"), NONE);
    let configured = |data| {
        format!(
            "{}---\napiVersion: v1\nkind: ConfigMap\nmetadata: {{name: kyverno, namespace: policy}}\ndata: {data}",
            not_latest()
        )
    };
    assert_eq!(within(&configured("{resourceFilters: '[Event,*,*] [*/*,shop,*]'}"), "shop"), NONE);
    assert_eq!(within(&configured("{resourceFilters: '[Event,*,*]'}"), "kube-system"), DENIED);
    assert_eq!(within(&configured("{resourceFilters: '', excludeUsernames: ci}"), "shop"), ["warning admission 15"]);
    let selector = r#"{"namespaceSelector":{"matchExpressions":[{"key":"kubernetes.io/metadata.name","operator":"NotIn","values":["shop"]}]}}"#;
    assert_eq!(within(&configured(&format!("{{resourceFilters: '', webhooks: '{selector}'}}")), "shop"), NONE);
}

#[test]
fn an_update_may_keep_an_old_violation_but_a_new_pod_may_not() {
    let changed = DEPLOYMENT.replace("2Gi", "3Gi");
    assert_eq!(verdicts_of(&format!("{}---\n{DEPLOYMENT}", not_latest()), &changed, &[]), PODS_DENIED);
    assert_eq!(
        verdicts_of(&format!("{}---\n{}", not_latest(), DEPLOYMENT.replace("latest", "1")), &changed, &[]),
        DENIED
    );
    let labelled = |more| {
        policy(&format!(
            "match: {{resources: {{kinds: [Deployment]}}}}, validate: {{{more} pattern: {{metadata: {{labels: {{team: '?*'}}}}}}}}"
        ))
    };
    assert_eq!(verdicts_of(&format!("{}---\n{DEPLOYMENT}", labelled("")), &changed, &[]), ["note admission 3"]);
    let strict = labelled("allowExistingViolations: false,");
    assert_eq!(verdicts_of(&format!("{strict}---\n{DEPLOYMENT}"), &changed, &[]), ["error admission 3"]);
}

#[test]
fn only_the_first_rule_that_applies_counts_under_apply_one() {
    let rules = format!(
        "{PODS}, validate: {{pattern: {{spec: {{containers: [{{name: '?*'}}]}}}}}}}}, {{name: s, {PODS}, {NOT_LATEST}"
    );
    assert_eq!(verdicts(&policy(&rules)), DENIED);
    assert_eq!(verdicts(&policy_with("validationFailureAction: Enforce, applyRules: One", &rules)), NONE);
}

#[test]
fn a_mutation_that_may_change_the_judged_field_leaves_a_warning() {
    let with = |patch: &str| {
        let rule = format!(
            "{PODS}, context: [{{name: live, apiCall: {{urlPath: /a}}}}], mutate: {{patchStrategicMerge: {patch}}}"
        );
        verdicts(&(not_latest() + &policy(&rule).replace("{name: p}", "{name: m}")))
    };
    assert_eq!(with("{spec: {containers: [{(name): '*', image: '{{ live }}'}]}}"), ["warning admission 15"]);
    assert_eq!(with("{metadata: {labels: {team: '{{ live }}'}}}"), DENIED);
}

#[test]
fn a_policy_of_the_same_cluster_counts() {
    let files = [
        ("kustomization.yaml", "resources: [app.yaml, policy.yaml]"),
        ("app.yaml", DEPLOYMENT),
        ("policy.yaml", &not_latest()),
    ];
    let found = Project::with(&files).diagnostics(&["."]);
    let denials: Vec<_> = found.iter().filter(|finding| finding["rule"] == "policy-denial").collect();
    assert_eq!(denials.iter().map(|denial| text(denial, "severity")).collect::<Vec<_>>(), ["error"]);
}

#[test]
fn a_patch_that_mends_the_object_clears_it() {
    let limited = "validate: {pattern: {spec: {containers: [{resources: {limits: {cpu: '?*'}}}]}}}";
    let with = |validate: &str, mutate: &str| {
        let mutating = policy(&format!("{PODS}, mutate: {{{mutate}}}")).replace("{name: p}", "{name: m}");
        verdicts(&(policy(&format!("{PODS}, {validate}")) + &mutating))
    };
    let merge = |picks| {
        format!("patchStrategicMerge: {{spec: {{containers: [{{{picks}, resources: {{limits: {{+(cpu): 1}}}}}}]}}}}")
    };
    assert_eq!(with(limited, &merge("(name): '*'")), NONE);
    assert_eq!(with(limited, &merge("(name): web")), ["warning admission 13"]);
    let each =
        format!("foreach: [{{list: 'request.object.spec.containers[]', {}}}]", merge("name: '{{ element.name }}'"));
    assert_eq!(with(limited, &each), NONE);
    let unprivileged =
        "patchStrategicMerge: {spec: {containers: [{(name): '*', securityContext: {privileged: false}}]}}";
    assert_eq!(with("validate: {podSecurity: {level: baseline}}", unprivileged), NONE);

    let of_deployments = "match: {resources: {kinds: [Deployment]}}";
    let labelled =
        policy(&format!("{of_deployments}, validate: {{pattern: {{metadata: {{labels: {{a/team: '?*'}}}}}}}}"));
    let adding = |key| {
        let patch = format!("mutate: {{patchesJson6902: '[{{op: add, path: /metadata/labels/{key}, value: x}}]'}}");
        verdicts(&(policy(&format!("{of_deployments}, {patch}")).replace("{name: p}", "{name: m}") + &labelled))
    };
    assert_eq!(adding("a~1team"), NONE);
    assert_eq!(adding("owner"), ["error admission 3"]);
}
