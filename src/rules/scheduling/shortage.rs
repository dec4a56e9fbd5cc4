//! Turns what placement found into a finding.

use crate::diagnostic::{Related, Severity};
use crate::model::Place;
use crate::predict::placement::Shortage;
use crate::rules::Finding;
use crate::rules::prelude::*;

const MOST_MARKS: usize = 6;

impl Report {
    /// Stands at `place` if given, else at the workload's most telling line. The tally is added to the message.
    pub fn shortage(
        &mut self,
        object: &Object,
        place: Option<Place>,
        shortage: &Shortage,
        message: String,
        unit: &Index,
    ) -> &mut Finding {
        let severity = if shortage.is_certain { Severity::Error } else { Severity::Warning };
        let place = place.filter(|place| place.exists() && place.object.id == object.id);
        let finding =
            self.add(severity, place.unwrap_or(object.name_place()), format!("{message}: {}", shortage.tally));
        let primary = shortage.marks.iter().position(|mark| place.is_none() && mark.object == object.id);
        for (position, mark) in shortage.marks.iter().enumerate() {
            if Some(position) == primary {
                finding.span(mark.span).label(&mark.words).diagnostic.path = Some(mark.path.clone());
            } else if position < MOST_MARKS {
                finding.diagnostic.related.push(Related { span: mark.span, message: mark.words.clone() });
                // Pods and Nodes meet whatever their namespace, so only a class or a LimitRange is a premise.
                let other = unit.object(mark.object);
                if Workload::of(other).is_none() {
                    finding.rests_on(other);
                }
            }
        }
        finding
    }
}
