//! Where rules put what they find.

use std::fmt::Display;

use super::Finding;
use crate::diagnostic::{Diagnostic, INTERNAL_ERROR, Rule, Severity, Stage};
use crate::index::Absence;
use crate::model::{Object, ObjectId, Place};

/// What a rule learned about an object without finding a fault.
#[derive(Debug)]
pub struct Observation {
    pub object: ObjectId,
    pub stage: Stage,
    /// A fact that holds; otherwise something that is not known, with what would settle it.
    pub is_known: bool,
    pub text: String,
}

pub struct Report {
    /// The rule that is running.
    pub rule: &'static Rule,
    pub findings: Vec<Finding>,
    /// Custom resources whose CRD is not at hand.
    pub unchecked_objects: Vec<ObjectId>,
    /// Objects of which some policy could not tell whether it admits them.
    pub unjudged_objects: Vec<ObjectId>,
    /// Collected only for a trace.
    pub observations: Option<Vec<Observation>>,
}

impl Report {
    pub fn new(is_tracing: bool) -> Self {
        Self {
            rule: &INTERNAL_ERROR,
            findings: Vec::new(),
            unchecked_objects: Vec::new(),
            unjudged_objects: Vec::new(),
            observations: is_tracing.then(Vec::new),
        }
    }

    pub fn add<'a>(
        &mut self,
        severity: Severity,
        place: impl Into<Place<'a>>,
        message: impl Into<String>,
    ) -> &mut Finding {
        let place = place.into();
        let mut diagnostic = Diagnostic::new(self.rule, severity, place.span(), message);
        diagnostic.object = Some(place.object.report_name());
        diagnostic.path = Some(place.path());
        let index = self.findings.len();
        self.findings.push(Finding::new(diagnostic, place));
        &mut self.findings[index]
    }

    /// The files prove that it will fail.
    pub fn error<'a>(&mut self, place: impl Into<Place<'a>>, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Error, place, message)
    }

    /// Right nine times in ten on real repositories.
    pub fn warning<'a>(&mut self, place: impl Into<Place<'a>>, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Warning, place, message)
    }

    pub fn note<'a>(&mut self, place: impl Into<Place<'a>>, message: impl Into<String>) -> &mut Finding {
        self.add(Severity::Note, place, message)
    }

    /// A reference to something absent: an error under `--complete`, a warning beside a near miss, else a note.
    pub fn absent<'a>(
        &mut self,
        place: impl Into<Place<'a>>,
        absence: Absence,
        message: impl Into<String>,
    ) -> &mut Finding {
        let (place, message) = (place.into(), message.into());
        let severity = match absence {
            Absence { is_certain: true, .. } => Severity::Error,
            Absence { near_miss: Some(_), .. } => Severity::Warning,
            _ => {
                self.unknown(place.object, format_args!("{message}; --cluster or --complete would settle it"));
                Severity::Note
            }
        };
        let finding = self.add(severity, place, message);
        finding.diagnostic.is_unresolved_reference = severity == Severity::Note;
        if let Some(near_miss) = absence.near_miss {
            finding.related(near_miss.place, near_miss.difference).help(near_miss.help);
        }
        finding
    }

    /// Records that this stage could not be checked for `object`, and what would settle it.
    /// Pass `format_args!`, so that nothing is formatted outside a trace.
    pub fn unknown(&mut self, object: &Object, text: impl Display) {
        self.observe(object, false, text);
    }

    /// Records a fact that shows why `object` passes this stage.
    pub fn fact(&mut self, object: &Object, text: impl Display) {
        self.observe(object, true, text);
    }

    pub fn is_tracing(&self) -> bool {
        self.observations.is_some()
    }

    fn observe(&mut self, object: &Object, is_known: bool, text: impl Display) {
        if let Some(observations) = &mut self.observations {
            observations.push(Observation {
                object: object.id,
                stage: self.rule.stage,
                is_known,
                text: text.to_string(),
            });
        }
    }
}
