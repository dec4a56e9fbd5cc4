//! Objects that make a controller install a chart, whose objects are not at hand.

use ecow::EcoString;

use crate::fleet::Unit;
use crate::render::{Cause, Gap};
use crate::support::wording::listed;
use crate::yaml::Node;

/// One gap for each namespace that a release goes to.
pub fn gaps(unit: &Unit) -> Vec<Gap> {
    let mut releases: Vec<_> = unit.objects.iter().filter_map(|object| release(object, unit)).collect();
    releases.sort();
    let gap = |releases: &[(Option<&str>, &str, &str)]| {
        let (namespace, kind, _) = releases[0];
        let names = listed(releases.iter().map(|(_, _, name)| name));
        let reason = match releases.len() {
            1 => format!("the chart of {kind} {names} is not rendered"),
            _ => format!("the charts of {kind}s {names} are not rendered"),
        };
        let namespace = namespace.filter(|it| !it.contains("${")).map(EcoString::from);
        Gap { namespace, is_made_later: true, ..Gap::new(Cause::RemoteChart, reason) }
    };
    releases.chunk_by(|left, right| (left.0, left.1) == (right.0, right.1)).map(gap).collect()
}

/// The namespace that it installs into, its kind and its name.
fn release<'a>(object: &'a Node, unit: &'a Unit) -> Option<(Option<&'a str>, &'a str, &'a str)> {
    let kind = object.get_str("kind").filter(|kind| kind.starts_with("Helm"))?;
    let group = object.get_str("apiVersion")?.split('/').next()?;
    if !matches!(
        (group, kind),
        ("helm.toolkit.fluxcd.io" | "helm.fluxcd.io", "HelmRelease") | ("helm.cattle.io", "HelmChart")
    ) {
        return None;
    }
    let text = |path: &[&str]| object.get_path(path).and_then(Node::text);
    let namespace =
        text(&["spec", "targetNamespace"]).or(text(&["metadata", "namespace"])).or(unit.namespace.as_deref());
    Some((namespace, kind, text(&["metadata", "name"]).unwrap_or_default()))
}
