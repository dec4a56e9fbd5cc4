//! Finds the schema of a kind that is not built in: its CRD, else the Gateway API's, else a CRD of another unit,
//! else the built-in catalog.

use super::{by_catalog, report_faults, unknown_kind, violation};
use crate::diagnostic::{Rule, Severity};
use crate::index::{Definition, gateway_kind};
use crate::model::{Origin, gateway, has_placeholder};
use crate::predict::policy::webhook::mutator_of;
use crate::rules::Finding;
use crate::rules::admission::deprecated_api;
use crate::rules::admission::policy::expression_limits;
use crate::rules::prelude::*;
use crate::schema::{self, GATEWAY_KINDS, GatewayKind, Problem, Schema, Shape, UnknownFields, Validation};
use crate::support::spelling;
use crate::support::wording::listed;
use crate::yaml::Node;

/// An older kind of the Gateway API, which is no slip for BackendTLSPolicy.
const FORMER_GATEWAY_KIND: &str = "BackendLBPolicy";

pub fn check(object: &Object, unit: &Index, report: &mut Report) {
    if has_placeholder(&object.api_version) {
        return unchecked(object, unit, report);
    }
    let serves = |definition: &Definition| definition.served_versions().any(|(name, _)| name == version_of(object));
    let own = unit.definitions(&object.group, Some(&object.kind));
    let all = || own.iter().copied().chain(unit.definitions_anywhere(object));
    let is_served = all().any(|definition| serves(&definition));
    if let Some(&definition) = own.first() {
        // A test of an upgrade installs an old CRD first, and the current one later.
        let is_step = unit.unit_of(object).usages.is_test_step(definition.object.node.span().file);
        if !is_step || !is_served || serves(&definition) {
            return by_definition(object, definition, unit, report);
        }
    }
    let mut defining = all().filter(|definition| !is_served || serves(definition)).peekable();
    if let Some(known) = gateway_kind(object) {
        let is_only_channel = unit.is_complete && defining.peek().is_none();
        if is_only_channel || known.versions.contains(&version_of(object)) {
            return natively(object, known, is_only_channel, unit, report);
        }
    }
    if defining.peek().is_some() {
        // Which of them its cluster has is not known, so one that accepts it is enough.
        let verdicts = defining.map(|definition| {
            let mut verdict = Report::new(false);
            by_definition(object, definition, unit, &mut verdict);
            Some(verdict.findings).filter(|findings| !findings.is_empty())
        });
        let weight = |findings: &Vec<Finding>| (findings.iter().map(|it| it.diagnostic.severity).max(), findings.len());
        let mildest = verdicts.collect::<Option<Vec<_>>>().and_then(|all| all.into_iter().min_by_key(weight));
        return report.findings.extend(mildest.into_iter().flatten());
    }
    if !misspelt_kind(object, &unit.definitions(&object.group, None), unit, report)
        && !by_catalog::check(object, version_of(object), unit, report)
    {
        unchecked(object, unit, report);
    }
}

fn version_of(object: &Object) -> &str {
    object.api_version.rsplit('/').next().unwrap_or_default()
}

fn by_definition(object: &Object, definition: Definition, unit: &Index, report: &mut Report) {
    let earlier = report.findings.len();
    match definition.served_versions().find(|(name, _)| *name == version_of(object)) {
        None => {
            let served: Vec<_> = definition.served_versions().map(|(name, _)| name).collect();
            unserved(object, &served, "its CRD", report);
        }
        Some((_, version)) => {
            deprecated_api::of_custom(object, definition, version, report);
            match unit.schema_of(definition, version) {
                Some(schema) => validate(object, &schema, UnknownFields::Refused, &violation::CRD, unit, report),
                None => unchecked(object, unit, report),
            }
        }
    }
    for finding in &mut report.findings[earlier..] {
        finding.related(definition.object, "defined here");
        if finding.diagnostic.rule.id == violation::CRD.id
            && let Some(mutator) = mutator_of(object, unit)
        {
            finding.related(mutator, "this may change the object first").at_most(Severity::Warning);
        }
    }
}

