//! Finds what a route, an Ingress or a Gateway refers to.

use crate::fleet::UnitKind;
use crate::index::{Absence, Index, Lookup, NearMiss, Unknown, stem};
use crate::model::Object;

/// Like [`Index::find_object`], with the near misses of references that Kustomize does not know.
pub fn find_target<'a>(
    unit: &Index<'a>,
    referrer: &Object,
    (group, kind): (&str, &str),
    namespace: Option<&str>,
    name: &str,
) -> Lookup<'a, &'a Object> {
    let absence = match unit.find_object(group, kind, namespace, name) {
        Lookup::Absent(absence) => absence,
        Lookup::Found(last) if unit.may_be_alternatives(referrer, last) => {
            let variants = || unit.own.named_in(group, kind, namespace, name);
            let is_only_one = variants().nth(1).is_none();
            let meant = variants().find(|variant| is_only_one || !unit.may_be_alternatives(referrer, variant));
            return meant.map_or(Lookup::Unknown(Unknown::Elsewhere), Lookup::Found);
        }
        answer => return answer,
    };
    let find = |name: &str| unit.own.find(group, kind, namespace, name);
    let is_built = unit.unit_of(referrer).kind != UnitKind::Folder;
    let renamed = is_built.then(|| with_affixes_of(&referrer.name, name).find_map(|name| find(&name))).flatten();
    if let Some(renamed) = renamed {
        let help = format!(
            "write `{}`; Kustomize renames this reference only if `configurations` has a nameReference for it",
            renamed.name
        );
        return Lookup::Absent(Absence {
            near_miss: Some(NearMiss { help, ..NearMiss::similar_name(renamed) }),
            ..absence
        });
    }
    let endings = if kind == "Gateway" { ["-gw", "-gateway"] } else { ["-svc", "-service"] };
    let toggled = |ending| name.strip_suffix(ending).map_or_else(|| format!("{name}{ending}"), str::to_owned);
    let respelt = || std::iter::once(stem(name).to_owned()).chain(endings.map(toggled));
    let near_miss = absence.near_miss.or_else(|| respelt().find_map(|name| find(&name)).map(NearMiss::similar_name));
    match unit.operator_in(namespace).filter(|_| kind == "Service") {
        Some(_) if near_miss.is_none() => Lookup::Unknown(Unknown::Operator),
        operator => Lookup::Absent(Absence { is_certain: absence.is_certain && operator.is_none(), near_miss }),
    }
}

/// `name` as it would be after each `namePrefix` and `nameSuffix` that `renamed` may have been given.
fn with_affixes_of<'s>(renamed: &'s str, name: &'s str) -> impl Iterator<Item = String> {
    const MOST_WORDS: usize = 4;
    let prefixes = renamed.match_indices('-').take(MOST_WORDS).map(|(at, _)| &renamed[..=at]);
    let suffixes = renamed.rmatch_indices('-').take(MOST_WORDS).map(|(at, _)| &renamed[at..]);
    let with_prefix = move |prefix| suffixes.clone().chain([""]).map(move |suffix| format!("{prefix}{name}{suffix}"));
    prefixes.chain([""]).flat_map(with_prefix)
}

/// The only object of this name in sight. A cluster shares its Gateways and Namespaces, so one definition is
/// worth checking against, though never for an error.
pub fn only_definition<'a>(
    unit: &Index<'a>,
    (group, kind): (&str, &str),
    namespace: Option<&str>,
    name: &str,
) -> Option<&'a Object> {
    let mut definitions = unit.written().flat_map(|store| store.named_in(group, kind, namespace, name));
    let is_named = |object: &&Object| object.is_cluster_scoped || (namespace.is_some() && object.namespace.is_some());
    definitions.next().filter(is_named).filter(|_| definitions.next().is_none())
}
