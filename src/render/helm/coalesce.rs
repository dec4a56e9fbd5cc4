//! Lays given values over the defaults of a chart and of its dependencies, as Helm 4 does.

use super::part::Part;
use super::values::at_path;
use crate::render::template::{Budget, Data, Failure, Fault, Map, Outcome, Value};

pub const GLOBAL: &str = "global";

/// What a null does.
#[derive(Clone, Copy, PartialEq)]
enum Nulls {
    /// It takes a default away, and goes with it.
    Delete,
    /// It stays, for a chart further down.
    Keep,
}

fn copy(map: &Map, budget: &Budget) -> Outcome<Map> {
    Ok(Value::from(map.clone()).deep_copy(budget, 0)?.as_map().cloned().unwrap_or_default())
}

pub fn coalesce(part: &Part, given: &Map, budget: &Budget) -> Outcome<Map> {
    let values = copy(given, budget)?;
    fill_chart(part, &values, Nulls::Delete, budget)?;
    Ok(values)
}

fn fill_chart(part: &Part, values: &Map, nulls: Nulls, budget: &Budget) -> Outcome<()> {
    for (key, default) in copy(&part.defaults, budget)?.snapshot() {
        let given = values.get(&key);
        let is_for_child = given.is_some() && part.enabled_children().any(|child| child.name == key);
        let inner_nulls = if is_for_child { Nulls::Keep } else { nulls };
        if inner_nulls == Nulls::Delete {
            drop_nulls(&default);
        }
        match given {
            None if default.is_nil() && nulls == Nulls::Delete => {}
            None => values.set(key, default),
            Some(given) if given.is_nil() && nulls == Nulls::Delete => drop(values.entries_mut().remove(&key)),
            Some(given) => given
                .as_map()
                .zip(default.as_map())
                .into_iter()
                .for_each(|(given, default)| fill(given, default, inner_nulls)),
        }
    }
    for child in part.enabled_children() {
        let own = values.entries_mut().entry(child.name.clone()).or_insert_with(|| Map::default().into()).clone();
        let Some(inner) = own.as_map() else {
            let mut failure =
                Failure::new(Fault::Template, format!("the values of the chart {} must be a mapping", child.name));
            failure.origin = own.origin;
            return Err(failure);
        };
        hand_down_globals(values, inner, budget)?;
        fill_chart(child, inner, nulls, budget)?;
    }
    Ok(())
}

fn drop_nulls(value: &Value) {
    if let Some(map) = value.as_map() {
        map.entries_mut().retain(|_, inner| !inner.is_nil());
        map.entries().values().for_each(drop_nulls);
    }
}

/// Adds what `values` lack.
fn fill(values: &Map, defaults: &Map, nulls: Nulls) {
    for (key, default) in defaults.snapshot() {
        match values.get(&key) {
            None => values.set(key, default),
            Some(given) if given.is_nil() && !default.is_nil() && nulls == Nulls::Delete => {
                drop(values.entries_mut().remove(&key))
            }
            Some(given) => given
                .as_map()
                .zip(default.as_map())
                .into_iter()
                .for_each(|(given, default)| fill(given, default, nulls)),
        }
    }
}

fn hand_down_globals(parent: &Map, child: &Map, budget: &Budget) -> Outcome<()> {
    let globals = |values: &Map| values.get(GLOBAL).unwrap_or_else(|| Map::default().into());
    let (outer, inner) = (globals(parent), globals(child));
    let (Some(from), Some(to)) = (outer.as_map(), inner.as_map()) else { return Ok(()) };
    budget.allocate_items(from.entries().len())?;
    for (key, value) in from.snapshot() {
        let own = to.get(&key);
        match (value.as_map(), own.as_ref().map(Value::as_map)) {
            (Some(_), Some(None)) | (None, Some(Some(_))) => {}
            (Some(map), own) => {
                // Helm copies one level only.
                let merged = Map::of(map.snapshot());
                own.flatten().into_iter().for_each(|own| fill(&merged, own, Nulls::Keep));
                to.set(key, value.with(Data::Map(merged)));
            }
            (None, _) => to.set(key, value),
        }
    }
    child.set(GLOBAL, inner);
    Ok(())
}

/// Each chart that has dependencies takes their defaults into its own, with what `import-values` names.
pub fn import_values(part: &mut Part, budget: &Budget) -> Outcome<()> {
    for child in part.children.iter_mut().filter(|child| !part.disabled.contains(&child.name)) {
        import_values(child, budget)?;
    }
    if part.enabled_dependencies().next().is_none() {
        return Ok(());
    }
    let (merged, imported) = (Map::default(), Map::default());
    fill_chart(part, &merged, Nulls::Keep, budget)?;
    for dependency in part.enabled_dependencies() {
        for (from, to) in dependency.imports() {
            let Some(table) =
                at_path(&merged, &format!("{}.{from}", dependency.key)).filter(|table| table.as_map().is_some())
            else {
                continue;
            };
            let keys = to.rsplit('.').filter(|_| to != ".");
            let placed =
                keys.take(crate::support::limits::NESTING).fold(table, |inner, key| Map::of([(key, inner)]).into());
            placed.deep_copy(budget, 0)?.as_map().into_iter().for_each(|placed| fill(&imported, placed, Nulls::Keep));
        }
    }
    fill(&merged, &imported, Nulls::Keep);
    part.defaults = merged;
    Ok(())
}
