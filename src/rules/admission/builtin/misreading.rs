//! Which findings of the server's checks may come only from a field that it could not decode.

use super::{
    CONFLICTING_FIELDS, DUPLICATE_ENTRY, IMMUTABLE_FIELD, INVALID_NAME, MISSING_FIELD, PROBE_NOT_ALLOWED,
    REQUEST_ABOVE_LIMIT, RULE, SELECTOR_MISMATCH, TOO_LARGE, UNDECLARED_NAME,
};
use crate::diagnostic::{Rule, Severity, Stage};
use crate::rules::Finding;

/// From the milder to the worse.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Misreading {
    /// A misspelt or misplaced field, which casts doubt on the checks that find something absent.
    Field,
    /// A value of the wrong type, which casts doubt on them all.
    Value,
}

impl Misreading {
    pub fn of(finding: &Finding) -> Option<Self> {
        if finding.diagnostic.rule.id == "wrong-type" {
            return Some(Self::Value);
        }
        let is_sent = finding.diagnostic.severity > Severity::Note;
        (is_sent && finding.spoils_object && finding.diagnostic.stage == Stage::Admission).then_some(Self::Field)
    }

    pub fn may_explain(self, finding: &Finding) -> bool {
        let on_absence = [
            &MISSING_FIELD,
            &CONFLICTING_FIELDS,
            &IMMUTABLE_FIELD,
            &PROBE_NOT_ALLOWED,
            &SELECTOR_MISMATCH,
            &UNDECLARED_NAME,
        ];
        let on_values = [&RULE, &INVALID_NAME, &DUPLICATE_ENTRY, &REQUEST_ABOVE_LIMIT, &TOO_LARGE];
        let is_among = |rules: &[&Rule]| rules.iter().any(|rule| rule.id == finding.diagnostic.rule.id);
        !finding.spoils_object && (is_among(&on_absence) || (self == Self::Value && is_among(&on_values)))
    }
}
