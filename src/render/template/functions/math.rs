//! Numbers. Sums of integers wrap, as Go's do.

use super::table::{Function, derives, give, int};
use crate::render::template::budget::Budget;
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::number::{to_float, to_int};
use crate::render::template::value::{Data, Value};

/// Of a quotient of floats.
const DECIMAL_PLACES: u32 = 16;

pub const FUNCTIONS: &[Function] = &[
    derives("int", "a", |_, given| give(Data::Int(to_int(&given[0])))),
    derives("int64", "a", |_, given| long(to_int(&given[0]))),
    derives("float64", "a", |_, given| give(to_float(&given[0]))),
    derives("atoi", "s", |_, given| give(Data::Int(given[0].str().parse().unwrap_or(0)))),
    derives("toDecimal", "a", |machine, given| {
        long(i64::from_str_radix(machine.stringify(&given[0])?.str(), 8).unwrap_or(0))
    }),
    derives("add1", "a", |_, given| long(to_int(&given[0]).wrapping_add(1))),
    derives("add", "a*", |_, given| fold(given, i64::wrapping_add)),
    derives("sub", "aa", |_, given| fold(given, i64::wrapping_sub)),
    derives("mul", "aa*", |_, given| fold(given, i64::wrapping_mul)),
    derives("div", "aa", |_, given| divide(given, i64::wrapping_div)),
    derives("mod", "aa", |_, given| divide(given, i64::wrapping_rem)),
    derives("max biggest", "aa*", |_, given| fold(given, i64::max)),
    derives("min", "aa*", |_, given| fold(given, i64::min)),
    derives("maxf", "aa*", |_, given| give(given.iter().map(to_float).fold(f64::MIN, f64::max))),
    derives("minf", "aa*", |_, given| give(given.iter().map(to_float).fold(f64::MAX, f64::min))),
    derives("add1f", "a", |_, given| in_decimal(&[given[0].clone(), 1.0.into()], '+')),
    derives("addf", "a*", |_, given| in_decimal(given, '+')),
    derives("subf", "aa*", |_, given| in_decimal(given, '-')),
    derives("mulf", "aa*", |_, given| in_decimal(given, '*')),
    derives("divf", "aa*", |_, given| in_decimal(given, '/')),
    derives("ceil", "a", |_, given| give(to_float(&given[0]).ceil())),
    derives("floor", "a", |_, given| give(to_float(&given[0]).floor())),
    derives("round", "aif*", |_, given| {
        let scale = 10f64.powf(int(&given[1]) as f64);
        let scaled = to_float(&given[0]) * scale;
        give(if scaled.fract() >= given.get(2).map_or(0.5, to_float) { scaled.ceil() } else { scaled.floor() } / scale)
    }),
    derives("until", "i", |_, given| counted(0, int(&given[0]), if int(&given[0]) < 0 { -1 } else { 1 })),
    derives("untilStep", "iii", |_, given| counted(int(&given[0]), int(&given[1]), int(&given[2]))),
    derives("seq", "i*", sequence),
];

fn long(int: i64) -> Outcome<Value> {
    give(Data::Long(int))
}

fn fold(given: &[Value], combine: fn(i64, i64) -> i64) -> Outcome<Value> {
    long(given.iter().map(to_int).reduce(combine).unwrap_or(0))
}

fn divide(given: &[Value], combine: fn(i64, i64) -> i64) -> Outcome<Value> {
    if to_int(&given[1]) == 0 { Failure::of_value("it divides by zero") } else { fold(given, combine) }
}

fn steps(start: i64, stop: i64, step: i64) -> Outcome<impl Iterator<Item = i64>> {
    let (distance, stride) = (i128::from(stop) - i128::from(start), i128::from(step));
    let count = if distance.signum() * stride.signum() == 1 {
        distance.unsigned_abs().div_ceil(stride.unsigned_abs())
    } else {
        0
    };
    Budget::fit_items(count.try_into().unwrap_or(usize::MAX))?;
    Ok((0..count as i64).map(move |position| start.wrapping_add(position.wrapping_mul(step))))
}

fn counted(start: i64, stop: i64, step: i64) -> Outcome<Value> {
    Ok(Value::typed_list("[]int", steps(start, stop, step)?.map(|number| Data::Int(number).into()).collect()))
}

fn sequence(_: &mut crate::render::template::Machine, given: &[Value]) -> Outcome<Value> {
    let (start, step, end) = match given.iter().map(int).collect::<Vec<_>>()[..] {
        [end] => (1, None, end),
        [start, end] => (start, None, end),
        [start, step, end] => (start, Some(step), end),
        _ => return give(""),
    };
    let direction = if end < start { -1 } else { 1 };
    let numbers = steps(start, end.saturating_add(direction), step.unwrap_or(direction))?;
    give(numbers.map(|number| number.to_string()).collect::<Vec<_>>().join(" "))
}

/// Digits, and how many of them follow the point.
type Decimal = (i128, u32);

fn decimal_of(float: f64) -> Option<Decimal> {
    let text = float.to_string();
    let places = text.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    Some((text.replace('.', "").parse().ok()?, places as u32))
}

fn combine((left, left_places): Decimal, (right, right_places): Decimal, operator: char) -> Option<Decimal> {
    let places = left_places.max(right_places);
    let shifted = |digits: i128, by: u32| digits.checked_mul(10i128.checked_pow(by)?);
    if operator == '*' {
        return Some((left.checked_mul(right)?, left_places + right_places));
    }
    let (left, right) = (shifted(left, places - left_places)?, shifted(right, places - right_places)?);
    match operator {
        '+' => Some((left.checked_add(right)?, places)),
        '-' => Some((left.checked_sub(right)?, places)),
        _ => {
            let doubled = shifted(left, DECIMAL_PLACES)?.checked_mul(2)?.checked_div(right)?;
            Some((doubled / 2 + doubled % 2, DECIMAL_PLACES))
        }
    }
}

/// Sprig computes in decimal, so that `addf 0.1 0.2` is 0.3.
fn in_decimal(given: &[Value], operator: char) -> Outcome<Value> {
    let first = given.first().map_or(0.0, to_float);
    let (mut exact, mut rough) = (decimal_of(first), first);
    for next in given.iter().skip(1).map(to_float) {
        exact = exact.and_then(|sum| combine(sum, decimal_of(next)?, operator));
        rough = match operator {
            '+' => rough + next,
            '-' => rough - next,
            '*' => rough * next,
            _ if next == 0.0 => return Failure::of_value("it divides by zero"),
            _ => rough / next,
        };
    }
    give(exact.and_then(|(digits, places)| format!("{digits}e-{places}").parse().ok()).unwrap_or(rough))
}
