//! What Kyverno's rules say of a request, as findings of `policy-denial`.

use super::expression_limits;
use crate::diagnostic::{Related, Severity, Stage};
use crate::model::has_placeholder;
use crate::predict::policy::kyverno::{self, Denial, Doubt, Hearing, Infringement, Ruling};
use crate::predict::policy::request::{Inputs, Request};
use crate::predict::policy::webhook;
use crate::render::Cause;
use crate::rules::controller::standards::{Level, violations};
use crate::rules::prelude::*;
use crate::schema::is_same;
use crate::support::limits;

const MOST_PLACES_TRIED: usize = 12;

pub fn standards<'a>(workload: &Workload<'a>, is_restricted: bool, minor: u8) -> Vec<Infringement<'a>> {
    let found = violations(workload, if is_restricted { Level::Restricted } else { Level::Baseline }, minor);
    found.into_iter().map(|one| Infringement { control: one.control, remedy: one.remedy, place: one.place }).collect()
}

pub fn report<'a>(hearing: Hearing, request: &Request<'a>, inputs: &Inputs, unit: &Index<'a>, report: &mut Report) {
    let (Hearing { policy, rule_name, rule, ruling }, object) = (hearing, request.object);
    let judge = if rule_name.is_empty() { policy.to_string() } else { format!("rule {rule_name} of {policy}") };
    let Denial { severity, breach, settings } = match ruling {
        Ruling::Denied(denial) => denial,
        Ruling::Unknown(reason) => {
            report.unjudged_objects.push(object.id);
            return report.unknown(object, format_args!("{judge} cannot be judged: {reason}"));
        }
        Ruling::OutOfSteps => {
            let message = format!("{judge} passes kubeseer's limit of {} steps on {object}", limits::CEL_STEPS);
            expression_limits::add(object.name_place(), message, report)
                .help("split the object, or give the rule fewer loops within loops");
            return;
        }
    };

    let is_of_pod = request.pod_of.is_some();
    let (severity, verb, symptom) = match severity {
        Severity::Error if breach.doubt == Some(Doubt::Existing) => {
            (Severity::Note, "tolerates", "Kyverno admits the update, since the object broke the rule before")
        }
        Severity::Error if is_of_pod => {
            (severity, "denies", "the apply succeeds, but its controller cannot create a Pod")
        }
        Severity::Error => {
            (severity, "denies", "`kubectl apply` fails with \"admission webhook ... denied the request\"")
        }
        Severity::Warning => (severity, "warns about", "Kyverno admits it with a warning"),
        Severity::Note => (severity, "audits", "Kyverno admits it, and lists the failure in a PolicyReport"),
    };
    let mut places = breach.places.iter().filter(|span| span.start != span.end && **span != object.node.span());
    let place = places.by_ref().take(MOST_PLACES_TRIED).find_map(|&span| object.place().holding(span));
    let reason = breach.reason.split_whitespace().collect::<Vec<_>>().join(" ");
    let whom = format!("{}{object}", if is_of_pod { "the Pods of " } else { "" });
    let message = format!("{judge} {verb} {whom}{}{reason}", if reason.is_empty() { "" } else { ": " });
    let finding = report.add(severity, place.unwrap_or(object.name_place()), message);
    // The braces of a variable are no placeholder, which `related` would take them for.
    finding.diagnostic.related.push(Related { span: breach.clause, message: "the rule".into() });
    finding.rests_on(policy).symptom(symptom).help(breach.remedy);
    if is_of_pod {
        finding.stage(Stage::Controller);
    }
    if severity == Severity::Note {
        return;
    }

    if breach.doubt == Some(Doubt::Defaults) {
        finding.label("unless the server gives the absent field a default");
    }
    // kubectl sends nothing for an object that has not changed.
    let is_unchanged = request.old.is_some_and(|old| is_same(&old.node, &object.node));
    // Flux applies its bootstrap before there is a Kyverno.
    let is_earlier = !is_of_pod
        && unit.unit_of(object).deployer.is_bootstrap
        && policy.id.origin == object.id.origin
        && !policy.shares_unit_with(object);
    // Values that could not be read may soften a chart's policy, or exclude from it.
    let may_differ =
        unit.world.unit_of(policy).is_some_and(|home| home.gaps.iter().any(|gap| gap.cause == Cause::UnreadValues));
    if breach.doubt.is_some()
        || is_unchanged
        || is_earlier
        || may_differ
        || object.namespace().is_some_and(has_placeholder)
    {
        finding.at_most(Severity::Warning);
    }
    if let Some(mutator) = kyverno::mutator(rule, request, inputs, unit).or_else(|| webhook::mutator(request, unit)) {
        finding.related(mutator, "this may change the object first").at_most(Severity::Warning);
    }
    if let Some(settings) = settings {
        finding.related(settings, "these settings of Kyverno may exempt the request").at_most(Severity::Warning);
    }
}
