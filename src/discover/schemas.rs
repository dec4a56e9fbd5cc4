//! Gives back their schemas to those CustomResourceDefinitions that the given files can depend on.

use foldhash::HashSet;
use rayon::prelude::*;
use serde_json::json;

use super::project::Project;
use super::render::Rendered;
use crate::kustomize::{has_folded_schema, replace_folded};
use crate::yaml::Node;

/// A policy is evaluated on other objects with their defaults, which come from the schemas.
const POLICY_KINDS: [&str; 2] = ["ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"];

/// The other definitions get a schema that accepts anything. `false` when the units must be built again without folds.
pub fn unfold_needed(project: &Project, units: &mut [Rendered]) -> bool {
    let builder = &project.kustomizations.builder;
    if !builder.has_folded(|_| true) {
        return true;
    }
    if units.iter().any(|rendered| rendered.may_have_failed_at_a_fold) {
        return false;
    }
    let mut asked_kinds = HashSet::default();
    for Rendered { unit, .. } in &*units {
        let asked = unit.objects.iter().enumerate().filter(|(position, _)| unit.is_asked_about(*position));
        asked_kinds.extend(asked.filter_map(|(_, object)| group_and_kind(object)));
    }
    let needs_all = asked_kinds.iter().any(|(_, kind)| POLICY_KINDS.contains(&kind.as_str()));
    let any_object = json!({"type": "object", "x-kubernetes-preserve-unknown-fields": true});

    let mut folded = Vec::new();
    for Rendered { unit, .. } in units {
        let is_asked: Vec<bool> = (0..unit.objects.len()).map(|position| unit.is_asked_about(position)).collect();
        folded.extend(unit.objects.iter_mut().zip(is_asked).filter(|(object, _)| has_folded_schema(object)));
    }
    folded.into_par_iter().with_max_len(1).all(|(definition, is_asked)| {
        let is_needed = is_asked || needs_all || defined_kind(definition).is_some_and(|it| asked_kinds.contains(&it));
        let schema = |folded: &Node| match is_needed {
            true => builder.unfold(folded),
            false => Some(Node::from_json(&any_object, folded.span())),
        };
        replace_folded(definition, schema).map(|whole| *definition = whole).is_some()
    })
}

fn group_and_kind(object: &Node) -> Option<(String, String)> {
    let (group, _) = object.get_str("apiVersion")?.split_once('/')?;
    Some((group.to_owned(), object.get_str("kind")?.to_owned()))
}

fn defined_kind(definition: &Node) -> Option<(String, String)> {
    let spec = definition.get("spec")?;
    Some((spec.get_str("group")?.to_owned(), spec.get("names")?.get_str("kind")?.to_owned()))
}
