//! The deprecated `vars` field: `$(NAME)` stands for a field of an object, as it is at the end of the build.

use foldhash::HashMap;

use super::configuration::Purpose;
use super::faults::{self, DUPLICATE, Outcome, refusal};
use super::field_path;
use super::field_spec::SpecsByKind;
use super::layer::State;
use super::resource::{Resource, split_api_version};
use super::shape::Shape::{Fields, Text};
use super::shape::{KINDS, NAMES, Settings, Shape};
use crate::yaml::{Node, ScalarKind};

pub const VAR: Shape = Fields(&[&[
    ("name", Text),
    ("objref", Fields(&[KINDS, NAMES, &[("apiVersion", Text)]])),
    ("fieldref", Fields(&[&[("fieldPath", Text)]])),
]]);

impl State {
    pub fn declare_var(&mut self, var: &Node) -> Outcome {
        if let Some(earlier) = self.vars.iter().find(|earlier| earlier.word("name") == var.word("name")) {
            let message = format!("the variable {} is declared twice in the build", var.word("name"));
            let fault = refusal(&DUPLICATE, var.span(), message, "declare it once, or use `replacements`");
            return Err(fault.with_related(earlier.span(), "it is first declared here").into());
        }
        self.vars.push(var.clone());
        Ok(())
    }

    /// Declares it, and ties it to its object under the name that the object has now.
    pub fn bind_var(&mut self, var: &Node) -> Outcome {
        let source = var.get("objref").unwrap_or(var);
        let (name, namespace) = (source.word("name"), source.word("namespace"));
        let api = match split_api_version(source.word("apiVersion")) {
            ("", "") => (source.word("group"), source.word("version")),
            ("", version) => (source.word("group"), version),
            both => both,
        };
        let is_source = |resource: &Resource| {
            resource.group_and_version() == api
                && resource.identities().any(|it| {
                    it.name == name && it.kind == source.word("kind") && (namespace.is_empty() || it.scope == namespace)
                })
        };
        match self.resources.named(name, None).filter(|&at| is_source(&self.resources[at])).collect::<Vec<_>>()[..] {
            [] => {}
            [only] => self.resources[only].vars.push(var.word("name").into()),
            ref several => return Err(self.resources.ambiguous(several, name, source.span()).into()),
        }
        self.declare_var(var)
    }

    pub fn expand_vars(&mut self) -> Outcome {
        if self.vars.is_empty() {
            return Ok(());
        }
        let mut values = HashMap::default();
        for var in &self.vars {
            match self.value_of(var) {
                Ok(value) => drop(values.insert(var.word("name"), value)),
                Err(fault) => self.tolerate(Err(fault))?,
            }
        }
        let visit = |_: &_, field: &Node| match field {
            Node::Scalar { .. } => expand(field, &values),
            _ => field.rewrite_children(|_, value| match value.as_str() {
                None if field.is_list() => faults::wrong_type(value, "a string", "look for variables"),
                _ => expand(value, &values),
            }),
        };
        let specs = SpecsByKind::new(self.configuration.specs(Purpose::VarReference));
        let expand_in = |_: &_, resource: &Resource| specs.rewrite(resource, &resource.identity.kind, visit);
        self.resources.rewrite_all(&self.resources.positions(), expand_in)
    }

    fn value_of(&self, var: &Node) -> Outcome<Node> {
        let Some(resource) = self.resources.iter().find(|it| it.vars.iter().any(|name| name == var.word("name")))
        else {
            let source = var.get("objref").unwrap_or(var);
            let (kind, name) = (source.word("kind"), source.word("name"));
            return Err(self.resources.absent(kind, name, &format!("{kind} {name}"), source.span()).into());
        };
        let written = var.get("fieldref").and_then(|reference| reference.given("fieldPath"));
        let path = written.and_then(Node::text).unwrap_or("metadata.name");
        match field_path::read(&resource.node, &field_path::parse(&with_dotted_indices(path))) {
            Some(value) => Ok(value.clone()),
            None => faults::no_field(resource, path, written.unwrap_or(var).span(), "correct the path"),
        }
    }
}

/// `ports[0].name` as `ports.0.name`.
fn with_dotted_indices(path: &str) -> String {
    let dotted = |part: &str| match part.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        Some((name, index)) if index.parse::<usize>().is_ok() => format!("{name}.{index}"),
        _ => part.to_owned(),
    };
    path.split('.').map(dotted).collect::<Vec<_>>().join(".")
}

/// A string that is one variable takes its type. `$$` is a dollar, and an unknown variable stays.
fn expand(field: &Node, values: &HashMap<&str, Node>) -> Outcome<Option<Node>> {
    let Some(mut rest) = field.as_str().filter(|text| text.contains('$')) else { return Ok(None) };
    let variable = |text: &'_ str| {
        let (name, _) = text.strip_prefix("$(")?.split_once(')')?;
        Some((name.len() + "$()".len(), values.get(name).filter(|value| value.text().is_some())))
    };
    if let Some((length, Some(Node::Scalar { kind, text, .. }))) = variable(rest)
        && length == rest.len()
    {
        let kind = if *kind == ScalarKind::Null { ScalarKind::String } else { *kind };
        return Ok(Some(Node::Scalar { span: field.span(), kind, plain: false, text: text.clone() }));
    }
    let mut expanded = String::new();
    while let Some(at) = rest.find('$') {
        let (length, text) = match variable(&rest[at..]) {
            Some((length, value)) => (length, value.and_then(Node::text).unwrap_or(&rest[at..at + length])),
            None => (if rest[at..].starts_with("$$") { 2 } else { 1 }, "$"),
        };
        expanded.extend([&rest[..at], text]);
        rest = &rest[at + length..];
        if expanded.len() > crate::support::limits::KUSTOMIZE_OBJECT_BYTES {
            return faults::past_limit(field.span(), "the variables make this text too long".into());
        }
    }
    Ok(Some(Node::string(expanded + rest, field.span())))
}
