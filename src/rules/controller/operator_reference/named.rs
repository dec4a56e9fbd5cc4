//! References by name.

use crate::index::{Absence, Key, NearMiss, Unknown};
use crate::model::{ConfigKind, Place, has_placeholder, is_cluster_scoped};
use crate::predict::network::service_ports;
use crate::rules::prelude::*;
use crate::support::wording::listed;

/// A name that is absent is compared with only so many of its kind for a longer or shorter form.
const MOST_COMPARED: usize = 64;
/// A shorter start is shared by chance.
const SHORTEST_STEM: usize = 6;

/// What a reference asks for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub place: Place<'a>,
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> Wanted<'a> {
    /// From a name, or a mapping with one. `None` if it is optional, or not yet filled in.
    pub fn at(reference: Place<'a>) -> Option<Self> {
        let places = [reference, reference.key("name"), reference.key("templateName")];
        let place = places.into_iter().find(|place| place.text().is_some())?;
        // Traefik writes `name@provider` for what is no object.
        let name = place.text().filter(|name| !name.is_empty() && !name.contains(['@', '$', '<', '{', '[', '/']))?;
        let written = reference.key("namespace").text().filter(|namespace| !namespace.is_empty());
        let is_optional = reference.key("optional").text() == Some("true");
        (!is_optional).then(|| Self { place, namespace: written.or(place.object.namespace()), name })
    }

    fn report_absent(self, kind: &str, absence: Absence, report: &mut Report) {
        let verb = if absence.is_certain { "does not exist" } else { "these files do not create" };
        report
            .absent(self.place, absence, format!("{} names {kind} {}, which {verb}", self.place.object, self.name))
            .label(format!("no such {kind}"))
            .help(format!("correct the name, or add the {kind}"));
    }
}

pub fn check_object(reference: Place, group: &str, kinds: &[&str], unit: &Index, report: &mut Report) -> Option<()> {
    let wanted = Wanted::at(reference)?;
    let kind = written_kind(reference, group).unwrap_or(kinds[0]);
    let is_always_there = (kind, wanted.name) == ("ServiceAccount", "default");
    (kinds.contains(&kind) && !is_always_there).then(|| find(wanted, group, kind, kinds, unit, report))?.map(drop)
}

/// The empty kind stands for one of another group.
fn written_kind<'a>(reference: Place<'a>, group: &str) -> Option<&'a str> {
    let object = reference.object;
    if reference.key("clusterScope").text() == Some("true") {
        return Some("ClusterAnalysisTemplate");
    }
    // An annotation keeps the rest of its reference in others.
    let annotation = |key| object.annotation(key).filter(|_| reference.text().is_some());
    let of_version = || Some(reference.key("apiVersion").text()?.rsplit_once('/').map_or("", |(group, _)| group));
    let written_group =
        reference.key("group").text().or_else(of_version).or(annotation("cert-manager.io/issuer-group"));
    if written_group.is_some_and(|written| !written.is_empty() && written != group) {
        return Some("");
    }
    reference.key("kind").text().or(annotation("cert-manager.io/issuer-kind")).filter(|kind| !kind.is_empty())
}

/// Reports it if it is absent. `kinds` are those that are easily taken for one another.
pub fn find<'a>(
    wanted: Wanted,
    group: &str,
    kind: &str,
    kinds: &[&str],
    unit: &Index<'a>,
    report: &mut Report,
) -> Option<&'a Object> {
    let namespace = wanted.namespace.filter(|_| !is_cluster_scoped(group, kind));
    let of_other_kind = || {
        let other = kinds.iter().find_map(|other| unit.own.find(group, other, wanted.namespace, wanted.name))?;
        Some(NearMiss {
            place: other.place().key("kind"),
            difference: format!("{} is a {}", other.name, other.kind),
            help: format!("refer to it as a {}", other.kind),
        })
    };
    let near_miss = || of_other_kind().or_else(|| longer_or_shorter(group, kind, namespace, wanted.name, unit));
    // An operator does not ask for what it makes itself.
    let is_of_other_group = |maker: &Object| maker.group != wanted.place.object.group;
    let absence = match unit.find_object(group, kind, namespace, wanted.name) {
        Lookup::Found(found) => return Some(found),
        Lookup::Absent(_) if kind == "Service" && unit.operator_in(namespace).is_some_and(is_of_other_group) => {
            return None;
        }
        Lookup::Absent(absence) => Absence { near_miss: absence.near_miss.or_else(near_miss), ..absence },
        // Nearly every cluster has a chart that is not at hand, and few charts bring an issuer or a store.
        Lookup::Unknown(Unknown::Gap(_)) if kind.ends_with("Issuer") || kind.ends_with("Store") => {
            let slip = unit.own.near_miss(group, kind, namespace, wanted.name);
            let slip = slip.filter(|near| near.place.object.may_be_in(namespace));
            Absence { is_certain: false, near_miss: Some(slip.or_else(near_miss)?) }
        }
        Lookup::Unknown(why) => {
            report.unknown(wanted.place.object, format_args!("{kind} {}: {why}", wanted.name));
            return None;
        }
    };
    wanted.report_absent(kind, absence, report);
    None
}

