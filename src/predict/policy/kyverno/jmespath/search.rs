//! Walks a query. A result keeps the place of what it was made from.

use super::context::Context;
use super::functions;
use super::parse::{Query, Spread};
use crate::predict::policy::kyverno::values::{
    boolean, equal, error, field, filled_later, is_unknown, known, may_be_absent, null, unknown,
};
use crate::schema::cel::{Failure, Outcome};
use crate::yaml::{Entry, Node};

const STACK_RESERVE_BYTES: usize = 256 << 10;
const STACK_SEGMENT_BYTES: usize = 2 << 20;

/// A key that a mapping lacks is an error at the end of a path, and null in most other positions.
type Found<'q> = Result<Node, &'q str>;

/// Over the names of the context.
pub fn search(source: &str, context: &mut Context) -> Outcome<Node> {
    search_in(source, None, context)
}

pub fn search_in(source: &str, value: Option<&Node>, context: &mut Context) -> Outcome<Node> {
    let query = context.query(source)?;
    walk(&query, value, context)?.or_else(|key| error(format!("no such key: {key}")))
}

fn value_of(query: &Query, current: Option<&Node>, context: &mut Context) -> Outcome<Node> {
    Ok(walk(query, current, context)?.unwrap_or_else(|_| null(context.nowhere)))
}

/// `current` is `None` at the root, whose keys are the names of the context.
fn walk<'q>(query: &'q Query, current: Option<&Node>, context: &mut Context) -> Outcome<Found<'q>> {
    context.charge(1)?;
    stacker::maybe_grow(STACK_RESERVE_BYTES, STACK_SEGMENT_BYTES, || step(query, current, context))
}

fn step<'q>(query: &'q Query, current: Option<&Node>, context: &mut Context) -> Outcome<Found<'q>> {
    let span = current.map_or(context.nowhere, Node::span);
    let whole = || current.map_or_else(|| unknown("it reads all variables at once"), Ok);
    Ok(Ok(match query {
        Query::Current => whole()?.clone(),
        Query::Literal(value) => value.clone(),
        Query::Field(name) => return read(name, current, context),
        Query::Binary(sign, left, right) => return binary(sign, left, right, current, context),
        Query::Index(index) => {
            let items = known(whole()?)?.items();
            let position = if *index < 0 { index + items.len() as i64 } else { *index };
            usize::try_from(position).ok().and_then(|position| items.get(position)).cloned().unwrap_or(null(span))
        }
        Query::Slice(bounds) => slice(known(whole()?)?, *bounds)?,
        Query::Not(operand) => {
            let value = value_of(operand, current, context)?;
            boolean(!is_true(&value)?, value.span())
        }
        Query::Project(source, spread, each) => project(source, spread, each, current, context)?,
        Query::List(_) | Query::Map(_) if current.is_some_and(Node::is_null) => null(span),
        Query::List(parts) => {
            Node::list(parts.iter().map(|part| value_of(part, current, context)).collect::<Outcome<Vec<_>>>()?, span)
        }
        Query::Map(parts) => {
            let mut map = Node::map([], span);
            for (name, part) in parts {
                map.set_entry(Entry::new(name.clone(), value_of(part, current, context)?));
            }
            map
        }
        Query::Call(name, arguments) => call(name, arguments, current, context)?,
        Query::Reference(_) => return unknown("it has `&` outside a function"),
    }))
}

fn read<'q>(name: &'q str, current: Option<&Node>, context: &mut Context) -> Outcome<Found<'q>> {
    let Some(map) = current else {
        let bound = context.names.iter().rev().find(|(bound, _)| bound == name);
        return bound.map_or(Ok(Err(name)), |(_, value)| value.clone().map(Ok));
    };
    if !known(map)?.is_map() {
        return Ok(Ok(null(map.span())));
    }
    context.charge(map.entries().len() / 16)?;
    let value = field(map, name)?;
    context.reads.pop_if(|last| *last == map.span());
    context.reads.push(value.unwrap_or(map).span());
    context.lacking.extend(value.is_none().then_some(map.span()));
    Ok(value.cloned().ok_or(name))
}

fn is_true(value: &Node) -> Outcome<bool> {
    // What is filled in later may be empty, unless something stands beside it.
    if is_unknown(value) && value.text().is_some_and(|text| text.starts_with("${")) {
        known(value)?;
    }
    Ok(match value {
        Node::List { items, .. } => !items.is_empty(),
        Node::Map { entries, .. } => !entries.is_empty(),
        _ => !value.is_null() && value.as_bool() != Some(false) && value.as_str() != Some(""),
    })
}

