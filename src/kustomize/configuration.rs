//! The field specs in force: the built-in ones, and those of `configurations` and `crds`.

use std::sync::{Arc, OnceLock};

use super::default_fields::default_specs;
use super::faults::{self, FIELD, Outcome, refuse};
use super::field_spec::{FIELD_SPECS, FieldSpec, Kinds};
use super::finish::kind_order;
use super::layer::Layer;
use super::shape::{KINDS, Settings, Shape, Strictness};
use crate::yaml::Node;

/// Declares the purposes, with the list that has each in a `configurations` file, so that all three stay in step.
macro_rules! purposes {
    ($($purpose:ident: $list:literal $shape:expr,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum Purpose { $($purpose),* }
        const PURPOSES: &[Purpose] = &[$(Purpose::$purpose),*];
        const LISTS: &[(&str, Shape)] = &[$(($list, $shape)),*];
    };
}

purposes! {
    NamePrefix: "namePrefix" FIELD_SPECS,
    NameSuffix: "nameSuffix" FIELD_SPECS,
    Namespace: "namespace" FIELD_SPECS,
    CommonLabels: "commonLabels" FIELD_SPECS,
    Labels: "labels" FIELD_SPECS,
    TemplateLabels: "templateLabels" FIELD_SPECS,
    CommonAnnotations: "commonAnnotations" FIELD_SPECS,
    VarReference: "varReference" FIELD_SPECS,
    Images: "images" FIELD_SPECS,
    Replicas: "replicas" FIELD_SPECS,
    NameReference: "nameReference" Shape::List(&Shape::Fields(&[KINDS, &[("fieldSpecs", FIELD_SPECS)]])),
}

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
        for &purpose in PURPOSES {
            let is_same = match (&self.lists[purpose as usize], &other.lists[purpose as usize]) {
                (Some(ours), Some(theirs)) => Arc::ptr_eq(ours, theirs),
                (ours, theirs) => ours.is_none() && theirs.is_none(),
            };
            if !is_same {
                let earlier = if self.is_started { self.specs(purpose) } else { &[] };
                let new = not_covered(earlier, other.specs(purpose))?;
                // Most bases bring nothing new, and a list that is not the built-in one is sorted already.
                self.lists[purpose as usize] = match &other.lists[purpose as usize] {
                    _ if new.is_empty() && self.is_started && self.lists[purpose as usize].is_some() => continue,
                    Some(theirs) if earlier.is_empty() && new.len() == theirs.len() => Some(theirs.clone()),
                    _ => Some(sorted(earlier.iter().chain(new).cloned().collect()).into()),
                };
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

fn united(earlier: &[FieldSpec], later: &[FieldSpec]) -> Outcome<Vec<FieldSpec>> {
    Ok(earlier.iter().chain(not_covered(earlier, later)?).cloned().collect())
}

/// A later spec is dropped when an earlier one has the same path and is for the same kinds, or for fewer.
fn not_covered<'a>(earlier: &[FieldSpec], later: &'a [FieldSpec]) -> Outcome<Vec<&'a FieldSpec>> {
    // Hundreds of specs meet each other, and nearly all pairs differ in this.
    let outline = |spec: &FieldSpec| {
        (
            spec.steps.iter().fold(0usize, |sum, it| sum.wrapping_mul(31).wrapping_add(it.len())),
            spec.referent.kind.len(),
        )
    };
    let mut known: Vec<_> = earlier.iter().map(|spec| (outline(spec), spec)).collect();
    let mut new = Vec::new();
    for spec in later {
        let own = outline(spec);
        let covers = |known: &&FieldSpec| {
            spec.kinds.includes((&known.kinds.group, &known.kinds.version), &known.kinds.kind)
                && known.steps == spec.steps
                && known.referent == spec.referent
        };
        let cover = known.iter().filter(|(known, _)| *known == own).map(|(_, known)| *known).find(covers);
        match cover.map(|known| (known.create, spec.span.or(known.span))) {
            Some((create, Some(span))) if create != spec.create => {
                let message = format!("two field specs for {} disagree on `create`", spec.steps.join("/"));
                return refuse(&FIELD, span, message, "remove this one, or turn its `create` around");
            }
            Some(_) => {}
            None => {
                known.push((own, spec));
                new.push(spec);
            }
        }
    }
    Ok(new)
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
            for (purpose, (name, _)) in PURPOSES.iter().copied().zip(LISTS) {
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
