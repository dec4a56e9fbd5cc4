//! The workload that a selector was probably meant to match.

use ecow::EcoString;

use super::near_miss::{NEIGHBOURS, around};
use super::{Index, NearMiss, Store};
use crate::model::{Object, ObjectId, Origin, Place, Workload};
use crate::schema::selector::{Labelled, Selector, expression_matches};
use crate::support::spelling;

/// Words that say which kind of object a name belongs to, not which program.
const KIND_WORDS: [&str; 11] =
    ["svc", "service", "headless", "lb", "nodeport", "pdb", "budget", "netpol", "deploy", "deployment", "sts"];

/// The most telling comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// Hardly anything but a mistake explains it.
    Slip,
    /// Pods that an operator makes could explain it too.
    Close,
}

pub(super) struct Nearest<'a> {
    pub workload: Workload<'a>,
    pub likeness: Likeness,
    pub near_miss: NearMiss<'a>,
}

/// The names and label values of all workloads, as (namespace, word, workload), sorted from each end of the word.
struct Words([Vec<(EcoString, String, ObjectId)>; 2]);

fn readings(word: &str) -> [String; 2] {
    let word = word.to_lowercase();
    let backwards = word.chars().rev().collect();
    [word, backwards]
}

impl Words {
    fn new(store: &Store) -> Self {
        let mut lists = [Vec::new(), Vec::new()];
        for object in store.with_templates() {
            let own_labels = object.place().key("metadata").key("labels").entries().filter_map(|(_, it)| it.text());
            let pod_labels = Workload::template_labels(object).map(|(_, value)| value);
            let mut words: Vec<_> = pod_labels.chain(own_labels).chain([stem(&object.name)]).collect();
            words.sort_unstable();
            words.dedup();
            for word in words {
                for (list, reading) in lists.iter_mut().zip(readings(word)) {
                    list.push((object.namespace.clone().unwrap_or_default(), reading, object.id));
                }
            }
        }
        for list in &mut lists {
            list.sort_unstable();
            list.dedup();
        }
        Self(lists)
    }

    fn add_neighbours(&self, namespace: &str, word: &str, found: &mut Vec<ObjectId>) {
        for (list, reading) in self.0.iter().zip(readings(word)) {
            let near = around(list, |(at, known, _)| (at.as_str(), known) < (namespace, &reading));
            found.extend(near.iter().filter(|(at, ..)| at == namespace).map(|(.., id)| *id));
        }
    }
}

/// A name without a first or last word such as `svc`.
pub fn stem(name: &str) -> &str {
    let name = name.rsplit_once('-').filter(|(_, last)| KIND_WORDS.contains(last)).map_or(name, |(rest, _)| rest);
    name.split_once('-').filter(|(first, _)| KIND_WORDS.contains(first)).map_or(name, |(_, rest)| rest)
}

/// Each label that a selector asks for, with the first value that would do.
fn wanted<'s>(selector: Selector<'s>) -> impl Iterator<Item = (&'s str, &'s str)> {
    let lists = selector.expressions.iter().filter(|expression| expression.operator == "In");
    selector.pairs().chain(lists.filter_map(|it| Some((it.key.as_str(), it.values.as_ref()?.first()?.as_str()))))
}

pub(super) fn nearest<'a>(
    unit: &Index<'a>,
    subject: Option<&Object>,
    namespace: Option<&str>,
    selector: Selector,
) -> Option<Nearest<'a>> {
    let mut candidates = Vec::new();
    for word in wanted(selector).map(|(_, value)| value).chain(subject.map(|subject| stem(&subject.name))) {
        for words in [&unit.own, unit.live].map(|store| store.memo(|| Words::new(store))) {
            namespace.into_iter().chain([""]).for_each(|at| words.add_neighbours(at, word, &mut candidates));
        }
    }
    candidates.retain(|&id| id.origin != Origin::Live || !unit.replaces(unit.object(id)));
    // The words are sorted by namespace, so a search of all namespaces starts from the labels that do match.
    for (key, value) in wanted(selector).filter(|_| namespace.is_none()) {
        let holders = [&unit.own, unit.live].map(|store| store.with_pod_label(key, value));
        candidates.extend(holders.into_iter().flat_map(|holders| holders.take(NEIGHBOURS)).map(|object| object.id));
    }
    candidates.sort_unstable();
    candidates.dedup();
    let workloads = candidates.into_iter().filter_map(|id| Workload::of(unit.object(id)));
    let rated = workloads.filter_map(|workload| Some((rate(unit, subject, &workload, selector)?, workload)));
    match rated.min_by_key(|(rating, _)| *rating) {
        Some(((likeness @ Likeness::Slip, ..), workload)) => Some(explain(workload, likeness, selector)),
        close => in_other_namespace(unit, namespace, selector)
            .or_else(|| close.map(|((likeness, ..), workload)| explain(workload, likeness, selector))),
    }
}

fn unmet<'s>(workload: &Workload, selector: Selector<'s>) -> Vec<(&'s str, &'s str)> {
    let is_met_by_list =
        |key: &str| selector.expressions.iter().any(|it| it.key == key && expression_matches(it, workload));
    wanted(selector).filter(|(key, value)| !workload.has_label(key, value) && !is_met_by_list(key)).collect()
}

