//! Applies the edits that findings carry, in memory, until none is left, and then writes them.

mod addition;
mod removal;
mod splice;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use foldhash::HashMap;

pub use splice::{Splice, applies, apply};

use crate::config::Options;
use crate::diagnostic::Fix;
use crate::engine::Outcome;
use crate::source::{
    Disk, EntryKind, FileId, FileSystem, Overlay, SourceFile, is_project_file, relative_name, write_atomically,
};
use crate::support::Error;

/// Mending a key can uncover a fault below it, so each level of nesting may take a round.
const MOST_ROUNDS: usize = 32;

pub struct Mended {
    /// The first run, if any fix followed it.
    before: Option<Outcome>,
    /// What is left.
    pub after: Outcome,
    pub edits: usize,
    /// Those with a fix that were left alone, since they are not among the given paths.
    pub files_outside: usize,
    pub overlay: Overlay,
}

pub struct Rewritten<'a> {
    /// Of the file itself, where it was read through a link.
    pub name: String,
    pub old: &'a SourceFile,
    pub new: &'a SourceFile,
}

pub fn mend(
    options: &Options,
    allows_unsafe: bool,
    check: impl Fn(&Overlay) -> Result<Outcome, Error>,
) -> Result<Mended, Error> {
    let mut writable: Vec<PathBuf> = options.absolute_paths()?.iter().filter_map(|path| real_location(path)).collect();
    // The hook reads only the files that it is given from the disk.
    writable.retain(|path| !options.is_hook || Disk.kind(path).is_ok_and(|kind| kind == EntryKind::File));
    let mut mended = Mended {
        before: None,
        after: check(&Overlay::default())?,
        edits: 0,
        files_outside: 0,
        overlay: Overlay::default(),
    };
    for _ in 0..MOST_ROUNDS {
        let edits_before = mended.edits;
        mended.files_outside = 0;
        for (path, (file, fixes)) in fixes_by_file(&mended.after, allows_unsafe) {
            let coverage = &mended.after.coverage;
            let is_linked = || !options.is_hook && coverage.is_given(&path) && is_project_file(&path, &coverage.root);
            if !writable.iter().any(|given| path.starts_with(given)) && !is_linked() {
                mended.files_outside += 1;
            } else if let Some((text, edits)) = apply(file, fixes.into_iter().filter_map(|it| Splice::of(it, file))) {
                mended.overlay.rewritten.insert(path, file.encoding.encode(&text));
                mended.edits += edits;
            }
        }
        if mended.edits == edits_before {
            break;
        }
        let earlier = std::mem::replace(&mut mended.after, check(&mended.overlay)?);
        mended.before.get_or_insert(earlier);
    }
    Ok(mended)
}

/// Of a link to a file, the place of the link itself.
fn real_location(given: &Path) -> Option<PathBuf> {
    if Disk.kind(given).is_ok_and(|kind| kind == EntryKind::Folder) {
        return Disk.real_path(given).ok();
    }
    Some(Disk.real_path(given.parent()?).ok()?.join(given.file_name()?))
}

/// By real path. Of a file that was read under two names, one gets its turn in each round.
fn fixes_by_file(outcome: &Outcome, allows_unsafe: bool) -> BTreeMap<PathBuf, (&SourceFile, Vec<&Fix>)> {
    let mut by_file: BTreeMap<PathBuf, (&SourceFile, Vec<&Fix>)> = BTreeMap::new();
    let mut real_paths: HashMap<FileId, Option<PathBuf>> = HashMap::default();
    let fixes = outcome.diagnostics.iter().filter_map(|diagnostic| diagnostic.fix.as_ref());
    for fix in fixes.filter(|fix| (fix.is_safe || allows_unsafe) && applies(fix, &outcome.sources)) {
        let file = outcome.sources.file(fix.span().file);
        let Some(path) = real_paths.entry(file.id).or_insert_with(|| real_path_of(file)) else { continue };
        let (first, fixes) = by_file.entry(path.clone()).or_insert((file, Vec::new()));
        if first.id == file.id {
            fixes.push(fix);
        }
    }
    by_file
}

fn real_path_of(file: &SourceFile) -> Option<PathBuf> {
    Disk.real_path(file.path.as_ref()?).ok()
}

impl Mended {
    pub fn before(&self) -> &Outcome {
        self.before.as_ref().unwrap_or(&self.after)
    }

    /// Each rewritten file, as it was and as it will be.
    pub fn files(&self) -> Vec<Rewritten<'_>> {
        fn by_path(outcome: &Outcome) -> HashMap<PathBuf, &SourceFile> {
            outcome.sources.iter().filter_map(|file| Some((real_path_of(file)?, file))).collect()
        }
        let Some(before) = &self.before else { return Vec::new() };
        let (old, new) = (by_path(before), by_path(&self.after));
        let here = Disk.real_path(Path::new(".")).unwrap_or_default();
        let rewritten = |path: &PathBuf| {
            Some(Rewritten { name: relative_name(path, &here), old: old.get(path)?, new: new.get(path)? })
        };
        self.overlay.rewritten.keys().filter_map(rewritten).collect()
    }

    /// Writes nothing if any file has changed since it was read, or cannot be replaced.
    pub fn write(&self) -> Result<(), Error> {
        for Rewritten { old, .. } in self.files() {
            let Some(path) = &old.path else { continue };
            let refuse = |cause| Err(Error::new(format!("{} {cause}, so no file was fixed", old.name)));
            if Disk.read(path).ok() != Some(old.encoding.encode(&old.text)) {
                return refuse("changed while it was being checked");
            }
            if fs::metadata(path).is_ok_and(|metadata| metadata.permissions().readonly()) {
                return refuse("is read-only");
            }
        }
        let files: Vec<(&Path, &[u8])> =
            self.overlay.rewritten.iter().map(|(path, bytes)| (&**path, &**bytes)).collect();
        write_atomically(&files).map_err(|failure| {
            let done = if failure.written == 0 {
                "no file was".into()
            } else {
                format!("{} of {} files were", failure.written, files.len())
            };
            Error::new(format!("cannot write {}: {}, so {done} fixed", failure.path.display(), failure.error))
        })
    }
}
