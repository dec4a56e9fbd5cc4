//! Finds the folder that an entry point's path means, which may be in another repository.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::fields::{is_template, text};
use super::layout::Layout;
use crate::diagnostic::{Diagnostic, Severity, rule};
use crate::source::{EntryKind, Span, normalize};
use crate::yaml::Node;

rule!(pub ENTRY_POINT_PATH = render / "entry-point-path");

/// What is known of a source before its path is looked for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Whereabouts {
    ThisRepository,
    /// Its address is not that of a remote of this repository, though it may be a mirror's.
    Elsewhere,
    Unknown,
    /// An artifact or a pinned revision, whose folders need not be those of the work tree.
    Snapshot,
}

pub struct Reference<'a> {
    /// Equal for the paths of one source.
    pub source: String,
    pub origin: Whereabouts,
    /// The mapping that holds `path`.
    pub holder: &'a Node,
    /// A folder that the source may have been made from.
    pub prefix: &'a str,
    pub symptom: &'static str,
}

#[derive(Clone)]
pub struct Place {
    pub folder: PathBuf,
    pub source: String,
    /// Where the paths of the source start.
    pub base: PathBuf,
}

/// A path that was not found, which is a fault if its source is this repository.
pub struct Missing {
    pub(super) source: String,
    pub(super) is_local: bool,
    /// The folder exists one level further up.
    pub(super) is_misplaced: bool,
    pub(super) diagnostic: Diagnostic,
}

pub struct Locator<'a> {
    pub project: &'a dyn Layout,
}

impl Reference<'_> {
    pub fn path_text(&self) -> &str {
        self.holder.get("path").and_then(Node::text).unwrap_or(".")
    }
}

impl Missing {
    pub fn warning(&self, local_sources: &HashSet<String>) -> Option<Diagnostic> {
        (self.is_local || local_sources.contains(&self.source)).then(|| self.diagnostic.clone())
    }
}

impl<'a> Locator<'a> {
    /// Forks differ in their owner, so only the repository's name is compared.
    pub fn origin_of(&self, url: &str) -> Whereabouts {
        let remotes = self.project.remotes();
        match remotes.iter().any(|remote| repository_name(remote) == repository_name(url)) {
            true => Whereabouts::ThisRepository,
            false if remotes.is_empty() => Whereabouts::Unknown,
            false => Whereabouts::Elsewhere,
        }
    }

    /// The folders above the entry point's file, outermost first.
    pub fn bases(&self, span: Span, parent: Option<&Place>) -> Vec<PathBuf> {
        let top = self.project.top();
        let file = self.project.tree().path_of(span.file);
        let mut bases: Vec<_> =
            file.ancestors().skip(1).take_while(|it| it.starts_with(top)).map(Path::to_owned).collect();
        bases.extend(bases.is_empty().then(|| top.to_owned()));
        bases.extend(parent.map(|parent| parent.base.clone()));
        bases.reverse();
        bases
    }

    pub fn locate(
        &self,
        reference: &Reference,
        entry: &Node,
        parent: Option<&Place>,
    ) -> Result<Place, Option<Box<Missing>>> {
        let Reference { source, origin, .. } = reference;
        let path = normalize(&Path::new(reference.prefix).join(reference.path_text().trim_start_matches('/')));
        let parent = parent.filter(|parent| parent.source == *source);
        let is_local = *origin == Whereabouts::ThisRepository || parent.is_some();
        // Every repository has a top, and many have a `deploy`.
        let is_telling = path.components().count() > usize::from(*origin == Whereabouts::Elsewhere);
        let is_foreign = || *origin == Whereabouts::Elsewhere && !self.project.is_mirror(source);
        if !is_local && (!is_telling || is_foreign()) {
            return Err(None);
        }
        let bases = self.bases(entry.span(), parent);
        let folder_below = |base: &PathBuf| match self.project.resolve(&normalize(&base.join(&path)))? {
            (folder, EntryKind::Folder) => Some(Place { folder, source: source.clone(), base: base.clone() }),
            _ => None,
        };
        bases.iter().find_map(folder_below).ok_or_else(|| {
            let written = reference.holder.entry("path")?;
            if is_template(reference.path_text()) || *origin == Whereabouts::Snapshot {
                return None;
            }
            let meant = bases.iter().find_map(|base| self.similar_folder(base, &path));
            let (kind, name) = (entry.get_str("kind")?, text(entry, &["metadata", "name"])?);
            let message =
                format!("{kind} {name} applies {}, which is no folder of this repository", reference.path_text());
            let higher = bases.iter().find_map(|base| self.higher_folder(base, &path));
            let help = meant
                .as_ref()
                .or(higher.as_ref())
                .map_or("correct the path, or add the folder".into(), |it| format!("did you mean {it}?"));
            let diagnostic = Diagnostic::new(&ENTRY_POINT_PATH, Severity::Warning, written.span(), message);
            Some(Box::new(Missing {
                source: source.clone(),
                is_misplaced: higher.is_some(),
                is_local: is_local || (meant.is_some() && *origin == Whereabouts::Unknown),
                diagnostic: diagnostic.with_symptom(reference.symptom).with_help(help),
            }))
        })
    }

    /// The path without its last name but one, if that is a folder.
    fn higher_folder(&self, base: &Path, path: &Path) -> Option<String> {
        let above = path.parent()?.parent().filter(|above| !above.as_os_str().is_empty())?;
        let higher = above.join(path.file_name()?);
        let (_, EntryKind::Folder) = self.project.resolve(&base.join(&higher))? else { return None };
        Some(higher.to_string_lossy().replace('\\', "/"))
    }

    /// The path with one name mended, if that is a folder. Of a single name, a near miss says too little.
    fn similar_folder(&self, base: &Path, path: &Path) -> Option<String> {
        let is_folder =
            |path: &Path| self.project.resolve(&base.join(path)).is_some_and(|(_, kind)| kind == EntryKind::Folder);
        let present = path.ancestors().find(|above| is_folder(above)).filter(|_| path.components().count() > 1)?;
        let mut rest = path.strip_prefix(present).ok()?.iter();
        let written = rest.next()?.to_str()?;
        let names = self.project.names_in(&base.join(present));
        let mut mended =
            names.like(written).map(|name| present.join(name).iter().chain(rest.clone()).collect::<PathBuf>());
        mended.find(|it| is_folder(it)).map(|it| it.to_string_lossy().replace('\\', "/"))
    }
}

/// The address without what differs between the ways to write it.
pub fn source_key(url: &str) -> String {
    let address = url.split_once("://").map_or(url, |(_, rest)| rest);
    let address = address.split_once('@').map_or(address, |(_, rest)| rest);
    address.trim_end_matches('/').trim_end_matches(".git").replace(':', "/").to_lowercase()
}

pub fn repository_name(url: &str) -> String {
    source_key(url).rsplit('/').next().unwrap_or_default().to_owned()
}