/// Lower is nearer.
fn rate(
    unit: &Index,
    subject: Option<&Object>,
    workload: &Workload,
    selector: Selector,
) -> Option<(Likeness, bool, usize, bool)> {
    let unmet = unmet(workload, selector);
    let is_namesake = subject.is_some_and(|subject| stem(&workload.object.name) == stem(&subject.name));
    let has_other_labels = wanted(selector).count() > unmet.len();
    // A workload that has a Service of its own is a sibling, not the one that was meant.
    let is_free = || subject.is_some() && unit.services_of(workload).is_empty();
    let likeness = match unmet[..] {
        [] => return None,
        _ if is_namesake || selector.matches(workload.object) => Likeness::Slip,
        [(key, value)] => match workload.label(key) {
            Some(own) if spelling::slips(value, own).is_some() => Likeness::Slip,
            Some(own) if (has_other_labels || is_extension(own, value)) && is_free() => Likeness::Close,
            Some(_) => return None,
            None => match key_with_value(workload, selector, key, value) {
                Some(own) if spelling::slips(key, own).is_some() => Likeness::Slip,
                Some(_) => Likeness::Close,
                None if has_other_labels => Likeness::Close,
                None => return None,
            },
        },
        _ => return None,
    };
    let has_like_value =
        unmet.iter().any(|(key, value)| workload.label(key).is_some_and(|own| is_extension(own, value)));
    Some((likeness, !is_namesake, unmet.len(), !has_like_value))
}

/// Whether one adds a word to the other, as `web-app` does to `web`.
fn is_extension(one: &str, other: &str) -> bool {
    let (shorter, longer) = if one.len() < other.len() { (one, other) } else { (other, one) };
    longer.strip_prefix(shorter).is_some_and(|rest| rest.starts_with('-'))
        || longer.strip_suffix(shorter).is_some_and(|rest| rest.ends_with('-'))
}

/// The label that has the wanted value under another key.
fn key_with_value<'a>(workload: &Workload<'a>, selector: Selector, key: &str, value: &str) -> Option<&'a str> {
    let is_asked_for = |own: &str| wanted(selector).any(|(key, _)| key == own);
    let keys = workload.pod_labels()?.value.iter().filter(|(own, text)| *text == value && !is_asked_for(own));
    keys.map(|(own, _)| own.as_str()).min_by_key(|own| spelling::slips(key, own).is_none())
}

fn labels_place<'a>(workload: &Workload<'a>) -> Place<'a> {
    workload.pod_labels().map_or(workload.object.name_place(), |labels| labels.place)
}

fn explain<'a>(workload: Workload<'a>, likeness: Likeness, selector: Selector) -> Nearest<'a> {
    let (key, value) = unmet(&workload, selector).first().copied().unwrap_or_default();
    let own_key = if workload.has_label_key(key) { Some(key) } else { key_with_value(&workload, selector, key, value) };
    let own = own_key.and_then(|own_key| Some((own_key, workload.pod_labels()?.entry(own_key)?)));
    let near_miss = match own {
        Some((own_key, own)) => NearMiss {
            place: own.place,
            difference: format!("the Pods of {workload} have {own_key}={}", *own),
            help: format!("select `{own_key}: {}`, or label the Pods `{key}: {value}`", *own),
        },
        None if workload.object.has_label(key, value) => NearMiss {
            place: labels_place(&workload),
            difference: format!("{workload} has {key}={value} itself, but its Pods do not"),
            help: format!("add `{key}: {value}` to the labels of the Pod template"),
        },
        None => NearMiss {
            place: labels_place(&workload),
            difference: format!("the Pods of {workload} have no label {key}"),
            help: format!("add `{key}: {value}` to the labels of the Pod template, or take it out of the selector"),
        },
    };
    Nearest { workload, likeness, near_miss }
}

fn in_other_namespace<'a>(unit: &Index<'a>, namespace: Option<&str>, selector: Selector) -> Option<Nearest<'a>> {
    let workload = [&unit.own, unit.live].into_iter().find_map(|store| {
        let fewest = selector.pairs().map(|(key, value)| store.with_pod_label(key, value)).min_by_key(|it| it.len())?;
        let workloads = fewest.take(4 * NEIGHBOURS).filter_map(Workload::of);
        let is_current = |it: &Workload| it.object.id.origin != Origin::Live || !unit.replaces(it.object);
        workloads.filter(is_current).find(|workload| selector.matches(workload))
    })?;
    Some(Nearest {
        workload,
        likeness: Likeness::Close,
        near_miss: NearMiss::other_namespace(workload.object, namespace),
    })
}

impl NearMiss<'_> {
    /// The entry of a selector's `labels` that the workload of this near miss does not have.
    pub fn unmet_label<'s>(&self, labels: Place<'s>) -> Option<Place<'s>> {
        let workload = Workload::of(self.place.object)?;
        let mut unmet = labels.entries().filter(|(key, it)| !workload.has_label(key, it.text().unwrap_or_default()));
        unmet.next().map(|(_, place)| place)
    }
}
