//! The transformers of one kustomization, in Kustomize's fixed order.

use super::configuration::Purpose;
use super::faults::Outcome;
use super::layer::Layer;
use super::metadata::{Affix, Subjects};
use super::shape::Settings;
use crate::yaml::Node;

impl Layer<'_> {
    pub fn transform(&mut self) -> Outcome {
        let fields = &self.kustomization.fields;
        let configuration = self.state.configuration.clone();
        let specs = |purpose| configuration.specs(purpose);
        if let Some(list) = fields.get("patchesStrategicMerge").filter(|list| !list.items().is_empty()) {
            self.legacy_merge_patches(list.items().iter(), list.span())?;
            self.record_builtin("PatchStrategicMergeTransformer", 1);
        }
        for entry in fields.each("patches") {
            self.patch(entry)?;
            self.record_builtin("PatchTransformer", 1);
        }
        if let Some(namespace) = fields.given("namespace") {
            self.state.set_namespace(namespace, specs(Purpose::Namespace), Subjects::NamedDefault, false)?;
            self.record_builtin("NamespaceTransformer", 1);
        }
        for (name, affix, purpose, transformer) in [
            ("namePrefix", Affix::Prefix, Purpose::NamePrefix, "PrefixTransformer"),
            ("nameSuffix", Affix::Suffix, Purpose::NameSuffix, "SuffixTransformer"),
        ] {
            if let Some(text) = fields.given(name) {
                self.state.add_affix(affix, text, specs(purpose))?;
                self.record_builtin(transformer, 1);
            }
        }
        for entry in fields.each("labels") {
            self.state.set_pairs(entry.pairs("pairs"), &configuration.label_specs(entry)?)?;
        }
        if !fields.each("labels").is_empty() || !fields.pairs("commonLabels").is_empty() {
            self.state.set_pairs(fields.pairs("commonLabels"), specs(Purpose::CommonLabels))?;
            self.record_builtin("LabelTransformer", fields.each("labels").len() + 1);
        }
        if !fields.pairs("commonAnnotations").is_empty() {
            self.state.set_pairs(fields.pairs("commonAnnotations"), specs(Purpose::CommonAnnotations))?;
            self.record_builtin("AnnotationsTransformer", 1);
        }
        for entry in fields.each("patchesJson6902") {
            self.legacy_json_patch(entry, "patch")?;
            self.record_builtin("PatchJson6902Transformer", 1);
        }
        for entry in fields.each("replicas") {
            self.state.set_replicas(entry, specs(Purpose::Replicas))?;
            self.record_builtin("ReplicaCountTransformer", 1);
        }
        let images: Vec<&Node> = fields.each("images").iter().chain(fields.each("imageTags")).collect();
        if !images.is_empty() {
            self.set_images(&images, specs(Purpose::Images))?;
            self.record_builtin("ImageTagTransformer", images.len());
        }
        if !fields.each("replacements").is_empty() {
            self.replace(fields.each("replacements"))?;
            self.record_builtin("ReplacementTransformer", 1);
        }
        self.run_transformer_plugins()?;
        fields.each("vars").iter().try_for_each(|var| self.state.bind_var(var))
    }
}
