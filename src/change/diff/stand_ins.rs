//! What a chart draws at random or reads from the clock differs between any two renders, so it is no change.

use std::borrow::Cow;

use crate::model::Object;
use crate::source::{Doubt, Role, Sources, marks_within};
use crate::yaml::Node;

pub const DRAWN: &str = "<drawn at each install>";
/// A shorter piece of a long text may also stand there for itself.
const SHORTEST_PIECE: usize = 4;
const MOST_PIECES: usize = 256;

/// Puts [`DRAWN`] in place of what is drawn in the lines of a text.
pub struct Pieces<'a>(Vec<&'a str>);

impl<'a> Pieces<'a> {
    pub fn of(scalar: &Node, sources: &'a Sources) -> Self {
        let (output, whole) = (sources.file(scalar.span().file), scalar.span().range());
        let marks = output.trail().map_or(&[][..], |trail| &trail.marks);
        let mut pieces = Vec::new();
        for position in marks_within(marks, &whole).filter(|at| marks[*at].doubt.has(Doubt::RANDOM | Doubt::CLOCK)) {
            let end = marks.get(position + 1).map_or(whole.end, |next| whole.end.min(next.at as usize));
            let text = output.text.get(whole.start.max(marks[position].at as usize)..end).unwrap_or_default();
            pieces.extend(text.lines().map(str::trim).filter(|piece| piece.len() >= SHORTEST_PIECE));
        }
        pieces.truncate(MOST_PIECES);
        Self(pieces)
    }

    pub fn blanked(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, piece| text.replacen(piece, DRAWN, 1))
    }
}

pub fn is_drawn(scalar: &Node, sources: &Sources) -> bool {
    sources.doubt_at(scalar.span()).has(Doubt::RANDOM | Doubt::CLOCK)
}

/// The words of the scalar's output without what is drawn. `None` if nothing is.
fn outline(scalar: &Node, sources: &Sources) -> Option<String> {
    let (output, whole) = (sources.file(scalar.span().file), scalar.span().range());
    let trail = output.trail().filter(|_| is_drawn(scalar, sources))?;
    let mut outline = String::new();
    for position in marks_within(&trail.marks, &whole) {
        let mark = &trail.marks[position];
        let end = trail.marks.get(position + 1).map_or(whole.end, |next| whole.end.min(next.at as usize));
        if mark.role != Role::Skipped && mark.doubt.has(Doubt::RANDOM | Doubt::CLOCK) {
            // A value that went into it may have changed all the same.
            outline.extend(trail.written(mark.origin).map(|written| sources.text(written.value)));
        } else {
            outline.extend(output.text.get(whole.start.max(mark.at as usize)..end));
        }
    }
    Some(outline.split_whitespace().map(|word| word.trim_matches(['"', '\''])).collect::<Vec<_>>().join(" "))
}

pub fn differ_only_by_chance(old: &Node, new: &Node, sources: &Sources) -> bool {
    outline(old, sources).is_some_and(|old| Some(old) == outline(new, sources))
}

/// What tells the object from others of its kind in both renders.
pub fn lasting_name<'a>(object: &'a Object, sources: &Sources) -> Cow<'a, str> {
    match object.node.get_path(&["metadata", "name"]) {
        Some(name) => match outline(name, sources) {
            Some(outline) if !outline.is_empty() => outline.into(),
            _ => object.name.as_str().into(),
        },
        None => object.node.get_path(&["metadata", "generateName"]).and_then(Node::text).unwrap_or_default().into(),
    }
}
