//! What Pods and selectors are indexed by, so that neither has to be compared with all of the others.

use foldhash::HashMap;

use super::groups::{Groups, Scope, merged};
use crate::model::{Object, Workload};
use crate::schema::selector::Selector;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Mark<'a> {
    /// All Pods have it.
    Any,
    Label(&'a str, &'a str),
    Key(&'a str),
    /// The name of their workload, from which a controller makes labels.
    Name(&'a str),
}

impl<'a> Mark<'a> {
    pub fn of_pods(object: &'a Object) -> impl Iterator<Item = Self> {
        let labels = Workload::template_labels(object);
        let of_labels = labels.flat_map(|(key, value)| [Self::Label(key, value), Self::Key(key)]);
        of_labels.chain([Self::Any, Self::Name(&object.name)])
    }

    /// Pods that match the selector have a mark of each list.
    pub fn demanded_by(selector: Selector<'a>) -> impl Iterator<Item = Vec<Self>> {
        let of_pairs = selector.pairs().filter_map(|(key, value)| Self::for_label(key, value));
        let of_expressions = selector.expressions.iter().filter_map(|expression| {
            let (key, values) = (expression.key.as_str(), expression.values.iter().flatten());
            match expression.operator.as_str() {
                "In" => Some(values.map(|value| Self::for_label(key, value)).collect::<Option<Vec<_>>>()?.concat()),
                "Exists" if !Workload::is_controller_label(key) => Some(vec![Self::Key(key)]),
                _ => None,
            }
        });
        of_pairs.chain(of_expressions).chain([vec![Self::Any]])
    }

    /// `None` for a label that a controller may give to any Pod.
    fn for_label(key: &'a str, value: &'a str) -> Option<Vec<Self>> {
        let written = Self::Label(key, value);
        if key.ends_with("/pod-name") || key.ends_with("job-name") {
            let stem = value.rsplit_once('-').map_or(value, |(stem, _)| stem);
            return Some(vec![written, Self::Name(value), Self::Name(stem)]);
        }
        (!Workload::is_controller_label(key)).then(|| vec![written])
    }
}

/// Finds the selectors that may match a workload. Each stands under the marks that the fewest others demand.
pub struct SelectorTable(Groups);

impl SelectorTable {
    /// Each selector comes with the namespace in which it applies, and with what the answers call it.
    pub fn new(selectors: &[(Option<&str>, Selector, u32)]) -> Self {
        let mut demand: HashMap<Mark, usize> = HashMap::default();
        for mark in selectors.iter().flat_map(|(_, selector, _)| Mark::demanded_by(*selector)).flatten() {
            *demand.entry(mark).or_default() += 1;
        }
        let mut members = Vec::new();
        for &(namespace, selector, position) in selectors {
            let crowding = |marks: &Vec<Mark>| marks.iter().map(|mark| demand[mark]).max();
            for mark in Mark::demanded_by(selector).min_by_key(crowding).unwrap_or_default() {
                members.extend(Scope::of(namespace).map(|scope| ((scope, mark), position)));
            }
        }
        Self(Groups::new(members.into_iter()))
    }

    /// For the Pods of `object`, in ascending order. Each has to be checked.
    pub fn candidates(&self, object: &Object, namespace: Option<&str>) -> impl Iterator<Item = u32> + use<'_> {
        let keys = Mark::of_pods(object).flat_map(|mark| Scope::seen_from(namespace).map(move |scope| (scope, mark)));
        merged(keys.map(|key| self.0.get(key)))
    }
}

#[cfg(test)]
mod tests {
    use k8s_openapi::apimachinery::pkg::apis::meta::v1::LabelSelector;

    use super::*;
    use crate::index::Store;
    use crate::model::{ObjectId, Origin};
    use crate::yaml::{decode, node_of};

    /// Selectors for the Pods of the workload with the number `#`.
    const SELECTORS: [&str; 4] = [
        "matchLabels: {tier: web, app: a#}",
        "matchExpressions: [{key: tier, operator: NotIn, values: [db]}, {key: app, operator: In, values: [b, a#]}]",
        "matchExpressions: [{key: role#, operator: Exists}]",
        "matchLabels: {statefulset.kubernetes.io/pod-name: a#-0}",
    ];

    #[test]
    fn a_narrow_selector_and_its_workload_are_compared_with_no_others() {
        let set = "{apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a#, namespace: shop}, \
                   spec: {template: {metadata: {labels: {tier: web, app: a#, role#: x}}, spec: {}}}}";
        let numbered = |text: &str, number: u32| node_of(&text.replace('#', &number.to_string()));
        let object = |position| Object::new(ObjectId { origin: Origin::Live, position }, numbered(set, position), None);
        let objects: Vec<_> = (0..100).map(object).collect();
        let store = Store::new(&objects);
        for text in SELECTORS {
            let written: Vec<LabelSelector> =
                (0..100).map(|number| decode(&numbered(text, number)).unwrap().value).collect();
            let selectors: Vec<_> =
                written.iter().zip(0..).map(|(selector, number)| (Some("shop"), selector.into(), number)).collect();
            let table = SelectorTable::new(&selectors);
            for (object, &(namespace, selector, number)) in objects.iter().zip(&selectors) {
                assert_eq!(Vec::from_iter(table.candidates(object, namespace)), [number], "{text}");
                assert_eq!(Vec::from_iter(table.candidates(object, None)), [number], "{text}");
                assert_eq!(table.candidates(object, Some("other")).count(), 0, "{text}");
                assert_eq!(Vec::from_iter(store.pod_candidates(namespace, selector)), [number], "{text}");
                assert_eq!(store.select(namespace, selector).len(), 1, "{text}");
            }
        }
    }
}
