//! The sources of an Application, and whether they are these files.

use crate::deploy::fields::items;
use crate::deploy::locate::{Locator, Whereabouts};
use crate::diagnostic::rule;
use crate::yaml::Node;

rule!(pub ARGO_SOURCE = render / "argo-source");

pub const NO_MANIFESTS: &str = "the Application shows a ComparisonError, and nothing of it is synced";

pub fn sources_of(spec: &Node) -> &[Node] {
    match items(spec, &["sources"]) {
        [] => spec.get("source").map_or(&[], std::slice::from_ref),
        several => several,
    }
}

pub fn is_pinned(revision: Option<&str>) -> bool {
    !matches!(revision, None | Some("HEAD" | "main" | "master"))
}

pub fn whereabouts(locator: &Locator, url: &str, revision: Option<&str>) -> Whereabouts {
    match locator.origin_of(url) {
        origin if origin == Whereabouts::Elsewhere || !is_pinned(revision) => origin,
        _ => Whereabouts::Snapshot,
    }
}
