//! A structural schema, as a CRD states it or as `native` builds it.

use ecow::EcoString;
use serde_json::Value;

use super::cel::Program;
use super::go_regex::GoRegex;
use super::{Breach, Expected};
use crate::source::Span;
use crate::yaml::{Entry, Node, is_same_name};

#[derive(Default)]
pub struct Schema {
    pub(super) of_type: Option<Expected>,
    /// One of those that [`super::formats::check`] knows.
    pub(super) format: Option<EcoString>,
    pub(super) is_nullable: bool,
    pub(super) keeps_unknown_fields: bool,
    /// It has `apiVersion`, `kind` and `metadata` without declaring them.
    pub(super) is_resource: bool,
    /// The server reads its fields and then drops it, as it does with `status`.
    pub(super) is_dropped: bool,
    pub(super) properties: Vec<(EcoString, Schema)>,
    pub(super) required: Vec<EcoString>,
    /// Fields that only the Gateway API's experimental channel has.
    pub(super) experimental: &'static [&'static str],
    /// Of the items of a list, or the values of a map.
    pub(super) element: Option<Box<Schema>>,
    /// The items of this list are unordered and told apart by these fields; if there are none, by their value.
    pub(super) list_keys: Option<Vec<EcoString>>,
    pub(super) default: Option<Value>,
    pub(super) constraints: Vec<Constraint>,
    pub(super) rules: Vec<Rule>,
}

pub enum Constraint {
    Enum(Vec<Value>),
    /// The least and the most characters, items or entries, for a value of this type.
    Size(Expected, usize, usize),
    Minimum {
        bound: f64,
        is_exclusive: bool,
    },
    Maximum {
        bound: f64,
        is_exclusive: bool,
    },
    MultipleOf(f64),
    Pattern(GoRegex),
    /// A test of a string, and what passes it, as in "a DNS label".
    Syntax(fn(&str) -> bool, &'static str),
    AllOf(Vec<Schema>),
    AnyOf(Vec<Schema>),
    OneOf(Vec<Schema>),
    Not(Box<Schema>),
}

/// A check that runs once the value has the right structure.
pub enum Rule {
    Native(fn(&Node) -> Result<(), Breach>),
    /// Takes the old value and the new, when they differ.
    OnChange(fn(&Node, &Node) -> Result<(), Breach>),
    Cel(Box<CelRule>),
}

pub struct CelRule {
    pub program: Program,
    pub message: Option<EcoString>,
    pub message_program: Option<Program>,
    /// It also runs on creation, with an empty optional as `oldSelf`.
    pub has_optional_old_self: bool,
    pub span: Span,
}

impl Schema {
    pub(super) fn property(&self, name: &str) -> Option<&Self> {
        self.properties.iter().find(|(known, _)| is_same_name(known, name)).map(|(_, schema)| schema)
    }

    /// Of the value under this key of a mapping.
    pub(super) fn child(&self, name: &str) -> Option<&Self> {
        self.property(name).or(self.element.as_deref())
    }

    /// A copy of `node` with the defaults filled in, each at the span of the mapping that lacked it.
    pub fn with_defaults(&self, node: &Node) -> Node {
        self.defaulted(node).unwrap_or_else(|| node.clone())
    }

    fn defaulted(&self, node: &Node) -> Option<Node> {
        let mut copy = None;
        for (index, item) in node.items().iter().enumerate() {
            let element = self.element.as_ref()?;
            let new = if item.is_null() { element.default_at(item.span()) } else { element.defaulted(item) };
            if let Some(new) = new {
                copy.get_or_insert_with(|| node.clone()).items_mut()[index] = new;
            }
        }
        for (index, entry) in node.entries().iter().enumerate().filter(|(_, it)| it.value.scalar_kind().is_none()) {
            if let Some(new) = self.child(entry.name()).and_then(|schema| schema.defaulted(&entry.value)) {
                copy.get_or_insert_with(|| node.clone()).entries_mut()[index].value = new;
            }
        }
        for (name, schema) in self.properties.iter().filter(|(_, schema)| node.is_map() && schema.default.is_some()) {
            if node.get(name).is_none() {
                let entry = Entry::new(name.clone(), schema.default_at(node.span())?);
                copy.get_or_insert_with(|| node.clone()).set_entry(entry);
            }
        }
        copy
    }

    fn default_at(&self, span: Span) -> Option<Node> {
        let node = Node::from_json(self.default.as_ref()?, span);
        Some(self.defaulted(&node).unwrap_or(node))
    }
}
