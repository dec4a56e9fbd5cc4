//! Reads the versions that no server spoke for from the source of the k8s-openapi crate, which has one file per type.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::catalog::{Catalog, Type, short_name, version_bit};

pub fn read(catalog: &mut Catalog) -> Result<()> {
    for folder in sorted_entries(&crate_folder()?.join("src"))? {
        let Some(minor) = folder.file_name().and_then(|name| name.to_str()?.strip_prefix("v1_")) else { continue };
        let version = version_bit(minor)?;
        if catalog.asked & version == 0 {
            read_path(&folder, version, catalog)?;
        }
    }
    Ok(())
}

fn crate_folder() -> Result<PathBuf> {
    let output = Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]).output()?;
    ensure!(output.status.success(), "cargo metadata failed: {}", String::from_utf8_lossy(&output.stderr));
    let metadata: Value = serde_json::from_slice(&output.stdout)?;
    let package = metadata["packages"].as_array().into_iter().flatten().find(|it| it["name"] == "k8s-openapi");
    let manifest = package.and_then(|it| it["manifest_path"].as_str()).context("k8s-openapi is no dependency")?;
    Ok(Path::new(manifest).with_file_name(""))
}

fn sorted_entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}

fn read_path(path: &Path, version: u8, catalog: &mut Catalog) -> Result<()> {
    if path.is_dir() {
        return sorted_entries(path)?.iter().try_for_each(|inner| read_path(inner, version, catalog));
    }
    let source = fs::read_to_string(path)?;
    let Some(definition) = between(&source, "// Generated from definition ", "\n") else { return Ok(()) };
    let mut fields: Vec<_> = source.lines().filter_map(|line| field(line, &source)).collect();
    let constant = |name: &str| between(&source, &format!("const {name}: &'static str = \""), "\"");
    if let (Some(api_version), Some(name)) = (constant("API_VERSION"), constant("KIND")) {
        fields.extend(["apiVersion", "kind"].map(|name| (name.to_owned(), Type::Leaf("STRING"))));
        let scope = between(&source, "type Scope = crate::", "ResourceScope");
        if scope != Some("Sub") && !definition.contains("apimachinery") {
            let kind = catalog.kind(name, api_version);
            kind.definition = short_name(definition);
            kind.plural = constant("URL_PATH_SEGMENT").context("a kind has no plural")?.into();
            kind.is_namespaced = scope == Some("Namespace");
            kind.known |= version;
            // Since 1.24, a new beta version is off by default, as alpha versions always were.
            if !api_version.contains("alpha") && !api_version.contains("beta") {
                kind.served |= version;
            }
        }
    }
    catalog.add_struct(definition, fields, version);
    Ok(())
}

/// The struct has the field's type, and the deserializer has its name in JSON.
fn field(line: &str, source: &str) -> Option<(String, Type)> {
    let (rust_name, rust_type) = line.strip_prefix("    pub ")?.strip_suffix(',')?.split_once(": ")?;
    let (before, _) = source.split_once(&format!("\" => Field::Key_{rust_name},"))?;
    Some((before.rsplit('"').next()?.to_owned(), type_of(rust_type)))
}

fn type_of(rust: &str) -> Type {
    let inside = |start: &str| rust.strip_prefix(start)?.strip_suffix('>').map(type_of);
    let wrapped = (inside("Option<").or_else(|| inside("std::boxed::Box<")))
        .or_else(|| inside("std::vec::Vec<").map(|item| Type::List(item.into())))
        .or_else(|| inside("std::collections::BTreeMap<std::string::String, ").map(|value| Type::Map(value.into())));
    wrapped.unwrap_or_else(|| match rust {
        "std::string::String" => Type::Leaf("STRING"),
        "crate::ByteString" => Type::Leaf("BYTES"),
        "bool" => Type::Leaf("BOOL"),
        "i32" => Type::Leaf("INT32"),
        "i64" => Type::Leaf("INT64"),
        "f64" => Type::Leaf("NUMBER"),
        path => Type::named(path),
    })
}

fn between<'a>(text: &'a str, start: &str, end: &str) -> Option<&'a str> {
    Some(text.split_once(start)?.1.split_once(end)?.0)
}
