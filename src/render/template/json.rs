//! JSON as Go writes and reads it.

use std::fmt::Write;

use super::budget::Budget;
use super::failure::Outcome;
use super::machine::Machine;
use super::number::json_float;
use super::text::Text;
use super::value::{Data, Map, Value};
use crate::source::{Mark, Role};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    Compact,
    Pretty,
    /// Compact, with `<`, `>` and `&` as they are.
    Raw,
}

pub fn write(machine: &Machine, value: &Value, style: Style, depth: usize, out: &mut Text) -> Outcome<()> {
    Budget::fit(out.bytes())?;
    let inner = machine.budget.descend(depth)?;
    let separate = |sign: &str, depth: usize, out: &mut Text| {
        out.string.push_str(sign);
        if style == Style::Pretty {
            out.string.push('\n');
            out.string.extend(std::iter::repeat_n("  ", depth));
        }
    };
    machine.mark_derived(value, Role::Serialized, out);
    match &value.data {
        Data::Object(object) => write(machine, &object.serialized().doubted(value.doubt), style, depth, out)?,
        Data::List(list) if value.is_true() => {
            for (position, item) in list.items.iter().enumerate() {
                separate(if position == 0 { "[" } else { "," }, inner, out);
                write(machine, item, style, inner, out)?;
            }
            separate("", depth, out);
            out.string.push(']');
        }
        Data::Map(map) if value.is_true() => {
            for (position, (key, item)) in map.entries().iter().enumerate() {
                separate(if position == 0 { "{" } else { "," }, inner, out);
                let mark = machine.mark_of(item, Role::Serialized);
                out.mark(Mark { origin: item.origin.of_key(), doubt: machine.control, ..mark });
                quote(key, style, &mut out.string);
                out.string.push_str(if style == Style::Pretty { ": " } else { ":" });
                write(machine, item, style, inner, out)?;
            }
            separate("", depth, out);
            out.string.push('}');
        }
        Data::List(list) if !list.is_nil => out.string.push_str("[]"),
        Data::Map(_) => out.string.push_str("{}"),
        Data::List(_) | Data::Absent | Data::Nil => out.string.push_str("null"),
        Data::Bool(value) => out.string += &value.to_string(),
        Data::Int(int) | Data::Long(int) => out.string += &int.to_string(),
        Data::Float(float) => out.string += &json_float(*float),
        Data::Text(_) | Data::Marked(_) | Data::Binary(_) => quote(value.str(), style, &mut out.string),
    }
    Ok(())
}

fn quote(text: &str, style: Style, out: &mut String) {
    out.push('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\x08' | '\t' | '\n' | '\x0C' | '\r' => out.extend(['\\', char::from(b"btn_fr"[character as usize - 8])]),
            '<' | '>' | '&' if style == Style::Raw => out.push(character),
            '\0'..='\x1F' | '<' | '>' | '&' | '\u{2028}' | '\u{2029}' => _ = write!(out, "\\u{:04x}", character as u32),
            _ => out.push(character),
        }
    }
    out.push('"');
}

/// Every part gets the origin of `source`.
pub fn from_serde(json: serde_json::Value, source: &Value, budget: &Budget) -> Outcome<Value> {
    use serde_json::Value as Json;
    budget.allocate_items(1)?;
    Ok(source.with(match json {
        Json::Null => Data::Nil,
        Json::Bool(value) => Data::Bool(value),
        Json::Number(number) => Data::Float(number.as_f64().unwrap_or_default()),
        Json::String(text) => Data::Text(text.into()),
        Json::Array(items) => {
            Value::list(items.into_iter().map(|item| from_serde(item, source, budget)).collect::<Outcome<_>>()?).data
        }
        Json::Object(entries) => {
            let entries = entries.into_iter().map(|(key, item)| Ok((key, from_serde(item, source, budget)?)));
            Data::Map(Map::of(entries.collect::<Outcome<Vec<_>>>()?))
        }
    }))
}

/// For values that no template has changed, which cannot hold themselves.
pub fn to_serde(value: &Value) -> serde_json::Value {
    match &value.data {
        Data::Bool(value) => (*value).into(),
        Data::Int(int) | Data::Long(int) => (*int).into(),
        Data::Float(float) if float.fract() == 0.0 && float.abs() < 9e18 => (*float as i64).into(),
        Data::Float(float) => (*float).into(),
        Data::List(list) => list.items.iter().map(to_serde).collect(),
        Data::Map(map) => map.entries().iter().map(|(key, item)| (key.to_string(), to_serde(item))).collect(),
        _ => value.as_str().into(),
    }
}
