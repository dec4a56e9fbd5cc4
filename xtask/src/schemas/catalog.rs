//! What all sources say, merged. A set of versions is a bitmask whose lowest bit is [`OLDEST_MINOR`].

use std::collections::BTreeMap;

use anyhow::{Context, Result};

pub const OLDEST_MINOR: u8 = 31;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Type {
    /// The name of its constant in `src/schema/builtin.rs`.
    Leaf(&'static str),
    /// As [`short_name`] gives it.
    Struct(String),
    List(Box<Type>),
    Map(Box<Type>),
}

impl Type {
    /// Some definitions decode themselves, and so are not the structs that they seem to be.
    pub fn named(definition: &str) -> Self {
        let name = short_name(definition);
        Self::Leaf(match name.as_str() {
            "api.resource.Quantity" => "QUANTITY",
            "util.intstr.IntOrString" => "INT_OR_STRING",
            "meta.v1.Time" | "meta.v1.MicroTime" => "TIME",
            "meta.v1.FieldsV1" | "pkg.runtime.RawExtension" | "apiextensions.v1.JSON" => "ANY",
            _ if name.starts_with("apiextensions.v1.JSONSchemaPropsOr") => "ANY",
            _ => return Self::Struct(name),
        })
    }
}

/// `core.v1.Pod`, from the name of an OpenAPI definition or from a Rust path.
pub fn short_name(definition: &str) -> String {
    let words: Vec<&str> = definition.split(['.', ':']).filter(|word| !word.is_empty()).collect();
    words[words.len().saturating_sub(3)..].join(".")
}

pub fn version_bit(minor: &str) -> Result<u8> {
    let offset = minor.parse::<u8>()?.checked_sub(OLDEST_MINOR);
    offset.and_then(|offset| 1u8.checked_shl(offset.into())).with_context(|| format!("1.{minor} has no bit"))
}

#[derive(Default)]
pub struct Kind {
    pub definition: String,
    pub plural: String,
    pub is_namespaced: bool,
    pub known: u8,
    /// Without flags that turn it on.
    pub served: u8,
}

#[derive(Default)]
pub struct Catalog {
    /// The versions that a real server spoke for.
    pub asked: u8,
    /// By kind and `apiVersion`.
    pub kinds: BTreeMap<(String, String), Kind>,
    /// The versions that have each field, by struct, then by the field's name and type.
    pub structs: BTreeMap<String, BTreeMap<(String, Type), u8>>,
}

impl Catalog {
    pub fn kind(&mut self, kind: &str, api_version: &str) -> &mut Kind {
        self.kinds.entry((kind.into(), api_version.into())).or_default()
    }

    pub fn add_struct(&mut self, definition: &str, fields: Vec<(String, Type)>, version: u8) {
        let known = self.structs.entry(short_name(definition)).or_default();
        fields.into_iter().for_each(|field| *known.entry(field).or_default() |= version);
    }
}
