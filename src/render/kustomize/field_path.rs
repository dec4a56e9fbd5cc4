//! The dotted paths of replacements and variables, such as `spec.containers.[name=web].env.0.value`.

use ecow::EcoString;

use super::faults::Outcome;
use super::field_spec::split_path;
use super::select::{compile, is_simple};
use super::values::new_key;
use crate::source::Span;
use crate::yaml::{Entry, Node};

pub enum Step {
    Field(EcoString),
    Index(usize),
    /// The items whose field has this value. With no field, the items that are this value.
    Having(EcoString, EcoString),
    Every,
}

/// A part in brackets may hold dots: a selector of items when it has a `=`, and else the name of a field.
pub fn parse(path: &str) -> Vec<Step> {
    let (mut parts, mut steps) = (split_path(path, '.').into_iter(), Vec::new());
    while let Some(mut part) = parts.next() {
        while part.starts_with('[')
            && !part.ends_with(']')
            && let Some(more) = parts.next()
        {
            part.push('.');
            part.push_str(&more);
        }
        let inner = part.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
        steps.push(match (inner.and_then(|inner| inner.split_once('=')), part.parse()) {
            (Some((field, value)), _) => Step::Having(field.into(), value.into()),
            (None, Ok(position)) => Step::Index(position),
            _ if part == "*" => Step::Every,
            _ => Step::Field(inner.unwrap_or(&part).into()),
        });
    }
    steps
}

/// The one value at the path, which may be null.
pub fn read<'n>(object: &'n Node, steps: &[Step]) -> Option<&'n Node> {
    steps.iter().try_fold(object, |node, step| match step {
        Step::Field(name) if name.trim().is_empty() => Some(node),
        Step::Field(name) if name == "-" => node.items().last(),
        Step::Field(name) => node.entry(name.trim()).map(|entry| &entry.value),
        Step::Index(position) => node.items().get(*position),
        Step::Having(field, value) => node.items().iter().find(|item| text_of(item, field) == Some(value)),
        Step::Every => None,
    })
}

fn text_of<'n>(item: &'n Node, field: &str) -> Option<&'n str> {
    if field.is_empty() { item.text() } else { item.entry(field)?.value.text() }
}

/// Is given the value that is there, if any, and the steps that are left when a string is in the way.
/// It answers `None` when it cannot write.
pub type Write<'a> = dyn FnMut(Option<&Node>, &[Step]) -> Outcome<Option<Node>> + 'a;

pub struct Writer<'a> {
    pub creates: bool,
    /// For what is created on the way.
    pub span: Span,
    pub write: &'a mut Write<'a>,
}

impl Writer<'_> {
    /// `None` when the path leads to nothing.
    pub fn rewrite(&mut self, node: Option<&Node>, steps: &[Step]) -> Outcome<Option<Node>> {
        let Some((step, rest)) = steps.split_first() else { return (self.write)(node, steps) };
        let mut node = match (node, step) {
            (Some(Node::Scalar { .. }), _) => return (self.write)(node, steps),
            (Some(node), _) => node.clone(),
            (None, Step::Index(_) | Step::Having(..)) => Node::list([], self.span),
            (None, _) => Node::map([], self.span),
        };
        match (step, &node) {
            (Step::Field(name), Node::Map { .. }) => {
                let old = node.entry(name).map(|entry| &entry.value);
                let is_new = old.is_none();
                let new = if is_new && !self.creates { None } else { self.rewrite(old, rest)? };
                match new {
                    Some(value) if is_new => node.set_entry(Entry { key: new_key(name, value.span()), value }),
                    Some(value) => node.set(name, value),
                    None => return Ok(None),
                }
                Ok(Some(node))
            }
            (Step::Index(position), Node::List { items, .. }) if *position < items.len() => {
                let wanted = &items[*position];
                self.rewrite_items(&node, rest, |item| std::ptr::eq(item, wanted))
            }
            (Step::Index(position), Node::List { items, .. }) if *position == items.len() => {
                self.append(node, None, rest)
            }
            (Step::Every, Node::List { .. }) => self.rewrite_items(&node, rest, |_| true),
            (Step::Having(field, value), Node::List { .. }) => {
                // Unlike in a source, the value is a pattern here, and it may match anywhere in the text.
                let pattern = if is_simple(value) { None } else { Some(compile(value, self.span)?) };
                let matches =
                    |text: &str| pattern.as_ref().map_or(text.contains(value.as_str()), |it| it.is_match(text));
                if let Some(changed) =
                    self.rewrite_items(&node, rest, |item| text_of(item, field).is_some_and(matches))?
                {
                    return Ok(Some(changed));
                }
                let value = new_key(value, self.span);
                let item =
                    if field.is_empty() { value } else { Node::map([Entry::new(field.clone(), value)], self.span) };
                self.append(node, Some(&item), rest)
            }
            _ => Ok(None),
        }
    }

    fn rewrite_items(&mut self, list: &Node, rest: &[Step], is_meant: impl Fn(&Node) -> bool) -> Outcome<Option<Node>> {
        list.rewrite_children(|_, item| if is_meant(item) { self.rewrite(Some(item), rest) } else { Ok(None) })
    }

    fn append(&mut self, list: Node, item: Option<&Node>, rest: &[Step]) -> Outcome<Option<Node>> {
        let item = if self.creates { self.rewrite(item, rest)? } else { None };
        Ok(item.map(|item| Node::list(list.items().iter().cloned().chain([item]), list.span())))
    }
}
