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

/// Whether the finding judges text that the server will never see.
pub fn rests_on_unknown_value(finding: &Finding, world: &World) -> bool {
    let mut units = finding.involved.iter().filter_map(|id| world.unit_of(world.object(*id)));
    units.any(|unit| unit.rests_on_unknown_value(&finding.diagnostic))
}

pub fn keep_causes(mut findings: Vec<Finding>, world: &World) -> Vec<Finding> {
    drop_checks_of_misread_objects(&mut findings);
    let mut refusals: HashMap<ObjectId, Refusal> = HashMap::default();
    for finding in &findings {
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
    findings.retain(is_wanted);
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
