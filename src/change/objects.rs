//! Which rendered objects differ between two commits, unit by unit.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::predecessors::{Key, Succession, key};
use crate::engine::{Interest, ObjectChange};
use crate::fleet::Unit;
use crate::model::{Object, Workload};
use crate::schema::is_same;

/// Of the objects that the given paths touch.
pub fn changes(succession: &Succession) -> Vec<ObjectChange> {
    let (scope, earlier_scope) = (&succession.current_inputs.scope, &succession.earlier_inputs.scope);
    let continued = succession.pairs().filter(|(old, new)| {
        scope.interest(new.position) > Interest::None
            || old.is_some_and(|old| earlier_scope.interest(old.position) > Interest::None)
    });
    let continued = continued.map(|(old, new)| (new.unit, old.map_or(&[][..], |old| old.objects), new.objects));
    let units: Vec<_> = continued.chain(succession.vanished().map(|old| (old.unit, old.objects, &[][..]))).collect();
    let is_given = |(_, old, new): &Difference| {
        new.is_some_and(|new| scope.includes(new.id)) || old.is_some_and(|old| earlier_scope.includes(old.id))
    };
    let differences = units.into_par_iter().flat_map_iter(|(unit, old, new)| differences(unit, old, new));
    let differences: Vec<Difference> = differences.filter(is_given).collect();
    // An object that only moved to another unit has not changed.
    let (mut gone, mut come): (HashMap<Key, &Object>, HashMap<Key, &Object>) = Default::default();
    for difference in &differences {
        match *difference {
            (_, Some(old), None) => gone.insert(key(old), old),
            (_, None, Some(new)) => come.insert(key(new), new),
            _ => None,
        };
    }
    let has_twin = |it: &Object, among: &HashMap<Key, &Object>| {
        among.get(&key(it)).is_some_and(|other| is_same(&it.node, &other.node))
    };
    let change = |&(unit, old, new): &Difference| {
        let (action, object, restarts_pods) = match (old, new) {
            (Some(old), Some(new)) => ("changed", new, restarts(old, new)),
            (None, Some(new)) if !has_twin(new, &gone) => ("added", new, false),
            (Some(old), None) if !has_twin(old, &come) => ("removed", old, false),
            _ => return None,
        };
        Some(ObjectChange { unit: unit.name.clone(), object: object.report_name(), action, restarts_pods })
    };
    // A unit that several clusters get alike is listed once.
    let mut seen = HashSet::default();
    differences.iter().filter_map(change).filter(|it| seen.insert((it.unit.clone(), it.object.clone()))).collect()
}

type Difference<'a> = (&'a Unit, Option<&'a Object>, Option<&'a Object>);

fn differences<'a>(unit: &'a Unit, old: &'a [Object], new: &'a [Object]) -> Vec<Difference<'a>> {
    let mut pairs: BTreeMap<Key, Difference> = BTreeMap::new();
    old.iter().for_each(|object| pairs.entry(key(object)).or_insert((unit, None, None)).1 = Some(object));
    new.iter().for_each(|object| pairs.entry(key(object)).or_insert((unit, None, None)).2 = Some(object));
    let has_failed = new.is_empty() && !unit.gaps.is_empty();
    let differs = |(_, old, new): &Difference| match (old, new) {
        (Some(old), Some(new)) => !is_same(&old.node, &new.node),
        // A unit that no longer builds removes nothing.
        _ => !has_failed,
    };
    pairs.into_values().filter(differs).collect()
}

/// Whether its controller replaces the running Pods.
fn restarts(old: &Object, new: &Object) -> bool {
    let spec = |object: &'_ Object, path: &[&str]| object.node.get("spec")?.get_path(path).cloned();
    let rolls = matches!(new.kind.as_str(), "Deployment" | "StatefulSet" | "DaemonSet" | "Rollout");
    let waits = spec(new, &["paused"]).is_some_and(|it| it.as_bool() == Some(true))
        || spec(new, &["replicas"]).is_some_and(|it| it.as_int() == Some(0))
        || spec(new, &["updateStrategy", "type"]).is_some_and(|it| it.text() == Some("OnDelete"));
    let templates = spec(old, &["template"]).zip(spec(new, &["template"]));
    rolls && !waits && Workload::of(new).is_some() && templates.is_some_and(|(old, new)| !is_same(&old, &new))
}
