//! `generators`, `transformers` and `validators`. Those that are built into Kustomize run; any other leaves a gap.

use super::faults::{FIELD, Outcome, refuse};
use super::field_spec::{FIELD_SPECS, FieldSpec, Kinds};
use super::layer::{Layer, State};
use super::metadata::{self, Affix, Subjects};
use super::provenance::Origin;
use super::resource::Resource;
use super::select::{SELECTOR, Selector};
use super::shape::Shape::{Bool, Fields, Int, List, Text};
use super::shape::{LABELS, NAMES, Settings, Shape, Strictness, TEXTS};
use super::{charts, generators, images, patches, replacements, text};
use crate::render::Cause;
use crate::yaml::{Dialect, Entry, Node};

const GENERATOR: Shape = Fields(&[
    NAMES,
    generators::SOURCES,
    &[("type", Text), ("cloud", Text), ("kubernetesService", Fields(&[NAMES]))],
    &[("serviceAccount", Fields(&[&[("name", Text), ("projectId", Text)]]))],
]);

const VALUE_TARGETS: (&str, Shape) =
    ("targets", List(&Fields(&[&[("selector", SELECTOR), ("fieldPath", Text), ("filePathPosition", Int)]])));

fn shape_of_transformer(kind: &str) -> Option<Shape> {
    const SPECS: super::shape::Fields = &[("fieldSpecs", FIELD_SPECS)];
    Some(match kind {
        "LabelTransformer" | "AnnotationsTransformer" => Fields(&[SPECS, LABELS]),
        "PrefixTransformer" | "SuffixTransformer" | "PrefixSuffixTransformer" => {
            Fields(&[SPECS, &[("prefix", Text), ("suffix", Text)]])
        }
        "NamespaceTransformer" => {
            Fields(&[SPECS, &[("metadata", Fields(&[NAMES])), ("unsetOnly", Bool), ("setRoleBindingSubjects", Text)]])
        }
        "ImageTagTransformer" => Fields(&[SPECS, &[("imageTag", images::IMAGE)]]),
        "ReplicaCountTransformer" => Fields(&[SPECS, &[("replica", metadata::REPLICA)]]),
        "PatchTransformer" | "PatchJson6902Transformer" => Fields(&[patches::PATCH_FIELDS, &[("jsonOp", Text)]]),
        "PatchStrategicMergeTransformer" => Fields(&[&[("paths", TEXTS), ("patches", Text)]]),
        "ReplacementTransformer" => Fields(&[&[("replacements", List(&replacements::REPLACEMENT))]]),
        "ValueAddTransformer" => Fields(&[&[("value", Text), ("targetFilePath", Text), VALUE_TARGETS]]),
        "HashTransformer" => Fields(&[]),
        _ => return None,
    })
}

fn unknown_builtin(plugin: &Resource, role: &str) -> Outcome {
    let span = plugin.node.get("kind").unwrap_or(&plugin.node).span();
    let message = format!("Kustomize has no built-in {role} `{}`", plugin.identity.kind);
    refuse(&FIELD, span, message, "correct the kind, and list generators and transformers each under their own field")
}

