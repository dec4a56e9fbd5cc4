use crate::diagnostic::Severity;
use crate::fleet::UnitKind;
use crate::model::Place;
use crate::rules::prelude::*;
use crate::schema::is_same;
use crate::schema::quantity::Amount;
use crate::yaml::Node;

check!(admission / "field-conflict", object: check);

/// The starts of the managers that the user's own applies are recorded under.
const OWN_MANAGERS: [&str; 4] = ["helm", "kubectl-client-side-apply", "before-first-apply", "kubectl-last-applied"];
const CA_INJECTIONS: [&str; 2] = ["cert-manager.io/inject-ca-from", "cert-manager.io/inject-ca-from-secret"];
/// The items of a longer list are not matched with their owners' keys.
const MOST_ITEMS: usize = 64;

fn check(object: &Object, unit: &Index, report: &mut Report) {
    let own = unit.unit_of(object);
    // Flux and Argo CD take a field back by force.
    if own.has_deployer() {
        return;
    }
    let Some((place, manager)) = owned_by_controller(object).or_else(|| owned_in_cluster(object, unit)) else { return };
    // How other manifests are applied is not known.
    let severity = if own.kind == UnitKind::Chart { Severity::Warning } else { Severity::Note };
    report
        .add(severity, place, format!("{object} sets `{}`, which {manager} owns", place.path()))
        .label("another manager writes this")
        .symptom("a server-side apply, such as an upgrade with Helm 4, fails with \"Apply failed with 1 conflict\"")
        .confirm(
            object.kubectl("get --show-managed-fields -o yaml").word(object.kind.to_lowercase()).word(&object.name),
        )
        .help("leave the field out, or apply with --force-conflicts");
}

/// Fields that a controller takes over as soon as the object exists.
fn owned_by_controller(object: &Object) -> Option<(Place<'_>, &str)> {
    match object.kind.as_str() {
        "ClusterRole" if object.node.get("aggregationRule").is_some() => {
            let rules = Some(object.place().key("rules")).filter(|rules| rules.exists())?;
            Some((rules, "the aggregation controller"))
        }
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => {
            CA_INJECTIONS.iter().find_map(|key| object.annotation(key))?;
            let bundle = object.place().along("webhooks * clientConfig caBundle").into_iter().next()?;
            Some((bundle, "the CA injector of cert-manager"))
        }
        _ => None,
    }
}

fn owned_in_cluster<'a, 'u: 'a>(object: &'a Object, unit: &Index<'u>) -> Option<(Place<'a>, &'a str)> {
    let live = unit.live.find(&object.group, &object.kind, object.namespace(), &object.name)?;
    for entry in live.node.get_path(&["metadata", "managedFields"])?.items() {
        let manager = entry.get_str("manager").unwrap_or_default();
        let is_applier = manager == "kubectl" && entry.get_str("operation") == Some("Apply");
        let is_other = !is_applier && !OWN_MANAGERS.iter().any(|own| manager.starts_with(own));
        let fields = entry.get("fieldsV1").filter(|_| is_other && entry.get_str("subresource") != Some("status"));
        if let Some(place) = fields.and_then(|fields| first_change(fields, object.place(), &live.node)) {
            return Some((place, manager));
        }
    }
    None
}

/// A value among `owned` that differs from the live one.
fn first_change<'a>(owned: &'a Node, written: Place<'a>, live: &Node) -> Option<Place<'a>> {
    let node = written.node()?;
    if owned.entries().is_empty() {
        // The server writes quantities and lists in a form of its own.
        let is_plain = node.as_bool().is_some() || node.as_int().is_some() || node.as_str().is_some_and(is_no_quantity);
        return (is_plain && node.scalar_kind() == live.scalar_kind() && !is_same(node, live)).then_some(written);
    }
    owned.entries().iter().take(MOST_ITEMS).find_map(|entry| match entry.name().split_once(':')? {
        ("f", name) => first_change(&entry.value, written.key(name), live.get(name)?),
        ("k", key) => {
            let key: serde_json::Map<_, _> = serde_json::from_str(key).ok()?;
            let has_key =
                |item: &Node| key.iter().all(|(name, value)| item.get(name).is_some_and(|own| own.to_json() == *value));
            let item = written.items().take(MOST_ITEMS).find(|item| item.node().is_some_and(has_key))?;
            first_change(&entry.value, item, live.items().iter().take(MOST_ITEMS).find(|item| has_key(item))?)
        }
        _ => None,
    })
}

fn is_no_quantity(text: &str) -> bool {
    Amount::parse(text).is_none()
}
