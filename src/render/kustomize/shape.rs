//! The fields that Kustomize's own files may hold. Go matches their names in any case.

use super::faults::{FIELD, Outcome, refusal};
use crate::diagnostic::{Diagnostic, Fix};
use crate::support::{spelling, wording};
use crate::yaml::{Entry, Node};

pub enum Shape {
    Any,
    Text,
    Bool,
    Int,
    TextMap,
    /// With any content.
    Mapping,
    List(&'static Shape),
    /// Several groups, so that shapes can share one.
    Fields(&'static [Fields]),
}

pub type Fields = &'static [(&'static str, Shape)];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Strictness {
    Strict,
    /// Unknown fields are dropped, and a number or boolean passes for text.
    Lenient,
}

pub const TEXTS: Shape = Shape::List(&Shape::Text);
pub const KINDS: Fields = &[("group", Shape::Text), ("version", Shape::Text), ("kind", Shape::Text)];
pub const NAMES: Fields = &[("name", Shape::Text), ("namespace", Shape::Text)];
pub const LABELS: Fields = &[("labels", Shape::TextMap), ("annotations", Shape::TextMap)];

impl Shape {
    /// `node` with its fields spelled as in the shape, and without nulls or what does not fit.
    pub fn conform(&self, node: &Node, strictness: Strictness, faults: &mut Vec<Diagnostic>) -> Node {
        let conformed = Reader { strictness, faults }.read(self, node, "the file");
        conformed.unwrap_or_else(|| Node::map([], node.span()))
    }

    /// Stops at the first fault.
    pub fn read(&self, node: &Node, strictness: Strictness) -> Outcome<Node> {
        let mut faults = Vec::new();
        let conformed = self.conform(node, strictness, &mut faults);
        faults.into_iter().next().map_or(Ok(conformed), |fault| Err(fault.into()))
    }

    fn name(&self) -> &'static str {
        match self {
            Self::Any | Self::Text => "a string",
            Self::Bool => "true or false",
            Self::Int => "a whole number",
            Self::List(_) => "a list",
            Self::TextMap | Self::Mapping | Self::Fields(_) => "a mapping",
        }
    }
}

struct Reader<'a> {
    strictness: Strictness,
    faults: &'a mut Vec<Diagnostic>,
}

impl Reader<'_> {
    fn read(&mut self, shape: &Shape, node: &Node, field: &str) -> Option<Node> {
        let span = node.span();
        match (shape, node) {
            (Shape::Text, _) if node.is_null() => Some(Node::string("", span)),
            (Shape::Fields(_), _) if node.is_null() => Some(Node::map([], span)),
            (Shape::Text, Node::Scalar { text, .. }) => {
                if node.as_str().is_none() && self.strictness == Strictness::Strict {
                    let fault = self.mismatch(shape, node, field).with_help(format!("quote it: \"{text}\""));
                    self.faults.push(Diagnostic { fix: Some(Fix::quote(span, text.as_str())), ..fault });
                }
                Some(Node::string(text.clone(), span))
            }
            (Shape::Any, _) | (Shape::Mapping, Node::Map { .. }) => Some(node.clone()),
            (Shape::Bool, _) if node.as_bool().is_some() => Some(node.clone()),
            (Shape::Int, _) if node.as_int().is_some() => Some(node.clone()),
            (Shape::List(item), Node::List { items, .. }) => {
                Some(Node::list(items.iter().filter_map(|node| self.read(item, node, field)), span))
            }
            (Shape::TextMap, Node::Map { entries, .. }) => {
                let read = |Entry { key, value }: &Entry| {
                    Some(Entry { key: key.clone(), value: self.read(&Shape::Text, value, field)? })
                };
                Some(Node::map(entries.iter().filter_map(read), span))
            }
            (Shape::Fields(groups), Node::Map { .. }) => Some(self.read_fields(groups, node)),
            _ => {
                self.faults.push(self.mismatch(shape, node, field));
                None
            }
        }
    }

    fn read_fields(&mut self, groups: &[Fields], node: &Node) -> Node {
        let known = || groups.iter().copied().flatten();
        let mut fields = Node::map([], node.span());
        for entry in node.entries() {
            match known().find(|(name, _)| name.eq_ignore_ascii_case(entry.name())) {
                Some(_) if entry.value.is_null() => {}
                Some((name, shape)) => {
                    if let Some(value) = self.read(shape, &entry.value, name) {
                        fields.set_entry(Entry { key: Node::string(*name, entry.key.span()), value });
                    }
                }
                None if self.strictness == Strictness::Lenient => {}
                None => self.faults.push(unknown_field(entry, &known().map(|(name, _)| *name).collect::<Vec<_>>())),
            }
        }
        fields
    }

    fn mismatch(&self, shape: &Shape, node: &Node, field: &str) -> Diagnostic {
        let message = format!("Kustomize needs {} in {field}, but this is {}", shape.name(), node.type_name());
        let help = match (field, shape) {
            ("patches", Shape::Fields(_)) => "write `- path: FILE`".to_owned(),
            _ => format!("write {}", shape.name()),
        };
        refusal(&FIELD, node.span(), message, help)
    }
}

fn unknown_field(entry: &Entry, known: &[&str]) -> Diagnostic {
    let (name, span) = (entry.name(), entry.key.span());
    let message = format!("Kustomize knows no field `{name}` here");
    match spelling::closest(name, known) {
        Some(meant) => Diagnostic {
            fix: Some(Fix::replace(span, name, *meant).unsafe_to_assume()),
            ..refusal(&FIELD, span, message, format!("did you mean `{meant}`?"))
        },
        None => {
            refusal(&FIELD, span, message, format!("check its indentation; known here: {}", wording::listed(known)))
        }
    }
}

/// Reading a conformed mapping, in which what is absent has Go's zero value.
pub trait Settings {
    fn word(&self, name: &str) -> &str;
    /// The value, unless it is the empty string.
    fn given(&self, name: &str) -> Option<&Node>;
    fn flag(&self, name: &str) -> bool;
    fn each(&self, name: &str) -> &[Node];
    fn pairs(&self, name: &str) -> &[Entry];
}

impl Settings for Node {
    fn word(&self, name: &str) -> &str {
        self.get(name).and_then(Node::text).unwrap_or_default()
    }

    fn given(&self, name: &str) -> Option<&Node> {
        self.get(name).filter(|value| value.text() != Some(""))
    }

    fn flag(&self, name: &str) -> bool {
        self.get(name).and_then(Node::as_bool).unwrap_or_default()
    }

    fn each(&self, name: &str) -> &[Node] {
        self.get(name).map(Node::items).unwrap_or_default()
    }

    fn pairs(&self, name: &str) -> &[Entry] {
        self.get(name).map(Node::entries).unwrap_or_default()
    }
}
