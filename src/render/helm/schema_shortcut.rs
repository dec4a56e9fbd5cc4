//! Passes values that plainly fit a schema. Compiling one takes longer than rendering its chart, and most values fit.

use std::cell::RefCell;

use foldhash::HashMap;
use serde_json::Value as Json;

use crate::schema::GoRegex;
use crate::support::limits;

const TYPES: [&str; 7] = ["object", "array", "string", "integer", "number", "boolean", "null"];
/// Only the validator judges a schema that has one of these.
const INTRICATE: [&str; 26] = [
    "not",
    "if",
    "then",
    "else",
    "format",
    "patternProperties",
    "propertyNames",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "unevaluatedProperties",
    "unevaluatedItems",
    "additionalItems",
    "prefixItems",
    "contains",
    "uniqueItems",
    "multipleOf",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minProperties",
    "maxProperties",
    "$anchor",
    "$dynamicRef",
    "$recursiveRef",
    "contentEncoding",
    "contentMediaType",
];

/// `false` says nothing.
pub fn certainly_fits(root: &Json, values: &Json) -> bool {
    is_well_formed(root, root) && fits(root, values, &Context { root, patterns: RefCell::default() }, 0) == Some(true)
}

struct Context<'j> {
    root: &'j Json,
    patterns: RefCell<HashMap<String, GoRegex>>,
}

fn one_or_many(json: &Json) -> &[Json] {
    json.as_array().map_or(std::slice::from_ref(json), Vec::as_slice)
}

fn target<'j>(reference: &Json, root: &'j Json) -> Option<&'j Json> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
}

fn is_well_formed(schema: &Json, root: &Json) -> bool {
    let Some(fields) = schema.as_object() else { return schema.is_boolean() };
    let are_distinct =
        |items: &[Json]| items.len() < 100 && (1..items.len()).all(|next| !items[..next].contains(&items[next]));
    fields.iter().all(|(keyword, argument)| match keyword.as_str() {
        "properties" | "definitions" | "$defs" | "patternProperties" => {
            argument.as_object().is_some_and(|inner| inner.values().all(|inner| is_well_formed(inner, root)))
        }
        "items" | "additionalProperties" | "not" | "if" | "then" | "else" => is_well_formed(argument, root),
        "allOf" | "anyOf" | "oneOf" => argument
            .as_array()
            .is_some_and(|inner| !inner.is_empty() && inner.iter().all(|inner| is_well_formed(inner, root))),
        "type" => {
            one_or_many(argument).iter().all(|name| TYPES.iter().any(|known| name == known))
                && are_distinct(one_or_many(argument))
        }
        "required" => argument.as_array().is_some_and(|names| names.iter().all(Json::is_string) && are_distinct(names)),
        "enum" | "examples" => argument.is_array(),
        "minimum" | "maximum" => argument.is_number(),
        "minLength" | "maxLength" | "minItems" | "maxItems" => argument.is_u64(),
        "title" | "description" | "pattern" | "format" => argument.is_string(),
        "$ref" => target(argument, root).is_some(),
        // One further down changes what the references below it mean.
        "$id" | "$schema" => {
            std::ptr::eq(schema, root) && argument.as_str().is_some_and(|text| !text.contains("draft-04"))
        }
        _ => true,
    })
}

/// `Some(false)` if any is false, else `None` if any is not known.
fn all(answers: impl Iterator<Item = Option<bool>>) -> Option<bool> {
    let mut result = Some(true);
    for answer in answers {
        match answer {
            Some(true) => {}
            Some(false) => return answer,
            None => result = None,
        }
    }
    result
}

fn fits(schema: &Json, value: &Json, context: &Context, depth: usize) -> Option<bool> {
    let Some(fields) = schema.as_object() else { return schema.as_bool() };
    // References may go round in a circle.
    if depth > limits::NESTING / 10 {
        return None;
    }
    let inner = |schema: &Json, value: &Json| fits(schema, value, context, depth + 1);
    let keyword_holds = |(keyword, argument): (&String, &Json)| match (keyword.as_str(), value) {
        ("type", _) => {
            Some(one_or_many(argument).iter().any(|name| has_type(value, name.as_str().unwrap_or_default())))
        }
        ("properties", Json::Object(entries)) => {
            all(entries.iter().filter_map(|(key, entry)| Some(inner(argument.get(key)?, entry))))
        }
        ("additionalProperties", Json::Object(_)) if fields.contains_key("patternProperties") => None,
        ("additionalProperties", Json::Object(entries)) => all(entries
            .iter()
            .filter(|(key, _)| schema["properties"].get(key).is_none())
            .map(|(_, entry)| inner(argument, entry))),
        ("required", Json::Object(entries)) => {
            Some(one_or_many(argument).iter().filter_map(Json::as_str).all(|key| entries.contains_key(key)))
        }
        ("items", Json::Array(items)) if !fields.contains_key("prefixItems") => {
            all(items.iter().map(|item| inner(argument, item)))
        }
        ("minItems", Json::Array(items)) => Some(items.len() as u64 >= argument.as_u64()?),
        ("maxItems", Json::Array(items)) => Some(items.len() as u64 <= argument.as_u64()?),
        ("minLength", Json::String(text)) => Some(text.chars().count() as u64 >= argument.as_u64()?),
        ("maxLength", Json::String(text)) => Some(text.chars().count() as u64 <= argument.as_u64()?),
        ("pattern", Json::String(text)) => context
            .patterns
            .borrow_mut()
            .entry(argument.as_str()?.into())
            .or_insert_with_key(|source| GoRegex::new(source))
            .is_match(text),
        ("minimum", Json::Number(number)) => Some(number.as_f64()? >= argument.as_f64()?),
        ("maximum", Json::Number(number)) => Some(number.as_f64()? <= argument.as_f64()?),
        // `1` and `1.0` are the same to a schema.
        ("enum", _) => Some(one_or_many(argument).contains(value)).filter(|is_listed| *is_listed || value.is_string()),
        ("const", _) => Some(argument == value).filter(|is_same| *is_same || value.is_string()),
        ("allOf", _) => all(one_or_many(argument).iter().map(|schema| inner(schema, value))),
        ("anyOf", _) => {
            all(one_or_many(argument).iter().map(|schema| inner(schema, value).map(|fits| !fits))).map(|none| !none)
        }
        ("oneOf", _) => Some(
            one_or_many(argument).iter().map(|schema| inner(schema, value).map(usize::from)).sum::<Option<usize>>()?
                == 1,
        ),
        ("$ref", _) => inner(target(argument, context.root)?, value),
        (keyword, _) => (!INTRICATE.contains(&keyword)).then_some(true),
    };
    // The drafts disagree on whether what stands beside a reference counts.
    all(fields.iter().map(keyword_holds)).filter(|fits| *fits || fields.len() == 1 || !fields.contains_key("$ref"))
}

fn has_type(value: &Json, name: &str) -> bool {
    match value {
        Json::Null => name == "null",
        Json::Bool(_) => name == "boolean",
        Json::Number(number) => {
            name == "number" || (name == "integer" && number.as_f64().is_some_and(|float| float.fract() == 0.0))
        }
        Json::String(_) => name == "string",
        Json::Array(_) => name == "array",
        Json::Object(_) => name == "object",
    }
}
