//! Puts a request before every rule that matches it.

use std::cell::OnceCell;

use serde_json::json;

use super::expressions::{self, Expressions};
use super::jmespath::Queries;
use super::matching::selects_namespace;
use super::pod_security::{self, Standards};
use super::policies::{Form, Policies, Purpose, Rule};
use super::subject::Subject;
use super::validate::Validation;
use super::values::{all, any, items, matches, unknown, words};
use super::verdict::{Breach, Doubt, Verdict};
use super::{conditions, exceptions, names};
use crate::diagnostic::Severity;
use crate::index::Index;
use crate::model::{Object, Workload};
use crate::predict::policy::request::{Inputs, Request};
use crate::schema::cel::{Budget, Failure, Limit, Outcome};
use crate::yaml::Node;

pub struct Denial<'j> {
    /// By the rule's action.
    pub severity: Severity,
    pub breach: Breach,
    /// What may keep the request from Kyverno's policies.
    pub settings: Option<&'j Object>,
}

pub enum Ruling<'j> {
    Denied(Denial<'j>),
    Unknown(String),
    OutOfSteps,
}

pub struct Hearing<'j> {
    pub policy: &'j Object,
    /// Empty for a policy in CEL.
    pub rule_name: &'j str,
    pub rule: &'j Node,
    pub ruling: Ruling<'j>,
}

/// For the requests of one object: its own, then that for its Pods.
pub struct Judge<'j, 'a> {
    policies: &'j Policies,
    unit: &'j Index<'a>,
    standards: Standards,
    /// What these rules said of the controller need not be said of its Pods.
    heard: Vec<&'j Rule>,
}

impl<'j, 'a> Judge<'j, 'a> {
    pub fn new(policies: &'j Policies, unit: &'j Index<'a>, standards: Standards) -> Self {
        Self { policies, unit, standards, heard: Vec::new() }
    }

