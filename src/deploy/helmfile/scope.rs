//! What `.` is in helmfile's templates.

use std::cell::OnceCell;

use super::run::Run;
use crate::render::template::{Data, Machine, Map, Object, Outcome, Value, scalar_of};
use crate::source::{Author, Doubt, Span, Written};
use crate::yaml::{Node, ScalarKind};

/// What a template sees.
#[derive(Clone)]
pub struct Scope {
    /// Those of the environment.
    pub own_values: Node,
    /// With the helmfile's `values` beneath them.
    pub values: Node,
    /// Some of the values are not at hand, so any key may be set.
    pub may_lack_keys: bool,
    pub kube_context: String,
    pub namespace: String,
    pub release: Option<Node>,
}

impl Scope {
    pub fn dot(&self, run: &Run) -> Value {
        let text = |text: &str| Field::Value(text.into());
        let name = Value::from(run.environment).doubted(if run.is_name_known { Doubt::NONE } else { Doubt::UNKNOWN });
        let environment = vec![
            ("Name", Field::Value(name)),
            ("KubeContext", text(&self.kube_context)),
            ("Values", Field::tree(self.own_values.clone())),
            ("Defaults", Field::tree(self.values.clone())),
        ];
        let record = |type_name, fields| Value::object(Record { type_name, fields });
        let mut fields = vec![
            ("Environment", Field::Value(record("environment", environment))),
            ("Values", Field::tree(self.values.clone())),
            ("StateValues", Field::Alias("Values")),
            // The command line usually gives it.
            ("Namespace", Field::Value(Value::from(self.namespace.as_str()).doubted(self.doubt_about_namespace()))),
        ];
        if let Some(release) = &self.release {
            let field = |name| match release.get(name) {
                Some(node) => Field::tree(Node::string(node.text().unwrap_or_default(), node.span())),
                None => text(""),
            };
            let mut labels = release.get("labels").cloned().unwrap_or_else(|| Node::map([], release.span()));
            for (name, node) in
                ["name", "namespace", "chart"].into_iter().filter_map(|name| Some((name, release.get(name)?)))
            {
                let last_step = node.text().and_then(|text| text.rsplit('/').next()).unwrap_or_default();
                labels.set(name, Node::string(last_step, node.span()));
            }
            let of_release = vec![
                ("Name", field("name")),
                ("Namespace", field("namespace")),
                ("Chart", field("chart")),
                ("ChartVersion", field("version")),
                ("KubeContext", field("kubeContext")),
                ("Labels", Field::tree(labels)),
            ];
            fields.push(("Release", Field::Value(record("release", of_release))));
            fields.extend([("KubeContext", text(&self.kube_context)), ("Chart", text(""))]);
        }
        record("template data", fields)
    }

    fn doubt_about_namespace(&self) -> Doubt {
        if self.namespace.is_empty() { Doubt::UNKNOWN } else { Doubt::NONE }
    }
}

#[derive(Clone)]
enum Field {
    Value(Value),
    /// It becomes a value when a template first asks for it, which most never do.
    Tree(Node, OnceCell<Value>),
    /// Another name for the field of this name.
    Alias(&'static str),
}

impl Field {
    fn tree(node: Node) -> Self {
        Self::Tree(node, OnceCell::new())
    }
}

/// A Go struct: asking for a field that it lacks fails.
struct Record {
    type_name: &'static str,
    fields: Vec<(&'static str, Field)>,
}

impl Object for Record {
    fn type_name(&self) -> &'static str {
        self.type_name
    }

    fn member(&self, name: &str, _: &[Value], machine: &mut Machine) -> Option<Outcome<Value>> {
        match &self.fields.iter().find(|(own, _)| *own == name)?.1 {
            Field::Value(value) => Some(Ok(value.clone())),
            Field::Tree(node, value) => Some(Ok(value.get_or_init(|| traced(None, node, machine)).clone())),
            Field::Alias(other) => self.member(other, &[], machine),
        }
    }

    fn plain(&self) -> Value {
        let value = |(name, field): &(&'static str, Field)| match field {
            Field::Value(value) => Some((*name, value.clone())),
            Field::Tree(node, value) => Some((*name, value.get().cloned().unwrap_or_else(|| untraced(node)))),
            Field::Alias(_) => None,
        };
        Map::of(self.fields.iter().filter_map(value)).into()
    }
}

fn scalar(node: &Node) -> Data {
    let integer = node.as_int().filter(|_| node.scalar_kind() == Some(ScalarKind::Int));
    integer.map_or_else(|| scalar_of(node), Data::Int)
}

fn traced(key: Option<Span>, node: &Node, machine: &mut Machine) -> Value {
    let origin = machine.record(Written { key, value: node.span(), author: Author::User });
    let (data, doubt) = match node {
        Node::Scalar { span, .. } => (scalar(node), machine.sources.doubt_at(*span).only(Doubt::STAND_IN)),
        Node::List { items, .. } => {
            (Value::list(items.iter().map(|item| traced(None, item, machine)).collect()).data, Doubt::NONE)
        }
        Node::Map { entries, .. } => {
            let values =
                entries.iter().map(|entry| (entry.name(), traced(Some(entry.key.span()), &entry.value, machine)));
            (Data::Map(Map::of(values)), Doubt::NONE)
        }
    };
    Value { data, origin, doubt }
}

fn untraced(node: &Node) -> Value {
    match node {
        Node::Scalar { .. } => scalar(node).into(),
        Node::List { items, .. } => Value::list(items.iter().map(untraced).collect()),
        Node::Map { entries, .. } => Map::of(entries.iter().map(|entry| (entry.name(), untraced(&entry.value)))).into(),
    }
}
