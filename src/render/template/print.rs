//! Go's `fmt`: what an action prints, and `printf`.

use super::budget::Budget;
use super::failure::Outcome;
use super::machine::Machine;
use super::text::Text;
use super::value::{Data, Value};
use super::verbs::{Format, scalar};
use crate::source::Role;

/// Go takes a larger width or precision for a mistake.
const WIDEST: usize = 1_000_000;

fn plain(verb: char) -> Format {
    Format { verb, ..Format::default() }
}

impl Machine<'_, '_> {
    pub(super) fn print(&self, value: &Value, out: &mut Text) -> Outcome<()> {
        self.format(value, plain('v'), 0, out)
    }

    /// As Sprig makes a string of anything.
    pub(super) fn stringify(&self, value: &Value) -> Outcome<Value> {
        match &value.data {
            _ if value.as_str().is_some() => Ok(value.clone()),
            Data::Object(object) if object.printed().is_some() => {
                Ok(object.printed().unwrap_or_default().doubted(value.doubt))
            }
            _ => {
                let mut text = Text::default();
                self.print(value, &mut text)?;
                Ok(if text.marks.len() > 1 { text.into() } else { value.with(Data::Text(text.string.into())) })
            }
        }
    }

    fn format(&self, value: &Value, format: Format, depth: usize, out: &mut Text) -> Outcome<()> {
        Budget::fit(out.bytes())?;
        match &value.data {
            Data::Marked(text) if format == plain('v') || format == plain('s') => {
                let first = out.marks.len();
                out.append(text);
                let added = (value.doubt | self.control).without(text.doubt());
                out.marks[first..].iter_mut().for_each(|mark| mark.doubt |= added);
            }
            Data::Text(text) if format == plain('v') => out.push(text, self.mark_of(value, Role::Printed)),
            Data::List(list) if format.verb != 'T' => {
                let depth = self.budget.descend(depth)?;
                out.push("[", self.mark_of(value, Role::Printed));
                for (position, item) in list.items.iter().enumerate() {
                    out.string.push_str(if position == 0 { "" } else { " " });
                    self.format(item, format, depth, out)?;
                }
                out.string.push(']');
            }
            Data::Map(map) if format.verb != 'T' => {
                let depth = self.budget.descend(depth)?;
                out.push("map[", self.mark_of(value, Role::Printed));
                for (position, (key, item)) in map.entries().iter().enumerate() {
                    out.string.push_str(if position == 0 { "" } else { " " });
                    self.format(&key.clone().into(), format, depth, out)?;
                    out.string.push(':');
                    self.format(item, format, depth, out)?;
                }
                out.string.push(']');
            }
            // A whole dot is printed only by mistake. Go puts addresses in that text, so nothing can depend on it.
            Data::Object(object) if depth > 0 && object.kind() == "map" => out.push("map[]", self.own_mark()),
            Data::Object(object) if object.type_name() == "[]uint8" && format.verb == 'v' => {
                out.push("[", self.mark_of(value, Role::Printed));
                for (position, byte) in object.printed().unwrap_or_default().bytes().iter().enumerate() {
                    out.string.extend((position > 0).then_some(' '));
                    let places = [100, 10, 1].into_iter().filter(|place| *place <= (*byte).max(1));
                    out.string.extend(places.map(|place| char::from(b'0' + byte / place % 10)));
                }
                out.string.push(']');
            }
            Data::Object(object) if format.verb != 'T' => {
                let printed = object.printed().filter(|_| "vsqxX".contains(format.verb));
                self.format(&printed.unwrap_or_else(|| object.plain()).doubted(value.doubt), format, depth, out)?;
            }
            _ => {
                self.mark_derived(value, Role::Printed, out);
                // Inside a list or a map, nil is printed whatever the verb is.
                let format = if depth > 0 && value.is_nil() { Format { verb: 'v', ..format } } else { format };
                match (scalar(value, format), scalar(value, Format { verb: 'v', ..format })) {
                    (Some(text), _) => out.string.push_str(&text),
                    (None, _) if value.is_nil() => out.string += &format!("%!{}(<nil>)", format.verb),
                    (None, text) => {
                        out.string += &format!("%!{}({}={})", format.verb, value.type_name(), text.unwrap_or_default());
                    }
                }
            }
        }
        Ok(())
    }

