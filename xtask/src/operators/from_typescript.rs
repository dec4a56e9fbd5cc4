//! Reads the declarations of a `@kubernetes-models` package, for an operator that has no `kcr_*` crate.

use std::collections::BTreeMap;

use super::model::{Field, Kind, Type, between};

/// Ends the walk through a type that holds itself.
const DEEPEST: usize = 24;

#[derive(Default)]
struct Declarations<'a> {
    /// Those that it extends, and the lines between its braces.
    interfaces: BTreeMap<&'a str, (Vec<&'a str>, Vec<&'a str>)>,
    aliases: BTreeMap<&'a str, &'a str>,
}

pub fn read(source: &str) -> Vec<Kind> {
    let declarations = Declarations::of(source);
    let mut kinds = Vec::new();
    for (_, body) in declarations.interfaces.values().filter(|(bases, _)| bases == &["TypeMeta"]) {
        let body = body.join("\n").replace("\"?:", "\":");
        let (api_version, name) = (between(&body, "\"apiVersion\": \"", "\""), between(&body, "\"kind\": \"", "\""));
        let spec = between(&body, "\"spec\": ", ";");
        if let (Some((group, version)), Some(name), Some(spec)) =
            (api_version.and_then(|text| text.split_once('/')), name, spec)
        {
            let (group, version, name) = (group.into(), version.into(), name.into());
            kinds.push(Kind { group, version, name, is_namespaced: true, spec: declarations.type_of(spec, 0) });
        }
    }
    kinds
}

impl<'a> Declarations<'a> {
    fn of(source: &'a str) -> Self {
        let (mut found, mut lines) = (Self::default(), source.lines());
        while let Some(line) = lines.next() {
            if let Some(head) = line.strip_prefix("export interface ").and_then(|rest| rest.strip_suffix(" {")) {
                let (name, bases) = head.split_once(" extends ").unwrap_or((head, ""));
                let body = lines.by_ref().take_while(|line| *line != "}").collect();
                found.interfaces.insert(name, (bases.split_terminator(", ").collect(), body));
            } else if let Some(renames) = between(line, "export type { ", " }") {
                let pairs = renames.split(", ").filter_map(|rename| rename.split_once(" as "));
                found.aliases.extend(pairs.map(|(declared, exported)| (exported, declared)));
            } else if let Some(alias) = line.strip_prefix("export type ").and_then(|rest| rest.strip_suffix(';')) {
                found.aliases.extend(alias.split_once(" = "));
            }
        }
        found
    }

    fn type_of(&self, written: &str, depth: usize) -> Type {
        if let Some(item) = written.strip_prefix("Array<").and_then(|rest| rest.strip_suffix('>')) {
            return Type::List(self.type_of(item, depth + 1).into());
        }
        match written {
            _ if depth > DEEPEST => Type::Any,
            "string" => Type::String,
            "boolean" => Type::Bool,
            "number" => Type::Number,
            // The values are the constants of the Go source, of which the CRD may take more.
            _ if written.starts_with('"') => Type::String,
            _ => match self.aliases.get(written) {
                Some(aliased) => self.type_of(aliased, depth + 1),
                None => self.fields_of(written, depth).map_or(Type::Any, Type::Struct),
            },
        }
    }

    /// `None` when some of them are declared in another package. None counts as required, since defaults do not show.
    fn fields_of(&self, interface: &str, depth: usize) -> Option<Vec<Field>> {
        let (bases, body) = self.interfaces.get(self.aliases.get(interface).unwrap_or(&interface))?;
        let mut fields = Vec::new();
        for base in bases {
            fields.extend(self.fields_of(base, depth + 1)?);
        }
        for line in body {
            let Some((name, rest)) = line.strip_prefix("    \"").and_then(|rest| rest.split_once('"')) else {
                continue;
            };
            let of_type = self.type_of(rest.trim_start_matches(['?', ':', ' ']).trim_end_matches(';'), depth + 1);
            fields.push(Field { name: name.into(), is_required: false, of_type });
        }
        Some(fields).filter(|fields| !fields.is_empty())
    }
}
