//! Whether a namespace is the one meant, where the files may not say.

use crate::index::Index;
use crate::model::{Object, has_placeholder};
use crate::schema::selector::{Labelled, Selector};

pub const NAME_LABEL: &str = "kubernetes.io/metadata.name";

/// Objects that name no namespace share one, which may be any.
pub fn is_same_namespace(one: Option<&str>, other: Option<&str>) -> Option<bool> {
    let is_named = |namespace: Option<&str>| namespace.is_some_and(|name| !has_placeholder(name));
    (one == other || (is_named(one) && is_named(other))).then_some(one == other)
}

/// An apply keeps the labels that the Namespace already has, and the API server adds its name.
struct Labels<'a> {
    name: &'a str,
    definitions: [Option<&'a Object>; 2],
}

impl Labelled for Labels<'_> {
    fn label(&self, key: &str) -> Option<&str> {
        if key == NAME_LABEL { Some(self.name) } else { self.definitions.iter().flatten().find_map(|it| it.label(key)) }
    }
}

/// `None` when the labels of the Namespace are not known.
pub fn namespace_matches(unit: &Index, namespace: Option<&str>, selector: Selector) -> Option<bool> {
    if selector.is_empty() {
        return Some(true);
    }
    let name = namespace.filter(|name| !has_placeholder(name))?;
    let written = namespace_definition(unit, name);
    let labels = Labels { name, definitions: [written, unit.live.find("", "Namespace", None, name)] };
    let keys = || selector.pairs().map(|(key, _)| key).chain(selector.expressions.iter().map(|it| it.key.as_str()));
    let is_built_in = unit.is_complete && matches!(name, "default" | "kube-system");
    let is_known = written.is_some() || is_built_in || keys().all(|key| key == NAME_LABEL);
    let is_templated = || {
        selector.pairs().any(|(_, value)| has_placeholder(value))
            || keys().filter_map(|it| labels.label(it)).any(has_placeholder)
    };
    is_known.then(|| selector.matches(&labels)).filter(|&matches| matches || !is_templated())
}

pub fn namespace_definition<'a>(unit: &Index<'a>, name: &str) -> Option<&'a Object> {
    let at_hand = unit.own.find("", "Namespace", None, name).or_else(|| unit.live.find("", "Namespace", None, name));
    at_hand.or_else(|| super::only_definition(unit, ("", "Namespace"), None, name))
}