    pub(super) fn printf(&self, pattern: &Value, arguments: &[Value]) -> Outcome<Value> {
        let (mut out, mut rest) = (Text::default(), pattern.str());
        let mut supply = Supply { arguments, next: 0, is_reordered: false };
        loop {
            let (text, after) = rest.split_once('%').map_or((rest, None), |(text, after)| (text, Some(after)));
            if !text.is_empty() {
                self.mark_derived(pattern, Role::Printed, &mut out);
                out.string.push_str(text);
            }
            let Some(after) = after else { break };
            rest = after;
            self.budget.step(1)?;
            let format = supply.read_format(&mut rest);
            match (format.verb, supply.arguments.get(supply.next)) {
                ('\0', _) => out.push("%!(NOVERB)", self.own_mark()),
                ('%', _) => out.push("%", self.own_mark()),
                (verb, None) if supply.is_reordered => out.push(&format!("%!{verb}(BADINDEX)"), self.own_mark()),
                (verb, None) => out.push(&format!("%!{verb}(MISSING)"), self.own_mark()),
                (_, Some(argument)) => {
                    supply.next += 1;
                    self.format(argument, format, 0, &mut out)?;
                }
            }
            Budget::fit(out.bytes())?;
        }
        if !supply.is_reordered && supply.next < arguments.len() {
            for (position, extra) in arguments[supply.next..].iter().enumerate() {
                out.push(if position == 0 { "%!(EXTRA " } else { ", " }, self.own_mark());
                out.string.extend([extra.type_name(), "="].into_iter().filter(|_| !extra.is_nil()));
                self.print(extra, &mut out)?;
            }
            out.string.push(')');
        }
        Ok(out.into())
    }
}

struct Supply<'a> {
    arguments: &'a [Value],
    next: usize,
    is_reordered: bool,
}

impl Supply<'_> {
    /// Passes what follows a `%`.
    fn read_format(&mut self, rest: &mut &str) -> Format {
        let flags = &rest[..rest.len() - rest.trim_start_matches(['-', '0', '+', ' ', '#']).len()];
        *rest = &rest[flags.len()..];
        let width = self.read_count(rest).unwrap_or(0);
        let precision = rest.strip_prefix('.').map(|after| {
            *rest = after;
            self.read_count(rest).unwrap_or(0)
        });
        self.read_position(rest);
        let mut characters = rest.chars();
        let verb = characters.next().unwrap_or('\0');
        *rest = characters.as_str();
        Format {
            verb,
            width,
            precision,
            left_aligns: flags.contains('-'),
            pads_with_zeros: flags.contains('0') && !flags.contains('-'),
            shows_sign: flags.contains('+') && verb != 'v',
            leaves_space: flags.contains(' '),
            is_alternate: flags.contains('#'),
        }
    }

    fn read_position(&mut self, rest: &mut &str) {
        if let Some((position, after)) = rest.strip_prefix('[').and_then(|inner| inner.split_once(']')) {
            self.next = position.parse().unwrap_or(0usize).wrapping_sub(1);
            (self.is_reordered, *rest) = (true, after);
        }
    }

    fn read_count(&mut self, rest: &mut &str) -> Option<usize> {
        self.read_position(rest);
        let count = if let Some(after) = rest.strip_prefix('*') {
            *rest = after;
            let given = self.arguments.get(self.next)?;
            self.next += 1;
            given.as_int()?.try_into().ok()
        } else {
            let (digits, after) = rest.split_at(rest.bytes().take_while(u8::is_ascii_digit).count());
            *rest = after;
            digits.parse().ok()
        };
        count.filter(|count| *count <= WIDEST)
    }
}
