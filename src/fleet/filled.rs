//! Values that something fills in between the file and the server, and what that means for findings about them.

use ecow::EcoString;
use foldhash::HashMap;

use super::{Unit, UnitKind};
use crate::diagnostic::{Diagnostic, Related, Severity};
use crate::source::{Sources, Span};
use crate::yaml::{Entry, Node};

#[derive(Clone, Debug)]
pub enum Filled {
    Encrypted,
    /// From a Flux variable that is not at hand.
    Unknown,
    /// From a Flux variable whose value is written at `span`.
    Variable {
        name: EcoString,
        span: Span,
    },
    /// From a Flux variable that nothing sets.
    Unset {
        name: EcoString,
        settings: Span,
    },
}

#[derive(Clone, Debug, Default)]
pub struct FilledValues {
    by_span: HashMap<Span, Filled>,
    /// The unit is a chart that was given no values, so an empty value may be one that its users must supply.
    pub may_lack_values: bool,
}

impl FilledValues {
    /// A finding points at a value alone, or with its key.
    pub fn record(&mut self, key: Option<&Node>, value: &Node, filled: Filled) {
        if let Some(key) = key {
            self.by_span.insert(Entry { key: key.clone(), value: value.clone() }.span(), filled.clone());
        }
        self.by_span.insert(value.span(), filled);
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.by_span.extend(other.by_span);
    }
}

impl Unit {
    /// Whether the finding judges text that the server will never see.
    pub fn rests_on_unknown_value(&self, diagnostic: &Diagnostic) -> bool {
        if diagnostic.is_internal_error() {
            return false;
        }
        let filled = |span| self.filled.by_span.get(span);
        matches!(filled(&diagnostic.span), Some(Filled::Encrypted | Filled::Unknown))
            || diagnostic.related.iter().any(|related| matches!(filled(&related.span), Some(Filled::Unknown)))
    }

    /// Says where a value came from, when the source that the finding shows does not, and lowers an error whose
    /// text may never be applied as it stands.
    pub fn explain_origin(&self, diagnostic: &mut Diagnostic, sources: &Sources) {
        let spans = std::iter::once(diagnostic.span).chain(diagnostic.related.iter().map(|related| related.span));
        let origin = spans.filter_map(|span| self.filled.by_span.get(&span)).find_map(|filled| match filled {
            Filled::Variable { name, span } => Some((*span, format!("Flux fills in {name} from here"))),
            Filled::Unset { name, settings } => {
                Some((*settings, format!("{name} is not set, so Flux leaves it empty")))
            }
            Filled::Encrypted | Filled::Unknown => None,
        });
        diagnostic.related.extend(origin.map(|(span, message)| Related { span, message }));

        let file = sources.file(diagnostic.span.file);
        if self.snippets.contains(&file.id) {
            diagnostic.severity = diagnostic.severity.min(Severity::Warning);
        }
        if matches!(self.kind, UnitKind::Chart | UnitKind::Argo) && file.path.is_none() {
            diagnostic.label = Some(match diagnostic.label.take() {
                Some(label) => format!("{label} (as Helm renders it)"),
                None => "as Helm renders it".into(),
            });
            let line = &file.text[file.line_range(file.line_of(diagnostic.span.start as usize))];
            if self.filled.may_lack_values && lacks_a_value(line) {
                diagnostic.severity = diagnostic.severity.min(Severity::Warning);
            }
        }
    }
}

fn lacks_a_value(line: &str) -> bool {
    let value = line.split_once(": ").map_or("", |(_, value)| value).trim().trim_matches(['"', '\'']);
    let is_cut = |text: &str| text.starts_with([':', '/', '.', '-']) || text.ends_with([':', '/', '.', '-']);
    value.is_empty() || is_cut(value) || value.contains("<nil>") || value.contains("<no value>")
}
