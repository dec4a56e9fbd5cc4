//! Demands on a Node that no Node can meet, whatever the cluster.

use k8s_openapi::api::core::v1::{NodeSelector, NodeSelectorRequirement};

use super::filters::{allows, node_affinity};
use super::storage::restrictions;
use crate::index::{EffectivePod, Index};
use crate::model::{At, Place, at, has_placeholder};

/// More alternatives than this are not multiplied out.
const MOST_ALTERNATIVES: usize = 256;
const MOST_CONDITIONS: usize = 64;

pub struct Contradiction<'a> {
    /// `None` when the fault is an empty term.
    pub key: Option<&'a str>,
    pub places: Vec<Place<'a>>,
}

#[derive(Clone, Copy)]
enum Test<'a> {
    Equals(&'a str),
    Meets(&'a NodeSelectorRequirement),
}

#[derive(Clone, Copy)]
struct Condition<'a> {
    key: &'a str,
    test: Test<'a>,
    place: Place<'a>,
}

/// The conflict in the first alternative, if every alternative has one.
pub fn contradiction<'a>(pod: &EffectivePod<'a>, unit: &Index<'a>) -> Option<Contradiction<'a>> {
    let volumes = restrictions(&pod.workload, unit).into_iter().filter_map(|it| it.only_volume);
    let selectors: Vec<_> = node_affinity(&pod.workload).into_iter().chain(volumes).collect();
    if selectors.is_empty() {
        return None;
    }
    let labels = pod.node_selector().map(|(key, it)| Condition { key, test: Test::Equals(it.value), place: it.place });
    let mut alternatives: Vec<Vec<_>> = vec![labels.collect()];
    for selector in selectors {
        let terms = terms(selector);
        if terms.is_empty() {
            return Some(Contradiction { key: None, places: vec![at!(selector.node_selector_terms).place] });
        }
        if alternatives.len() * terms.len() > MOST_ALTERNATIVES {
            return None;
        }
        alternatives =
            alternatives.iter().flat_map(|known| terms.iter().map(|term| [&term[..], known].concat())).collect();
    }
    alternatives.iter().map(|conditions| conflict(conditions)).collect::<Option<Vec<_>>>()?.into_iter().next()
}

/// Without the empty ones, which select nothing.
fn terms(selector: At<'_, NodeSelector>) -> Vec<Vec<Condition<'_>>> {
    let terms = at!(selector.node_selector_terms).items().map(|term| {
        let requirements = at!(term.match_expressions).items().chain(at!(term.match_fields).items());
        requirements.map(|it| Condition { key: &it.value.key, test: Test::Meets(it.value), place: it.place }).collect()
    });
    terms.filter(|term: &Vec<_>| !term.is_empty()).collect()
}

fn conflict<'a>(conditions: &[Condition<'a>]) -> Option<Contradiction<'a>> {
    conditions.iter().take(MOST_CONDITIONS).find_map(|&Condition { key, .. }| {
        let of_key: Vec<_> = conditions.iter().filter(|it| it.key == key).take(MOST_CONDITIONS).collect();
        (of_key.len() > 1 && !is_satisfiable(&of_key))
            .then(|| Contradiction { key: Some(key), places: of_key.iter().map(|it| it.place).collect() })
    })
}

/// Tries no label, a value that nobody names, each named value, and the numbers beside each bound.
fn is_satisfiable(conditions: &[&Condition]) -> bool {
    let mut values = vec![None, Some("\0".to_owned())];
    for condition in conditions {
        match condition.test {
            Test::Equals(value) => values.push(Some(value.into())),
            Test::Meets(requirement) => {
                for value in requirement.values.iter().flatten() {
                    values.push(Some(value.clone()));
                    if let Ok(number) = value.parse::<i64>() {
                        values.extend([-1, 1].map(|step| Some(number.saturating_add(step).to_string())));
                    }
                }
            }
        }
    }
    let passes = |condition: &Condition, value: Option<&str>| match condition.test {
        Test::Equals(wanted) => value == Some(wanted),
        Test::Meets(requirement) => allows(requirement, value),
    };
    values.len() > MOST_ALTERNATIVES
        || values.iter().flatten().any(|value| has_placeholder(value))
        || values.iter().any(|value| conditions.iter().all(|condition| passes(condition, value.as_deref())))
}
