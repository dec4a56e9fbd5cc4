//! Tells a mistake from a field that only another release of the operator has.

use crate::schema::decode::fits;
use crate::schema::{Expected, Schema, Step};
use crate::support::spelling;
use crate::yaml::Node;

/// Releases add these to one mapping after another, so one that stands nearby says nothing.
const EVERYWHERE: [&str; 9] =
    ["annotations", "enabled", "group", "kind", "labels", "metadata", "name", "namespace", "type"];

#[derive(Debug, PartialEq, Eq)]
pub enum Slip<'s> {
    /// For this field of the same mapping.
    Spelling(&'s str),
    /// It belongs to the mapping that this many steps of its path lead to.
    Further { up_to: usize },
    /// It belongs inside this field of its mapping.
    Deeper(&'s str),
}

/// For the unknown field `name` of the mapping `parent`, which `path` leads to. A field is only taken to be meant if
/// the value would suit it.
pub fn slip_for<'s>(root: &'s Schema, path: &[Step], parent: &Node, name: &str) -> Option<Slip<'s>> {
    let mut schemas = vec![root];
    for step in path {
        let outer = schemas[schemas.len() - 1];
        schemas.push(match step {
            Step::Key(key) => outer.child(key)?,
            Step::Item(_) => outer.element.as_deref()?,
        });
    }
    let (here, value) = (schemas[path.len()], parent.get(name)?);
    let mut suitable = here.properties.iter().filter(|(_, schema)| suits(value, schema));
    if let Some((meant, _)) = suitable.find(|(known, _)| is_misspelt(name, known)) {
        return Some(Slip::Spelling(meant));
    }
    if EVERYWHERE.contains(&name) {
        return None;
    }
    let takes_it = |mapping: &Schema| mapping.property(name).is_some_and(|schema| suits(value, schema));
    let outer = schemas[..path.len()].iter().rposition(|schema| !schema.properties.is_empty());
    if let Some(up_to) = outer.filter(|&position| takes_it(schemas[position])) {
        return Some(Slip::Further { up_to });
    }
    let mut inner = here.properties.iter().filter(|(_, schema)| takes_it(schema.element.as_deref().unwrap_or(schema)));
    let written = inner.clone().find(|(known, _)| parent.entry(known).is_some());
    written.or_else(|| inner.next()).map(|(known, _)| Slip::Deeper(known))
}

/// Also `idleTimeout` for `connectionIdleTimeout`, but not a single word, which many names end in.
fn is_misspelt(written: &str, known: &str) -> bool {
    let is_its_end = || {
        let start = known.len().saturating_sub(written.len());
        let end = known.get(start..).unwrap_or_default();
        written.contains(char::is_uppercase) && end.starts_with(char::is_uppercase) && end.eq_ignore_ascii_case(written)
    };
    spelling::slips(written, known).is_some() || is_its_end()
}

fn suits(value: &Node, schema: &Schema) -> bool {
    let knows_a_field = || value.entries().iter().any(|entry| schema.child(entry.name()).is_some());
    match schema.of_type {
        Some(Expected::Mapping) => value.is_map() && (value.entries().is_empty() || knows_a_field()),
        Some(expected) => fits(value, expected),
        None => true,
    }
}
