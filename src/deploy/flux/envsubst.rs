//! Flux's variable substitution. Flux does it on the YAML text of each object, so a value can change its type.

use super::variables::Variables;
use crate::fleet::{Filled, FilledValues};
use crate::source::{Sources, Span};
use crate::support::limits;
use crate::yaml::{self, Dialect, Node};

/// Returns the place of a value that grew past the limit, if one did.
pub fn substitute(
    sources: &Sources,
    object: &mut Node,
    variables: &Variables,
    filled: &mut FilledValues,
) -> Option<Span> {
    let mut substitution = Substitution { sources, variables, filled, past_limit: None };
    if let Some(new) = substitution.node(None, object) {
        *object = new;
    }
    substitution.past_limit
}

struct Substitution<'a> {
    sources: &'a Sources,
    variables: &'a Variables,
    filled: &'a mut FilledValues,
    past_limit: Option<Span>,
}

impl Substitution<'_> {
    /// `None` when nothing changes.
    fn node(&mut self, key: Option<&Node>, node: &Node) -> Option<Node> {
        if let Some(text) = node.text() {
            let expanded = self.expand(text, key, node)?;
            return Some(if yaml::needs_quotes(text) {
                Node::string(expanded, node.span())
            } else {
                self.reread(expanded, node)
            });
        }
        let Ok(mut copy) = node.rewrite_children(|key, child| Ok::<_, std::convert::Infallible>(self.node(key, child)));
        for (position, entry) in node.entries().iter().enumerate().filter(|(_, entry)| entry.name().contains('$')) {
            if let Some(name) = self.expand(entry.name(), None, &entry.key) {
                if name.contains("${") {
                    self.filled.record(Some(&entry.key), &entry.value, Filled::Unknown);
                }
                copy.get_or_insert_with(|| node.clone()).entries_mut()[position].key =
                    Node::string(name, entry.key.span());
            }
        }
        copy
    }

    fn expand(&mut self, text: &str, key: Option<&Node>, node: &Node) -> Option<String> {
        if !text.contains('$') {
            return None;
        }
        let mut expansion = Expansion { variables: self.variables, out: String::new(), filled: None, is_cut: false };
        expansion.text(text, 0);
        self.past_limit = self.past_limit.or(expansion.is_cut.then(|| node.span()));
        if let Some(filled) = expansion.filled {
            self.filled.record(key, node, filled);
        }
        Some(expansion.out)
    }

    /// The build wrote the text without quotes, whatever its file had.
    fn reread(&self, text: String, node: &Node) -> Node {
        let (text, span) = (text.trim(), node.span());
        if !text.starts_with(['"', '\'', '[', '{']) {
            return Node::plain(text, Dialect::Kubectl, span);
        }
        let parsed = yaml::parse(self.sources.add_text("<substituted>", format!("value: {text}")), Dialect::Kubectl);
        let value = parsed.documents.first().filter(|_| parsed.error.is_none()).and_then(|it| it.get("value"));
        let mut value = value.cloned().unwrap_or_else(|| Node::string(text, span));
        value.move_spans(&|_| span);
        value
    }
}

struct Expansion<'a> {
    variables: &'a Variables,
    out: String,
    filled: Option<Filled>,
    is_cut: bool,
}

impl Expansion<'_> {
    fn text(&mut self, mut text: &str, depth: usize) {
        while let Some((before, after)) = text.split_once('$') {
            self.out.push_str(before);
            let body = after.strip_prefix('{').map(|rest| (rest, closing_brace(rest)));
            text = match body {
                Some((rest, Some(end))) => {
                    self.expression(&rest[..end], depth);
                    &rest[end + 1..]
                }
                Some((_, None)) => return self.out.extend(["$", after]),
                None => {
                    self.out.push('$');
                    after.strip_prefix('$').unwrap_or(after)
                }
            };
        }
        self.out.push_str(text);
    }

    /// What stands between `${` and `}`.
    fn expression(&mut self, body: &str, depth: usize) {
        let (name, operation) =
            body.split_at(body.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(body.len()));
        let default = [":=", ":-", "="].iter().find_map(|operator| operation.strip_prefix(operator));
        let is_in_bounds = depth < limits::NESTING && self.out.len() < limits::SUBSTITUTED_BYTES;
        self.is_cut |= !is_in_bounds;
        let is_understood = is_in_bounds && !name.is_empty() && (operation.is_empty() || default.is_some());
        match (self.variables.values.get(name), default) {
            (Some(Some((value, span))), _) if is_understood && !(value.is_empty() && default.is_some()) => {
                self.out.push_str(value);
                self.note(Filled::Variable { name: name.into(), span: *span });
            }
            (Some(Some(_)), Some(default)) if is_understood => self.text(default, depth + 1),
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
        if matches!((&self.filled, &filled), (None, _) | (Some(Filled::Variable { .. }), Filled::Unset { .. })) {
            self.filled = Some(filled);
        }
    }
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

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::yaml::node_of;

    fn substituted(text: &str, is_open: bool) -> Value {
        let mut object = node_of(text);
        let span = object.span();
        let set = [("N", "30"), ("EMPTY", ""), ("Q", "\""), ("LIST", "[a, b]")];
        let values = set.into_iter().map(|(name, value)| (name.into(), Some((value.into(), span)))).collect();
        substitute(
            &Sources::default(),
            &mut object,
            &Variables { values, is_open, span },
            &mut FilledValues::default(),
        );
        object.to_json()
    }

    #[test]
    fn a_value_is_read_again_unless_the_build_had_to_quote_it() {
        let text = "- '${N}'\n- ${Q}${N}${Q}\n- ${LIST}\n- '*${N}'\n- k${N}: v";
        assert_eq!(substituted(text, false), json!([30, "30", ["a", "b"], "*30", {"k30": "v"}]));
    }

    #[test]
    fn defaults_escapes_and_unset_variables() {
        let text = "- ${X:=${N}}s\n- ${EMPTY:-d}\n- a${X}b\n- $${N} $N\n- ${X}\n- a${N";
        assert_eq!(substituted(text, false), json!(["30s", "d", "ab", "${N} $N", null, "a${N"]));
    }

    #[test]
    fn what_an_unread_source_may_set_stays_a_placeholder() {
        assert_eq!(substituted("- ${X}-${N}\n- ${X:=1}\n- ${N/3/4}", true), json!(["${X}-30", "${X:=1}", "${N/3/4}"]));
    }
}
