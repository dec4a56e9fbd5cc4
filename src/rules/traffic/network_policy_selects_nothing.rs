use foldhash::HashSet;
use k8s_openapi::api::core::v1::Namespace;
use k8s_openapi::api::networking::v1::{NetworkPolicy, NetworkPolicyPeer};
use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

use crate::index::NearMiss;
use crate::model::{ObjectId, Place};
use crate::predict::network::{Direction, NAME_LABEL, namespace_definition, namespace_matches};
use crate::rules::prelude::*;
use crate::schema::selector::Selector;

check!(traffic / "network-policy-selects-nothing", object: check);

/// A selector that matches nothing, beside something that it nearly matches.
struct Slip<'a> {
    selector: At<'a, LabelSelector>,
    is_peer: bool,
    noun: &'static str,
    near_miss: NearMiss<'a>,
}

/// A policy for Pods that are not there does no harm, so only a near miss is reported, even under `--complete`.
fn check(policy: At<'_, NetworkPolicy>, unit: &Index, report: &mut Report) {
    for Slip { selector, is_peer, noun, near_miss } in slips(policy, unit) {
        let wanted = Selector::from(selector.value);
        let place: Place = near_miss.unmet_label(selector.place.key("matchLabels")).unwrap_or(selector.place);
        let (verb, symptom) = match is_peer {
            true => ("allows", "the connections that it was meant to allow time out"),
            false => {
                ("applies to", "it has no effect: the Pods stay as open or as isolated as other policies make them")
            }
        };
        report
            .warning(place, format!("{policy} {verb} {noun}s with {wanted}, and there is none"))
            .label(format!("matches no {noun}"))
            .related(near_miss.place, near_miss.difference)
            .symptom(symptom)
            .help(near_miss.help);
    }
}

fn slips<'a, 'u: 'a>(policy: At<'a, NetworkPolicy>, unit: &Index<'u>) -> Vec<Slip<'a>> {
    let object = policy.object();
    let own = at!(policy.spec?.pod_selector?).filter(|it| !Selector::from(it.value).is_empty()).and_then(|selector| {
        if !unit.selection_nearby(object.namespace(), selector.value.into()).is_empty() {
            return None;
        }
        let near_miss = near_miss_of(unit.find_pods(object, object.namespace(), selector.value.into()))?;
        Some(Slip { selector, is_peer: false, noun: "Pod", near_miss })
    });
    let directions = [Direction::Ingress, Direction::Egress].into_iter().filter(|&it| policy.isolates(it));
    let peers = directions.flat_map(|it| policy.allowances(it)).flat_map(|allowance| allowance.peers.items());
    let mut slips: Vec<Slip> = own.into_iter().collect();
    let mut known: HashSet<Selector> = slips.iter().map(|slip| slip.selector.value.into()).collect();
    for slip in peers.filter_map(|peer| namespace_slip(peer, unit).or_else(|| pod_slip(peer, unit))) {
        if known.insert(slip.selector.value.into()) {
            slips.push(slip);
        }
    }
    slips
}

fn near_miss_of<T>(lookup: Lookup<'_, T>) -> Option<NearMiss<'_>> {
    if let Lookup::Absent(absence) = lookup { absence.near_miss } else { None }
}

fn pod_slip<'a, 'u: 'a>(peer: At<'a, NetworkPolicyPeer>, unit: &Index<'u>) -> Option<Slip<'a>> {
    let selector = at!(peer.pod_selector?).filter(|it| !Selector::from(it.value).is_empty())?;
    let namespaces = peer.value.namespace_selector.as_ref().map(Selector::from);
    let named = |namespaces: Selector<'a>| namespaces.pairs().find(|(key, _)| *key == NAME_LABEL).map(|(_, name)| name);
    let namespace = namespaces.map_or(peer.object().namespace(), named);
    let mut near_miss = near_miss_of(unit.find_peer(namespace, selector.value.into()))?;
    let actual = near_miss.place.object.namespace();
    match namespaces {
        Some(namespaces) if namespace.is_none() && namespace_matches(unit, actual, namespaces) != Some(true) => {
            return None;
        }
        _ if !near_miss.place.object.may_be_in(namespace) => {
            near_miss.help =
                format!("give the peer a namespaceSelector for `{NAME_LABEL}: {}`", actual.unwrap_or_default());
        }
        _ => {}
    }
    Some(Slip { selector, is_peer: true, noun: "Pod", near_miss })
}

fn namespace_slip<'a, 'u: 'a>(peer: At<'a, NetworkPolicyPeer>, unit: &Index<'u>) -> Option<Slip<'a>> {
    let selector = at!(peer.namespace_selector?)?;
    let wanted = Selector::from(selector.value);
    let near_miss = wanted.pairs().find_map(|(key, name)| match namespace_definition(unit, name) {
        Some(namesake) if namespace_matches(unit, Some(name), wanted) == Some(false) => {
            let matches =
                |other: At<Namespace>| namespace_matches(unit, Some(&other.object().name), wanted) != Some(false);
            let question = format_args!("whether a Namespace has {wanted:?}");
            (!unit.remember(question, || unit.all::<Namespace>().any(matches))).then(|| NearMiss {
                place: namesake.name_place(),
                difference: format!("{namesake} does not have these labels"),
                help: format!("select `{NAME_LABEL}: {name}`, which every Namespace has"),
            })
        }
        None if key == NAME_LABEL => near_miss_of(unit.find::<Namespace>(None, name)),
        _ => None,
    })?;
    Some(Slip { selector, is_peer: true, noun: "Namespace", near_miss })
}

struct Involved(HashSet<ObjectId>);

/// Whether a policy has such a slip, or a workload is the one that a slip misses. What that blocks needs no finding.
pub fn is_part_of_slip(object: &Object, unit: &Index) -> bool {
    let involved = unit.memo(|| {
        let own = unit.own.of_kind("networking.k8s.io", "NetworkPolicy").filter_map(Object::typed);
        let all = own.flat_map(|policy| slips(policy, unit));
        Involved(all.flat_map(|slip| [slip.selector.object().id, slip.near_miss.place.object.id]).collect())
    });
    involved.0.contains(&object.id)
}
