//! The variables of a Flux Kustomization, as far as the files tell.

use std::collections::BTreeMap;

use ecow::EcoString;
use foldhash::HashMap;

use crate::deploy::fields::{entries, items, text};
use crate::fleet::Unit;
use crate::source::Span;
use crate::yaml::Node;

pub struct Variable {
    /// `None` when it is set to something unknown.
    pub value: Option<EcoString>,
    pub key: Span,
    pub span: Span,
    /// The Kustomization itself sets it, so it is meant for no other.
    pub is_inline: bool,
    /// A later source, which is not at hand, may set it too.
    pub may_be_replaced: bool,
}

pub struct Variables {
    pub values: BTreeMap<EcoString, Variable>,
    /// Flux substitutes only if there is a variable, or if it is told to.
    pub is_surely_used: bool,
    /// A source that is not at hand may set any other.
    pub is_open: bool,
    /// Where they are set up.
    pub span: Span,
}

/// The ConfigMaps and Secrets of one cluster, by name.
#[derive(Default)]
pub struct VariableSources(HashMap<EcoString, Vec<Node>>);

impl VariableSources {
    pub fn collect(&mut self, unit: &Unit) {
        for object in &unit.objects {
            if let (Some("ConfigMap" | "Secret"), Some(name)) =
                (object.get_str("kind"), text(object, &["metadata", "name"]))
            {
                self.0.entry(name.into()).or_default().push(object.clone());
            }
        }
    }

    /// What each `substituteFrom` entry may mean.
    fn matches<'a>(&'a self, kustomization: &'a Node) -> impl Iterator<Item = (&'a Node, Vec<&'a Node>)> {
        let namespace = text(kustomization, &["metadata", "namespace"]);
        items(kustomization, &["spec", "postBuild", "substituteFrom"]).iter().map(move |reference| {
            let named = text(reference, &["name"]).and_then(|name| self.0.get(name)).into_iter().flatten();
            let fits = |source: &&Node| {
                source.get_str("kind") == reference.get_str("kind")
                    && text(source, &["metadata", "namespace"]).zip(namespace).is_none_or(|(own, wanted)| own == wanted)
            };
            (reference, named.filter(fits).collect())
        })
    }

    /// The objects that it takes variables from.
    pub fn of<'a>(&'a self, kustomization: &'a Node) -> impl Iterator<Item = &'a Node> {
        self.matches(kustomization).flat_map(|(_, sources)| sources)
    }

    /// `None` when Flux substitutes nothing.
    pub fn variables_of(&self, kustomization: &Node, is_unpatched: bool) -> Option<Variables> {
        let settings = kustomization.get("spec")?.entry("postBuild");
        let span = settings.map_or(kustomization.span(), |entry| entry.key.span());
        let mut variables = Variables { values: BTreeMap::new(), is_surely_used: false, is_open: is_unpatched, span };
        for (_, sources) in self.matches(kustomization) {
            let Some(object) = sources.first() else {
                variables.is_open = true;
                variables.values.values_mut().for_each(|variable| variable.may_be_replaced = true);
                continue;
            };
            variables.is_open |= sources.iter().any(|other| other.get("data") != object.get("data"));
            // A message could quote a variable's value, so those of a Secret are never read.
            let is_readable = sources.iter().all(|other| other.get("data") == object.get("data"))
                && object.get_str("kind") == Some("ConfigMap");
            for entry in entries(object, &["data"]).iter().chain(entries(object, &["stringData"])) {
                variables.set(entry, is_readable, false);
            }
        }
        entries(kustomization, &["spec", "postBuild", "substitute"])
            .iter()
            .for_each(|entry| variables.set(entry, true, true));
        let strategy = text(kustomization, &["spec", "postBuild", "substituteStrategy"]);
        variables.is_surely_used = !variables.values.is_empty() || strategy == Some("Always");
        (variables.is_open || variables.is_surely_used).then_some(variables)
    }
}

impl Variables {
    fn set(&mut self, entry: &crate::yaml::Entry, is_readable: bool, is_inline: bool) {
        let text = if entry.value.is_null() { Some("") } else { entry.value.text() };
        let known = text.filter(|text| is_readable && !text.contains("${"));
        let value = known.map(|text| text.replace('\n', "").into());
        let variable = Variable { value, key: entry.key.span(), span: entry.span(), is_inline, may_be_replaced: false };
        self.values.insert(entry.name().into(), variable);
    }
}
