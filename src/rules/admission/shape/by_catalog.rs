//! Checks a custom resource against the built-in catalog. The cluster may run another release of the operator, so
//! nothing here is an error, and what a release could have added is a note.

use super::unknown_field::position;
use super::{follow, report_faults, unknown_field, unknown_kind, violation};
use crate::diagnostic::Severity;
use crate::model::has_placeholder;
use crate::rules::prelude::*;
use crate::schema::catalog::{self, Slip};
use crate::schema::{Fault, Problem, Schema, Shape, Step, UnknownFields, Validation};
use crate::support::spelling;

const SYMPTOM: &str = "unless the cluster's release of the operator differs from kubeseer's catalog, the apply fails";

/// Whether the catalog has anything to say about it.
pub fn check(object: &Object, version: &str, unit: &Index, report: &mut Report) -> bool {
    let kinds = catalog::kinds_of(&object.group);
    let Some(kind) = kinds.iter().find(|kind| kind.name == object.kind && kind.version == version) else {
        return misspelt_kind(object, report) || misspelt_group(object, version, report);
    };
    let (schema, kube_version) = (kind.schema(), unit.options.kube_version);
    let faults = Validation::new(kube_version, UnknownFields::Refused).run(schema, &object.node, None).faults;
    for fault in faults.iter().filter(|fault| !awaits_its_value(object, fault)) {
        let is_of_metadata = fault.path.first() == Some(&Step::Key("metadata"));
        if fault.problem == Problem::UnknownField && !is_of_metadata {
            report_unknown_field(object, schema, &fault.path, report);
            continue;
        }
        let severity = match &fault.problem {
            Problem::Breach(breach) if breach.meant.is_none() => Severity::Note,
            // A patch, a partial apply or a default of another release may supply it.
            Problem::Missing(_) => Severity::Note,
            _ => Severity::Warning,
        };
        let (earlier, root) = (report.findings.len(), Shape::Custom(schema, kube_version));
        report_faults(object, root, std::slice::from_ref(fault), &violation::CRD, unit, report);
        for finding in &mut report.findings[earlier..] {
            finding.at_most(severity).spoils_object = false;
            if !is_of_metadata {
                let fix = finding.diagnostic.fix.take().map(Fix::unsafe_to_assume);
                finding.symptom(SYMPTOM).fix(fix);
            }
        }
    }
    report.fact(object, format_args!("{} is checked against the built-in catalog, for lack of its CRD", object.kind));
    true
}

fn awaits_its_value(object: &Object, fault: &Fault) -> bool {
    let is_in_key = matches!(fault.path.last(), Some(Step::Key(name)) if has_placeholder(name));
    is_in_key || follow(object, &fault.path).text().is_some_and(has_placeholder)
}

fn report_unknown_field(object: &Object, schema: &Schema, path: &[Step], report: &mut Report) {
    let Some((&Step::Key(name), way)) = path.split_last() else { return };
    let parent = follow(object, way);
    let (Some(mapping), place) = (parent.node(), parent.key(name)) else { return };
    if !place.exists() {
        return;
    }
    let slip = catalog::slip_for(schema, way, mapping, name);
    let (severity, message) = match slip {
        Some(_) => (Severity::Warning, format!("{object} has an unknown field `{name}` {}", position(parent))),
        None => (Severity::Note, format!("{object} has a field `{name}` {} that may be unknown", position(parent))),
    };
    report.rule = &unknown_field::RULE;
    let finding = report.add(severity, place, message);
    finding
        .span(place.key_span())
        .label("not in the built-in catalog")
        .symptom(format!("{SYMPTOM} or drops the field"));
    finding.spoils_object = slip.is_some();
    match slip {
        Some(Slip::Spelling(meant)) => {
            let rename = mapping.entry(meant).is_none().then(|| Fix::replace(place.key_span(), name, meant));
            finding.help(format!("did you mean `{meant}`?")).fix(rename.map(Fix::unsafe_to_assume))
        }
        Some(Slip::Further { up_to }) => {
            finding.help(format!("`{name}` belongs {}: indent it less", position(follow(object, &way[..up_to]))))
        }
        Some(Slip::Deeper(field)) => finding.help(format!("`{name}` belongs deeper, in `{field}`")),
        None => finding.help("another release of the operator may have it; its CRD in --cluster would settle it"),
    };
}

fn misspelt_kind(object: &Object, report: &mut Report) -> bool {
    let mut names = catalog::kinds_of(&object.group).iter().map(|kind| kind.name);
    if names.clone().any(|name| name == object.kind) {
        return false;
    }
    // The catalog lacks some kinds, and siblings such as VLAgent and VMAgent differ in a capital.
    let capitals = |name: &str| name.replace(|letter: char| !letter.is_ascii_uppercase(), "");
    let is_meant = |name: &&str| match spelling::slips(&object.kind, name) {
        Some(slips) => slips == 0 || capitals(name) == capitals(&object.kind),
        None => false,
    };
    let Some(meant) = names.find(is_meant) else { return false };
    let finding = unknown_kind::wrong_kind(object, Some((&object.api_version, meant)), report);
    let fix = finding.diagnostic.fix.take().map(Fix::unsafe_to_assume);
    finding.at_most(Severity::Warning).fix(fix);
    true
}

fn misspelt_group(object: &Object, version: &str, report: &mut Report) -> bool {
    let is_meant = |group: &&catalog::Group| {
        spelling::slips(&object.group, group.name).is_some_and(|slips| slips <= 1)
            && group.name != object.group
            && group.kinds().iter().any(|kind| kind.name == object.kind && kind.version == version)
    };
    let Some(group) = catalog::groups().iter().find(is_meant) else { return false };
    let meant = format!("{}/{version}", group.name);
    let message = format!("{object} is written as {}, which is a slip away from its API", object.api_version);
    unknown_kind::wrong_version(object, message, Some(&meant), report)
        .at_most(Severity::Warning)
        .help(format!("did you mean `{meant}`?"));
    true
}