    /// The rules that do not let the request pass.
    pub fn hear(&mut self, request: &Request<'a>, inputs: &OnceCell<Inputs>) -> Vec<Hearing<'j>> {
        let (unit, mut forms) = (self.unit, self.policies.forms(request));
        forms.retain(|form| {
            form.rule.purpose != Purpose::Mutate && !self.heard.iter().any(|rule| std::ptr::eq(*rule, form.rule))
        });
        let Some(settings) = self.policies.settings.as_ref().filter(|_| !forms.is_empty()) else { return Vec::new() };
        let inputs = inputs.get_or_init(|| Inputs::new(request, unit));
        let (node, old) = (&inputs.object.node, inputs.old.as_ref().map(|old| &old.node));
        let (queries, registry) = (unit.world.memo(Queries::default), settings.registry.as_str());
        let subject = Subject { request, unit, inputs, node, old, queries, registry };
        let is_admitted = settings.admit_to_policies(&subject);

        // Under `applyRules: One`, the policy that has had its rule, or may have.
        let mut settled: Option<(&Object, Outcome<bool>)> = None;
        let mut rulings = Vec::new();
        for form in forms {
            let (rule, policy, budget) = (form.rule, unit.object(form.rule.policy), Budget::default());
            let is_open = settled
                .as_ref()
                .filter(|(earlier, _)| earlier.id == policy.id)
                .map_or(Ok(true), |(_, open)| open.clone());
            let verdict = match all([is_admitted.clone(), is_open, form.applies(&subject)]) {
                Ok(false) => continue,
                Ok(true) => self.verdict(form, &subject, &budget),
                // What passes in any case leaves nothing open.
                Err(failure) => self.verdict(form, &subject, &budget).and_then(|verdict| match verdict {
                    Verdict::Skipped => Ok(verdict),
                    Verdict::Passes if !applies_one(policy) => Ok(verdict),
                    _ => Err(failure),
                }),
            };
            if applies_one(policy) && !matches!(verdict, Ok(Verdict::Skipped)) {
                settled = Some((policy, verdict.as_ref().map(|_| false).map_err(Failure::clone)));
            }
            let ruling = match verdict {
                Ok(Verdict::Passes | Verdict::Skipped) => continue,
                Ok(Verdict::Fails(breach)) => {
                    // The rule then meets the controller's next Pod, which is new.
                    let has_pods = Request::all(request.object, unit).any(|next| next.pod_of.is_some());
                    let is_ignored = breach.is_error && ignores_errors(policy);
                    if is_ignored || (breach.doubt == Some(Doubt::Existing) && form.is_generated() && has_pods) {
                        continue;
                    }
                    self.heard.push(rule);
                    let settings = settings.undecided.map(|id| unit.object(id));
                    Ruling::Denied(Denial { severity: severity(form, policy, &subject), breach, settings })
                }
                Err(_) if budget.passed.get() == Some(Limit::Steps) => Ruling::OutOfSteps,
                Err(Failure::Unknown(reason) | Failure::Error(reason)) => Ruling::Unknown(reason),
            };
            rulings.push(Hearing { policy, rule_name: &rule.name, rule: &rule.written, ruling });
        }
        rulings
    }

    fn verdict(&self, form: Form, subject: &Subject, budget: &Budget) -> Outcome<Verdict> {
        if form.rule.constraints.is_some() {
            return self.of_policy_in_cel(form, subject, budget);
        }
        let spec = self.unit.object(form.rule.policy).node.get("spec");
        let webhook = spec.and_then(|spec| spec.get("webhookConfiguration"));
        if !expressions::hold(webhook.map_or(&[][..], |webhook| items(webhook, "matchConditions")), subject, budget)? {
            return Ok(Verdict::Skipped);
        }
        let verdict = self.of_rule(form, subject, Some(subject.request.object), budget)?;
        let (Verdict::Fails(breach), Some(validate)) = (&verdict, form.node.get("validate")) else {
            return Ok(verdict);
        };
        let allows_existing = validate.get("allowExistingViolations").and_then(Node::as_bool) != Some(false)
            && validate.get("cel").is_none()
            && !breach.is_error;
        let failed_before = |before: Subject| {
            form.applies(&before) != Ok(false)
                && !matches!(
                    self.of_rule(form, &before, subject.request.old, budget),
                    Ok(Verdict::Passes | Verdict::Skipped)
                )
        };
        Ok(match verdict {
            Verdict::Fails(breach) if allows_existing && subject.before().is_some_and(failed_before) => {
                Verdict::Fails(Breach { doubt: Some(Doubt::Existing), ..breach })
            }
            verdict => verdict,
        })
    }

    /// `written` is what the subject was made from.
    fn of_rule(&self, form: Form, subject: &Subject, written: Option<&Object>, budget: &Budget) -> Outcome<Verdict> {
        let (rule, mut context) = (form.node, names::context_for(form.node, subject, budget));
        names::load(rule, subject, &mut context);
        let is_wanted = conditions::hold(rule.get("preconditions"), &mut context);
        if is_wanted == Ok(false) {
            return Ok(Verdict::Skipped);
        }
        let Some(validate) = rule.get("validate") else { return unknown("it asks a registry") };
        let exceptions = exceptions::matching(self.policies, form, subject, Some(&mut context), budget);
        let standards = validate.get("podSecurity");
        let is_whole = |exception: &&Node| standards.is_none() || items(exception, "podSecurity").is_empty();
        if exceptions.as_ref().is_ok_and(|exceptions| exceptions.iter().any(is_whole)) {
            return Ok(Verdict::Skipped);
        }
        let verdict = match (&is_wanted, standards, validate.get("cel")) {
            (Err(failure @ Failure::Error(_)), ..) => Err(failure.clone()),
            (_, Some(wanted), _) => {
                let excepted = exceptions.iter().flatten().flat_map(|exception| items(exception, "podSecurity"));
                let excepted: Vec<Node> = excepted.cloned().collect();
                pod_security::check(wanted, &excepted, written.and_then(Workload::of), subject, self.standards)
            }
            (.., Some(cel)) => expressions::check_rule(rule, cel, subject, budget),
            _ => Validation { form, subject }.run(validate, &mut context),
        };
        let mut breach = match verdict {
            Ok(Verdict::Fails(breach)) => breach,
            Err(Failure::Error(error)) => {
                let remedy = "give the object what the rule reads, or give the variable a default with `||`".into();
                let clause = rule.entry("name").map_or(rule.span(), |name| name.span());
                let breach = Breach::new(clause, remedy, context.reads.last().into_iter().copied().collect());
                Breach {
                    reason: format!("it fails with an error: {error}"),
                    is_error: true,
                    doubt: Some(Doubt::Error),
                    ..breach
                }
            }
            verdict => return verdict,
        };
        exceptions?;
        if let Err(Failure::Unknown(reason)) = is_wanted {
            return unknown(reason);
        }
        let metadata = ["labels", "annotations"]
            .map(|name| subject.metadata(name))
            .into_iter()
            .chain([subject.node.get("metadata")]);
        let settled: Vec<_> = metadata.flatten().map(Node::span).collect();
        if !subject.inputs.object.has_known_defaults && context.lacking.iter().any(|span| !settled.contains(span)) {
            breach.doubt.get_or_insert(Doubt::Defaults);
        }
        breach.places.extend(context.reads.last());
        Ok(Verdict::Fails(breach))
    }

    fn of_policy_in_cel(&self, form: Form, subject: &Subject, budget: &Budget) -> Outcome<Verdict> {
        let (spec, exceptions) = (form.node, exceptions::matching(self.policies, form, subject, None, budget));
        let allowed =
            |list| exceptions.iter().flatten().flat_map(|exception| words(exception, list)).collect::<Vec<_>>();
        let is_whole =
            |exception: &&Node| items(exception, "images").is_empty() && items(exception, "allowedValues").is_empty();
        if exceptions.iter().flatten().any(is_whole) {
            return Ok(Verdict::Skipped);
        }
        let conditions = items(spec, "matchConditions");
        if form.rule.purpose == Purpose::VerifyImages {
            let is_wanted = expressions::hold(conditions, subject, budget)?;
            return if is_wanted { unknown("it asks a registry") } else { Ok(Verdict::Skipped) };
        }
        let allowances = json!({"allowedImages": allowed("images"), "allowedValues": allowed("allowedValues")});
        let allowances = Node::from_json(&allowances, spec.span());
        let (variables, validations) = (items(spec, "variables"), items(spec, "validations"));
        let expressions =
            Expressions { conditions, variables, validations, allowances: Some(&allowances), ..Default::default() };
        match expressions.check(subject, budget)? {
            Verdict::Fails(breach) => exceptions.map(|_| Verdict::Fails(breach)),
            verdict => Ok(verdict),
        }
    }
}

fn applies_one(policy: &Object) -> bool {
    policy.node.get_path(&["spec", "applyRules"]).and_then(Node::text) == Some("One")
}

fn ignores_errors(policy: &Object) -> bool {
    let paths = [&["spec", "failurePolicy"][..], &["spec", "webhookConfiguration", "failurePolicy"]];
    paths.iter().any(|path| policy.node.get_path(path).and_then(Node::text) == Some("Ignore"))
}

/// Where an override may or may not apply, the milder action counts.
fn severity(form: Form, policy: &Object, subject: &Subject) -> Severity {
    let Some(spec) = policy.node.get("spec") else { return Severity::Note };
    let is_off = |path: &[&str]| spec.get_path(path).and_then(Node::as_bool) == Some(false);
    if is_off(&["admission"]) || is_off(&["evaluation", "admission", "enabled"]) {
        return Severity::Note;
    }
    let Some(validate) = form.node.get("validate") else {
        let has = |action| words(spec, "validationActions").any(|own| own == action);
        return match (has("Deny") || items(spec, "validationActions").is_empty(), has("Warn")) {
            (true, _) => Severity::Error,
            (_, true) => Severity::Warning,
            _ => Severity::Note,
        };
    };
    let of_action =
        |action: &str| if action.eq_ignore_ascii_case("enforce") { Severity::Error } else { Severity::Note };
    let mut mildest = Severity::Error;
    for (holder, overrides, action) in [
        (validate, "failureActionOverrides", "failureAction"),
        (spec, "validationFailureActionOverrides", "validationFailureAction"),
    ] {
        for special in items(holder, overrides) {
            let is_named = special
                .get("namespaces")
                .map(|_| any(words(special, "namespaces").map(|name| matches(name, subject.namespace()))));
            let is_selected = special.get("namespaceSelector").map(|selector| selects_namespace(selector, subject));
            let severity = of_action(special.get_str("action").unwrap_or_default());
            match all(is_named.into_iter().chain(is_selected)) {
                Ok(true) => return mildest.min(severity),
                Ok(false) => {}
                Err(_) => mildest = mildest.min(severity),
            }
        }
        if let Some(action) = holder.get_str(action) {
            return mildest.min(of_action(action));
        }
    }
    Severity::Note
}