fn natively(object: &Object, known: &GatewayKind, is_only_channel: bool, unit: &Index, report: &mut Report) {
    if !known.versions.contains(&version_of(object)) {
        return unserved(object, known.versions, "the standard channel of the Gateway API", report);
    }
    let unknown_fields = if is_only_channel { UnknownFields::Refused } else { UnknownFields::MayBeExperimental };
    validate(object, &known.schema, unknown_fields, &violation::GATEWAY, unit, report);
}

fn validate(
    object: &Object,
    schema: &Schema,
    unknown_fields: UnknownFields,
    rule: &'static Rule,
    unit: &Index,
    report: &mut Report,
) {
    let version = unit.options.kube_version;
    let mut node = schema.with_defaults(&object.node);
    // The server makes up the name before it validates.
    if let Some(prefix) = object.node.get_path(&["metadata", "generateName"]).filter(|_| object.name.is_empty()) {
        let name = Node::string(format!("{}xxxxx", prefix.text().unwrap_or_default()), prefix.span());
        node.for_each_at("metadata", &mut |metadata| metadata.set("name", name.clone()));
    }
    // A live object also has what others set, which an apply keeps, so it cannot be compared with a manifest.
    let old =
        unit.existing(object).filter(|old| old.api_version == object.api_version && old.id.origin != Origin::Live);
    let old = old.map(|old| schema.with_defaults(&old.node));
    let outcome = Validation::new(version, unknown_fields).run(schema, &node, old.as_ref());
    report_faults(object, Shape::Custom(schema, version), &outcome.faults, rule, unit, report);
    if let Some(limit) = outcome.passed_limit() {
        expression_limits::add(object.name_place(), format!("the rules of its CRD for {object} pass {limit}"), report)
            .help("split the object, or make the rules of its CRD smaller");
    }
    if let Some(reason) = outcome.unchecked {
        report.unknown(object, reason);
    }
}

fn unserved(object: &Object, served: &[&str], source: &str, report: &mut Report) {
    let message = format!("{object} is written as {}, which {source} does not serve", object.api_version);
    let replacement = served.first().map(|version| format!("{}/{version}", object.group));
    unknown_kind::wrong_version(object, message, replacement.as_deref(), report)
        .help(format!("write a version that is served: {}", listed(served)));
}

fn misspelt_kind(object: &Object, siblings: &[Definition], unit: &Index, report: &mut Report) -> bool {
    let is_gateway = object.group == gateway::GROUP && object.kind != FORMER_GATEWAY_KIND;
    let native = GATEWAY_KINDS.iter().filter(|_| is_gateway).map(|it| (it.kind, it.plural));
    let mut kinds = native.chain(siblings.iter().map(|it| (it.kind(), it.plural())));
    let is_form_of =
        |&(kind, plural): &(&str, &str)| [kind, plural].iter().any(|it| it.eq_ignore_ascii_case(&object.kind));
    let certain = kinds.clone().find(is_form_of);
    let meant = certain.or_else(|| kinds.find(|(kind, _)| spelling::slips(&object.kind, kind).is_some()));
    let Some((meant, _)) = meant.filter(|(kind, _)| *kind != object.kind) else { return false };
    let finding = unknown_kind::wrong_kind(object, Some((&object.api_version, meant)), report);
    if certain.is_none() && !is_gateway && !unit.is_complete {
        finding.at_most(Severity::Warning);
        finding.diagnostic.fix = finding.diagnostic.fix.take().map(Fix::unsafe_to_assume);
    }
    true
}

/// Whatever the kind, kubectl cannot send labels or annotations that are not strings.
fn unchecked(object: &Object, unit: &Index, report: &mut Report) {
    let (version, earlier) = (unit.options.kube_version, report.findings.len());
    let mut faults = schema::decode_metadata(&object.node, version);
    faults.retain(|fault| matches!(fault.problem, Problem::WrongType(_)) && fault.path.len() > 2);
    report_faults(object, Shape::Custom(&Schema::default(), version), &faults, &violation::CRD, unit, report);
    for finding in &mut report.findings[earlier..] {
        finding.at_most(Severity::Warning);
    }
    report.unchecked_objects.push(object.id);
    report.unknown(object, format_args!("the CRD of {} is not at hand; give it with --cluster", object.kind));
}
