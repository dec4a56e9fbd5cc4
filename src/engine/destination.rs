//! Where `--output` and `--write-baseline` may write, so that a slip on the command line costs no file.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use super::Outcome;
use crate::source::{Disk, FileSystem, FileTree, SourceFile, Sources, is_project_file, normalize, write_atomically};
use crate::support::Error;
use crate::yaml::{self, Dialect, Node};

const MOST_LINKS: usize = 40;

pub struct Destination {
    given: PathBuf,
    /// Absolute, and after the links that are followed.
    path: PathBuf,
    /// A pipe or a device, which is written to and never replaced.
    is_stream: bool,
}

impl Destination {
    pub fn new(given: &Path, outcome: &Outcome) -> Result<Self, Error> {
        let refuse = |cause: String| Error::new(format!("cannot write {}: {cause}", given.display()));
        let path = resolve(given, &outcome.coverage.root).map_err(|error| refuse(error.to_string()))?;
        let existing = fs::symlink_metadata(&path).ok().filter(|metadata| !metadata.is_symlink());
        if existing.as_ref().is_some_and(fs::Metadata::is_dir) {
            return Err(refuse("it is a folder".into()));
        }
        let is_stream = is_descriptor(&path) || existing.is_some_and(|metadata| !metadata.is_file());
        match reason_to_keep(&path, outcome).filter(|_| !is_stream) {
            Some(reason) => Err(refuse(format!("{reason}; name another file"))),
            None => Ok(Self { given: given.to_owned(), path, is_stream }),
        }
    }

    /// The text that writing would replace.
    pub fn present_text(&self) -> Option<String> {
        Some(read(&self.path, &Sources::default())?.text.clone()).filter(|_| !self.is_stream)
    }

    pub fn write(&self, content: &[u8]) -> Result<(), Error> {
        let written = if self.is_stream {
            fs::OpenOptions::new().append(true).open(&self.path).and_then(|mut stream| stream.write_all(content))
        } else {
            write_atomically(&[(&self.path, content)]).or_else(|failure| match failure.error.kind() {
                // A container is often given this one file, in a folder that it cannot change.
                ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem | ErrorKind::ResourceBusy
                    if is_regular(&self.path) =>
                {
                    fs::write(&self.path, content)
                }
                _ => Err(failure.error),
            })
        };
        written.map_err(|error| Error::new(format!("cannot write {}: {error}", self.given.display())))
    }
}

/// A pull request can put a link where the report goes, so one that leaves the project is not followed, but replaced.
fn resolve(given: &Path, root: &Path) -> io::Result<PathBuf> {
    let in_real_folder = |path: &Path| match (path.parent(), path.file_name()) {
        _ if is_descriptor(&normalize(path)) => Ok(normalize(path)),
        (Some(folder), Some(name)) => Ok(Disk.real_path(folder)?.join(name)),
        _ => Disk.real_path(path),
    };
    let mut path = in_real_folder(&std::path::absolute(given)?)?;
    let mut own_link: Option<PathBuf> = None;
    for _ in 0..MOST_LINKS {
        if let Some(link) = own_link.take_if(|_| !is_project_file(&path, root)) {
            return Ok(link);
        }
        let Some(target) = fs::read_link(&path).ok().filter(|_| !is_descriptor(&path)) else { return Ok(path) };
        own_link = own_link.or_else(|| path.starts_with(root).then(|| path.clone()));
        path = in_real_folder(&path.with_file_name("").join(target))?;
    }
    Err(io::Error::other("its links form a circle"))
}

/// These stand for a stream that is already open, also where that leads to a file.
fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"].iter().any(|known| path.starts_with(known))
}

fn is_regular(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok_and(|metadata| metadata.is_file())
}

fn read<'s>(path: &'s Path, sources: &'s Sources) -> Option<&'s SourceFile> {
    let folder = path.parent().filter(|_| is_regular(path))?;
    FileTree::new(sources, &Disk, folder).load(path).ok()
}

fn reason_to_keep(path: &Path, outcome: &Outcome) -> Option<&'static str> {
    let name = path.file_name()?.to_string_lossy().to_lowercase();
    if [".kubeseer.yaml", ".kubeseer.yml"].contains(&name.as_str()) {
        return Some("it is the configuration");
    }
    let real = Disk.real_path(path).ok()?;
    let is_among =
        |used: &[PathBuf]| used.iter().any(|other| Disk.real_path(other).is_ok_and(|other| real.starts_with(other)));
    let sources = Sources::default();
    let file = read(path, &sources);
    if is_among(&outcome.used_files.named) {
        Some("a unit or the settings use it")
    } else if file.is_some_and(|file| is_own_output(&file.text)) {
        None
    } else if file.is_some_and(holds_objects) {
        Some("it holds Kubernetes objects")
    } else if file.is_none() && is_regular(path) {
        Some("it cannot be read, so what it holds is not known")
    } else {
        is_among(&outcome.used_files.found).then_some("a unit uses it")
    }
}

/// Also one that was cut short, or that has a merge conflict.
fn is_own_output(text: &str) -> bool {
    let start: String = text.chars().filter(|c| !c.is_whitespace()).take(200).collect();
    let starts = [
        r#"{"version":1,"diagnostics":"#,
        r#"{"version":1,"findings":"#,
        r#"{"$schema":"https://docs.oasis-open.org/sarif/"#,
        "<!--kubeseer-->",
        "<!DOCTYPEhtml><!--kubeseer-->",
    ];
    let last_line = text.trim_end().lines().next_back().unwrap_or_default();
    matches!(start.as_str(), "" | "[]")
        || starts.iter().any(|known| start.starts_with(known))
        || (start.starts_with("[{") && start.contains(r#""check_name":"#))
        || (start.starts_with("<?xml") && start.contains("<testsuites"))
        || ["Checked ", "No Kubernetes object was checked"].iter().any(|known| last_line.starts_with(known))
}

fn holds_objects(file: &SourceFile) -> bool {
    let parsed = yaml::parse(file, Dialect::Kubectl);
    let is_object = |node: &Node| node.get("apiVersion").or(node.get("kind")).is_some();
    let names_a_kind = |line: &str| {
        let content = line.trim_start_matches([' ', '\t', '-', '{', '"']);
        ["apiVersion:", "apiVersion\"", "kind:", "kind\""].iter().any(|key| content.starts_with(key))
    };
    parsed.documents.iter().any(|document| is_object(document) || document.items().iter().any(is_object))
        || (parsed.error.is_some() && file.text.lines().any(names_a_kind))
}
