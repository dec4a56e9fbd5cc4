//! Regular expressions.

use std::sync::Arc;

use regex::Regex;

use super::table::{Function, derives, give, int};
use crate::render::template::budget::Budget;
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::machine::Machine;
use crate::render::template::value::{STRING_LIST, Value};

pub const FUNCTIONS: &[Function] = &[
    derives("regexMatch", "ss", |machine, given| {
        give(
            machine
                .cache
                .pattern(given[0].str(), &machine.budget)?
                .is_some_and(|pattern| pattern.is_match(given[1].str())),
        )
    }),
    derives("mustRegexMatch", "ss", |machine, given| give(compiled(machine, given)?.is_match(given[1].str()))),
    derives("regexFind mustRegexFind", "ss", |machine, given| {
        give(compiled(machine, given)?.find(given[1].str()).map_or("", |found| found.as_str()))
    }),
    derives("regexFindAll mustRegexFindAll", "ssi", |machine, given| {
        let mut all = Vec::new();
        for found in compiled(machine, given)?.find_iter(given[1].str()).take(int(&given[2]) as usize) {
            machine.budget.allocate_items(1)?;
            Budget::fit_items(all.len())?;
            all.push(found.as_str().into());
        }
        Ok(Value::list_or_nil(STRING_LIST, all))
    }),
    derives("regexReplaceAll mustRegexReplaceAll", "sss", |machine, given| replace(machine, given, true)),
    derives("regexReplaceAllLiteral mustRegexReplaceAllLiteral", "sss", |machine, given| {
        replace(machine, given, false)
    }),
    derives("regexSplit mustRegexSplit", "ssi", split),
    derives("regexQuoteMeta", "s", |_, given| {
        let escaped = |character| r"\.+*?()|[]{}^$".contains(character).then_some('\\').into_iter().chain([character]);
        give(given[0].str().chars().flat_map(escaped).collect::<String>())
    }),
];

fn compiled(machine: &Machine, given: &[Value]) -> Outcome<Arc<Regex>> {
    machine
        .cache
        .pattern(given[0].str(), &machine.budget)?
        .map_or_else(|| Failure::of_value("the pattern does not compile"), Ok)
}

fn replace(machine: &mut Machine, given: &[Value], expands: bool) -> Outcome<Value> {
    let (text, new) = (given[1].str(), given[2].str());
    let groups = if expands { new.matches('$').count() } else { 0 };
    let (mut out, mut copied) = (String::new(), 0);
    for captures in compiled(machine, given)?.captures_iter(text) {
        let found = captures.get_match();
        machine.budget.step(1)?;
        Budget::fit(out.len() + groups.saturating_mul(found.len()))?;
        out += &text[copied..found.start()];
        if expands {
            captures.expand(new, &mut out)
        } else {
            out += new
        }
        copied = found.end();
    }
    give(out + &text[copied..])
}

fn split(machine: &mut Machine, given: &[Value]) -> Outcome<Value> {
    let (text, most) = (given[1].str(), int(&given[2]) as usize);
    let (mut parts, mut start, mut last_match) = (Vec::<Value>::new(), 0, None);
    for found in compiled(machine, given)?.find_iter(text) {
        if parts.len() + 1 >= most {
            break;
        }
        machine.budget.step(1)?;
        Budget::fit_items(parts.len())?;
        parts.extend((found.end() > 0).then(|| text[start..found.start()].into()));
        (start, last_match) = (found.end(), Some(found.start()));
    }
    if most > 0 && (last_match != Some(text.len()) || (text.is_empty() && !given[0].str().is_empty())) {
        parts.push(text[start..].into());
    }
    Ok(Value::list_or_nil(STRING_LIST, parts))
}
