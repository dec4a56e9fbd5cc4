//! Builds CustomResourceDefinitions with their schemas folded away, and unfolds one on demand. Schemas are most of the
//! bytes of a large unit, and a hook that names one Deployment would spend most of its time on them.
//!
//! A folded schema is an empty string whose span covers the schema, so a step that reaches into one fails. Only the
//! plain operations of a JSON patch can wait: the string then becomes a list of them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use memchr::memmem;

use super::cache::Cache;
use super::output::Output;
use super::resource::Resource;
use super::{json_patch, text};
use crate::source::{FileId, SourceFile, Sources, Span};
use crate::yaml::{self, Dialect, Node, Parsed};

const DEFINITION: &str = "CustomResourceDefinition";
const SCHEMA: &str = "openAPIV3Schema";
/// Unfolding searches a definition once for each of its versions, so one with more is read whole.
const MOST_VERSIONS: usize = 32;

fn schemas_of(object: &Node) -> impl Iterator<Item = &yaml::Entry> {
    let versions = object.get_path(&["spec", "versions"]).filter(|_| object.get_str("kind") == Some(DEFINITION));
    versions.map_or(&[][..], Node::items).iter().filter_map(|version| version.get("schema")?.entry(SCHEMA))
}

fn is_folded(schema: &Node) -> bool {
    schema.as_str().is_some() || schema.is_list()
}

pub fn has_folded_schema(object: &Node) -> bool {
    schemas_of(object).any(|schema| is_folded(&schema.value))
}

/// Puts what `replacement` gives in place of each folded schema. `None` if it gives nothing for one.
pub fn replace_folded(definition: &Node, replacement: impl Fn(&Node) -> Option<Node>) -> Option<Node> {
    let mut replaced = definition.clone();
    for version in versions_of(&mut replaced)? {
        if let Some(schema) = folded_schema_of(version) {
            *schema = replacement(schema)?;
        }
    }
    Some(replaced)
}

fn versions_of(definition: &mut Node) -> Option<&mut [Node]> {
    Some(definition.get_mut("spec")?.get_mut("versions")?.items_mut())
}

fn folded_schema_of(version: &mut Node) -> Option<&mut Node> {
    version.get_mut("schema")?.get_mut(SCHEMA).filter(|schema| is_folded(schema))
}

/// Keeps an operation of a JSON patch for later. `None` unless it works within one folded schema.
pub fn put_off(operation: &Node, object: &mut Node, sources: &Sources) -> Option<()> {
    let pointer =
        operation.get("path").filter(|_| matches!(operation.get_str("op"), Some("add" | "remove" | "replace")))?;
    let (position, inner) =
        pointer.as_str()?.strip_prefix("/spec/versions/")?.split_once("/schema/openAPIV3Schema/")?;
    let schema = folded_schema_of(versions_of(object)?.get_mut(position.parse::<usize>().ok()?)?)?;
    sources.file(schema.span().file).text.extract()?;
    let mut operation = operation.clone();
    operation.set("path", Node::string(format!("/{inner}"), pointer.span()));
    match schema {
        Node::List { items, .. } => items.push(operation),
        _ => *schema = Node::list([operation], schema.span()),
    }
    Some(())
}

#[derive(Default)]
pub struct Folds {
    extracts: Cache<PathBuf, Option<Arc<Parsed>>>,
    /// By where they start.
    whole_documents: Cache<(FileId, usize), Option<Node>>,
}

impl Folds {
    /// The documents of the file's extract, with spans into the file. `None` when it must be parsed whole.
    pub fn parse(&self, file: &SourceFile) -> Option<Arc<Parsed>> {
        let extract = file.text.extract()?;
        self.extracts.get(file.path.as_deref()?, || {
            let scratch = Sources::default();
            let short = scratch.add_text("", extract.short.as_str());
            let mut parsed = text::parse_file(short, Dialect::Kustomize);
            let schemas = parsed.documents.iter().flat_map(schemas_of).filter(|it| it.value.as_str().is_some());
            // The same key may stand in a text, or in another kind.
            let are_all_schemas = schemas.map(|schema| schema.key.span().end as usize + 1).eq(extract.marks());
            let offset = |at: u32| extract.offset_in_file(at as usize);
            let moved = |span: Span| file.span(offset(span.start)..offset(span.end));
            parsed.documents.iter_mut().for_each(|document| document.move_spans(&moved));
            let has_few_versions = parsed.documents.iter().all(|it| schemas_of(it).count() <= MOST_VERSIONS);
            (are_all_schemas && has_few_versions && parsed.error.is_none() && parsed.duplicate_keys.is_empty())
                .then(|| Arc::new(parsed))
        })
    }

    pub fn has_read(&self, is_wanted: impl Fn(&Path) -> bool) -> bool {
        self.extracts.has_key(|path| is_wanted(path))
    }

    /// The schema as the end of a build leaves it. `None` at a fault, or when a step that it missed may have changed it.
    pub fn unfold(&self, sources: &Sources, folded: &Node) -> Option<Node> {
        let mut schema = self.written(sources, folded.span())?;
        let unnamed = Resource::new(folded.clone());
        folded.items().iter().try_for_each(|operation| json_patch::apply(operation, &mut schema, &unnamed)).ok()?;
        Output::new(sources, &[]).part(schema).ok()
    }

    fn written(&self, sources: &Sources, folded: Span) -> Option<Node> {
        let file = sources.file(folded.file);
        let range = yaml::document_around(&file.text, folded.start as usize);
        let document = self.whole_documents.get(&(file.id, range.start), || {
            let mut parsed = yaml::parse_on_this_thread(file, range, Dialect::Kustomize);
            parsed.documents.pop().filter(|_| parsed.error.is_none() && parsed.duplicate_keys.is_empty())
        })?;
        let schema =
            &schemas_of(&document).find(|it| folded.range().contains(&(it.value.span().start as usize)))?.value;
        // A patch drops keys without a value from the whole object, and Flux fills in variables.
        let may_change = has_empty_value(schema) || memmem::find(sources.text(folded).as_bytes(), b"${").is_some();
        (schema.is_map() && !may_change).then(|| schema.clone())
    }
}

fn has_empty_value(node: &Node) -> bool {
    (node.is_null() && node.text() == Some(""))
        || node.items().iter().any(has_empty_value)
        || node.entries().iter().any(|entry| has_empty_value(&entry.value))
}
