//! Strings. Those that cut, join or indent keep the marks of each part.

use std::ops::Range;

use super::lists::strings_of;
use super::table::{Function, derives, give, int, marks};
use crate::render::template::budget::Budget;
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::literal;
use crate::render::template::machine::Machine;
use crate::render::template::text::Text;
use crate::render::template::value::{Data, Map, MapKind, Value};
use crate::source::Role;

pub const FUNCTIONS: &[Function] = &[
    marks("hello", "", |_, _| give("Hello!")),
    marks("toString", "a", |machine, given| machine.stringify(&given[0])),
    marks("printf", "sa*", |machine, given| machine.printf(&given[0], &given[1..])),
    marks("print", "a*", |machine, given| give(print(machine, given)?)),
    marks("println", "a*", |machine, given| {
        let mut text = joined(machine, given.iter(), " ")?;
        text.push("\n", machine.own_mark());
        give(text)
    }),
    marks("cat", "a*", |machine, given| give(joined(machine, given.iter().filter(|value| !value.is_nil()), " ")?)),
    marks("join", "sa", |machine, given| {
        Ok(Value::from(joined(machine, strings_of(machine, &given[1])?.iter(), given[0].str())?)
            .doubted(given[1].doubt))
    }),
    marks("quote", "a*", |machine, given| quote(machine, given, '"')),
    marks("squote", "a*", |machine, given| quote(machine, given, '\'')),
    marks("indent", "is", |machine, given| indent(machine, given, "")),
    marks("nindent", "is", |machine, given| indent(machine, given, "\n")),
    marks("trim", "s", |_, given| keep(&given[0], given[0].str().trim())),
    marks("trimAll trimall", "ss", |machine, given| {
        machine.budget.scan(given[0].str().len().saturating_mul(given[1].str().len()) / 64)?;
        keep(&given[1], given[1].str().trim_matches(|character| given[0].str().contains(character)))
    }),
    marks("trimPrefix", "ss", |_, given| {
        keep(&given[1], given[1].str().strip_prefix(given[0].str()).unwrap_or(given[1].str()))
    }),
    marks("trimSuffix", "ss", |_, given| {
        keep(&given[1], given[1].str().strip_suffix(given[0].str()).unwrap_or(given[1].str()))
    }),
    marks("trunc", "is", |_, given| {
        let (count, length) = (int(&given[0]), given[1].bytes().len());
        let kept = length.min(count.unsigned_abs() as usize);
        part(&given[1], if count < 0 { length - kept..length } else { 0..kept })
    }),
    marks("substr", "iis", |_, given| {
        let (start, end, length) = (int(&given[0]), int(&given[1]), given[2].bytes().len());
        let reaches_the_end = start >= 0 && (end < 0 || end as usize > length);
        part(&given[2], start.max(0) as usize..if reaches_the_end { length } else { end as usize })
    }),
    marks("replace", "sss", replace),
    derives("repeat", "is", |_, given| {
        let Ok(count) = usize::try_from(int(&given[0])) else { return Failure::of_value("the count is negative") };
        Budget::fit(count.saturating_mul(given[1].str().len()))?;
        give(given[1].str().repeat(count))
    }),
    derives("contains", "ss", |_, given| give(given[1].str().contains(given[0].str()))),
    derives("hasPrefix", "ss", |_, given| give(given[1].str().starts_with(given[0].str()))),
    derives("hasSuffix", "ss", |_, given| give(given[1].str().ends_with(given[0].str()))),
    marks("plural", "ssi", |_, given| Ok(given[usize::from(int(&given[2]) != 1)].clone())),
    derives("splitList", "ss", |_, given| Ok(Value::strings(split(&given[1], given[0].str(), -1)?))),
    marks("split", "ss", |machine, given| numbered(machine, split(&given[1], given[0].str(), -1)?)),
    marks("splitn", "sis", |machine, given| numbered(machine, split(&given[2], given[0].str(), int(&given[1]))?)),
];

pub fn print(machine: &Machine, values: &[Value]) -> Outcome<Text> {
    let mut text = Text::default();
    for (position, value) in values.iter().enumerate() {
        if position > 0 && value.as_str().is_none() && values[position - 1].as_str().is_none() {
            text.push(" ", machine.own_mark());
        }
        machine.print(value, &mut text)?;
    }
    Ok(text)
}

