//! Reads the `openAPIV3Schema` of a CRD. Patterns and CEL are compiled only when a value meets them.

use ecow::EcoString;

use super::cel::Program;
use super::go_regex::GoRegex;
use super::structural::{CelRule, Constraint, Rule};
use super::{Expected, Schema};
use crate::yaml::Node;

impl Schema {
    /// For one item of a CRD's `spec.versions`.
    pub fn of_crd_version(version: &Node, keeps_unknown_fields: bool) -> Option<Self> {
        let mut root = Self::read(version.get_path(&["schema", "openAPIV3Schema"])?);
        root.is_resource = true;
        root.keeps_unknown_fields |= keeps_unknown_fields;
        if let Some((_, status)) = root.properties.iter_mut().find(|(name, _)| name == "status") {
            status.is_dropped = version.get_path(&["subresources", "status"]).is_some();
        }
        Some(root)
    }

    pub(super) fn read(node: &Node) -> Self {
        let is_set = |name| node.get(name).and_then(Node::as_bool) == Some(true);
        let mut schema = Self::default();
        for entry in node.entries().iter().filter(|entry| !entry.value.is_null()) {
            let value = &entry.value;
            match entry.name() {
                "type" => schema.of_type = schema.of_type.or(value.as_str().and_then(type_named)),
                "format" => schema.format = value.as_str().map(EcoString::from),
                "nullable" => schema.is_nullable = is_set("nullable"),
                "default" => schema.default = Some(value.to_json()),
                "required" => schema.required = names(value),
                "items" => schema.element = Some(Self::read(value).into()),
                "additionalProperties" if value.is_map() => schema.element = Some(Self::read(value).into()),
                name @ ("additionalProperties" | "x-kubernetes-preserve-unknown-fields") => {
                    schema.keeps_unknown_fields |= is_set(name);
                }
                "properties" => {
                    let properties = value.entries().iter();
                    schema.properties = properties.map(|it| (it.name().into(), Self::read(&it.value))).collect();
                }
                name @ "x-kubernetes-int-or-string" if is_set(name) => schema.of_type = Some(Expected::IntOrString),
                name @ "x-kubernetes-embedded-resource" if is_set(name) => schema.is_resource = true,
                "x-kubernetes-list-type" if value.as_str() != Some("atomic") => {
                    schema.list_keys = Some(node.get("x-kubernetes-list-map-keys").map(names).unwrap_or_default());
                }
                "x-kubernetes-validations" => schema.rules = value.items().iter().filter_map(rule).collect(),
                name => schema.constraints.extend(constraint(name, value, is_set)),
            }
        }
        // The server's pruning passes the setting of a list on to its items.
        if schema.keeps_unknown_fields && schema.of_type == Some(Expected::List) {
            schema.keep_unknown_fields_of_items();
        }
        if schema.is_resource {
            schema = super::native::with_type_fields(schema);
        }
        schema
    }

    fn keep_unknown_fields_of_items(&mut self) {
        if let Some(item) = &mut self.element {
            item.keeps_unknown_fields = true;
            if item.of_type == Some(Expected::List) {
                item.keep_unknown_fields_of_items();
            }
        }
    }
}

pub fn type_named(name: &str) -> Option<Expected> {
    Some(match name {
        "string" => Expected::String,
        "boolean" => Expected::Bool,
        "integer" => Expected::Int64,
        "number" => Expected::Number,
        "array" => Expected::List,
        "object" => Expected::Mapping,
        _ => return None,
    })
}

fn names(list: &Node) -> Vec<EcoString> {
    list.items().iter().filter_map(Node::text).map(EcoString::from).collect()
}

fn constraint<'a>(name: &str, value: &Node, is_set: impl Fn(&'a str) -> bool) -> Option<Constraint> {
    let count = || usize::try_from(value.as_int()?).ok();
    let branches = || Some(value.items().iter().map(Schema::read).collect::<Vec<_>>()).filter(|all| !all.is_empty());
    Some(match name {
        "enum" if !value.items().is_empty() => Constraint::Enum(value.items().iter().map(Node::to_json).collect()),
        "minLength" => Constraint::Size(Expected::String, count()?, usize::MAX),
        "maxLength" => Constraint::Size(Expected::String, 0, count()?),
        "minItems" => Constraint::Size(Expected::List, count()?, usize::MAX),
        "maxItems" => Constraint::Size(Expected::List, 0, count()?),
        "minProperties" => Constraint::Size(Expected::Mapping, count()?, usize::MAX),
        "maxProperties" => Constraint::Size(Expected::Mapping, 0, count()?),
        "minimum" => Constraint::Minimum { bound: value.as_float()?, is_exclusive: is_set("exclusiveMinimum") },
        "maximum" => Constraint::Maximum { bound: value.as_float()?, is_exclusive: is_set("exclusiveMaximum") },
        "multipleOf" => Constraint::MultipleOf(value.as_float().filter(|&factor| factor > 0.0)?),
        "pattern" => Constraint::Pattern(GoRegex::new(value.text()?)),
        "allOf" => Constraint::AllOf(branches()?),
        "anyOf" => Constraint::AnyOf(branches()?),
        "oneOf" => Constraint::OneOf(branches()?),
        "not" => Constraint::Not(Schema::read(value).into()),
        _ => return None,
    })
}

fn rule(node: &Node) -> Option<Rule> {
    Some(Rule::Cel(Box::new(CelRule {
        program: Program::new(node.get_str("rule")?),
        message: node.get_str("message").map(EcoString::from),
        message_program: node.get_str("messageExpression").map(Program::new),
        has_optional_old_self: node.get("optionalOldSelf").and_then(Node::as_bool) == Some(true),
        span: node.entry("rule")?.span(),
    })))
}