/// `letsencrypt-prod` for `letsencrypt-production`, or the other way round.
fn longer_or_shorter<'a>(
    group: &str,
    kind: &str,
    namespace: Option<&str>,
    name: &str,
    unit: &Index<'a>,
) -> Option<NearMiss<'a>> {
    let extends = |long: &str, short: &str| {
        short.len() >= SHORTEST_STEM && long.strip_prefix(short).is_some_and(|rest| rest.contains(char::is_alphabetic))
    };
    let mut candidates = unit.own.in_namespace(group, kind, namespace).take(MOST_COMPARED);
    candidates.find(|other| extends(&other.name, name) || extends(name, &other.name)).map(NearMiss::similar_name)
}

pub fn check_service(reference: Place, unit: &Index, report: &mut Report) -> Option<()> {
    let wanted = Wanted::at(reference).filter(|_| reference.key("kind").text().is_none_or(|kind| kind == "Service"))?;
    check_port(find(wanted, "", "Service", &[], unit, report)?, reference.key("port"), report)
}

pub fn check_port(service: &Object, port: Place, report: &mut Report) -> Option<()> {
    let (typed, wanted) = (service.typed()?, port.text().filter(|text| !has_placeholder(text))?);
    let has_it = service_ports(typed).any(|own| own.port.to_string() == wanted || own.name.as_deref() == Some(wanted));
    if !has_it && !typed.is_of_type("ExternalName") {
        let ports = listed(service_ports(typed).map(|own| own.port));
        report
            .warning(port, format!("{} uses port {wanted} of {service}, which has no such port", port.object))
            .label("not a port of the Service")
            .related(service.place().key("spec").key("ports"), format!("its ports: {ports}"))
            .help("use one of the Service's own ports, not that of its Pods");
    }
    Some(())
}

pub fn check_config(reference: Place, kind: ConfigKind, unit: &Index, report: &mut Report) -> Option<()> {
    let wanted = Wanted::at(reference)?;
    let beside = || unit.made_beside(reference.object, kind, wanted.namespace, wanted.name);
    let config = match unit.find_config(kind, wanted.namespace, wanted.name) {
        Lookup::Found(config) => config,
        Lookup::Absent(absence) => {
            wanted.report_absent(
                kind.name(),
                Absence { near_miss: absence.near_miss.or_else(beside), ..absence },
                report,
            );
            return None;
        }
        Lookup::Unknown(Unknown::Gap(_)) => {
            wanted.report_absent(kind.name(), Absence { is_certain: false, near_miss: Some(beside()?) }, report);
            return None;
        }
        Lookup::Unknown(_) => return None,
    };
    let place = reference.key("key");
    let key = place.text().filter(|key| !key.is_empty() && unit.find_key(&config, key) == Key::Absent)?;
    let meant = unit.key_list(&config).and_then(|keys| keys.closest(key).map(String::from));
    let keys = config.keys_place()?;
    report
        .warning(place, format!("{} needs the key `{key}`, which {kind} {} lacks", place.object, wanted.name))
        .label("no such key")
        .related(keys, "its keys")
        .help(
            meant.map_or("add the key, or name one that is there".into(), |meant| format!("did you mean `{meant}`?")),
        );
    Some(())
}
