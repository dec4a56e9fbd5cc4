//! `toYaml` and `toYamlPretty`.

use std::cmp::Ordering;

use super::budget::Budget;
use super::failure::Outcome;
use super::machine::Machine;
use super::number::{float_text, json_float};
use super::text::Text;
use super::value::{Data, Map, Value};
use super::yaml_scalar::{Library, Speller, is_break};
use crate::source::{Mark, Role};

/// A longer key is written after a `?`.
const LONGEST_SIMPLE_KEY: usize = 128;

pub fn to_yaml(machine: &Machine, value: &Value) -> Outcome<Text> {
    write(machine, value, Library::Classic)
}

pub fn write(machine: &Machine, value: &Value, library: Library) -> Outcome<Text> {
    let mut writer = Writer { machine, library, out: Text::default() };
    writer.value(value, 0, 0)?;
    if writer.out.string.ends_with('\n') {
        writer.out.string.pop();
    }
    Ok(writer.out)
}

struct Writer<'w, 'm, 's> {
    machine: &'w Machine<'m, 's>,
    library: Library,
    out: Text,
}

impl Writer<'_, '_, '_> {
    fn new_line(&mut self, indent: usize) {
        if !self.out.string.ends_with('\n') {
            self.out.string.push('\n');
        }
        self.out.string.extend(std::iter::repeat_n(' ', indent));
    }

    fn speller(&mut self, indent: usize, is_key: bool) -> Speller<'_> {
        Speller { out: &mut self.out.string, library: self.library, indent, is_key }
    }

    /// Starts where the text ends. `indent` is the column of later lines.
    fn value(&mut self, value: &Value, indent: usize, depth: usize) -> Outcome<()> {
        Budget::fit(self.out.bytes())?;
        let depth = self.machine.budget.descend(depth)?;
        match &value.data {
            Data::Object(object) => return self.value(&object.serialized().doubted(value.doubt), indent, depth),
            Data::Map(map) if value.is_true() => return self.entries(map, indent, depth),
            Data::List(list) if value.is_true() => {
                for (position, item) in list.items.iter().enumerate() {
                    if position > 0 {
                        self.new_line(indent);
                    }
                    self.out.push("- ", self.machine.mark_of(item, Role::Serialized));
                    self.value(item, indent + 2, depth)?;
                }
                return Ok(());
            }
            _ => self.machine.mark_derived(value, Role::Serialized, &mut self.out),
        }
        let word = match &value.data {
            Data::Map(_) => "{}".into(),
            Data::List(list) if !list.is_nil || self.library == Library::Pretty => "[]".into(),
            Data::Bool(value) => value.to_string(),
            Data::Int(int) | Data::Long(int) => int.to_string(),
            // It went through JSON, and came back as an integer.
            Data::Float(float)
                if self.library == Library::Classic && float.fract() == 0.0 && (-9.2e18..1.8e19).contains(float) =>
            {
                json_float(*float + 0.0)
            }
            Data::Float(float) => float_text(*float),
            _ => match value.as_str() {
                Some(text) => {
                    Budget::fit(text.len() + indent * memchr::memchr2_iter(b'\n', b' ', text.as_bytes()).count())?;
                    self.speller(indent.max(2), false).write(text);
                    return Ok(());
                }
                None => "null".into(),
            },
        };
        self.out.string += &word;
        Ok(())
    }

    fn entries(&mut self, map: &Map, indent: usize, depth: usize) -> Outcome<()> {
        let entries = map.entries();
        let mut sorted: Vec<_> = entries.iter().collect();
        // The order is not a total one, which `sort_by` may refuse. Most keys are in it already.
        for next in 1..sorted.len() {
            let comes_first =
                |(key, _): &(&ecow::EcoString, _)| natural_order(key, sorted[next].0, self.library).is_le();
            if !comes_first(&sorted[next - 1]) {
                let place = sorted[..next].partition_point(comes_first);
                self.machine.budget.step((next - place) / 64)?;
                sorted[place..=next].rotate_right(1);
            }
        }
        for (position, (key, value)) in sorted.into_iter().enumerate() {
            if position > 0 {
                self.new_line(indent);
            }
            let mark = self.machine.mark_of(value, Role::Serialized);
            self.out.mark(Mark { origin: value.origin.of_key(), doubt: self.machine.control, ..mark });
            let is_simple = key.len() <= LONGEST_SIMPLE_KEY && !key.contains(is_break);
            self.out.string.push_str(if is_simple { "" } else { "? " });
            self.speller(indent + 2, is_simple).write(key);
            if !is_simple {
                self.new_line(indent);
            }
            let value =
                if let Data::Object(object) = &value.data { &object.serialized().doubted(value.doubt) } else { value };
            let is_flush = is_simple && self.library == Library::Classic && value.as_list().is_some();
            let inner = if is_flush { indent } else { indent + 2 };
            if is_simple && value.is_true() && matches!(value.data, Data::Map(_) | Data::List(_)) {
                self.out.string.push(':');
                self.new_line(inner);
            } else {
                self.out.string.push_str(": ");
            }
            self.value(value, inner, depth)?;
        }
        Ok(())
    }
}

/// Signs and digits come before letters, and a run of digits counts as a number.
fn natural_order(left: &str, right: &str, library: Library) -> Ordering {
    let differing = left.char_indices().zip(right.chars()).find(|((_, left), right)| left != right);
    let Some(((at, first), second)) = differing else { return left.len().cmp(&right.len()) };
    let shared_digits = left[..at].bytes().rev().take_while(u8::is_ascii_digit);
    match (first.is_alphabetic(), second.is_alphabetic()) {
        (true, true) => first.cmp(&second),
        (false, false) => {
            let is_within_number = (first == '0' || second == '0') && shared_digits.clone().any(|digit| digit != b'0');
            let number = |text: &str| {
                let digits = text[at..].bytes().take_while(u8::is_ascii_digit);
                let add = |sum: i64, digit: u8| sum.wrapping_mul(10).wrapping_add(i64::from(digit - b'0'));
                (digits.clone().fold(i64::from(is_within_number), add), digits.count())
            };
            number(left).cmp(&number(right)).then(first.cmp(&second))
        }
        (first, second) if library == Library::Pretty && shared_digits.count() > 0 => second.cmp(&first),
        (first, second) => first.cmp(&second),
    }
}
