//! One kustomization file: its fields, its faults and the paths that it names.

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use super::address::is_remote;
use super::faults::{self, FIELD, Outcome, PATH, refusal, refuse};
use super::field_spec::FIELD_SPECS;
use super::files::{Access, Files};
use super::references::{References, fetched_bases};
use super::shape::Shape::{Bool, Fields, List, Text, TextMap};
use super::shape::{LABELS, NAMES, Settings, Shape, Strictness, TEXTS};
use super::{Restrictor, charts, generators, images, metadata, patches, replacements, text, vars};
use crate::diagnostic::Diagnostic;
use crate::source::{EntryKind, Span};
use crate::yaml::{Dialect, Node};

pub const KUSTOMIZATION_NAMES: [&str; 3] = ["kustomization.yaml", "kustomization.yml", "Kustomization"];

const LABEL: Shape =
    Fields(&[&[("pairs", TextMap), ("includeSelectors", Bool), ("includeTemplates", Bool), ("fields", FIELD_SPECS)]]);
const SORT_OPTIONS: Shape =
    Fields(&[&[("order", Text), ("legacySortOptions", Fields(&[&[("orderFirst", TEXTS), ("orderLast", TEXTS)]]))]]);

const KUSTOMIZATION: Shape = Fields(&[&[
    ("resources", TEXTS),
    ("namespace", Text),
    ("patches", List(&patches::PATCH_ENTRY)),
    ("components", TEXTS),
    ("images", List(&images::IMAGE)),
    ("labels", List(&LABEL)),
    ("configMapGenerator", List(&Fields(&[NAMES, generators::SOURCES]))),
    ("secretGenerator", List(&Fields(&[NAMES, generators::SOURCES, &[("type", Text)]]))),
    ("apiVersion", Text),
    ("kind", Text),
    ("metadata", Fields(&[NAMES, LABELS])),
    ("namePrefix", Text),
    ("nameSuffix", Text),
    ("commonLabels", TextMap),
    ("commonAnnotations", TextMap),
    ("replicas", List(&metadata::REPLICA)),
    ("replacements", List(&replacements::REPLACEMENT)),
    ("generatorOptions", generators::OPTIONS),
    ("configurations", TEXTS),
    ("crds", TEXTS),
    ("openapi", TextMap),
    ("generators", TEXTS),
    ("transformers", TEXTS),
    ("validators", TEXTS),
    ("buildMetadata", TEXTS),
    ("sortOptions", SORT_OPTIONS),
    ("helmCharts", List(&charts::CHART)),
    ("helmGlobals", Fields(&[charts::GLOBALS])),
    ("helmChartInflationGenerator", List(&charts::LEGACY_CHART)),
    ("bases", TEXTS),
    ("imageTags", List(&images::IMAGE)),
    ("patchesStrategicMerge", TEXTS),
    ("patchesJson6902", List(&patches::PATCH_ENTRY)),
    ("vars", List(&vars::VAR)),
]]);

pub struct Kustomization {
    pub folder: PathBuf,
    /// Conformed to its shape.
    pub fields: Node,
    pub diagnostics: Vec<Diagnostic>,
    pub references: References,
    /// The entry that names each of `references.folders`.
    pub folder_entries: Vec<Span>,
    /// The folders in the cache that it names by an address, each with its entry.
    pub fetched_bases: Vec<(PathBuf, Span)>,
    pub charts: Vec<Node>,
    /// Whether it, or a base of it, has a chart that takes its namespace from the kustomization above.
    pub inherits_namespace: OnceLock<bool>,
    /// The user's line that brings it in, if it was fetched.
    pub requested_at: Option<Span>,
    /// How many of `references.files`, from the first, hold objects.
    pub resource_files: usize,
    pub is_edited: bool,
    /// Set when the file is a link to this one, which may be out of bounds.
    pub link_target: Option<PathBuf>,
    written: Option<Node>,
}

