//! What the rules of a ClusterPolicy make of an object that they match.

use super::*;

fn validate(body: &str) -> Vec<String> {
    verdicts(&policy(&format!("{PODS}, validate: {{{body}}}")))
}

fn containers(pattern: &str) -> Vec<String> {
    validate(&format!("pattern: {{spec: {{containers: [{{{pattern}}}]}}}}"))
}

fn denies(key: &str, operator: &str, value: &str) -> bool {
    let found = validate(&format!("deny: {{conditions: [{{key: {key}, operator: {operator}, value: {value}}}]}}"));
    assert!(found.iter().all(|verdict| verdict.starts_with("error admission")), "{found:?}");
    !found.is_empty()
}

#[test]
fn a_pattern_compares_texts_quantities_and_defaults() {
    assert_eq!(containers("image: 'example.com/* | team/*', imagePullPolicy: '?*'"), NONE);
    assert_eq!(containers("image: 'example.com/*'"), ["error admission 15"]);
    assert_eq!(containers("resources: {limits: {memory: '>=64Mi & <=2048Mi'}}"), NONE);
    assert_eq!(containers("resources: {limits: {memory: 1Mi-1Gi}}"), ["error admission 16"]);
    assert_eq!(containers("resources: {limits: {cpu: '?*'}}"), ["error admission 13"]);
}

#[test]
fn anchors_make_parts_of_a_pattern_conditional() {
    assert_eq!(containers("(name): proxy, image: 'example.com/*'"), NONE);
    assert_eq!(containers("(name): web, image: 'example.com/*'"), ["error admission 15"]);
    assert_eq!(containers("=(securityContext): {=(runAsUser): '>0'}"), NONE);
    assert_eq!(containers("=(securityContext): {X(privileged): 'null'}"), ["error admission 18"]);
    assert_eq!(validate("pattern: {spec: {^(containers): [{name: web}]}}"), NONE);
    assert_eq!(validate("pattern: {spec: {^(containers): [{name: agent}]}}"), ["error admission 10"]);
    let global =
        |image| validate(&format!("pattern: {{spec: {{containers: [{{<(image): '{image}'}}], hostname: '?*'}}}}"));
    assert_eq!((global("other/*").len(), global("team/*").len()), (0, 1));
    assert_eq!(validate("pattern: {metadata: {labels: {'a*': web}}}"), NONE);
    assert_eq!(validate("pattern: {metadata: {labels: {'X(a*)': '*'}}}"), ["error admission 8"]);
}

#[test]
fn one_of_several_patterns_is_enough() {
    let either =
        |name| validate(&format!("anyPattern: [{{spec: {{hostname: a}}}}, {{metadata: {{labels: {{app: {name}}}}}}}]"));
    assert_eq!((either("web"), either("api")), (Vec::new(), vec!["error admission 8".to_owned()]));
}

#[test]
fn a_pattern_may_hold_variables_and_references() {
    assert_eq!(validate("pattern: {metadata: {labels: {app: '{{ request.object.spec.containers[1].name }}'}}}"), NONE);
    assert_eq!(containers("resources: {limits: {memory: '$(<=./../../../x)'}}, =(x): 1Gi"), ["error admission 16"]);
}

