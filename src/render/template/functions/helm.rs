//! What Helm adds to Sprig, or replaces in it.

use super::table::{Function, give, marks, moves, string_argument};
use crate::render::template::failure::{Failure, Fault, Outcome};
use crate::render::template::json::{self, Style};
use crate::render::template::machine::Machine;
use crate::render::template::text::Text;
use crate::render::template::value::{Data, Map, MapKind, Value};
use crate::render::template::yaml_scalar::Library;
use crate::render::template::{toml, yaml_out};
use crate::source::{Doubt, Role};

/// A parsed tree takes up to so many times the room of its text.
const TREE_BYTES_PER_BYTE: usize = 16;

pub const FUNCTIONS: &[Function] = &[
    moves("include", "sa", |machine, given| {
        let text = machine.include(given[0].str(), &given[1]).map_err(|mut failure| {
            // A name that is made from a value may be right for other values.
            if failure.spans.is_empty()
                && (given[0].doubt.has(Doubt::UNSET) || source_of(machine, &given[0]).origin.is_some())
            {
                failure.fault = Fault::Value;
            }
            failure
        });
        give(text?)
    }),
    moves("tpl", "sa", |machine, given| machine.expand(&given[0], &given[1])),
    moves("required", "sa", |_, given| {
        if given[1].is_nil() || given[1].as_str() == Some("") { refuse(&given[0]) } else { Ok(given[1].clone()) }
    }),
    moves("fail", "s", |_, given| refuse(&given[0])),
    marks("lookup", "ssss", |machine, given| {
        Ok(machine.host.lookup([0, 1, 2, 3].map(|position| given[position].str())))
    }),
    marks("toYaml mustToYaml", "a", |machine, given| give(yaml_out::to_yaml(machine, &given[0])?)),
    marks("toYamlPretty", "a", |machine, given| give(yaml_out::write(machine, &given[0], Library::Pretty)?)),
    marks("toJson mustToJson", "a", |machine, given| to_json(machine, &given[0], Style::Compact)),
    marks("toPrettyJson mustToPrettyJson", "a", |machine, given| to_json(machine, &given[0], Style::Pretty)),
    marks("toRawJson mustToRawJson", "a", |machine, given| to_json(machine, &given[0], Style::Raw)),
    marks("toToml", "a", |machine, given| match toml::write(machine, &given[0]) {
        Err(failure) if failure.fault == Fault::Value => give(failure.message),
        written => give(written?),
    }),
    marks("fromYaml", "s", |machine, given| Ok(as_map(machine.read_yaml(&given[0])?, YAML, &given[0]))),
    marks("fromYamlArray", "s", |machine, given| Ok(as_list(machine.read_yaml(&given[0])?, YAML, &given[0]))),
    marks("fromJson", "s", |machine, given| Ok(as_map(read_json(machine, &given[0])?, "", &given[0]))),
    marks("fromJsonArray", "s", |machine, given| Ok(as_list(read_json(machine, &given[0])?, "", &given[0]))),
    marks("mustFromJson", "s", |machine, given| {
        read_json(machine, &given[0])?.or_else(|_| Failure::of_value("the text is no JSON"))
    }),
    marks("fromToml", "s", |machine, given| {
        machine.budget.allocate(given[0].str().len() * TREE_BYTES_PER_BYTE)?;
        Ok(as_map(toml::read(&source_of(machine, &given[0])), "", &given[0]))
    }),
];

const YAML: &str = "error unmarshaling JSON: while decoding JSON: ";

fn refuse(message: &Value) -> Outcome<Value> {
    Err(Failure::new(Fault::Refusal, message.str()))
}

fn to_json(machine: &Machine, value: &Value, style: Style) -> Outcome<Value> {
    let mut text = Text::default();
    json::write(machine, value, style, 0, &mut text)?;
    give(text)
}

/// The string, with one origin that stands for all of it.
fn source_of(machine: &Machine, value: &Value) -> Value {
    let mut text = Text::default();
    machine.mark_derived(value, Role::Printed, &mut text);
    Value { origin: text.marks.last().map_or(value.origin, |mark| mark.origin), ..value.clone() }
}

fn read_json(machine: &mut Machine, source: &Value) -> Outcome<Result<Value, String>> {
    machine.budget.allocate(source.str().len() * TREE_BYTES_PER_BYTE / 4)?;
    let parsed = match serde_json::from_str(source.str()) {
        Ok(parsed) => parsed,
        Err(error) if error.is_eof() => return Ok(Err("unexpected end of JSON input".into())),
        Err(error) => return Ok(Err(format!("invalid character at line {}", error.line()))),
    };
    // Nearly all JSON is YAML, whose reader knows where each part stands.
    if matches!(source.data, Data::Marked(_))
        && let Ok(traced) = machine.read_yaml(source)?
        && json::to_serde(&traced) == parsed
    {
        return Ok(Ok(traced));
    }
    json::from_serde(parsed, &source_of(machine, source), &machine.budget).map(Ok)
}

fn mismatch(value: &Value, prefix: &str, wanted: &str) -> String {
    let found = match value.kind() {
        "slice" => "array",
        "map" => "object",
        "float64" => "number",
        other => other,
    };
    format!("{prefix}json: cannot unmarshal {found} into Go value of type {wanted}")
}

/// Helm puts a failure into the result.
fn as_map(parsed: Result<Value, String>, prefix: &str, source: &Value) -> Value {
    let failed = |message: String| Map::of([("Error", message.into())]).into();
    match parsed {
        Ok(value) if value.as_map().is_some() => value,
        Ok(value) if value.is_nil() => Value::from(Map::default()).doubted(source.doubt),
        Ok(value) => failed(mismatch(&value, prefix, "map[string]interface {}")),
        Err(message) => failed(message),
    }
}

fn as_list(parsed: Result<Value, String>, prefix: &str, source: &Value) -> Value {
    match parsed {
        Ok(value) if value.as_list().is_some() => value,
        Ok(value) if value.is_nil() => Value::list(Vec::new()).doubted(source.doubt),
        Ok(value) => Value::list(vec![mismatch(&value, prefix, "[]interface {}").into()]),
        Err(message) => Value::list(vec![message.into()]),
    }
}

pub fn is_method_of_values(name: &str) -> bool {
    matches!(name, "AsMap" | "YAML" | "Table" | "PathValue")
}

pub fn method_of_values(machine: &mut Machine, values: &Value, name: &str, arguments: &[Value]) -> Outcome<Value> {
    let map = values.as_map().cloned().unwrap_or_default();
    match name {
        "AsMap" => Ok(values.with(Data::Map(map.seen_as(MapKind::Plain)))),
        "YAML" => {
            machine.note_read_whole(values, 0)?;
            let mut text = yaml_out::to_yaml(machine, values)?;
            text.string.push('\n');
            machine.budget.allocate(text.bytes())?;
            give(text)
        }
        _ => {
            let path = string_argument(arguments)?;
            match path.split('.').try_fold(values.clone(), |holder, key| machine.entry(&holder, key)) {
                Some(found) if found.as_map().is_some() == (name == "Table") => Ok(found),
                _ => Failure::of_value(format!("`.{name}` finds nothing at {path}")).map_err(
                    |mut failure: Box<Failure>| {
                        failure.doubt |= Doubt::UNSET;
                        failure
                    },
                ),
            }
        }
    }
}
