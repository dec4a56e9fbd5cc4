//! One cause gives one finding: what only follows from a fault at admission is dropped.

use foldhash::HashMap;

use crate::diagnostic::{Severity, Stage};
use crate::index::World;
use crate::model::{ObjectId, Origin};
use crate::rules::{Finding, Misreading};
use crate::source::Span;

/// An object with this many refused places counts as spoilt, which keeps the comparison linear.
const MOST_REFUSED_PLACES: usize = 64;

#[derive(Default)]
struct Refusal {
    is_spoilt: bool,
    spans: Vec<Span>,
}

/// Takes and returns the findings of each unit.
pub fn drop_consequences(findings: Vec<Vec<Finding>>, world: &World) -> Vec<Vec<Finding>> {
    let mut findings = keep_causes(findings, world);
    for (of_unit, applied) in findings.iter_mut().zip(world.units) {
        of_unit.retain(|it| is_asked_about(it, world) && !applied.unit.rests_on_unknown_value(&it.diagnostic));
    }
    findings
}

pub fn is_asked_about(finding: &Finding, world: &World) -> bool {
    finding.diagnostic.is_internal_error() || finding.involved.iter().any(|id| is_given(*id, world))
}

/// Whether the object is in a unit, and there for more than context.
pub fn is_given(id: ObjectId, world: &World) -> bool {
    world.unit_of(world.object(id)).is_some_and(|unit| unit.is_asked_about(id.position as usize))
}

/// Also keeps the findings on objects that were not asked about, and on values that are not known.
pub fn keep_causes(mut findings: Vec<Vec<Finding>>, world: &World) -> Vec<Vec<Finding>> {
    findings.iter_mut().for_each(drop_checks_of_misread_objects);
    let mut refusals: HashMap<ObjectId, Refusal> = HashMap::default();
    for finding in findings.iter().flatten() {
        if finding.diagnostic.stage == Stage::Admission && finding.diagnostic.severity > Severity::Note {
            let refusal = refusals.entry(finding.subject()).or_default();
            refusal.spans.extend(finding.diagnostic.spans());
            refusal.is_spoilt |= finding.spoils_object || refusal.spans.len() > MOST_REFUSED_PLACES;
        }
    }
    let follows_from = |finding: &Finding, id: &ObjectId| {
        let shares_a_place = |refusal: &Refusal| finding.diagnostic.spans().any(|span| refusal.spans.contains(&span));
        (world.object(*id).is_lossy() && id.origin != Origin::Live)
            || refusals.get(id).is_some_and(|refusal| refusal.is_spoilt || shares_a_place(refusal))
    };
    let is_wanted = |finding: &Finding| {
        // Objects of the cluster and of the previous state are looked up, never reported on.
        matches!(finding.subject().origin, Origin::Written(_))
            && (finding.diagnostic.stage <= Stage::Admission
                || !finding.involved.iter().any(|id| follows_from(finding, id)))
    };
    findings.iter_mut().for_each(|of_unit| of_unit.retain(is_wanted));
    findings
}

/// The server stops when it cannot decode an object, and what its later checks would say may be untrue.
fn drop_checks_of_misread_objects(findings: &mut Vec<Finding>) {
    let mut misreadings: HashMap<ObjectId, Misreading> = HashMap::default();
    for finding in findings.iter() {
        if let Some(misreading) = Misreading::of(finding) {
            let worst = misreadings.entry(finding.subject()).or_insert(misreading);
            *worst = misreading.max(*worst);
        }
    }
    findings.retain(|finding| !misreadings.get(&finding.subject()).is_some_and(|it| it.may_explain(finding)));
}
