//! Label selectors, in both forms that the API has.

use std::collections::BTreeMap;
use std::fmt;
use std::hash::{Hash, Hasher};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::{LabelSelector, LabelSelectorRequirement};

pub type Labels = BTreeMap<String, String>;

/// Something that carries labels.
pub trait Labelled {
    fn label(&self, key: &str) -> Option<&str>;

    /// Overridden by what stands for several Pods whose labels differ.
    fn has_label(&self, key: &str, value: &str) -> bool {
        self.label(key) == Some(value)
    }

    fn has_label_key(&self, key: &str) -> bool {
        self.label(key).is_some()
    }
}

impl Labelled for Labels {
    fn label(&self, key: &str) -> Option<&str> {
        self.get(key).map(String::as_str)
    }
}

impl<T: Labelled> Labelled for Option<&T> {
    fn label(&self, key: &str) -> Option<&str> {
        self.and_then(|labels| labels.label(key))
    }
}

/// An empty selector matches everything.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Selector<'a> {
    pub labels: Option<&'a Labels>,
    pub expressions: &'a [LabelSelectorRequirement],
}

impl Eq for Selector<'_> {}

impl Hash for Selector<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.labels.hash(state);
        for LabelSelectorRequirement { key, operator, values } in self.expressions {
            (key, operator, values).hash(state);
        }
    }
}

impl<'a> From<&'a Labels> for Selector<'a> {
    fn from(labels: &'a Labels) -> Self {
        Self { labels: Some(labels), expressions: &[] }
    }
}

impl<'a> From<&'a LabelSelector> for Selector<'a> {
    fn from(selector: &'a LabelSelector) -> Self {
        Self {
            labels: selector.match_labels.as_ref(),
            expressions: selector.match_expressions.as_deref().unwrap_or_default(),
        }
    }
}

impl<'a> Selector<'a> {
    pub fn pairs(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.labels.into_iter().flatten().map(|(key, value)| (key.as_str(), value.as_str()))
    }

    pub fn is_empty(self) -> bool {
        self.pairs().next().is_none() && self.expressions.is_empty()
    }

    pub fn matches(self, target: &impl Labelled) -> bool {
        self.pairs().all(|(key, value)| target.has_label(key, value))
            && self.expressions.iter().all(|expression| expression_matches(expression, target))
    }
}

/// An unknown operator matches nothing.
pub fn expression_matches(expression: &LabelSelectorRequirement, target: &impl Labelled) -> bool {
    let has_one_value = || expression.values.iter().flatten().any(|value| target.has_label(&expression.key, value));
    match expression.operator.as_str() {
        "In" => has_one_value(),
        "NotIn" => !has_one_value(),
        "Exists" => target.has_label_key(&expression.key),
        "DoesNotExist" => !target.has_label_key(&expression.key),
        _ => false,
    }
}

/// As `kubectl get -l` takes it.
impl fmt::Display for Selector<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let pairs = self.pairs().map(|(key, value)| format!("{key}={value}"));
        let expressions =
            self.expressions.iter().map(|LabelSelectorRequirement { key, operator, values }| match operator.as_str() {
                "Exists" => key.clone(),
                "DoesNotExist" => format!("!{key}"),
                _ => format!("{key} {} ({})", operator.to_lowercase(), values.as_deref().unwrap_or_default().join(",")),
            });
        formatter.write_str(&pairs.chain(expressions).collect::<Vec<_>>().join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::{decode, node_of};

    #[test]
    fn labels_and_expressions_must_all_hold() {
        let text = "matchLabels: {app: web}\nmatchExpressions:\n\
                    - {key: tier, operator: NotIn, values: [db]}\n- {key: old, operator: DoesNotExist}";
        let written: LabelSelector = decode(&node_of(text)).unwrap().value;
        let selector = Selector::from(&written);
        let matches = |labels: &str| selector.matches(&decode::<Labels>(&node_of(labels)).unwrap().value);
        assert!(matches("app: web") && matches("{app: web, tier: front}"));
        assert!(!matches("app: api") && !matches("{app: web, tier: db}") && !matches("{app: web, old: x}"));
        assert_eq!(selector.to_string(), "app=web,tier notin (db),!old");
    }
}
