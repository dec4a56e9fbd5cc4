//! Maps. `set`, `unset` and the merges change their first argument.

use super::table::{Function, give, moves};
use crate::render::template::execute::blame;
use crate::render::template::failure::{Failure, Outcome};
use crate::render::template::machine::Machine;
use crate::render::template::value::{Data, Map, MapKind, Value};
use crate::source::Doubt;

/// The room that a map takes, in entries, before it has any.
const EMPTY_MAP_ITEMS: usize = 8;

pub const FUNCTIONS: &[Function] = &[
    moves("dict", "a*", |machine, given| {
        let map = new_map(machine, given.len() / 2)?;
        for pair in given.chunks(2) {
            map.set(machine.stringify(&pair[0])?.str(), pair.get(1).cloned().unwrap_or_else(|| "".into()));
        }
        give(map)
    }),
    moves("get", "ms", |machine, given| {
        let missing = || Value::from("").doubted(given[0].doubt | Doubt::UNSET);
        Ok(machine.entry(&given[0], given[1].str()).unwrap_or_else(missing))
    }),
    moves("hasKey", "ms", |machine, given| {
        Ok(match machine.entry(&given[0], given[1].str()) {
            Some(_) => true.into(),
            None => Value::from(false).doubted(Doubt::UNSET),
        })
    }),
    moves("set", "msa", |machine, given| {
        machine.budget.allocate(2 * size_of::<Value>() + given[1].str().len())?;
        map_of(&given[0]).set(given[1].str(), given[2].clone().doubted(machine.control));
        Ok(plain(&given[0]))
    }),
    moves("unset", "ms", |_, given| {
        map_of(&given[0]).entries_mut().remove(given[1].str());
        Ok(plain(&given[0]))
    }),
    moves("pluck", "sm*", |machine, given| {
        Ok(Value::list(given[1..].iter().filter_map(|map| machine.entry(map, given[0].str())).collect()))
    }),
    // Go gives these two in a random order.
    moves("keys", "m*", |machine, given| {
        let mut keys = Vec::new();
        for map in given {
            machine.budget.allocate_items(map_of(map).entries().len())?;
            for (key, value) in map_of(map).snapshot() {
                machine.note_read(value.origin);
                keys.push(Value { data: Data::Text(key), origin: value.origin.of_key(), doubt: Doubt::NONE });
            }
        }
        Ok(Value::strings(keys))
    }),
    moves("values", "m", |machine, given| {
        let values: Vec<_> = map_of(&given[0]).entries().values().cloned().collect();
        values.iter().for_each(|value| machine.note_read(value.origin));
        Ok(Value::list(values))
    }),
    moves("pick", "ms*", |machine, given| {
        let picked = new_map(machine, given.len())?;
        for key in &given[1..] {
            machine.entry(&given[0], key.str()).into_iter().for_each(|value| picked.set(key.str(), value));
        }
        Ok(given[0].with(Data::Map(picked)))
    }),
    moves("omit", "ms*", |machine, given| {
        let whole = map_of(&given[0]);
        let rest = new_map(machine, whole.entries().len())?;
        rest.entries_mut().clone_from(&whole.entries());
        given[1..].iter().for_each(|key| drop(rest.entries_mut().remove(key.str())));
        Ok(given[0].with(Data::Map(rest)))
    }),
    moves("merge mustMerge", "mm*", |machine, given| merge_all(machine, given, false)),
    moves("mergeOverwrite mustMergeOverwrite", "mm*", |machine, given| merge_all(machine, given, true)),
    moves("deepCopy mustDeepCopy", "a", |machine, given| {
        if given[0].is_nil() {
            Failure::of_value("there is no value to copy")
        } else {
            given[0].deep_copy(&machine.budget, 0)
        }
    }),
    moves("dig", "aaaa*", dig),
];

fn new_map(machine: &Machine, entries: usize) -> Outcome<Map> {
    machine.budget.allocate_items(EMPTY_MAP_ITEMS + entries).map(|()| Map::default())
}

/// For an argument that the signature says is a map.
fn map_of(value: &Value) -> Map {
    value.as_map().cloned().unwrap_or_default()
}

fn merge_all(machine: &mut Machine, given: &[Value], overwrites: bool) -> Outcome<Value> {
    for source in &given[1..] {
        merge(machine, &map_of(&given[0]), &map_of(source), overwrites, 0)?;
    }
    Ok(plain(&given[0]))
}

/// A function's result is a plain map, also if `.Values` went in.
fn plain(value: &Value) -> Value {
    value.with(Data::Map(map_of(value).seen_as(MapKind::Plain)))
}

/// What is empty counts as missing, `false` and `0` included. A map that only `source` has is shared, not copied.
fn merge(machine: &mut Machine, target: &Map, source: &Map, overwrites: bool, depth: usize) -> Outcome<()> {
    if target.is_same(source) {
        return Ok(());
    }
    let depth = machine.budget.descend(depth)?;
    machine.budget.allocate_items(source.entries().len())?;
    for (key, new) in source.snapshot() {
        let old = target.get(&key).unwrap_or_default();
        let is_kept = match (&old.data, &new.data) {
            (_, Data::Absent | Data::Nil) => !overwrites,
            (Data::Map(inner), Data::Map(other)) => {
                merge(machine, inner, other, overwrites, depth).map(|()| old.is_true())?
            }
            _ => !overwrites && machine.is_true(&old),
        };
        if !is_kept {
            target.set(key, new);
        }
    }
    Ok(())
}

fn dig(machine: &mut Machine, given: &[Value]) -> Outcome<Value> {
    let [keys @ .., fallback, holder] = given else { return Ok(Value::default()) };
    let mut value = holder.clone();
    for key in keys {
        // Unlike a parameter, it does not take `.Values` itself for a map.
        let (Some(key), "map[string]interface {}") = (key.as_str(), value.type_name()) else {
            let failure =
                Failure::of_value(format!("it wants strings and a plain map, and meets {}", value.type_name()));
            return failure.map_err(|failure| blame(failure, &value));
        };
        match machine.entry(&value, key) {
            Some(inner) => value = inner,
            None if fallback.is_true() => return Ok(fallback.clone()),
            None => return Ok(fallback.clone().doubted(value.doubt | Doubt::UNSET)),
        }
    }
    Ok(value)
}
