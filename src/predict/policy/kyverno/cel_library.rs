//! The functions that Kyverno adds to CEL.

use kube_cel::cel::Value;

use super::jmespath::{digest, parse_document};
use super::values::{error, unknown};
use crate::model::Image;
use crate::schema::cel::{Outcome, Val};
use crate::source::SourceFile;
use crate::yaml::Node;

/// An image is a mapping from the names of its methods to their results. No expression can spell such a key.
const METHOD: char = '\0';

/// `None` for another function. The target of a method is the first value.
pub fn call<'a>(name: &str, values: &[Val<'a>]) -> Option<Outcome<Val<'a>>> {
    if let [Val::Map(parts)] = values {
        let is_method = |key: &Val| key.as_str().and_then(|key| key.strip_prefix(METHOD)) == Some(name);
        return parts.iter().find(|(key, _)| is_method(key)).map(|(_, part)| Ok(part.clone()));
    }
    if let ("math.round", [Val::Plain(Value::Float(value)), Val::Plain(Value::Int(digits))]) = (name, values) {
        let shift = 10f64.powi(i32::try_from(*digits).ok()?);
        return Some(Ok(Val::Plain(Value::Float((value * shift).round() / shift))));
    }
    let [only] = values else { return None };
    let text = only.as_str()?;
    let span = || SourceFile::detached(String::new()).start();
    Some(match name {
        "isImage" => Ok(image(text).is_some().into()),
        "image" | "parseImageReference" => image(text).map_or_else(|| unknown("it reads a malformed image"), Ok),
        "parseServiceAccount" => {
            let account = text.strip_prefix("system:serviceaccount:").and_then(|rest| rest.split_once(':'));
            let (namespace, name) = account.unwrap_or_default();
            Ok(Val::Map([("Namespace".into(), namespace.into()), ("Name".into(), name.into())].into()))
        }
        "json.unmarshal" => match serde_json::from_str(text) {
            Ok(json) => Ok(owned(&Node::from_json(&json, span()))),
            Err(_) => error("a text is no valid JSON"),
        },
        "yaml.parse" => parse_document(text, span())
            .map_or_else(|| unknown("it parses a text that may not be YAML"), |tree| Ok(owned(&tree))),
        _ => Ok(digest(name.trim_start_matches("hash."), text)?.as_str().into()),
    })
}

fn image<'a>(text: &str) -> Option<Val<'a>> {
    let Image { registry, path, tag, digest } = Some(Image::split(text)).filter(|image| image.fault().is_none())?;
    let registry = if registry == "docker.io" { "index.docker.io" } else { registry };
    let is_official = registry == "index.docker.io" && !path.contains('/');
    let tag = if digest.is_some() { "" } else { tag.unwrap_or("latest") };
    let parts = [
        ("registry", registry.into()),
        ("repository", format!("{}{path}", if is_official { "library/" } else { "" }).as_str().into()),
        ("identifier", digest.unwrap_or(tag).into()),
        ("tag", tag.into()),
        ("digest", digest.unwrap_or_default().into()),
        ("containsDigest", digest.is_some().into()),
    ];
    Some(Val::Map(parts.map(|(name, part)| (format!("{METHOD}{name}").as_str().into(), part)).into()))
}

/// Every number is a double, as Go reads JSON.
fn owned<'a>(tree: &Node) -> Val<'a> {
    match (tree, tree.as_float(), tree.as_bool()) {
        (Node::List { items, .. }, ..) => Val::List(items.iter().map(owned).collect()),
        (Node::Map { entries, .. }, ..) => {
            Val::Map(entries.iter().map(|entry| (entry.name().into(), owned(&entry.value))).collect())
        }
        (_, Some(number), _) => Val::Plain(Value::Float(number)),
        (.., Some(flag)) => flag.into(),
        _ => tree.as_str().map_or(Val::NULL, Val::from),
    }
}
