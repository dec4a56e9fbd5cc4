//! Whether the server knows an object's kind, and whether the object has the shape of that kind.

mod by_catalog;
mod custom_resource;
mod unknown_field;
mod unknown_kind;
mod violation;
mod wrong_type;

use crate::diagnostic::Rule;
use crate::model::Place;
use crate::rules::prelude::*;
use crate::rules::{Check, Run};
use crate::schema::{self, Fault, Problem, Shape, Step, UnknownFields, Unserved, Validation};

// One walk serves all these rules.
inventory::submit!(Check { rule: &unknown_kind::RULE, run: Run::Object(check) });

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let version = unit.options.kube_version;
    let resource = match schema::resolve(&object.api_version, &object.kind, version) {
        Ok(resource) => resource,
        Err(Unserved::Custom) if !unknown_kind::is_incomplete(object) => {
            return custom_resource::check(object, unit, report);
        }
        Err(unserved) => {
            unknown_kind::report(object, unserved, unit, report);
            let Unserved::OffByDefault(resource) = unserved else { return };
            resource
        }
    };
    super::deprecated_api::of_built_in(object, resource, version, report);
    let mut faults = schema::decode(&object.node, resource, version);
    if faults.iter().all(|fault| fault.node_in(&object.node).is_some_and(|node| node.is_null()))
        && let Some(checks) = schema::extension_checks(&object.group, &object.kind)
    {
        let old = unit.existing(object).map(|old| &old.node);
        faults.extend(Validation::new(version, UnknownFields::Ignored).run(checks, &object.node, old).faults);
    }
    report_faults(object, Shape::of(resource, version), &faults, &violation::EXTENSION, unit, report);
}

/// `rule` is for the faults that are neither an unknown field nor a wrong type.
fn report_faults(
    object: &Object,
    root: Shape,
    faults: &[Fault],
    rule: &'static Rule,
    unit: &Index,
    report: &mut Report,
) {
    for Fault { path, problem } in faults {
        match problem {
            Problem::UnknownField => unknown_field::report(object, root, path, None, unit, report),
            Problem::FieldOfOtherVersions(versions) => {
                unknown_field::report(object, root, path, Some(*versions), unit, report)
            }
            Problem::WrongType(expected) => wrong_type::report(follow(object, path), *expected, report),
            Problem::Missing(name) => violation::missing(follow(object, path), name, rule, report),
            Problem::Breach(breach) => violation::breach(follow(object, path), breach, rule, report),
        }
    }
}

fn follow<'a>(object: &'a Object, path: &[Step<'a>]) -> Place<'a> {
    path.iter().fold(object.place(), |place, step| match *step {
        Step::Key(name) => place.key(name),
        Step::Item(index) => place.item(index),
    })
}
