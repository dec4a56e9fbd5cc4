//! A finding in words alone, for the formats that show no source.

use super::location::Location;
use super::printable;
use crate::diagnostic::Diagnostic;
use crate::engine::Outcome;
use crate::support::wording::listed;

const MOST_RELATED: usize = 5;

/// What follows the message, each with its title.
pub fn advice(diagnostic: &Diagnostic, outcome: &Outcome) -> Vec<(&'static str, String)> {
    let units = match diagnostic.units.as_slice() {
        // The name of the file already shows its plain folder.
        [only] => outcome.rendered_units.contains(only).then(|| ("unit", only.clone())),
        [] => None,
        several => Some(("units", listed(several))),
    };
    let confirm = diagnostic.confirm.as_ref().map(ToString::to_string);
    let texts = [("symptom", &diagnostic.symptom), ("confirm", &confirm), ("help", &diagnostic.help)];
    units.into_iter().chain(texts.into_iter().filter_map(|(title, text)| Some((title, text.clone()?)))).collect()
}

/// The message, the related places and the advice, a line each.
pub fn paragraph(diagnostic: &Diagnostic, outcome: &Outcome) -> String {
    let related = diagnostic.related.iter().take(MOST_RELATED);
    let related = related.map(|it| format!("see {}: {}", Location::of(it.span, &outcome.sources), it.message));
    let advice = advice(diagnostic, outcome).into_iter().map(|(title, text)| format!("{title}: {text}"));
    let lines = std::iter::once(diagnostic.message.clone()).chain(related).chain(advice);
    lines.map(|line| printable(&line).into_owned()).collect::<Vec<_>>().join("\n")
}
