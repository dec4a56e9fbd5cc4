//! Flux's variable substitution. Flux does it on the YAML text of each object, so a value can change its type.

use super::expression::Expansion;
use super::variable_faults::VariableFaults;
use super::variables::Variables;
use crate::diagnostic::Diagnostic;
use crate::fleet::{Filled, FilledValues};
use crate::source::{Sources, Span};
use crate::support::limits;
use crate::yaml::{self, Dialect, Node};

pub struct Substitution<'a> {
    sources: &'a Sources,
    variables: &'a Variables,
    filled: &'a mut FilledValues,
    faults: VariableFaults<'a>,
    has_run: bool,
    past_limit: Option<Span>,
}

impl<'a> Substitution<'a> {
    pub fn new(sources: &'a Sources, variables: &'a Variables, filled: &'a mut FilledValues) -> Self {
        let faults = VariableFaults::new(sources, variables);
        Self { sources, variables, filled, faults, has_run: false, past_limit: None }
    }

    pub fn apply(&mut self, object: &mut Node) {
        self.has_run = true;
        self.faults.is_in_secret = object.get_str("kind") == Some("Secret");
        if let Some(new) = self.node(None, object) {
            *object = new;
        }
    }

    /// `has_read_all` says that every object of the unit was at hand.
    pub fn finish(self, has_read_all: bool) -> Vec<Diagnostic> {
        let mut found = if self.has_run { self.faults.finish(has_read_all) } else { Vec::new() };
        found.extend(self.past_limit.map(|span| {
            let (mebibytes, depth) = (limits::SUBSTITUTED_BYTES >> 20, limits::NESTING);
            let message = format!("variables grow this value past the limit of {mebibytes} MiB or {depth} levels");
            Diagnostic::past_limit(span, message, "use fewer or shorter variables")
        }));
        found
    }

    /// `None` when nothing changes.
    fn node(&mut self, key: Option<&Node>, node: &Node) -> Option<Node> {
        if let Some(text) = node.text() {
            let Expansion { out, filled, .. } = self.expand(text, key, node)?;
            if yaml::needs_quotes(text) {
                return Some(Node::string(out, node.span()));
            }
            return Some(reread(out.trim(), key.is_some(), node.span(), self.sources).unwrap_or_else(|| {
                self.faults.breaks_yaml(filled.as_ref(), node.span());
                Node::string(out, node.span())
            }));
        }
        let Ok(mut copy) = node.rewrite_children(|key, child| Ok::<_, std::convert::Infallible>(self.node(key, child)));
        for (position, entry) in node.entries().iter().enumerate().filter(|(_, entry)| entry.name().contains('$')) {
            if let Some(Expansion { out: name, .. }) = self.expand(entry.name(), None, &entry.key) {
                if name.contains("${") {
                    self.filled.record(Some(&entry.key), &entry.value, Filled::Unknown);
                }
                copy.get_or_insert_with(|| node.clone()).entries_mut()[position].key =
                    Node::string(name, entry.key.span());
            }
        }
        copy
    }

    fn expand(&mut self, text: &str, key: Option<&Node>, node: &Node) -> Option<Expansion<'a>> {
        if !text.contains('$') || self.filled.is_encrypted(node) {
            return None;
        }
        let expansion = Expansion::of(text, self.variables);
        self.past_limit = self.past_limit.or(expansion.is_cut.then(|| node.span()));
        self.faults.review(&expansion, node.span());
        if let Some(filled) = &expansion.filled {
            self.filled.record(key, node, filled.clone());
        }
        Some(expansion)
    }
}

/// Text that was filled in where no quotes stood, whatever its file had. `None` when it does not parse there.
pub fn reread(text: &str, has_key: bool, span: Span, sources: &Sources) -> Option<Node> {
    if text.is_empty() || !yaml::needs_quotes(text) {
        return Some(Node::plain(text, Dialect::Kubectl, span));
    }
    let line = format!("{} {text}\n", if has_key { "value:" } else { "-" });
    let parsed = yaml::parse(sources.add_text("<substituted>", line), Dialect::Kubectl);
    let holder = parsed.documents.first().filter(|_| parsed.error.is_none())?;
    let mut value = holder.items().first().or(holder.entry("value").map(|entry| &entry.value))?.clone();
    value.move_spans(&|_| span);
    Some(value)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;
    use crate::deploy::flux::variables::Variable;

    fn substituted(text: &str, is_open: bool) -> Value {
        let sources = Sources::default();
        let mut object = yaml::parse(sources.add_text("test", text), Dialect::Kubectl).documents.remove(0);
        let span = object.span();
        let set = [("N", "30"), ("EMPTY", ""), ("Q", "\""), ("LIST", "[a, b]")];
        let variable = |value: &str| Variable {
            value: Some(value.into()),
            key: span,
            span,
            is_inline: true,
            may_be_replaced: false,
        };
        let values = set.into_iter().map(|(name, value)| (name.into(), variable(value))).collect();
        let variables = Variables { values, is_open, is_surely_used: true, span };
        Substitution::new(&sources, &variables, &mut FilledValues::default()).apply(&mut object);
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
