//! What a walk over a tree finds, and the way to it.

use ecow::EcoString;

use super::Versions;
use crate::source::Span;
use crate::support::limits;
use crate::yaml::Node;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step<'a> {
    Key(&'a str),
    Item(usize),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expected {
    String,
    Bool,
    Int32,
    Int64,
    Number,
    Base64,
    Quantity,
    IntOrString,
    Time,
    List,
    Mapping,
}

impl Expected {
    pub fn noun(self) -> &'static str {
        match self {
            Self::String => "a string",
            Self::Bool => "a boolean",
            Self::Int32 => "a 32-bit integer",
            Self::Int64 => "an integer",
            Self::Number => "a number",
            Self::Base64 => "base64",
            Self::Quantity => "a quantity",
            Self::IntOrString => "an integer or a string",
            Self::Time => "a timestamp",
            Self::List => "a list",
            Self::Mapping => "a mapping",
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Problem {
    UnknownField,
    /// The field exists, but only in these versions.
    FieldOfOtherVersions(Versions),
    WrongType(Expected),
    /// The mapping lacks this field.
    Missing(EcoString),
    Breach(Box<Breach>),
}

/// A value of the right type that the schema refuses.
#[derive(Clone, Debug, PartialEq)]
pub struct Breach {
    /// The value at fault, at or below the fault's path.
    pub span: Span,
    /// Goes on from the name of that value, as in "must be at most 5".
    pub fact: String,
    pub help: String,
    pub related: Vec<(Span, &'static str)>,
    /// The text that the value is a slip for.
    pub meant: Option<String>,
}

impl Breach {
    pub(super) fn new(node: &Node, fact: impl Into<String>, help: impl Into<String>) -> Self {
        Self { span: node.span(), fact: fact.into(), help: help.into(), related: Vec::new(), meant: None }
    }

    pub(super) fn beside(mut self, span: Span, label: &'static str) -> Self {
        self.related.push((span, label));
        self
    }

    pub(super) fn saying(self, fact: &str) -> Self {
        Self { fact: fact.into(), ..self }
    }
}

impl From<Breach> for Problem {
    fn from(breach: Breach) -> Self {
        Self::Breach(breach.into())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Fault<'a> {
    pub path: Vec<Step<'a>>,
    pub problem: Problem,
}

impl Fault<'_> {
    /// What its path leads to, even when that is null.
    pub fn node_in<'n>(&self, root: &'n Node) -> Option<&'n Node> {
        self.path.iter().try_fold(root, |node, step| match *step {
            Step::Key(name) => node.entry(name).map(|entry| &entry.value),
            Step::Item(index) => node.items().get(index),
        })
    }
}

/// The way from the root, kept on the stack, so that a healthy walk allocates nothing.
#[derive(Clone, Copy, Default)]
pub struct Trail<'t, 'a>(Option<(&'t Trail<'t, 'a>, Step<'a>)>);

impl<'t, 'a> Trail<'t, 'a> {
    pub fn key(&'t self, name: &'a str) -> Self {
        Self(Some((self, Step::Key(name))))
    }

    pub fn item(&'t self, index: usize) -> Self {
        Self(Some((self, Step::Item(index))))
    }

    /// Whether `name` is the key that SOPS adds at the top of a file, which decryption removes.
    pub fn is_sops_key(&self, name: &str) -> bool {
        self.0.is_none() && name == "sops"
    }

    #[cold]
    pub fn blame(self, problem: Problem, faults: &mut Vec<Fault<'a>>) {
        if faults.len() < limits::REFUSALS_PER_OBJECT {
            let links = std::iter::successors(self.0, |(parent, _)| parent.0);
            let mut path: Vec<_> = links.map(|(_, step)| step).collect();
            path.reverse();
            faults.push(Fault { path, problem });
        }
    }
}

/// A value that SOPS encrypted says nothing about its type or content.
pub fn is_encrypted(node: &Node) -> bool {
    node.as_str().is_some_and(|text| text.starts_with("ENC["))
}