fn binary<'q>(
    sign: &str,
    left: &'q Query,
    right: &'q Query,
    current: Option<&Node>,
    context: &mut Context,
) -> Outcome<Found<'q>> {
    if sign == "." {
        return match walk(left, current, context)? {
            Ok(value) => walk(right, Some(&value), context),
            absent => Ok(absent),
        };
    }
    let left = value_of(left, current, context)?;
    Ok(Ok(match sign {
        "|" => value_of(right, Some(&left), context)?,
        "||" | "&&" if is_true(&left)? == (sign == "||") => left,
        "||" => value_of(right, current, context)?,
        "&&" => return walk(right, current, context),
        _ => {
            let right = value_of(right, current, context)?;
            if let "==" | "!=" = sign {
                context.charge_tree(&right)?;
                return Ok(Ok(boolean(equal(&left, &right)? == (sign == "=="), left.span())));
            }
            match (known(&left)?.as_float(), known(&right)?.as_float()) {
                (Some(one), Some(other)) if one == other => boolean(sign.ends_with('='), left.span()),
                (Some(one), Some(other)) => boolean((one < other) == sign.starts_with('<'), left.span()),
                _ => null(left.span()),
            }
        }
    }))
}

fn project(
    source: &Query,
    spread: &Spread,
    each: &Query,
    current: Option<&Node>,
    context: &mut Context,
) -> Outcome<Node> {
    let source = match value_of(source, current, context) {
        Err(Failure::Error(_)) if !matches!(spread, Spread::Items) => return Ok(null(context.nowhere)),
        source => source?,
    };
    let mut members: Vec<&Node> = Vec::new();
    match (spread, known(&source)?) {
        (Spread::Values, Node::Map { entries, .. }) => {
            for entry in entries {
                members.extend(field(&source, entry.name())?);
            }
        }
        (Spread::Flattened, Node::List { items, .. }) => {
            for item in items {
                context.charge(item.items().len())?;
                members.extend(if item.is_list() { item.items() } else { std::slice::from_ref(item) });
            }
        }
        (Spread::Items | Spread::Filtered(_), Node::List { items, .. }) => members.extend(items),
        _ => return Ok(null(source.span())),
    }
    let mut results = Vec::new();
    for member in members {
        if let Spread::Filtered(condition) = spread
            && !is_true(&value_of(condition, Some(member), context)?)?
        {
            continue;
        }
        if may_be_absent(member) && !matches!(each, Query::Current) {
            return filled_later();
        }
        results.extend(Some(value_of(each, Some(member), context)?).filter(|result| !result.is_null()));
    }
    Ok(Node::list(results, source.span()))
}

fn slice(list: &Node, [start, end, stride]: [Option<i64>; 3]) -> Outcome<Node> {
    let (items, stride) = (list.items(), stride.unwrap_or(1));
    if !list.is_list() {
        return Ok(null(list.span()));
    } else if stride == 0 {
        return error("a slice has a step of 0");
    }
    let length = items.len() as i64;
    let (first, last) = if stride > 0 { (0, length) } else { (-1, length - 1) };
    let within = |bound: i64| (if bound < 0 { bound + length } else { bound }).clamp(first, last);
    let positions: Vec<i64> = match stride > 0 {
        true => (start.map_or(first, within)..end.map_or(last, within)).collect(),
        false => (end.map_or(first, within) + 1..=start.map_or(last, within)).rev().collect(),
    };
    let positions = positions.into_iter().step_by(usize::try_from(stride.unsigned_abs()).unwrap_or(usize::MAX));
    Ok(Node::list(positions.filter_map(|position| items.get(position as usize).cloned()), list.span()))
}

fn call(name: &str, arguments: &[Query], current: Option<&Node>, context: &mut Context) -> Outcome<Node> {
    if let ("map", [Query::Reference(each), list]) | ("sort_by" | "min_by" | "max_by", [list, Query::Reference(each)]) =
        (name, arguments)
    {
        let list = value_of(list, current, context)?;
        if !known(&list)?.is_list() {
            return functions::wrong_type(name);
        }
        let keys = list.items().iter().map(|item| value_of(each, Some(item), context)).collect::<Outcome<Vec<_>>>()?;
        return if name == "map" { Ok(Node::list(keys, list.span())) } else { functions::ordered(name, &list, &keys) };
    }
    let values = arguments.iter().map(|argument| value_of(argument, current, context)).collect::<Outcome<Vec<_>>>()?;
    functions::call(name, &values, context)
}
