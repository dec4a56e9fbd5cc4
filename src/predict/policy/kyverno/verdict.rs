//! What one rule makes of one request.

use crate::source::Span;

pub enum Verdict {
    Passes,
    /// The rule does not apply.
    Skipped,
    Fails(Breach),
}

pub struct Breach {
    /// The policy's own message.
    pub reason: String,
    pub remedy: String,
    /// The places that decided it, the most telling first. Not all of them are in the object.
    pub places: Vec<Span>,
    /// The part of the policy that is not met.
    pub clause: Span,
    /// The rule could not be evaluated, which denies unless its policy ignores failures.
    pub is_error: bool,
    pub doubt: Option<Doubt>,
}

/// Why Kyverno may let the request pass after all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// A JMESPath query ends in an error, which Kyverno's releases treat differently.
    Error,
    /// It rests on an absent field, of a kind whose defaults are not known.
    Defaults,
    /// The object broke the rule before this update, which Kyverno allows.
    Existing,
}

impl Breach {
    pub fn new(clause: Span, remedy: String, places: Vec<Span>) -> Self {
        Self { reason: String::new(), remedy, places, clause, is_error: false, doubt: None }
    }
}
