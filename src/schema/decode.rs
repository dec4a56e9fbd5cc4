//! What the API server's strict decoder refuses in a built-in kind.

use super::builtin::{Field, Form, Type};
use super::fault::{Trail, is_encrypted};
use super::{Expected, Fault, Problem, Resource, formats};
use crate::schema::KubeVersion;
use crate::schema::quantity::Amount;
use crate::yaml::{Node, ScalarKind};

pub fn decode<'a>(root: &'a Node, resource: &Resource, version: KubeVersion) -> Vec<Fault<'a>> {
    let mut faults = Vec::new();
    walk(root, resource.root, version, Trail::default(), &mut faults);
    faults
}

/// For an object of any kind.
pub fn decode_metadata(root: &Node, version: KubeVersion) -> Vec<Fault<'_>> {
    let mut faults = Vec::new();
    if let Some(metadata) = root.get("metadata") {
        walk(metadata, Type::OBJECT_META, version, Trail::default().key("metadata"), &mut faults);
    }
    faults
}

pub(super) fn walk<'a>(
    node: &'a Node,
    of_type: Type,
    version: KubeVersion,
    trail: Trail<'_, 'a>,
    faults: &mut Vec<Fault<'a>>,
) {
    let expected = match (of_type.form(), node) {
        (Form::Any, _) => return,
        (Form::Leaf(expected), _) if fits(node, expected) => return,
        (Form::List(item_type), Node::List { items, .. }) => {
            let items = items.iter().enumerate();
            return items.for_each(|(index, item)| walk(item, item_type, version, trail.item(index), faults));
        }
        (Form::Map(value_type), Node::Map { entries, .. }) => {
            return entries.iter().for_each(|it| walk(&it.value, value_type, version, trail.key(it.name()), faults));
        }
        (Form::Struct(fields), Node::Map { entries, .. }) => {
            for entry in entries {
                let name = entry.name();
                match fields.iter().find(|field| field.is_named(name) && field.versions.has(version)) {
                    // The commonest case, without a call.
                    Some(field) if field.of_type == Type::STRING && entry.value.as_str().is_some() => {}
                    Some(field) => walk(&entry.value, field.of_type, version, trail.key(name), faults),
                    None if trail.is_sops_key(name) => {}
                    None => trail.key(name).blame(unknown(fields, name), faults),
                }
            }
            return;
        }
        (Form::Leaf(expected), _) => expected,
        (Form::List(_), _) => Expected::List,
        (Form::Map(_) | Form::Struct(_), _) => Expected::Mapping,
    };
    if !node.is_null() && !is_encrypted(node) {
        trail.blame(Problem::WrongType(expected), faults);
    }
}

fn unknown(fields: &[Field], name: &str) -> Problem {
    let field = fields.iter().find(|field| field.is_named(name));
    field.map_or(Problem::UnknownField, |field| Problem::FieldOfOtherVersions(field.versions))
}

pub(super) fn fits(node: &Node, expected: Expected) -> bool {
    let is_string = node.scalar_kind() == Some(ScalarKind::String);
    match expected {
        Expected::String => is_string,
        Expected::Bool => node.scalar_kind() == Some(ScalarKind::Bool),
        Expected::Int32 => node.as_int().is_some_and(|int| i32::try_from(int).is_ok()),
        Expected::Int64 => node.as_int().is_some(),
        Expected::Number => node.as_float().is_some(),
        Expected::IntOrString => is_string || fits(node, Expected::Int32),
        Expected::Quantity => node.as_str().map_or_else(|| node.as_float().is_some(), is_quantity),
        Expected::Time => node.as_str().is_some_and(formats::is_timestamp),
        // Go also reads bytes from a list of numbers.
        Expected::Base64 if node.is_list() => {
            node.items().iter().all(|item| item.as_int().is_some_and(|int| u8::try_from(int).is_ok()))
        }
        Expected::Base64 => node.as_str().is_some_and(formats::is_base64),
        Expected::List => node.is_list(),
        Expected::Mapping => node.is_map(),
    }
}

/// The server trims spaces, but sees a line break or a tab as its JSON escape.
fn is_quantity(text: &str) -> bool {
    !text.bytes().any(|byte| byte < b' ') && Amount::parse(text).is_some()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::node_of;

    fn problems(kind: &str, text: &str, minor: u8) -> Vec<Problem> {
        let node = node_of(text);
        let faults = decode(&node, Resource::find("", kind).unwrap(), KubeVersion { minor });
        faults.into_iter().map(|fault| fault.problem).collect()
    }

    #[test]
    fn each_leaf_refuses_what_the_server_refuses_and_takes_its_twin() {
        let cases = [
            ("Pod", "spec: {priority: 2147483648}", "spec: {priority: 2e9}", Expected::Int32),
            ("Pod", "spec: {activeDeadlineSeconds: 0.5}", "spec: {activeDeadlineSeconds: 3e9}", Expected::Int64),
            ("Pod", "spec: {hostPID: 'true'}", "spec: {hostPID: yes}", Expected::Bool),
            ("Pod", "spec: {overhead: {cpu: \"1\\n\"}}", "spec: {overhead: {cpu: ' 1 ', a: 0x10}}", Expected::Quantity),
            ("Pod", "spec: {containers: {name: a}}", "spec: {containers: [~], volumes: ~}", Expected::List),
            ("Pod", "spec: {nodeSelector: []}", "spec: {nodeSelector: {a: ~}}", Expected::Mapping),
            (
                "Service",
                "spec: {ports: [{targetPort: 1.5}]}",
                "spec: {ports: [{targetPort: a}]}",
                Expected::IntOrString,
            ),
            ("Secret", "data: {a: YQ}", "data: {a: \"YQ=\\n=\", b: [1, 2], c: ''}", Expected::Base64),
            ("Secret", "stringData: {a: 1}", "{data: {a: 'ENC[AES256_GCM,data:x]'}, sops: {}}", Expected::String),
            (
                "Secret",
                "metadata: {creationTimestamp: 2020-01-01}",
                "metadata: {creationTimestamp: 2020-01-01T00:00:00Z}",
                Expected::Time,
            ),
        ];
        for (kind, refused, accepted, expected) in cases {
            assert_eq!(problems(kind, refused, 34), [Problem::WrongType(expected)], "{refused}");
            assert_eq!(problems(kind, accepted, 34), [], "{accepted}");
        }
    }

    #[test]
    fn a_field_exists_from_the_version_that_brought_it() {
        let text = "spec: {hostnameOverride: web}";
        assert_eq!(problems("Pod", text, 34), []);
        let [Problem::FieldOfOtherVersions(versions)] = problems("Pod", text, 33)[..] else { panic!("accepted") };
        assert_eq!(versions.change_around(KubeVersion { minor: 33 }).minor, 34);
    }
}