impl Kustomization {
    pub fn read(files: &Files, folder: &Path, requested_at: Option<Span>) -> Option<Self> {
        let listing = files.listing(folder);
        let listed = KUSTOMIZATION_NAMES.into_iter().filter(|name| listing.kind_of(name).is_some());
        let mut found = listed.filter_map(|name| match files.locate(folder, name) {
            Ok((real, EntryKind::File)) => Some((name, real)),
            _ => None,
        });
        let (name, real) = found.next()?;
        let file = folder.join(name);
        let source = match files.access(folder, &real, Restrictor::None) {
            Access::Allowed => files.load(&real, requested_at),
            _ => Err(files.tree.unreadable(&file, &std::io::Error::other("it is a link that leaves the project"))),
        };
        let start = source.as_ref().map_or_else(|unreadable| unreadable.span, |source| source.start());
        let mut diagnostics = Vec::new();
        let written = match source {
            Ok(_) => read_document(files, &real, start, &mut diagnostics),
            Err(cause) => refuse(&PATH, start, format!("the file cannot be read: {}", cause.cause), "replace it"),
        };
        let written = written.map_err(|fault| diagnostics.push(*fault)).ok();
        if let Some((other, _)) = found.next() {
            diagnostics.push(refusal(&PATH, start, format!("the folder has both {name} and {other}"), "remove one"));
        }
        let fields = match &written {
            Some(written) => conform_strictly(written, &mut diagnostics),
            None => Node::map([], start),
        };
        let link_target = (real != file).then_some(real);
        Some(Self { link_target, written, requested_at, ..Self::new(files, folder, file, fields, diagnostics) })
    }

    /// Text in `edits` replaces the original's, and lists and mappings are added to it.
    pub fn edited(files: &Files, folder: &Path, original: Option<&Self>, strictness: Strictness, edits: &Node) -> Self {
        let mut diagnostics = original.map(|original| original.diagnostics.clone()).unwrap_or_default();
        if let Some(written) = original.and_then(|it| it.written.as_ref()).filter(|_| strictness == Strictness::Lenient)
        {
            diagnostics.retain(|diagnostic| diagnostic.rule.id != FIELD.id);
            KUSTOMIZATION.conform(written, strictness, &mut diagnostics);
        }
        let mut fields = original.map_or_else(|| Node::map([], edits.span()), |original| original.fields.clone());
        for edit in KUSTOMIZATION.conform(edits, Strictness::Lenient, &mut diagnostics).entries() {
            match fields.get_mut(edit.name()) {
                _ if edit.value.text() == Some("") => {}
                Some(Node::List { items, .. }) => {
                    let mut added = edit.value.items().to_vec();
                    for new in added.iter_mut().filter(|_| edit.name() == "images") {
                        *new = edited_image(
                            items.iter().find(|old| old.word("name") == new.word("name")),
                            new,
                            strictness,
                        );
                    }
                    if matches!(edit.name(), "images" | "replicas") {
                        items.retain(|old| edit.value.items().iter().all(|new| new.word("name") != old.word("name")));
                    }
                    items.extend(added);
                }
                Some(map @ Node::Map { .. }) => edit.value.entries().iter().for_each(|it| map.set_entry(it.clone())),
                _ if edit.name() == "images" => {
                    let images = edit.value.items().iter().map(|new| edited_image(None, new, strictness));
                    fields.set("images", Node::list(images, edit.value.span()));
                }
                _ => fields.set_entry(edit.clone()),
            }
        }
        let file = original.map(|original| original.references.file.clone()).unwrap_or_default();
        Self { is_edited: true, ..Self::new(files, folder, file, fields, diagnostics) }
    }

