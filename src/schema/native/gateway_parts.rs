//! The names and references that several kinds of the Gateway API share.

use super::build::*;
use crate::schema::formats::{is_dns_label, is_subdomain, is_token};
use crate::schema::{Breach, Schema, first_repeat};
use crate::yaml::Node;

pub const GROUP: &str = "gateway.networking.k8s.io";

pub fn is_hostname(text: &str) -> bool {
    is_subdomain(text.strip_prefix("*.").unwrap_or(text))
}

pub fn hostname() -> Schema {
    text(1, 253).syntax(is_hostname, "a host name in lower case, with no port and at most a leading `*.`")
}

pub fn subdomain() -> Schema {
    text(1, 253).syntax(is_subdomain, "lower-case letters, digits, `-` and `.`, with a letter or digit at each end")
}

pub fn name() -> Schema {
    text(1, 253)
}

pub fn namespace() -> Schema {
    text(1, 63).syntax(is_dns_label, "lower-case letters, digits and `-`, with a letter or digit at each end")
}

pub fn group() -> Schema {
    text(0, 253).syntax(|text| text.is_empty() || is_subdomain(text), "an API group without a version, or empty")
}

pub fn kind() -> Schema {
    let is_kind = |text: &str| text.starts_with(|c: char| c.is_ascii_alphabetic()) && is_token(text, "-");
    text(1, 63).syntax(is_kind, "a kind: letters, digits and `-`, starting with a letter")
}

pub fn local_reference() -> Schema {
    object([("group!", group()), ("kind!", kind()), ("name!", name())])
}

/// One that may leave out the group and kind, and name a namespace.
pub fn reference(usual_group: &str, usual_kind: &str) -> Schema {
    object([
        ("group", group().or(usual_group)),
        ("kind", kind().or(usual_kind)),
        ("name!", name()),
        ("namespace", namespace()),
    ])
}

pub fn backend() -> Schema {
    reference("", "Service").and("port", port()).rule(|backend| {
        let is_service = word(backend, "group").is_empty() && word(backend, "kind") == "Service";
        require(!is_service || backend.get("port").is_some(), backend, "names a Service but no port", "add `port`")
    })
}

pub fn weighted_backend() -> Schema {
    backend().and("weight", integer(0, 1_000_000).or(1))
}

pub fn parents() -> Schema {
    list(0, 32, reference(GROUP, "Gateway").and("sectionName", subdomain()).and("port", port())).rule(one_per_section)
}

/// References to the same object must each name a section, and a different one.
pub fn one_per_section(references: &Node) -> Result<(), Breach> {
    let target = |it| ["group", "kind", "namespace", "name"].map(|field| word(it, field));
    let all = references.items();
    let names_no_section = |it| word(it, "sectionName").is_empty();
    let overlap = first_repeat(all, |it| Some((target(it), word(it, "sectionName")))).or_else(|| {
        let mut whole = all.iter().filter(|it| all.len() > 1 && names_no_section(it));
        whole.find_map(|it| {
            Some((it, all.iter().find(|other| target(other) == target(it) && !names_no_section(other))?))
        })
    });
    let Some((first, second)) = overlap else { return Ok(()) };
    let help = "give each of the two its own `sectionName`, or remove one";
    Err(Breach::new(second, "names the same object as another item", help).beside(first.span(), "the other one"))
}
