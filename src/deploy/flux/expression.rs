//! Flux's `${…}` expressions in one text.

use ecow::EcoString;

use super::variables::Variables;
use crate::fleet::Filled;
use crate::support::limits;

/// Flux treats them all alike: the rest stands in for a value that is empty or not set.
const DEFAULT_OPERATORS: [&str; 5] = [":=", ":-", ":?", ":+", "="];
/// What else may follow a name: a substring, a change of case, a replacement or a cut.
const OTHER_OPERATORS: [char; 6] = [':', ',', '^', '/', '#', '%'];

pub struct Expansion<'a> {
    variables: &'a Variables,
    pub out: String,
    pub filled: Option<Filled>,
    pub is_cut: bool,
    /// Each variable that is named, and whether with a default.
    pub named: Vec<(EcoString, bool)>,
    /// The start of the first expression that Flux cannot parse.
    pub malformed: Option<String>,
}

impl<'a> Expansion<'a> {
    pub fn of(text: &str, variables: &'a Variables) -> Self {
        let (out, filled, is_cut, named, malformed) = Default::default();
        let mut expansion = Self { variables, out, filled, is_cut, named, malformed };
        expansion.text(text, 0);
        expansion
    }

    fn text(&mut self, mut text: &str, depth: usize) {
        while let Some((before, after)) = text.split_once('$') {
            self.out.push_str(before);
            let Some(rest) = after.strip_prefix('{') else {
                self.out.push('$');
                text = after.strip_prefix('$').unwrap_or(after);
                continue;
            };
            if self.malformed.is_none() {
                self.malformed = malformed_start(rest).map(|start| format!("${{{start}"));
            }
            let Some(end) = closing_brace(rest) else { return self.out.extend(["$", after]) };
            self.expression(&rest[..end], depth);
            text = &rest[end + 1..];
        }
        self.out.push_str(text);
    }

    /// What stands between `${` and `}`.
    fn expression(&mut self, body: &str, depth: usize) {
        let (name, operation) = split_name(body);
        let default = DEFAULT_OPERATORS.iter().find_map(|operator| operation.strip_prefix(operator));
        let is_in_bounds = depth < limits::NESTING && self.out.len() < limits::SUBSTITUTED_BYTES;
        self.is_cut |= !is_in_bounds;
        if malformed_start(body).is_none() && !name.is_empty() {
            self.named.push((name.into(), default.is_some()));
        }
        let is_understood = is_in_bounds && !name.is_empty() && (operation.is_empty() || default.is_some());
        match (self.variables.values.get(name).map(|variable| (variable, variable.value.as_ref())), default) {
            (Some((variable, Some(value))), _) if is_understood && !(value.is_empty() && default.is_some()) => {
                self.out.push_str(value);
                let (span, may_be_replaced) = (variable.span, variable.may_be_replaced);
                self.note(Filled::Variable { name: name.into(), span, may_be_replaced });
            }
            (Some((_, Some(_))), Some(default)) if is_understood => self.text(default, depth + 1),
            (None, Some(default)) if is_understood && !self.variables.is_open => self.text(default, depth + 1),
            (None, None) if is_understood && !self.variables.is_open => {
                self.note(Filled::Unset { name: name.into(), settings: self.variables.span });
            }
            _ => {
                self.out.extend(["${", body, "}"]);
                self.filled = Some(Filled::Unknown);
            }
        }
    }

    /// An unset variable explains more than one that is set.
    fn note(&mut self, filled: Filled) {
        let is_more_telling = matches!(filled, Filled::Unset { .. } | Filled::Variable { may_be_replaced: true, .. });
        if self.filled.as_ref().is_none_or(|earlier| is_more_telling && matches!(earlier, Filled::Variable { .. })) {
            self.filled = Some(filled);
        }
    }
}

fn split_name(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len()))
}

/// For what follows `${`: the text up to the first character that cannot stand there.
fn malformed_start(text: &str) -> Option<&str> {
    let (name, rest) = split_name(text);
    let next = rest.chars().next()?;
    let is_allowed = match name {
        "" => next == '#',
        _ => next == '}' || next == '=' || OTHER_OPERATORS.contains(&next),
    };
    (!is_allowed).then(|| text[..name.len() + next.len_utf8()].trim_end())
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 0;
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            b'{' if text[..at].ends_with('$') => open += 1,
            b'}' if open == 0 => return Some(at),
            b'}' => open -= 1,
            _ => {}
        }
    }
    None
}