#[test]
fn operators_compare_as_kyvernos_do() {
    for (key, operator, value, holds) in [
        ("abc", "Equals", "'a*'", true),
        ("1Gi", "Equals", "1024Mi", true),
        ("1h", "NotEquals", "3600", false),
        ("'true'", "Equals", "true", false),
        ("2", "GreaterThan", "'1.5'", true),
        ("1.10.0", "GreaterThanOrEquals", "1.9.0", true),
        ("90m", "DurationLessThan", "1h", false),
        ("[a, b]", "AnyIn", "[b, c]", true),
        ("[a, b]", "AllIn", "[b, c]", false),
        ("[a, b]", "AnyNotIn", "['?']", false),
        ("[]", "AllNotIn", "[a]", true),
        ("[80, 9000]", "AnyNotIn", "1-1024", true),
        ("a", "In", r#"'["a"]'"#, true),
        ("a", "AnyNotIn", "null", false),
    ] {
        assert_eq!(denies(key, operator, value), holds, "{key} {operator} {value}");
    }
}

#[test]
fn a_denial_points_at_the_item_for_which_it_holds() {
    let deny = "deny: {conditions: {all: [{key: '{{ images.containers.*.registry }}', operator: AnyNotIn, value: [example.com]}]}}";
    assert_eq!(validate(deny), ["error admission 15"]);
    assert_eq!(validate(&deny.replace("[example.com]", "[example.com, docker.io]")), NONE);
}

#[test]
fn a_loop_has_its_own_context_preconditions_and_message() {
    let rule = |most: &str| {
        policy(&format!(
            "{PODS}, context: [{{name: most, variable: {{jmesPath: request.object.metadata.labels.most, default: {most}}}}}], \
             validate: {{message: '{{{{ element.name }}}} takes {{{{ limit }}}}', foreach: [{{\
             list: 'request.object.spec.[initContainers, containers][]', \
             context: [{{name: limit, variable: {{jmesPath: element.resources.limits.memory}}}}], \
             preconditions: {{all: [{{key: '{{{{ elementIndex }}}}', operator: GreaterThan, value: 0}}]}}, \
             deny: {{conditions: {{any: [{{key: '{{{{ limit }}}}', operator: GreaterThan, value: '{{{{ most }}}}'}}]}}}}}}]}}"
        ))
    };
    assert_eq!(verdicts(&rule("1Mi")), ["error admission 16"]);
    assert_eq!(verdicts(&rule("2Gi")), NONE);
    let report = run(&rule("1Mi"), DEPLOYMENT, &[]);
    assert_eq!(denials_in(&report)[0]["message"], "rule r of ClusterPolicy p denies Deployment web: web takes 2Gi");
}

#[test]
fn what_needs_the_cluster_is_counted_and_never_denied() {
    let reading = |source: &str| {
        let deny = "validate: {deny: {conditions: [{key: '{{ found.data.mode }}', operator: Equals, value: strict}]}}";
        policy(&format!("{PODS}, context: [{{name: found, {source}}}], {deny}"))
    };
    let from_map = reading("configMap: {name: rules, namespace: policy}");
    for cluster in [&reading("apiCall: {urlPath: /api/v1/nodes}"), &reading("imageRegistry: {reference: a}"), &from_map]
    {
        assert_eq!(verdicts(cluster), ["unjudged"]);
    }
    let map =
        "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: rules, namespace: policy}\ndata: {mode: strict}\n";
    assert_eq!(verdicts(&(from_map + map)), ["error admission 3"]);
    assert_eq!(verdicts(&policy(&format!("{PODS}, verifyImages: [{{imageReferences: ['*']}}]"))), ["unjudged"]);
    let later = DEPLOYMENT.replace("web:latest", "web:${TAG}");
    assert_eq!(verdicts_of(&policy(&format!("{PODS}, {NOT_LATEST}")), &later, &[]), ["unjudged"]);
}

#[test]
fn a_query_that_fails_warns_unless_failures_are_ignored() {
    let rule = format!(
        "{PODS}, validate: {{deny: {{conditions: [{{key: '{{{{ request.object.spec.os.name }}}}', operator: Equals, value: a}}]}}}}"
    );
    assert_eq!(verdicts(&policy(&rule)), ["warning admission 9"]);
    assert_eq!(verdicts(&policy_with("validationFailureAction: Enforce, failurePolicy: Ignore", &rule)), NONE);
}

#[test]
fn pod_security_heeds_its_exclusions() {
    let baseline =
        |exclude: &str| validate(&format!("podSecurity: {{level: baseline, version: latest, exclude: [{exclude}]}}"));
    assert_eq!(baseline(""), ["error admission 18"]);
    assert_eq!(baseline("{controlName: Privileged Containers, images: ['team/*']}"), NONE);
    assert_eq!(baseline("{controlName: Privileged Containers, images: ['example.com/*']}"), ["error admission 18"]);
    let field = "controlName: Privileged Containers, images: ['*'], restrictedField: 'spec.containers[*].securityContext.privileged'";
    assert_eq!(baseline(&format!("{{{field}, values: ['true']}}")), NONE);
    assert_eq!(baseline(&format!("{{{field}, values: ['false']}}")), ["error admission 18"]);
}

#[test]
fn an_absent_field_of_a_kind_with_unknown_defaults_only_warns() {
    let thing = "apiVersion: example.com/v1\nkind: Thing\nmetadata: {name: a, namespace: shop}\nspec:\n  size: 9\n";
    let with = |pattern| {
        let rule = format!("match: {{resources: {{kinds: [example.com/v1/Thing]}}}}, validate: {{pattern: {pattern}}}");
        verdicts_of(&policy(&rule), thing, &[])
    };
    assert_eq!(with("{spec: {size: '<5'}}"), ["error admission 5"]);
    assert_eq!(with("{metadata: {labels: {team: '?*'}}}"), ["error admission 3"]);
    assert_eq!(with("{spec: {mode: safe}}"), ["warning admission 4"]);
}

#[test]
fn a_message_never_holds_a_value_of_a_secret() {
    let secret =
        "apiVersion: v1\nkind: Secret\nmetadata: {name: a, namespace: shop}\nstringData: {key: open-sesame-42}\n";
    let rule = "match: {resources: {kinds: [Secret]}}, \
                validate: {message: '{{ to_upper(base64_decode(request.object.data.key)) }}', deny: {}}";
    let report = run(&policy(rule), secret, &[]);
    assert_eq!(denials_in(&report).len(), 1);
    assert!(!report.to_string().to_lowercase().contains("sesame"), "{report}");
}

#[test]
fn what_the_server_may_add_to_metadata_hides_no_other_key() {
    let lacks = |key| {
        let condition = format!("{{key: {key}, operator: AnyNotIn, value: '{{{{ keys(request.object.metadata) }}}}'}}");
        verdicts(&policy(&format!(
            "match: {{resources: {{kinds: [Deployment]}}}}, validate: {{deny: {{conditions: [{condition}]}}}}"
        )))
    };
    assert_eq!(lacks("ownerReferences"), ["error admission 3"]);
    assert_eq!(lacks("namespace"), NONE);
    assert_eq!(lacks("uid"), ["unjudged"]);
}

#[test]
fn a_rule_that_never_ends_is_an_error_of_its_own() {
    let pattern = format!("validate: {{pattern: {{spec: '{{{{ request{} }}}}'}}}}", " | [@, @]".repeat(40));
    let report = run(&policy(&format!("{PODS}, {pattern}")), DEPLOYMENT, &[]);
    let errors = report["diagnostics"].as_array().unwrap().iter().filter(|finding| finding["severity"] == "error");
    assert_eq!(errors.map(|error| text(error, "rule")).collect::<Vec<_>>(), ["past-limit"]);
}
