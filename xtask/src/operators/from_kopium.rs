//! Reads one file of a `kcr_*` crate, which kopium generated from one version of a CRD.

use std::collections::HashMap;

use anyhow::{Context, Result};

use super::model::{Field, Kind, Type, between};

/// The lines between the braces of each struct and enum, by its name.
type Bodies<'a> = HashMap<&'a str, Vec<&'a str>>;

/// `None` for a file without a kind, or whose kind has no `spec`.
pub fn read(source: &str) -> Result<Option<Kind>> {
    let Some((_, from_header)) = source.split_once("\n#[kube(group") else { return Ok(None) };
    let (header, rest) = from_header.split_once("\npub struct ").context("the kind has no struct")?;
    let setting = |start| between(header, start, "\"").map(String::from).context("the header is incomplete");
    let spec = rest.split_whitespace().next().context("the struct has no name")?;
    Ok(Some(Kind {
        group: setting(" = \"")?,
        version: setting("version = \"")?,
        name: setting("kind = \"")?,
        is_namespaced: header.contains("#[kube(namespaced)]"),
        spec: type_of(spec, &bodies(source)),
    }))
}

fn bodies(source: &str) -> Bodies<'_> {
    let (mut bodies, mut lines) = (Bodies::new(), source.lines());
    while let Some(line) = lines.next() {
        let declared = line.strip_prefix("pub struct ").or_else(|| line.strip_prefix("pub enum "));
        if let Some(name) = declared.and_then(|rest| rest.strip_suffix(" {")) {
            let body = lines.by_ref().take_while(|line| *line != "}").map(str::trim);
            bodies.insert(name, body.filter(|line| !line.is_empty() && !line.starts_with("//")).collect());
        }
    }
    bodies
}

fn type_of(rust: &str, bodies: &Bodies) -> Type {
    let inside = |start| Some(type_of(rust.strip_prefix(start)?.strip_suffix('>')?, bodies));
    match rust {
        "String" => Type::String,
        "bool" => Type::Bool,
        "i32" | "i64" => Type::Integer,
        "f32" | "f64" => Type::Number,
        "IntOrString" => Type::IntOrString,
        // kopium also writes this for a field of no type, which may hold a list.
        "BTreeMap<String, serde_json::Value>" => Type::Any,
        _ => inside("Option<")
            .or_else(|| inside("Vec<").map(|item| Type::List(item.into())))
            .or_else(|| inside("BTreeMap<String, ").map(|value| Type::Map(value.into())))
            .or_else(|| Some(declared_type(bodies.get(rust)?, bodies)))
            .unwrap_or(Type::Any),
    }
}

fn declared_type(body: &[&str], bodies: &Bodies) -> Type {
    let (mut fields, mut variants, mut renamed) = (Vec::new(), Vec::new(), None);
    for line in body {
        if line.starts_with("#[") {
            renamed = between(line, "rename = \"", "\")]").or(renamed);
            continue;
        }
        let line = line.trim_end_matches(',');
        let mut name_of = |rust: &str| renamed.take().unwrap_or(rust.trim_start_matches("r#")).to_owned();
        match line.strip_prefix("pub ").and_then(|field| field.split_once(": ")) {
            Some((name, rust)) => fields.push(Field {
                name: name_of(name),
                is_required: !rust.starts_with("Option<"),
                of_type: type_of(rust, bodies),
            }),
            None => variants.push(name_of(line)),
        }
    }
    if !fields.is_empty() {
        Type::Struct(fields)
    } else if variants.iter().all(|variant| variant.parse::<f64>().is_ok()) {
        // An enum of numbers looks like one of strings.
        Type::Any
    } else {
        Type::Enum(variants)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn renames_enums_and_required_fields_are_read() -> Result<()> {
        let source = r#"
#[kube(group = "example.com", version = "v1", kind = "Cache", plural = "caches")]
pub struct CacheSpec {
    /// How it is kept.
    pub r#type: CacheType,
    #[serde(default, rename = "maxSizes")]
    pub max_sizes: Option<Vec<i64>>,
}
pub enum CacheType {
    #[serde(rename = "in-memory")]
    InMemory,
    Disk,
}"#;
        let kind = read(source)?.context("no kind")?;
        assert_eq!(
            (&*kind.group, &*kind.version, &*kind.name, kind.is_namespaced),
            ("example.com", "v1", "Cache", false)
        );
        let field = |name: &str, is_required, of_type| Field { name: name.into(), is_required, of_type };
        let variants = Type::Enum(vec!["in-memory".into(), "Disk".into()]);
        let sizes = Type::List(Type::Integer.into());
        assert_eq!(kind.spec, Type::Struct(vec![field("type", true, variants), field("maxSizes", false, sizes)]));
        Ok(())
    }
}
