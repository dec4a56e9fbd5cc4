//! Paths with slashes, and URLs.

use super::encoding::{percent_decoded, percent_encoded};
use super::table::{Function, derives, give};
use crate::render::template::failure::Failure;
use crate::render::template::value::{Map, Value};

pub const FUNCTIONS: &[Function] = &[
    derives("base osBase", "s", |_, given| give(base_name(given[0].str()))),
    derives("dir osDir", "s", |_, given| give(cleaned(given[0].str().trim_end_matches(|last| last != '/')))),
    derives("clean osClean", "s", |_, given| give(cleaned(given[0].str()))),
    derives("ext osExt", "s", |_, given| {
        let name = given[0].str().rsplit('/').next().unwrap_or_default();
        give(name.rfind('.').map_or("", |dot| &name[dot..]))
    }),
    derives("isAbs osIsAbs", "s", |_, given| give(given[0].str().starts_with('/'))),
    derives("urlParse", "s", |machine, given| {
        machine.budget.allocate(1024 + 2 * given[0].str().len())?;
        let Some(parts) = parts_of(given[0].str()) else { return Failure::of_value("it is no URL") };
        give(Map::of(parts.map(|(name, part)| (name, given[0].with(Value::from(part).data)))))
    }),
    derives("urlJoin", "m", |_, given| give(joined(&given[0].as_map().cloned().unwrap_or_default()))),
];

pub fn base_name(path: &str) -> &str {
    match path.trim_end_matches('/') {
        "" if path.is_empty() => ".",
        "" => "/",
        trimmed => trimmed.rsplit('/').next().unwrap_or(trimmed),
    }
}

pub fn cleaned(path: &str) -> String {
    let (is_absolute, mut kept) = (path.starts_with('/'), Vec::new());
    for name in path.split('/').filter(|name| !matches!(*name, "" | ".")) {
        if name == ".." && kept.last().is_some_and(|last| *last != "..") {
            kept.pop();
        } else if name != ".." || !is_absolute {
            kept.push(name);
        }
    }
    match kept.join("/") {
        joined if is_absolute => format!("/{joined}"),
        joined if joined.is_empty() => ".".into(),
        joined => joined,
    }
}

fn parts_of(url: &str) -> Option<[(&'static str, String); 8]> {
    let (rest, fragment) = url.split_once('#').unwrap_or((url, ""));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let is_scheme = |text: &str| {
        text.starts_with(|first: char| first.is_ascii_alphabetic())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let (scheme, rest) = rest.split_once(':').filter(|(scheme, _)| is_scheme(scheme)).unwrap_or(("", rest));
    let (opaque, rest) = if !scheme.is_empty() && !rest.starts_with('/') { (rest, "") } else { ("", rest) };
    let (authority, path) =
        rest.strip_prefix("//").map_or(("", rest), |rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let (name, port) = host.rsplit_once(':').filter(|_| !host.ends_with(']')).unwrap_or((host, ""));
    let is_malformed = url.contains(|character: char| character.is_ascii_control())
        || host.contains([' ', '{', '}', '|', '\\', '^', '`'])
        || !port.bytes().all(|byte| byte.is_ascii_digit())
        || path.split('/').next().is_some_and(|first| first.contains(':'));
    (!is_malformed).then_some([
        ("scheme", scheme.to_ascii_lowercase()),
        ("host", host.into()),
        ("hostname", name.trim_matches(['[', ']']).into()),
        ("path", percent_decoded(path)?),
        ("query", query.into()),
        ("opaque", opaque.into()),
        ("fragment", percent_decoded(fragment)?),
        ("userinfo", user.into()),
    ])
}

fn joined(parts: &Map) -> String {
    let part = |name: &str| parts.get(name).unwrap_or_default().str().to_owned();
    let framed = |before: &str, text: &str, after: &str| {
        if text.is_empty() { String::new() } else { [before, text, after].concat() }
    };
    let (authority, path) =
        (framed("", &part("userinfo"), "@") + &part("host"), percent_encoded(&part("path"), "-_.~$&+,/:;=@"));
    let mut url = framed("", &part("scheme"), ":");
    if part("opaque").is_empty() {
        let has_slashes = !authority.is_empty() || (!url.is_empty() && !path.is_empty());
        let lacks_slash = !authority.is_empty() && !path.is_empty() && !path.starts_with('/');
        url.extend([if has_slashes { "//" } else { "" }, &authority, if lacks_slash { "/" } else { "" }, &path]);
    }
    let fragment = percent_encoded(&part("fragment"), "-_.~$&+,/:;=@?!()*");
    url + &part("opaque") + &framed("?", &part("query"), "") + &framed("#", &fragment, "")
}
