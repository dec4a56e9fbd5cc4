//! The field specs in force: the built-in ones, and those of `configurations` and `crds`.

use std::sync::{Arc, OnceLock};

use super::default_fields::default_specs;
use super::faults::{self, FIELD, Outcome, refuse};
use super::field_spec::{FIELD_SPECS, FieldSpec, Kinds};
use super::finish::kind_order;
use super::layer::Layer;
use super::shape::{KINDS, Settings, Shape, Strictness};
use crate::yaml::Node;

/// In the order of [`LISTS`].
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    NamePrefix,
    NameSuffix,
    Namespace,
    CommonLabels,
    Labels,
    TemplateLabels,
    CommonAnnotations,
    VarReference,
    Images,
    Replicas,
    NameReference,
}

const PURPOSES: [Purpose; 11] = {
    use Purpose::*;
    [
        NamePrefix,
        NameSuffix,
        Namespace,
        CommonLabels,
        Labels,
        TemplateLabels,
        CommonAnnotations,
        VarReference,
        Images,
        Replicas,
        NameReference,
    ]
};

const LISTS: &[(&str, Shape)] = &[
    ("namePrefix", FIELD_SPECS),
    ("nameSuffix", FIELD_SPECS),
    ("namespace", FIELD_SPECS),
    ("commonLabels", FIELD_SPECS),
    ("labels", FIELD_SPECS),
    ("templateLabels", FIELD_SPECS),
    ("commonAnnotations", FIELD_SPECS),
    ("varReference", FIELD_SPECS),
    ("images", FIELD_SPECS),
    ("replicas", FIELD_SPECS),
    ("nameReference", Shape::List(&Shape::Fields(&[KINDS, &[("fieldSpecs", FIELD_SPECS)]]))),
];

/// How many definitions of a `crds` file are followed, since they may refer to each other without end.
const MOST_DEFINITIONS: usize = 10_000;

#[derive(Clone, Default)]
pub struct Configuration {
    /// `None` stands for the built-in list.
    lists: [Option<Arc<[FieldSpec]>>; PURPOSES.len()],
    is_started: bool,
}

impl Configuration {
    pub fn specs(&self, purpose: Purpose) -> &[FieldSpec] {
        static DEFAULTS: [OnceLock<Vec<FieldSpec>>; PURPOSES.len()] = [const { OnceLock::new() }; PURPOSES.len()];
        self.lists[purpose as usize]
            .as_deref()
            .unwrap_or_else(|| DEFAULTS[purpose as usize].get_or_init(|| default_specs(purpose)))
    }

    pub fn absorb(&mut self, other: &Self) -> Outcome {
        for purpose in PURPOSES {
            let is_same = match (&self.lists[purpose as usize], &other.lists[purpose as usize]) {
                (Some(ours), Some(theirs)) => Arc::ptr_eq(ours, theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            };
            if !is_same {
                let earlier = if self.is_started { self.specs(purpose) } else { &[] };
                self.lists[purpose as usize] = Some(sorted(united(earlier, other.specs(purpose))?).into());
            }
        }
        self.is_started = true;
        Ok(())
    }

    fn add(&mut self, purpose: Purpose, specs: Vec<FieldSpec>) -> Outcome {
        if !specs.is_empty() {
            self.lists[purpose as usize] = Some(sorted(united(self.specs(purpose), &sorted(specs))?).into());
        }
        Ok(())
    }

    /// The fields that one entry of `labels` writes to.
    pub fn label_specs(&self, entry: &Node) -> Outcome<Vec<FieldSpec>> {
        let specs = united(&FieldSpec::read_all(entry.each("fields")), self.specs(Purpose::Labels))?;
        if entry.flag("includeSelectors") {
            return united(&specs, self.specs(Purpose::CommonLabels));
        }
        let templates = if entry.flag("includeTemplates") { self.specs(Purpose::TemplateLabels) } else { &[] };
        united(&united(&specs, templates)?, &[FieldSpec::new(Kinds::default(), "metadata/labels", true)])
    }
}

/// A later spec is dropped when an earlier one has the same path and is for the same kinds, or for fewer.
fn united(earlier: &[FieldSpec], later: &[FieldSpec]) -> Outcome<Vec<FieldSpec>> {
    let mut all = earlier.to_vec();
    for spec in later {
        let covers = |known: &&FieldSpec| {
            spec.kinds.includes((&known.kinds.group, &known.kinds.version), &known.kinds.kind)
                && known.steps == spec.steps
                && known.referent == spec.referent
        };
        match all.iter().find(covers).map(|known| (known.create, spec.span.or(known.span))) {
            Some((create, Some(span))) if create != spec.create => {
                let message = format!("two field specs for {} disagree on `create`", spec.steps.join("/"));
                return refuse(&FIELD, span, message, "remove this one, or turn its `create` around");
            }
            Some(_) => {}
            None => all.push(spec.clone()),
        }
    }
    Ok(all)
}

fn sorted(mut specs: Vec<FieldSpec>) -> Vec<FieldSpec> {
    let order = |kinds: &Kinds| kind_order((&kinds.group, &kinds.version), &kinds.kind, None);
    specs.sort_by_cached_key(|spec| (order(&spec.referent), order(&spec.kinds)));
    specs
}

impl Layer<'_> {
    pub fn configure(&mut self) -> Outcome {
        let fields = &self.kustomization.fields;
        let mut own = Configuration::default();
        for entry in fields.each("configurations") {
            let Some(document) = self.document(entry)? else { continue };
            let lists = Shape::Fields(&[LISTS]).read(&document, Strictness::Strict)?;
            for (purpose, (name, _)) in PURPOSES.into_iter().zip(LISTS) {
                let specs = match purpose {
                    Purpose::NameReference => lists.each(name).iter().flat_map(read_references).collect(),
                    _ => FieldSpec::read_all(lists.each(name)),
                };
                own.add(purpose, specs)?;
            }
        }
        self.state.configuration.absorb(&own)?;
        for entry in fields.each("crds") {
            let Some(definitions) = self.document(entry)? else { continue };
            for (purpose, spec) in specs_of_definitions(&definitions)? {
                self.state.configuration.add(purpose, vec![spec])?;
            }
        }
        Ok(())
    }
}

