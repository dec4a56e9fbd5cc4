//! Policies in CEL.

use super::*;

fn validating(resource: &str, spec: &str) -> String {
    format!(
        "---\napiVersion: policies.kyverno.io/v1alpha1\nkind: ValidatingPolicy\nmetadata: {{name: p}}\nspec:\n  \
         matchConstraints: {{resourceRules: [{{operations: [CREATE], apiVersions: [v1], {resource}}}]}}\n  {spec}\n"
    )
}

fn of_pods(expression: &str, more: &str) -> String {
    validating(
        "apiGroups: [''], resources: [pods]",
        &format!("validations: [{{expression: \"{expression}\"}}]\n  {more}"),
    )
}

const TAGGED: &str = "object.spec.containers.all(c, image(c.image).tag() != 'latest')";

#[test]
fn actions_conditions_and_controllers_are_heeded() {
    assert_eq!(verdicts(&of_pods(TAGGED, "")), ["error admission 15"]);
    assert_eq!(verdicts(&of_pods(TAGGED, "validationActions: [Warn]")), ["warning admission 15"]);
    assert_eq!(verdicts(&of_pods(TAGGED, "validationActions: [Audit]")), ["note admission 15"]);
    assert_eq!(verdicts(&of_pods(TAGGED, "autogen: {podControllers: {controllers: [jobs]}}")), ["error controller 15"]);
    let elsewhere = "matchConditions: [{name: c, expression: \"object.metadata.namespace != 'shop'\"}]";
    assert_eq!(verdicts(&of_pods(TAGGED, elsewhere)), NONE);
    let namespaced = |name| {
        of_pods(TAGGED, "")
            .replace("kind: V", "kind: NamespacedV")
            .replace("{name: p}", &format!("{{name: p, namespace: {name}}}"))
    };
    assert_eq!((verdicts(&namespaced("shop")).len(), verdicts(&namespaced("other")).len()), (1, 0));
}

#[test]
fn kyvernos_functions_are_known_and_its_live_calls_are_not() {
    let holds = "image('nginx').repository() == 'library/nginx' && isImage('a/b:1') && json.unmarshal('[1]')[0] == 1 \
                 && yaml.parse('a: b').a == 'b' && cel.bind(n, 2, n * n == 4) && namespaceObject.metadata.name == 'shop' \
                 && object.spec.absent.orValue(true)";
    assert_eq!(verdicts(&of_pods(holds, "")), NONE);
    assert!(verdicts(&of_pods(&format!("!({holds})"), ""))[0].starts_with("error admission"));
    assert!(verdicts(&of_pods("true && object.spec", ""))[0].starts_with("error admission"));
    for live in
        ["resource.List('v1', 'pods', '').items.size() < 9", "http.Get('a').ok", "image.GetMetadata('a').digest != ''"]
    {
        assert_eq!(verdicts(&of_pods(live, "")), ["unjudged"]);
    }
}

#[test]
fn an_exception_lifts_the_policy_or_allows_some_values() {
    let with = |expression: &str, spec: &str| {
        verdicts(&format!(
            "{}---\napiVersion: policies.kyverno.io/v1alpha1\nkind: PolicyException\nmetadata: {{name: e, namespace: policy}}\n\
             spec: {{policyRefs: [{{name: p, kind: ValidatingPolicy}}], {spec}}}",
            of_pods(expression, "")
        ))
    };
    let within =
        |name| format!("matchConditions: [{{name: c, expression: \"object.metadata.namespace == '{name}'\"}}]");
    assert_eq!(with(TAGGED, &within("shop")), NONE);
    assert_eq!(with(TAGGED, &within("other")), ["error admission 15"]);
    let allowing = "object.spec.containers.all(c, c.image in exceptions.allowedImages || !c.image.endsWith('latest'))";
    assert_eq!(with(allowing, "images: ['team/web:latest']"), NONE);
    assert_eq!(with(allowing, "images: ['team/api:latest']"), ["error admission 15"]);
}

#[test]
fn a_role_without_rules_has_them_as_null() {
    let role = "apiVersion: rbac.authorization.k8s.io/v1\nkind: Role\nmetadata: {name: a, namespace: shop}\n";
    let spec = "validations: [{expression: 'object.rules == null || object.rules.size() < 1'}]";
    let cluster = validating("apiGroups: [rbac.authorization.k8s.io], resources: [roles]", spec);
    assert_eq!(verdicts_of(&cluster, role, &[]), NONE);
    let with_rule = format!("{role}rules: [{{apiGroups: [''], resources: [pods], verbs: [get]}}]\n");
    assert_eq!(verdicts_of(&cluster, &with_rule, &[]), ["error admission 4"]);
}

#[test]
fn a_custom_resource_is_matched_without_its_crd() {
    let proxy = "apiVersion: example.com/v1\nkind: Proxy\nmetadata: {name: a, namespace: shop}\nspec:\n  size: 9\n";
    let with = |resource, expression| {
        let spec = format!("validations: [{{expression: '{expression}'}}]");
        verdicts_of(&validating(&format!("apiGroups: [example.com], resources: [{resource}]"), &spec), proxy, &[])
    };
    assert_eq!(with("proxies", "object.spec.size < 5"), ["error admission 5"]);
    assert_eq!(with("proxies", "has(object.spec.mode)"), ["warning admission 4"]);
    assert_eq!(with("routers", "object.spec.size < 5"), NONE);
}

#[test]
fn an_expression_of_a_crd_or_a_rule_must_parse() {
    let definition = |rule: &str| {
        format!(
            "apiVersion: apiextensions.k8s.io/v1\nkind: CustomResourceDefinition\nmetadata: {{name: things.example.com}}\n\
             spec:\n  group: example.com\n  scope: Cluster\n  names: {{plural: things, kind: Thing}}\n  versions:\n  \
             - {{name: v1, served: true, storage: true, schema: {{openAPIV3Schema: {{type: object, properties: {{\n      \
             default: {{type: integer, x-kubernetes-validations: [{{rule: '{rule}'}}]}}}}}}}}}}\n"
        )
    };
    let classic =
        |rule: &str| policy(&format!("{PODS}, validate: {{cel: {{expressions: [{{expression: '{rule}'}}]}}}}"));
    let lines = |text: String| -> Vec<Value> {
        let found = Project::with(&[("a.yaml", &text)]).diagnostics(&["a.yaml"]);
        found
            .iter()
            .filter(|finding| finding["rule"] == "invalid-expression")
            .map(|finding| finding["location"]["line"].clone())
            .collect()
    };
    assert_eq!((lines(definition("self > (1")), lines(definition("self > -1.5e0"))), (vec![10.into()], Vec::new()));
    assert_eq!((lines(classic("1 +")), lines(classic("true"))), (vec![5.into()], Vec::new()));
}
