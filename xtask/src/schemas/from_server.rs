//! Reads one version from a real API server.

use std::thread::sleep;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use serde_json::Value;

use super::catalog::{Catalog, Type, short_name, version_bit};
use crate::client::Client;
use crate::plane::{Plane, PlaneArgs};

const EVERYTHING_ON: [&str; 2] = ["--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true"];

pub fn read(args: &PlaneArgs, catalog: &mut Catalog) -> Result<()> {
    let plane = Plane::start(args, &[])?;
    let version = version_bit(plane.version()?.trim_start_matches("1."))?;
    catalog.asked |= version;
    for (api_version, resource) in resources(&plane.client)? {
        catalog.kind(text(&resource["kind"]), &api_version).served |= version;
    }
    drop(plane);

    let plane = Plane::start(args, &EVERYTHING_ON)?;
    for (api_version, resource) in resources(&plane.client)? {
        let kind = catalog.kind(text(&resource["kind"]), &api_version);
        kind.plural = text(&resource["name"]).into();
        kind.is_namespaced = resource["namespaced"] == true;
        kind.known |= version;
    }
    for (name, definition) in definitions(&plane.client)?.as_object().into_iter().flatten() {
        let properties = definition["properties"].as_object().into_iter().flatten();
        let fields = properties.map(|(field, schema)| Ok((field.clone(), type_of(schema)?)));
        catalog.add_struct(name, fields.collect::<Result<_>>()?, version);
        for id in list(&definition["x-kubernetes-group-version-kind"]) {
            let api_version = format!("{}/{}", text(&id["group"]), text(&id["version"]));
            let key = (text(&id["kind"]).into(), api_version.trim_start_matches('/').into());
            if let Some(kind) = catalog.kinds.get_mut(&key) {
                kind.definition = short_name(name);
            }
        }
    }
    Ok(())
}

/// Each resource with its `apiVersion`, without subresources.
fn resources(client: &Client) -> Result<Vec<(String, Value)>> {
    let mut paths = vec!["/api/v1".to_owned()];
    for group in list(&client.get("/apis")?["groups"]) {
        paths.extend(list(&group["versions"]).iter().map(|it| format!("/apis/{}", text(&it["groupVersion"]))));
    }
    let mut resources = Vec::new();
    for path in paths {
        let listing = client.get(&path)?;
        let whole = list(&listing["resources"]).iter().filter(|resource| !text(&resource["name"]).contains('/'));
        resources.extend(whole.map(|resource| (text(&listing["groupVersion"]).to_owned(), resource.clone())));
    }
    Ok(resources)
}

/// The server merges the documents of its three parts a moment after it is ready.
fn definitions(client: &Client) -> Result<Value> {
    for _ in 0..60 {
        let definitions = client.get("/openapi/v2")?["definitions"].take();
        let has = |end: &&str| definitions.as_object().is_some_and(|all| all.keys().any(|name| name.ends_with(end)));
        if [".Pod", ".CustomResourceDefinition", ".APIService"].iter().all(has) {
            return Ok(definitions);
        }
        sleep(Duration::from_secs(1));
    }
    bail!("the server's OpenAPI document stayed incomplete")
}

fn type_of(schema: &Value) -> Result<Type> {
    if let Some(reference) = schema["$ref"].as_str() {
        return Ok(Type::named(reference));
    }
    Ok(match (text(&schema["type"]), text(&schema["format"])) {
        ("string", "byte") => Type::Leaf("BYTES"),
        ("string", _) => Type::Leaf("STRING"),
        ("boolean", _) => Type::Leaf("BOOL"),
        ("integer", "int32") => Type::Leaf("INT32"),
        ("integer", _) => Type::Leaf("INT64"),
        ("number", _) => Type::Leaf("NUMBER"),
        ("array", _) => Type::List(type_of(&schema["items"])?.into()),
        _ => Type::Map(type_of(schema.get("additionalProperties").with_context(|| format!("odd: {schema}"))?)?.into()),
    })
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
