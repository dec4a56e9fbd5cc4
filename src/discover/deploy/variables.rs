//! The variables of a Flux Kustomization, as far as the files tell.

use ecow::EcoString;
use foldhash::HashMap;

use super::{entries, items, text};
use crate::discover::Unit;
use crate::source::Span;
use crate::yaml::Node;

pub struct Variables {
    /// `None` for one that is set to something unknown.
    pub values: HashMap<EcoString, Option<(EcoString, Span)>>,
    /// A source that is not at hand may set any other.
    pub is_open: bool,
    /// Where they are set up.
    pub span: Span,
}

struct Source {
    object: Node,
    is_asked_about: bool,
}

/// The ConfigMaps and Secrets of one cluster, by name.
#[derive(Default)]
pub struct Sources(HashMap<EcoString, Vec<Source>>);

impl Sources {
    pub fn collect(&mut self, unit: &Unit) {
        for (position, object) in unit.objects.iter().enumerate() {
            if let (Some("ConfigMap" | "Secret"), Some(name)) =
                (object.get_str("kind"), text(object, &["metadata", "name"]))
            {
                let source = Source { object: object.clone(), is_asked_about: unit.is_asked_about(position) };
                self.0.entry(name.into()).or_default().push(source);
            }
        }
    }

    /// What each `substituteFrom` entry may mean.
    fn matches<'a>(&'a self, kustomization: &'a Node) -> impl Iterator<Item = (&'a Node, Vec<&'a Source>)> {
        let namespace = text(kustomization, &["metadata", "namespace"]);
        items(kustomization, &["spec", "postBuild", "substituteFrom"]).iter().map(move |reference| {
            let named = text(reference, &["name"]).and_then(|name| self.0.get(name)).into_iter().flatten();
            let fits = |source: &&Source| {
                source.object.get_str("kind") == reference.get_str("kind")
                    && text(&source.object, &["metadata", "namespace"])
                        .zip(namespace)
                        .is_none_or(|(own, wanted)| own == wanted)
            };
            (reference, named.filter(fits).collect())
        })
    }

    pub fn are_asked_about(&self, kustomization: &Node) -> bool {
        self.matches(kustomization).any(|(_, sources)| sources.iter().any(|source| source.is_asked_about))
    }

    pub fn lack_a_config_map(&self, kustomization: &Node) -> bool {
        self.matches(kustomization)
            .any(|(reference, it)| it.is_empty() && reference.get_str("kind") == Some("ConfigMap"))
    }

    /// `None` when Flux substitutes nothing.
    pub fn variables_of(&self, kustomization: &Node, is_unpatched: bool) -> Option<Variables> {
        let settings = kustomization.get("spec")?.entry("postBuild");
        let span = settings.map_or(kustomization.span(), |entry| entry.key.span());
        let mut variables = Variables { values: HashMap::default(), is_open: is_unpatched, span };
        for (_, sources) in self.matches(kustomization) {
            let Some(Source { object, .. }) = sources.first() else {
                variables.is_open = true;
                continue;
            };
            variables.is_open |= sources.iter().any(|other| other.object.get("data") != object.get("data"));
            // A message could quote a variable's value, so those of a Secret are never read.
            let is_readable = sources.iter().all(|other| other.object.get("data") == object.get("data"))
                && object.get_str("kind") == Some("ConfigMap");
            for entry in entries(object, &["data"]).iter().chain(entries(object, &["stringData"])) {
                variables.set(entry, is_readable);
            }
        }
        entries(kustomization, &["spec", "postBuild", "substitute"])
            .iter()
            .for_each(|entry| variables.set(entry, true));
        (variables.is_open || !variables.values.is_empty()).then_some(variables)
    }
}

impl Variables {
    fn set(&mut self, entry: &crate::yaml::Entry, is_readable: bool) {
        let text = if entry.value.is_null() { Some("") } else { entry.value.text() };
        let known = text.filter(|text| is_readable && !text.contains("${"));
        self.values.insert(entry.name().into(), known.map(|text| (text.replace('\n', "").into(), entry.span())));
    }
}
