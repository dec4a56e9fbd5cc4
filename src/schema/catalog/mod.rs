//! The schemas of common operators, for a custom resource whose CRD is not at hand.
//!
//! `operators.txt` has a section for each API group: `@GROUP`, a line `KIND VERSION SCOPE TYPE` for each kind, an empty
//! line, and a line for each struct (`name=TYPE required!=TYPE`) or enum (a JSON list). A type is a letter, `[` or `{`
//! before that of the items or values, or the number of such a line. A section is read when its group is first asked
//! for, and a schema when its kind is.

mod slips;

use std::sync::{LazyLock, OnceLock};

pub use slips::{Slip, slip_for};

use super::structural::Constraint;
use super::{Expected, Schema};

static TEXT: &str = include_str!("operators.txt");

static GROUPS: LazyLock<Vec<Group>> = LazyLock::new(|| {
    let starts: Vec<usize> = memchr::memmem::find_iter(TEXT.as_bytes(), "\n@").chain([TEXT.len()]).collect();
    let section = |bounds: &[usize]| {
        let (name, text) = TEXT[bounds[0] + "\n@".len()..bounds[1]].split_once('\n')?;
        Some(Group { name: name.trim_end(), text, kinds: OnceLock::new() })
    };
    starts.windows(2).filter_map(section).collect()
});

pub struct Group {
    pub name: &'static str,
    text: &'static str,
    kinds: OnceLock<Vec<Kind>>,
}

/// One version of a kind.
pub struct Kind {
    pub name: &'static str,
    pub version: &'static str,
    pub is_namespaced: bool,
    root: &'static str,
    section: &'static str,
    schema: OnceLock<Schema>,
}

pub fn groups() -> &'static [Group] {
    &GROUPS
}

/// Empty for a group that the catalog lacks.
pub fn kinds_of(group: &str) -> &'static [Kind] {
    // No CRD has a group without a dot.
    if !group.contains('.') {
        return &[];
    }
    groups().binary_search_by_key(&group, |known| known.name).map_or(&[], |position| groups()[position].kinds())
}

impl Group {
    pub fn kinds(&self) -> &[Kind] {
        let kind = |line: &'static str| {
            let [name, version, scope, root] = line.split(' ').collect::<Vec<_>>()[..] else { return None };
            let is_namespaced = scope == "Namespaced";
            Some(Kind { name, version, is_namespaced, root, section: self.text, schema: OnceLock::new() })
        };
        self.kinds.get_or_init(|| self.text.lines().map_while(kind).collect())
    }
}

impl Kind {
    pub fn schema(&self) -> &Schema {
        self.schema.get_or_init(|| {
            let types: Vec<&str> = self.section.lines().skip_while(|line| !line.is_empty()).skip(1).collect();
            Schema { is_resource: true, ..expand(self.root, &types) }
        })
    }
}

fn expand(code: &str, types: &[&str]) -> Schema {
    let of_type = |expected| Schema { of_type: Some(expected), ..Schema::default() };
    let holding = |expected| Schema { element: Some(expand(&code[1..], types).into()), ..of_type(expected) };
    match code {
        "s" => of_type(Expected::String),
        "b" => of_type(Expected::Bool),
        "i" => of_type(Expected::Int64),
        "n" => of_type(Expected::Number),
        "x" => of_type(Expected::IntOrString),
        _ if code.starts_with('[') => holding(Expected::List),
        _ if code.starts_with('{') => holding(Expected::Mapping),
        _ => match code.parse().ok().and_then(|number: usize| types.get(number)) {
            Some(values) if values.starts_with('[') => {
                let constraints = serde_json::from_str(values).into_iter().map(Constraint::Enum).collect();
                Schema { constraints, ..of_type(Expected::String) }
            }
            Some(fields) => with_fields(of_type(Expected::Mapping), fields, types),
            None => Schema { keeps_unknown_fields: true, is_nullable: true, ..Schema::default() },
        },
    }
}

fn with_fields(mut mapping: Schema, fields: &str, types: &[&str]) -> Schema {
    for (name, code) in fields.split(' ').filter_map(|field| field.split_once('=')) {
        let required = name.strip_suffix('!');
        mapping.required.extend(required.map(Into::into));
        mapping.properties.push((required.unwrap_or(name).into(), expand(code, types)));
    }
    mapping
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_opens_and_can_be_found() {
        assert!(groups().len() > 30);
        for group in groups() {
            assert!(!kinds_of(group.name).is_empty(), "{}", group.name);
            for kind in group.kinds() {
                assert!(kind.schema().property("spec").is_some(), "{} {}", group.name, kind.name);
            }
        }
        let has_fields = |kind: &Kind| kind.schema().property("spec").is_some_and(|spec| !spec.properties.is_empty());
        assert!(["gateway.envoyproxy.io", "keda.sh"].into_iter().flat_map(kinds_of).all(has_fields));
        assert!(kinds_of("volsync.backube").is_empty(), "its licence is the AGPL");
    }
}