impl Layer<'_> {
    pub fn run_generator_plugins(&mut self) -> Outcome {
        for plugin in self.plugins_in("generators")?.resources.iter() {
            let kind = plugin.identity.kind.as_str();
            if plugin.api_version != "builtin" {
                self.leave_gap(Cause::Plugin, format!("the generator {plugin} is not run"), false);
                continue;
            }
            if kind == charts::GENERATOR {
                self.inflate(&charts::PLUGIN.read(&plugin.node, Strictness::Lenient)?, None, Origin::plugin(plugin))?;
                continue;
            }
            let mut settings = GENERATOR.read(&plugin.node, Strictness::Lenient)?;
            for entry in plugin.node.pairs("metadata").iter().filter(|it| matches!(it.name(), "name" | "namespace")) {
                if settings.given(entry.name()).is_none() {
                    settings.set_entry(entry.clone());
                }
            }
            let mut layer = Layer { is_in_plugin: true, ..self.reborrow() };
            match kind.strip_suffix("Generator") {
                Some(made @ ("ConfigMap" | "Secret")) => {
                    layer.generate_one(made, &settings, None, Origin::plugin(plugin))?
                }
                Some("IAMPolicy") if settings.word("cloud") == "gke" => {
                    let account = Resource { origin: Origin::plugin(plugin), ..Resource::new(gke_account(&settings)) };
                    layer.state.add_generated(account, "")?;
                }
                _ => unknown_builtin(plugin, "generator")?,
            }
        }
        Ok(())
    }

    pub fn run_transformer_plugins(&mut self) -> Outcome {
        for plugin in self.plugins_in("transformers")?.resources.iter() {
            if plugin.api_version != "builtin" {
                self.leave_gap(Cause::Plugin, format!("the transformer {plugin} is not run"), true);
                continue;
            }
            let Some(shape) = shape_of_transformer(&plugin.identity.kind) else {
                return unknown_builtin(plugin, "transformer");
            };
            let settings = shape.read(&plugin.node, Strictness::Lenient)?;
            Layer { is_in_plugin: true, ..self.reborrow() }.run_transformer(&plugin.identity.kind, &settings)?;
            self.record_transformer(|| Origin::plugin(plugin));
        }
        // A validator changes nothing, so only its files matter.
        self.plugins_in("validators").map(drop)
    }

    /// The configurations are objects, which may come from a kustomization of their own.
    fn plugins_in(&mut self, field: &str) -> Outcome<State> {
        let entries = self.kustomization.fields.each(field).iter().filter(|entry| entry.text() != Some(""));
        let (inline, paths): (Vec<_>, Vec<_>) = entries.partition(|entry| entry.text().is_some_and(patches::is_inline));
        let mut plugins = State::default();
        let mut layer = Layer { state: &mut plugins, ..self.reborrow() };
        for entry in inline {
            let (sources, written) = (layer.builder.files.tree.sources, entry.text().unwrap_or_default());
            layer.add_objects(&text::parse_inline(sources, written, entry.span(), Dialect::Kustomize), entry.span())?;
        }
        paths.into_iter().try_for_each(|entry| layer.add_resource(entry))?;
        self.state.has_gap |= plugins.has_gap;
        self.state.is_altered |= plugins.has_gap;
        Ok(if self.log.has_failed { State::default() } else { plugins })
    }

    fn run_transformer(&mut self, kind: &str, settings: &Node) -> Outcome {
        let specs = FieldSpec::read_all(settings.each("fieldSpecs"));
        let empty = Node::map([], settings.span());
        match kind {
            "LabelTransformer" => self.state.set_pairs(settings.pairs("labels"), &specs),
            "AnnotationsTransformer" => self.state.set_pairs(settings.pairs("annotations"), &specs),
            "NamespaceTransformer" => self.run_namespace_transformer(settings, &specs),
            "ImageTagTransformer" => self.set_images(&[settings.get("imageTag").unwrap_or(&empty)], &specs),
            "ReplicaCountTransformer" => self.state.set_replicas(settings.get("replica").unwrap_or(&empty), &specs),
            "PatchTransformer" => self.patch(settings),
            "PatchJson6902Transformer" => self.legacy_json_patch(settings, "jsonOp"),
            "PatchStrategicMergeTransformer" => self
                .legacy_merge_patches(settings.each("paths").iter().chain(settings.given("patches")), settings.span()),
            "ReplacementTransformer" => self.replace(settings.each("replacements")),
            "ValueAddTransformer" => self.add_value(settings),
            "HashTransformer" => {
                self.state.add_hashes();
                Ok(())
            }
            _ if settings.get("fieldSpecs").is_none() => {
                refuse(&FIELD, settings.span(), format!("a {kind} needs `fieldSpecs`"), "add `- path: metadata/name`")
            }
            _ => [("Prefix", "prefix", Affix::Prefix), ("Suffix", "suffix", Affix::Suffix)]
                .into_iter()
                .filter_map(|(part, name, affix)| Some((affix, settings.given(name).filter(|_| kind.contains(part))?)))
                .try_for_each(|(affix, text)| self.state.add_affix(affix, text, &specs)),
        }
    }

    fn run_namespace_transformer(&mut self, settings: &Node, specs: &[FieldSpec]) -> Outcome {
        let subjects = match settings.word("setRoleBindingSubjects") {
            "" | "defaultOnly" => Subjects::NamedDefault,
            "allServiceAccounts" => Subjects::ServiceAccounts,
            "none" => Subjects::None,
            other => {
                let span = settings.get("setRoleBindingSubjects").unwrap_or(settings).span();
                let help = "write defaultOnly, allServiceAccounts or none";
                return refuse(&FIELD, span, format!("`{other}` is no choice of subjects"), help);
            }
        };
        match settings.get("metadata").and_then(|metadata| metadata.given("namespace")) {
            Some(namespace) => self.state.set_namespace(namespace, specs, subjects, settings.flag("unsetOnly")),
            None => Ok(()),
        }
    }

    /// Writes a value, by default the name of the folder, to fields or into the file paths that they hold.
    fn add_value(&mut self, settings: &Node) -> Outcome {
        let folder = self.kustomization.folder.file_name().unwrap_or_default().to_string_lossy();
        let value = Some(settings.word("value").trim()).filter(|value| !value.is_empty()).unwrap_or(&folder);
        let listed = settings.given("targetFilePath").map(|path| self.document(path)).transpose()?.flatten();
        let listed = listed.map(|it| Fields(&[&[VALUE_TARGETS]]).read(&it, Strictness::Lenient)).transpose()?;
        for target in settings.each("targets").iter().chain(listed.iter().flat_map(|listed| listed.each("targets"))) {
            let spec = FieldSpec::new(Kinds::default(), target.word("fieldPath"), true);
            let place = target.get("filePathPosition").and_then(Node::as_int).unwrap_or_default();
            let mut write = |old: &Node| {
                let path = old.text().filter(|_| place > 0).unwrap_or_default();
                let mut parts: Vec<&str> = path.split('/').filter(|part| !part.is_empty()).collect();
                parts.insert(usize::try_from(place.saturating_sub(1)).unwrap_or_default().min(parts.len()), value);
                let root = if path.starts_with('/') { "/" } else { "" };
                metadata::overwrite(old, Node::string(root.to_owned() + &parts.join("/"), target.span()))
            };
            let (any, blank) = (Node::map([], target.span()), Node::string("", target.span()));
            for position in Selector::read(target.get("selector").unwrap_or(&any))?.select(&self.state.resources)? {
                if !(spec.is_at(&["metadata", "namespace"])
                    && self.state.resources[position].identity.is_cluster_scoped())
                {
                    self.state.resources.rewrite(position, |it| spec.rewrite(&it.node, Some(&blank), &mut write))?;
                }
            }
        }
        Ok(())
    }
}

/// The ServiceAccount that an `IAMPolicyGenerator` makes.
fn gke_account(settings: &Node) -> Node {
    let span = settings.span();
    let word = |holder: &str, name: &str| settings.get(holder).map(|it| it.word(name)).unwrap_or_default().to_owned();
    let entry = |name: &str, text: String| Entry::new(name, Node::string(text, span));
    let address =
        format!("{}@{}.iam.gserviceaccount.com", word("serviceAccount", "name"), word("serviceAccount", "projectId"));
    let mut metadata = Node::map(settings.pairs("kubernetesService").iter().cloned(), span);
    metadata.set("annotations", Node::map([entry("iam.gke.io/gcp-service-account", address)], span));
    Node::map(
        [entry("apiVersion", "v1".into()), entry("kind", "ServiceAccount".into()), Entry::new("metadata", metadata)],
        span,
    )
}
