//! The cluster that an Application deploys to.

use crate::deploy::fields::text;
use crate::deploy::request::Destination;
use crate::yaml::Node;

pub const HOME_NAME: &str = "in-cluster";
pub const HOME_ADDRESS: &str = "https://kubernetes.default.svc";

pub fn destination(spec: &Node) -> Destination {
    let written = text(spec, &["destination", "server"]).or(text(spec, &["destination", "name"]));
    match written.map(|address| address.trim_end_matches('/')) {
        None | Some(HOME_NAME) => Destination::Home,
        Some(address) if address.starts_with("https://kubernetes.default") => Destination::Home,
        Some(template) if template.contains("{{") => Destination::Unknown,
        Some(template) if template.contains(['{', '$', '<']) => Destination::Local(template.to_owned()),
        Some(address) => Destination::Shared(address.to_owned()),
    }
}
