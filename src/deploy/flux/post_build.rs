//! What Flux does to the objects between the build and the server.

use super::envsubst::Substitution;
use super::variable_faults::FLUX_VARIABLE;
use super::variables::VariableSources;
use crate::deploy::fields::{entries, span_at, text};
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::fleet::{Unit, marked};
use crate::source::FileTree;
use crate::yaml::Node;

rule!(FLUX_DECRYPTION = render / "flux-decryption");
rule!(FLUX_LABELS = render / "flux-labels-dropped");

const SUBSTITUTE_SWITCH: &str = "kustomize.toolkit.fluxcd.io/substitute";
const DECRYPT_SWITCH: &str = "kustomize.toolkit.fluxcd.io/decrypt";

pub fn post_build(tree: &FileTree, kustomization: &Node, sources: &VariableSources, unit: &mut Unit) {
    let is_unpatched = unit.deployer.is_unpatched;
    if !is_unpatched && kustomization.get_path(&["spec", "decryption"]).is_none() {
        unit.diagnostics.extend(left_encrypted(kustomization, unit));
    }
    unit.steering_files.extend(sources.of(kustomization).flat_map(Node::files).map(|file| tree.path_of(file)));
    if let Some(variables) = sources.variables_of(kustomization, is_unpatched) {
        let mut substitution = Substitution::new(tree.sources, &variables, &mut unit.filled);
        for object in unit.objects.iter_mut().filter(|object| !is_left_alone(object)) {
            substitution.apply(object);
        }
        let faults = substitution.finish(unit.gaps.is_empty());
        unit.diagnostics.extend(faults.into_iter().filter(|fault| !is_unpatched || fault.severity == Severity::Error));
    }
    for object in &mut unit.objects {
        unit.diagnostics.extend(drop_unreadable_labels(object));
        add_common_metadata(kustomization, object);
    }
}

/// That of a Kustomization or a HelmRelease.
pub fn add_common_metadata(owner: &Node, object: &mut Node) {
    for map in ["labels", "annotations"] {
        for common in entries(owner, &["spec", "commonMetadata", map]) {
            let Some(metadata) = object.get_mut("metadata") else { continue };
            let mut values = metadata.get(map).filter(|own| own.is_map()).cloned();
            values.get_or_insert_with(|| Node::map([], common.span())).set_entry(common.clone());
            values.into_iter().for_each(|values| metadata.set(map, values));
        }
    }
}

/// For a Kustomization or a release that none of the project's bootstraps reaches. Once one does, its patches may add what it lacks.
pub fn allow_for_patches(unit: &mut Unit) {
    unit.deployer.is_unpatched = true;
    let most = unit.most_severe();
    unit.diagnostics
        .iter_mut()
        .filter(|fault| !fault.is_unchecked())
        .for_each(|it| it.severity = it.severity.min(most));
    let is_curable = |fault: &&mut Diagnostic| {
        fault.severity == Severity::Warning && [FLUX_DECRYPTION.id, FLUX_VARIABLE.id].contains(&fault.rule.id)
    };
    unit.diagnostics.iter_mut().filter(is_curable).for_each(|fault| fault.severity = Severity::Note);
}

/// Flux adds its own labels to those that it can read, and it reads all or none.
pub fn drop_unreadable_labels(object: &mut Node) -> Option<Diagnostic> {
    let labels = entries(object, &["metadata", "labels"]);
    let unreadable = labels.iter().find(|label| label.value.as_str().is_none() && !label.value.is_null())?;
    // Alone, it is usually a switch for a patch, which has done its work by now.
    let severity = if labels.len() > 1 { Severity::Warning } else { Severity::Note };
    let message = format!("the label {} is {}, not a string", unreadable.name(), unreadable.value.type_name());
    let found = Diagnostic::new(&FLUX_LABELS, severity, unreadable.span(), message)
        .with_symptom("Flux silently applies the object without any of its labels")
        .with_help("put the value in quotes; for a variable, put them inside its value");
    object.get_mut("metadata")?.remove("labels");
    Some(found)
}

/// Unlike Flux's other switches, this one must be in lower case.
fn is_left_alone(object: &Node) -> bool {
    ["labels", "annotations"].iter().any(|map| text(object, &["metadata", map, SUBSTITUTE_SWITCH]) == Some("disabled"))
}

fn left_encrypted(kustomization: &Node, unit: &Unit) -> Option<Diagnostic> {
    let is_encrypted = |object: &&Node| {
        let mut values = entries(object, &["data"]).iter().chain(entries(object, &["stringData"]));
        object.get_str("kind") == Some("Secret")
            && !marked(object, DECRYPT_SWITCH, "disabled")
            && values.any(|entry| unit.filled.is_encrypted(&entry.value))
    };
    let secret = unit.objects.iter().find(is_encrypted)?;
    let name = ["metadata", "name"];
    let (own, secret_name) = (text(kustomization, &name)?, text(secret, &name)?);
    let message = format!("Kustomization {own} has no `decryption`, and Secret {secret_name} is encrypted with SOPS");
    let warning = Diagnostic::new(&FLUX_DECRYPTION, Severity::Warning, span_at(kustomization, &name), message)
        .with_related(span_at(secret, &name), "encrypted")
        .with_symptom("the Kustomization is not Ready: configuring decryption is required for this secret")
        .with_help("add `decryption: {provider: sops}` to its spec, with the `secretRef` of the key");
    Some(warning)
}
