//! A diagnostic under construction, which keeps its severity to what the files prove.

use crate::diagnostic::{Diagnostic, Fix, Related, Severity, ShellCommand, Stage};
use crate::model::{Object, ObjectId, Origin, Place, has_placeholder};
use crate::source::Span;

#[derive(Debug)]
pub struct Finding {
    pub diagnostic: Diagnostic,
    /// The object at fault, then the others that the finding rests on.
    pub involved: Vec<ObjectId>,
    /// The object does not say what its author meant, so later stages cannot be judged from it.
    pub spoils_object: bool,
    /// Whether the object at fault has a namespace; `None` if it cannot have one.
    has_namespace: Option<bool>,
}

fn has_namespace(object: &Object) -> Option<bool> {
    (!object.is_cluster_scoped).then_some(object.namespace.is_some())
}

impl Finding {
    pub(super) fn new(diagnostic: Diagnostic, place: Place) -> Self {
        let object = place.object;
        let mut finding =
            Self { diagnostic, involved: vec![object.id], spoils_object: false, has_namespace: has_namespace(object) };
        finding.doubt_placeholder(place);
        finding
    }

    /// The object that the finding points into.
    pub fn subject(&self) -> ObjectId {
        self.involved[0]
    }

    fn doubt_placeholder(&mut self, place: Place) {
        if place.text().is_some_and(has_placeholder) {
            self.at_most(Severity::Warning);
        }
    }

    pub fn at_most(&mut self, severity: Severity) -> &mut Self {
        self.diagnostic.severity = self.diagnostic.severity.min(severity);
        self
    }

    /// Adds a second place with its own words. The most telling ones go first.
    pub fn related<'a>(&mut self, place: impl Into<Place<'a>>, message: impl Into<String>) -> &mut Self {
        let place = place.into();
        self.doubt_placeholder(place);
        self.diagnostic.related.push(Related { span: place.span(), message: message.into() });
        self.rests_on(place.object)
    }

    /// Names an object that the finding depends on. It stops being an error if that object belongs to another unit,
    /// or may be in another namespace.
    pub fn rests_on(&mut self, object: &Object) -> &mut Self {
        let is_of_other_unit = matches!(
            (self.subject().origin, object.id.origin),
            (Origin::Written(own), Origin::Written(other)) if own != other
        );
        let may_be_apart = self.has_namespace.zip(has_namespace(object)).is_some_and(|(own, other)| own != other);
        if !self.involved.contains(&object.id) {
            self.involved.push(object.id);
        }
        if is_of_other_unit || may_be_apart { self.at_most(Severity::Warning) } else { self }
    }

    /// Narrows the primary span, as to a key alone.
    pub fn span(&mut self, span: Span) -> &mut Self {
        self.diagnostic.span = span;
        self
    }

    /// For a fault that shows at another stage than the rule's usual one, as with a bare Pod.
    pub fn stage(&mut self, stage: Stage) -> &mut Self {
        self.diagnostic.stage = stage;
        self
    }

    pub fn spoils_object(&mut self) -> &mut Self {
        self.spoils_object = true;
        self
    }

    pub fn label(&mut self, label: impl Into<String>) -> &mut Self {
        self.diagnostic.label = Some(label.into());
        self
    }

    pub fn symptom(&mut self, symptom: impl Into<String>) -> &mut Self {
        self.diagnostic.symptom = Some(symptom.into());
        self
    }

    pub fn confirm(&mut self, command: ShellCommand) -> &mut Self {
        self.diagnostic.confirm = Some(command);
        self
    }

    /// Keeps the more exact help that a near miss gave.
    pub fn help(&mut self, help: impl Into<String>) -> &mut Self {
        self.diagnostic.help.get_or_insert_with(|| help.into());
        self
    }

    pub fn fix(&mut self, fix: impl Into<Option<Fix>>) -> &mut Self {
        self.diagnostic.fix = fix.into();
        self
    }
}