fn read_references(entry: &Node) -> impl Iterator<Item = FieldSpec> {
    let specs = FieldSpec::read_all(entry.each("fieldSpecs"));
    specs.into_iter().map(|spec| FieldSpec { referent: Kinds::read(entry), ..spec })
}

/// A `crds` file maps Go type names to OpenAPI schemas, whose extensions mark the fields.
fn specs_of_definitions(definitions: &Node) -> Outcome<Vec<(Purpose, FieldSpec)>> {
    let properties =
        |name: &str| definitions.get(name).and_then(|it| it.get("Schema").or(it.get("schema"))?.get("properties"));
    let (mut specs, mut waiting) = (Vec::new(), Vec::new());
    for definition in definitions.entries() {
        if !definition.value.is_map() && !definition.value.is_null() {
            let message = "a `crds` file holds OpenAPI definitions by type name, and this is not one";
            return refuse(&FIELD, definition.key.span(), message, "list a CustomResourceDefinition under `resources`");
        }
        let is_object = |found: &&Node| ["apiVersion", "kind", "metadata"].iter().all(|name| found.get(name).is_some());
        let kinds = Kinds::new(("", "", definition.name().rsplit('.').next().unwrap_or_default()));
        waiting.extend(properties(definition.name()).filter(is_object).map(|found| (kinds, String::new(), found)));
    }
    for _ in 0..MOST_DEFINITIONS {
        let Some((kinds, parent, found)) = waiting.pop() else { return Ok(specs) };
        for property in found.entries() {
            let (path, schema) = (format!("{parent}/{}", property.name()), &property.value);
            let spec = |path: &str| FieldSpec {
                span: Some(property.key.span()),
                ..FieldSpec::new(kinds.clone(), path, false)
            };
            let marks = [
                ("x-kubernetes-annotation", Purpose::CommonAnnotations),
                ("x-kubernetes-label-selector", Purpose::CommonLabels),
                ("x-kubernetes-identity", Purpose::NamePrefix),
            ];
            specs.extend(marks.iter().filter(|(mark, _)| schema.get_str(mark).is_some()).map(|it| (it.1, spec(&path))));
            let reference = |part: &str| schema.get_str(&format!("x-kubernetes-object-ref-{part}"));
            if let (Some(version), Some(kind)) = (reference("api-version"), reference("kind")) {
                let name = spec(&format!("{path}/{}", reference("name-key").unwrap_or("name")));
                specs.push((Purpose::NameReference, FieldSpec { referent: Kinds::new(("", version, kind)), ..name }));
            }
            waiting.extend(schema.get_str("$ref").and_then(properties).map(|inner| (kinds.clone(), path, inner)));
        }
    }
    faults::past_limit(definitions.span(), "these definitions refer to each other without end".into())
}
