//! Puts a request before every rule that matches it.

use std::cell::OnceCell;

use super::actions::{applies_one, ignores_errors, severity};
use super::patches;
use super::pod_security::Standards;
use super::policies::{Policies, Purpose, Rule};
use super::subject::Subject;
use super::trial::Trial;
use super::values::all;
use super::verdict::{Breach, Doubt, Verdict};
use crate::diagnostic::Severity;
use crate::index::Index;
use crate::model::Object;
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
        let subject =
            Subject::new(request, inputs.get_or_init(|| Inputs::new(request, unit)), unit, &settings.registry);
        let is_admitted = settings.admit_to_policies(&subject);
        let mutated = OnceCell::new();

        // Under `applyRules: One`, the policy that has had its rule, or may have.
        let mut settled: Option<(&Object, Outcome<bool>)> = None;
        let mut rulings = Vec::new();
        for form in forms {
            let (rule, policy) = (form.rule, unit.object(form.rule.policy));
            let trial = Trial { policies: self.policies, form, standards: self.standards, budget: Budget::default() };
            let is_open = settled
                .as_ref()
                .filter(|(earlier, _)| earlier.id == policy.id)
                .map_or(Ok(true), |(_, open)| open.clone());
            let verdict = match all([is_admitted.clone(), is_open, form.applies(&subject)]) {
                Ok(false) => continue,
                Ok(true) => trial.verdict(&subject),
                // What passes in any case leaves nothing open.
                Err(failure) => trial.verdict(&subject).and_then(|verdict| match verdict {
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
                    let mutated = mutated.get_or_init(|| self.mutated(&subject));
                    if mutated.as_ref().is_some_and(|mutated| clears(&trial, mutated, subject)) {
                        continue;
                    }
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
                Err(_) if trial.budget.passed.get() == Some(Limit::Steps) => {
                    self.heard.push(rule);
                    Ruling::OutOfSteps
                }
                Err(Failure::Unknown(reason) | Failure::Error(reason)) => Ruling::Unknown(reason),
            };
            rulings.push(Hearing { policy, rule_name: &rule.name, rule: &rule.written, ruling });
        }
        rulings
    }

    fn mutated(&self, subject: &Subject) -> Option<Object> {
        let (node, object) = (patches::mutated(self.policies, subject)?, subject.request.object);
        Some(Object::new(object.id, node, object.namespace()))
    }
}

/// Whether the rule lets the object pass once the mutating rules have changed it.
fn clears(trial: &Trial, mutated: &Object, subject: Subject) -> bool {
    let subject = Subject { node: &mutated.node, written: mutated, ..subject };
    trial.form.applies(&subject) == Ok(false)
        || matches!(trial.verdict(&subject), Ok(Verdict::Passes | Verdict::Skipped))
}