    fn new(files: &Files, folder: &Path, file: PathBuf, fields: Node, diagnostics: Vec<Diagnostic>) -> Self {
        let is_component = fields.word("kind") == "Component";
        let mut references = References { file, is_component, ..References::default() };
        let mut folder_entries = Vec::new();
        let mut add = |entry: &Node, written: &str, may_be_folder: bool| {
            let is_path = !written.is_empty() && !written.contains('\n') && !is_remote(written);
            match is_path.then(|| files.locate(folder, written)) {
                Some(Ok((path, EntryKind::File))) => references.files.push(path),
                Some(Ok((path, EntryKind::Folder)))
                    if may_be_folder
                        && !files.is_link_out(folder, written, &path)
                        && !files.leaves_checkout(folder, &path) =>
                {
                    references.folders.push(path);
                    folder_entries.push(entry.span());
                }
                _ => {}
            }
            references.files.len()
        };
        let of = |lists: &'static [&str]| lists.iter().flat_map(|name| fields.each(name));
        let mut add_whole = |entry: &Node, may_be_folder| add(entry, entry.text().unwrap_or_default(), may_be_folder);
        let resource_files = of(&["resources", "bases"]).fold(0, |_, entry| add_whole(entry, true));
        for entry in of(&["components", "generators", "transformers", "validators"]) {
            add_whole(entry, true);
        }
        let generators = || of(&["configMapGenerator", "secretGenerator"]);
        let single_files = of(&["configurations", "crds", "patchesStrategicMerge"])
            .chain(of(&["patches", "patchesJson6902", "replacements"]).filter_map(|entry| entry.get("path")))
            .chain(fields.get_path(&["openapi", "path"]))
            .chain(generators().flat_map(|generator| generator.each("envs").iter().chain(generator.get("env"))));
        for entry in single_files {
            add_whole(entry, false);
        }
        for entry in generators().flat_map(|generator| generator.each("files")) {
            add(entry, entry.text().and_then(|source| source.rsplit('=').next()).unwrap_or_default(), false);
        }
        let charts = charts::listed_in(&fields);
        charts.iter().for_each(|chart| references.add_chart(files, folder, chart));
        Self {
            fetched_bases: fetched_bases(files, &fields),
            charts,
            inherits_namespace: OnceLock::new(),
            requested_at: None,
            folder: folder.to_owned(),
            fields,
            diagnostics,
            references,
            folder_entries,
            resource_files,
            is_edited: false,
            link_target: None,
            written: None,
        }
    }
}

fn read_document(files: &Files, path: &Path, start: Span, warnings: &mut Vec<Diagnostic>) -> Outcome<Node> {
    let parsed = files.documents(path, Dialect::Kubectl, start)?;
    warnings.extend(parsed.duplicate_keys.iter().map(|key| faults::dropped_key(key, "last")));
    Ok(text::first_document(&parsed)?.cloned().unwrap_or_else(|| Node::map([], start)))
}

fn conform_strictly(written: &Node, faults: &mut Vec<Diagnostic>) -> Node {
    let earlier_faults = faults.len();
    let fields = KUSTOMIZATION.conform(written, Strictness::Strict, faults);
    let (kind, version) = match fields.word("kind") {
        "Component" => ("Component", "kustomize.config.k8s.io/v1alpha1"),
        _ => ("Kustomization", "kustomize.config.k8s.io/v1beta1"),
    };
    for (name, required) in [("kind", kind), ("apiVersion", version)] {
        if let Some(other) = fields.given(name).filter(|value| value.text() != Some(required)) {
            // Each field of some other object would be a fault of its own.
            faults.truncate(earlier_faults);
            let message = format!("the {name} of a {kind} must be {required}");
            faults.push(refusal(&FIELD, other.span(), message, format!("write `{name}: {required}`")));
            return fields;
        }
    }
    let is_empty = fields.entries().iter().all(|entry| match entry.name() {
        "apiVersion" | "kind" => true,
        "bases" | "imageTags" | "helmChartInflationGenerator" => entry.value.items().is_empty(),
        _ => entry.value.text() == Some(""),
    });
    if is_empty && faults.len() == earlier_faults {
        let span = written.entries().last().map_or(written.span(), |last| last.key.span());
        faults.push(refusal(&FIELD, span, "the kustomization is empty", "write `resources: []` if that is meant"));
    }
    fields
}

/// Flux, which is lenient, changes only the fields that it sets. For `kustomize edit`, a star keeps the old value.
fn edited_image(old: Option<&Node>, new: &Node, strictness: Strictness) -> Node {
    let mut image = old.filter(|_| strictness == Strictness::Lenient).unwrap_or(new).clone();
    // A tag and a digest both choose the version, so either replaces both.
    if strictness == Strictness::Lenient && new.get("newTag").or(new.get("digest")).is_some() {
        image.remove("newTag");
        image.remove("digest");
    }
    for entry in new.entries() {
        let is_kept = strictness == Strictness::Strict && entry.name() != "name" && entry.value.text() == Some("*");
        match if is_kept { old.and_then(|old| old.entry(entry.name())) } else { Some(entry) } {
            Some(entry) => image.set_entry(entry.clone()),
            None => drop(image.remove(entry.name())),
        }
    }
    image
}
