//! CEL that kubeseer cannot finish leaves an object unchecked, which must not pass for accepted.

use crate::diagnostic::{PAST_LIMIT, Stage};
use crate::model::Place;
use crate::rules::Finding;
use crate::rules::prelude::*;
use crate::schema::cel::Program;
use crate::support::limits;

const LISTS: [&str; 4] = ["matchConditions", "variables", "validations", "auditAnnotations"];

/// Reports the expressions of a policy that are too large, whether or not any object meets them.
pub fn check_policy(policy: &Object, report: &mut Report) {
    let lists = LISTS.into_iter().map(|list| policy.place().key("spec").key(list));
    for expression in lists.flat_map(Place::items).map(|item| item.key("expression")) {
        // Each level takes at least a byte.
        let source = expression.text().filter(|source| source.len() > limits::CEL_NESTING);
        if let Some(limit) = source.and_then(|source| Program::new(source).passed_limit()) {
            add(expression, format!("an expression of {policy} passes {limit}"), report)
                .help("split it into several, or move parts of it into `variables`");
        }
    }
}

pub fn add<'r>(place: Place, message: String, report: &'r mut Report) -> &'r mut Finding {
    let finding = report.error(place, message);
    finding.diagnostic.rule = &PAST_LIMIT;
    finding.stage(Stage::Render).symptom("not known: the server's verdict is unchecked")
}
