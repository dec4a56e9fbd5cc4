//! Reads CustomResourceDefinitions without their schemas when no given file can depend on them. Schemas are most of
//! the bytes of a large unit, and a hook that names one Deployment would spend most of its time on them.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use foldhash::HashSet;
use memchr::memmem;

use super::Discovery;
use super::request::Requests;
use crate::diagnostic::Severity;
use crate::kustomize::KUSTOMIZATION_NAMES;
use crate::source::{Encoding, EntryKind, FileTree, SourceFile, Sources, Span};
use crate::yaml::{self, Dialect, Node, Parsed};

const DEFINITION: &str = "CustomResourceDefinition";
const SCHEMA: &str = " openAPIV3Schema:";
const ANY_OBJECT: &str = " {type: object, x-kubernetes-preserve-unknown-fields: true}";
const SMALLEST_FILE: usize = 8 << 10;
/// Among more files than this, one is likely to need a schema, and then all is read twice.
const MOST_NAMED_FILES: usize = 32;

pub struct Abridger {
    /// The API groups that the given files mention.
    needed: HashSet<String>,
    /// Those whose schemas were left out.
    abridged: Mutex<HashSet<String>>,
}

impl Abridger {
    /// `None` when the schemas are likely to be needed.
    pub fn for_requests(tree: &FileTree, requests: &Requests) -> Option<Self> {
        let files: Vec<&PathBuf> = requests.projects.iter().flat_map(|request| &request.files).collect();
        let has_more = requests.has_stdin
            || !requests.streams.is_empty()
            || requests.projects.iter().any(|it| !it.folders.is_empty());
        if has_more || files.len() > MOST_NAMED_FILES {
            return None;
        }
        let mut needed = HashSet::default();
        for path in files.into_iter().filter(|path| super::walk::has_manifest_extension(path.as_os_str())) {
            let text = &tree.load(path).ok()?.text;
            if text.contains(DEFINITION) || KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name)) {
                return None;
            }
            needed.extend(values_of(text, "apiVersion:").filter_map(group_of).map(str::to_owned));
        }
        Some(Self { needed, abridged: Mutex::default() })
    }

    /// The documents, with spans into the whole file. `None` when it must be parsed as it is.
    pub fn parse(&self, tree: &FileTree, file: &SourceFile, dialect: Dialect) -> Option<Parsed> {
        if file.text.len() < SMALLEST_FILE || !file.text.ends_with('\n') || file.encoding == Encoding::Garbled {
            return None;
        }
        let (short, cuts) = without_schemas(&file.text);
        if cuts.is_empty() || may_be_patched(tree, file.path.as_ref()?) {
            return None;
        }
        let mut parsed = yaml::parse_on_this_thread(Sources::default().add_text("", short), dialect);
        if parsed.error.is_some() || !parsed.duplicate_keys.is_empty() {
            return None;
        }
        let mut groups = Vec::new();
        for cut in &cuts {
            let before = parsed.documents.partition_point(|document| document.span().start <= cut.start);
            let holder = parsed.documents[..before].last().filter(|it| it.get_str("kind") == Some(DEFINITION))?;
            let group = holder.get_path(&["spec", "group"])?.text().filter(|group| !self.needed.contains(*group))?;
            groups.push(group.to_owned());
        }
        self.abridged.lock().unwrap_or_else(PoisonError::into_inner).extend(groups);
        let offset = |at: u32| match cuts[..cuts.partition_point(|cut| cut.start < at)].last() {
            Some(cut) => cut.resumes_at + (at - cut.start).saturating_sub(ANY_OBJECT.len() as u32),
            None => at,
        };
        let moved = |span: Span| Span { file: file.id, start: offset(span.start), end: offset(span.end) };
        parsed.documents.iter_mut().for_each(|document| document.move_spans(&moved));
        Some(parsed)
    }

    /// Whether the whole files could give another result. A patch that reaches into a schema fails without it.
    pub fn may_have_mattered(&self, discovery: &Discovery) -> bool {
        let abridged = self.abridged.lock().unwrap_or_else(PoisonError::into_inner);
        let objects = discovery.units.iter().flat_map(|unit| {
            unit.objects.iter().enumerate().filter(|(position, _)| unit.is_asked_about(*position)).map(|(_, it)| it)
        });
        let needs_schema = |object: &Node| {
            object.get_str("kind") == Some(DEFINITION)
                || object.get_str("apiVersion").and_then(group_of).is_some_and(|group| abridged.contains(group))
        };
        !abridged.is_empty()
            && (discovery.diagnostics.iter().any(|it| it.severity > Severity::Note)
                || objects.into_iter().any(needs_schema))
    }
}

fn values_of<'a>(text: &'a str, key: &'a str) -> impl Iterator<Item = &'a str> {
    text.lines().filter_map(move |line| Some(line.strip_prefix(key)?.trim().trim_matches(['"', '\''])))
}

fn group_of(api_version: &str) -> Option<&str> {
    Some(api_version.split_once('/')?.0)
}

/// Whether the nearest kustomization has a patch for a definition.
fn may_be_patched(tree: &FileTree, path: &Path) -> bool {
    let mut candidates = path.ancestors().skip(1).flat_map(|folder| KUSTOMIZATION_NAMES.map(|name| folder.join(name)));
    let nearest = candidates.find(|path| tree.filesystem.kind(path).is_ok_and(|kind| kind == EntryKind::File));
    nearest.is_some_and(|path| tree.load(&path).is_ok_and(|file| file.text.contains(DEFINITION)))
}

/// A schema that was left out.
struct Cut {
    /// Where its stand-in starts in the shorter text.
    start: u32,
    /// Where it ends in the file.
    resumes_at: u32,
}

/// Drops the lines that are indented below each schema's key.
fn without_schemas(text: &str) -> (String, Vec<Cut>) {
    let (mut short, mut cuts, mut rest) = (String::new(), Vec::new(), text);
    while let Some(key) = memmem::find(rest.as_bytes(), SCHEMA.as_bytes()) {
        let indentation =
            rest[..key].rsplit_once('\n').map(|(_, it)| it).filter(|it| it.bytes().all(|byte| byte == b' '));
        let (before, after) = rest.split_at(key + SCHEMA.len());
        short.push_str(before);
        rest = after;
        let Some(indentation) = indentation.filter(|_| rest.starts_with('\n')) else { continue };
        let (deeper, bytes) = (vec![b' '; indentation.len() + 2], rest.as_bytes());
        let is_outside = |&at: &usize| !bytes[at + 1..].starts_with(&deeper) && bytes.get(at + 1) != Some(&b'\n');
        rest = &rest[memchr::memchr_iter(b'\n', bytes).find(is_outside).unwrap_or(rest.len())..];
        cuts.push(Cut { start: short.len() as u32, resumes_at: (text.len() - rest.len()) as u32 });
        short.push_str(ANY_OBJECT);
    }
    if !cuts.is_empty() {
        short.push_str(rest);
    }
    (short, cuts)
}