fn joined<'v>(machine: &Machine, values: impl Iterator<Item = &'v Value>, separator: &str) -> Outcome<Text> {
    let mut text = Text::default();
    for (position, value) in values.enumerate() {
        if position > 0 {
            text.push(separator, machine.own_mark());
        }
        machine.print(value, &mut text)?;
    }
    Ok(text)
}

fn quote(machine: &mut Machine, given: &[Value], sign: char) -> Outcome<Value> {
    let mut text = Text::default();
    for value in given {
        Budget::fit(text.bytes())?;
        if !value.is_nil() && !text.string.is_empty() {
            text.string.push(' ');
        }
        let string = machine.stringify(value)?;
        machine.mark_derived(&string, Role::Printed, &mut text);
        match sign {
            _ if value.is_nil() => {}
            '"' => literal::quote(string.bytes(), &mut text.string),
            _ => text.string.extend(["'", string.str(), "'"]),
        }
    }
    give(text)
}

fn indent(machine: &mut Machine, given: &[Value], before: &str) -> Outcome<Value> {
    let Ok(width) = usize::try_from(int(&given[0])) else { return Failure::of_value("the width is negative") };
    let lines = memchr::memchr_iter(b'\n', given[1].str().as_bytes()).count() + 1;
    let length = width.saturating_mul(lines).saturating_add(given[1].str().len());
    Budget::fit(length.saturating_add(lines * size_of::<crate::source::Mark>()))?;
    let source = machine.text_of(&given[1])?;
    let mut text =
        Text { string: String::with_capacity(length + 1), marks: Vec::with_capacity(source.marks.len() + lines + 1) };
    text.push(before, machine.own_mark());
    text.append_indented(&source, &" ".repeat(width));
    give(text)
}

/// `kept` is a part of the value's own text.
fn keep(value: &Value, kept: &str) -> Outcome<Value> {
    if let Data::Binary(_) = value.data {
        return Ok(if kept.len() == value.str().len() { value.clone() } else { value.with(Data::Text(kept.into())) });
    }
    let start = kept.as_ptr() as usize - value.str().as_ptr() as usize;
    part(value, start..start + kept.len())
}

fn part(value: &Value, range: Range<usize>) -> Outcome<Value> {
    match (&value.data, value.bytes().get(range.clone())) {
        (_, None) => Failure::of_value("the bounds lie outside the string"),
        _ if range.len() == value.bytes().len() => Ok(value.clone()),
        (Data::Marked(whole), _) if whole.string.get(range.clone()).is_some() => {
            let mut text = Text::default();
            text.append_part(whole, range);
            Ok(Value::from(text).doubted(value.doubt.only(crate::source::Doubt::STAND_IN)))
        }
        (_, Some(bytes)) => Ok(value.with(Value::from_bytes(bytes.to_vec()).data)),
    }
}

fn replace(machine: &mut Machine, given: &[Value]) -> Outcome<Value> {
    let (old, whole) = (given[0].str(), given[2].str());
    let count = whole.matches(old).count();
    if count == 0 {
        return Ok(given[2].clone());
    }
    let mut new = Text::default();
    machine.print(&given[1], &mut new)?;
    Budget::fit(count.saturating_mul(new.bytes() + 32))?;
    let found = whole.match_indices(old).map(|(at, _)| at..at + old.len());
    give(machine.text_of(&given[2])?.replaced(found, &new))
}

fn split(whole: &Value, separator: &str, most: i64) -> Outcome<Vec<Value>> {
    let (text, most) = (whole.str(), usize::try_from(most).unwrap_or(usize::MAX));
    Budget::fit_items(text.matches(separator).count().min(most))?;
    let mut parts: Vec<&str> = if separator.is_empty() {
        text.split_inclusive(|_| true).take(most).collect()
    } else {
        text.splitn(most, separator).collect()
    };
    if let Some(last) = parts.last_mut() {
        *last = &text[last.as_ptr() as usize - text.as_ptr() as usize..];
    }
    parts.into_iter().map(|kept| keep(whole, kept)).collect()
}

fn numbered(machine: &Machine, parts: Vec<Value>) -> Outcome<Value> {
    machine.budget.allocate(parts.iter().map(|part| 96 + part.str().len()).sum())?;
    give(
        Map::of(parts.into_iter().enumerate().map(|(position, part)| (format!("_{position}"), part)))
            .seen_as(MapKind::Strings),
    )
}
