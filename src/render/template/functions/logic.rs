//! Truth, comparison, defaults and types.

use std::cmp::Ordering;

use super::table::{Function, derives, give, moves};
use crate::render::template::compare::{is_deeply_equal, is_equal, order};
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::machine::{Machine, Swallowed};
use crate::render::template::value::{Data, Value};
use crate::source::Doubt;

pub const FUNCTIONS: &[Function] = &[
    // These two are computed where they are called, since they leave arguments unevaluated.
    moves("and", "aa*", |_, given| Ok(given[0].clone())),
    moves("or", "aa*", |_, given| Ok(given[0].clone())),
    moves("not", "a", |machine, given| give(!machine.is_true(&given[0]))),
    moves("empty", "a", |machine, given| give(!machine.is_true(&given[0]))),
    moves("all", "a*", |machine, given| give(given.iter().all(|value| machine.is_true(value)))),
    moves("any", "a*", |machine, given| give(given.iter().any(|value| machine.is_true(value)))),
    moves("eq", "aaa*", |_, given| {
        for other in &given[1..] {
            if is_equal(&given[0], other)? {
                return give(true);
            }
        }
        give(false)
    }),
    moves("ne", "aa", |_, given| give(!is_equal(&given[0], &given[1])?)),
    derives("lt", "aa", |_, given| holds(given, Ordering::is_lt)),
    derives("le", "aa", |_, given| holds(given, Ordering::is_le)),
    derives("gt", "aa", |_, given| holds(given, Ordering::is_gt)),
    derives("ge", "aa", |_, given| holds(given, Ordering::is_ge)),
    derives("deepEqual", "aa", |machine, given| give(is_deeply_equal(&given[0], &given[1], &machine.budget, 0)?)),
    moves("default", "aa*", default),
    moves("coalesce", "a*", |machine, given| {
        let doubt = given.iter().fold(Doubt::NONE, |doubt, value| doubt | value.doubt);
        Ok(given
            .iter()
            .find(|value| machine.is_true(value))
            .cloned()
            .unwrap_or_else(|| Value::default().doubted(doubt)))
    }),
    moves("ternary", "aab", |_, given| {
        Ok(given[usize::from(!given[2].is_true())].clone().doubted(given[2].doubt.only(Doubt::STAND_IN)))
    }),
    moves("typeOf", "a", |_, given| give(given[0].type_name())),
    moves("kindOf", "a", |_, given| give(given[0].kind())),
    moves("typeIs", "sa", |_, given| give(given[0].str() == given[1].type_name())),
    moves("kindIs", "sa", |_, given| give(given[0].str() == given[1].kind())),
    moves("typeIsLike", "sa", |_, given| {
        give(given[0].str() == given[1].type_name() || given[1].type_name().strip_prefix('*') == Some(given[0].str()))
    }),
    moves("call", "aa*", |_, _| Failure::of_value("no value of a chart is a function")),
];

fn holds(given: &[Value], test: fn(Ordering) -> bool) -> Outcome<Value> {
    give(order(&given[0], &given[1])?.is_some_and(test))
}

fn default(machine: &mut Machine, given: &[Value]) -> Outcome<Value> {
    let (fallback, Some(value)) = (&given[0], given.get(1)) else { return Ok(given[0].clone()) };
    if machine.is_true(value) {
        return Ok(value.clone());
    }
    if !fallback.is_true() {
        let origin = if fallback.origin.is_some() { fallback.origin } else { value.origin };
        return Ok(Value { origin, ..fallback.clone().doubted(value.doubt) });
    }
    let is_written = matches!(value.data, Data::Bool(_) | Data::Float(_) | Data::Long(_)) && value.origin.is_some();
    if is_written && !matches!(fallback.as_str(), Some("false" | "0")) {
        let is_switch = matches!(value.data, Data::Bool(_));
        let is_number = matches!(fallback.data, Data::Int(_) | Data::Long(_) | Data::Float(_));
        let is_same_type = if is_switch { fallback.kind() == "bool" || fallback.str() == "true" } else { is_number };
        machine.swallowed.insert(Swallowed { origin: value.origin, action: machine.action, is_switch, is_same_type });
    }
    Ok(fallback.clone().doubted(value.doubt.only(Doubt::CLUSTER | Doubt::UNKNOWN)))
}
