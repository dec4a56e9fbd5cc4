//! Pairs today's findings with earlier ones, for the baseline and for `--since`.

use std::path::{Path, PathBuf};

use foldhash::{HashMap, HashSet};

use super::fingerprint;
use super::outline::Outline;
use crate::diagnostic::{Diagnostic, Severity};
use crate::source::{EntryKind, FileTree};

/// Candidates looked at for one finding, which keeps thousands of equal ones from taking quadratic time.
const MOST_CANDIDATES: usize = 256;

pub struct Record {
    pub fingerprint: String,
    /// Absolute, also for text that no file holds.
    pub file: PathBuf,
    pub object: String,
    pub severity: Severity,
    pub message: String,
}

pub fn records(diagnostics: &[Diagnostic], tree: &FileTree) -> Vec<Record> {
    let identities = fingerprint::identities(&diagnostics.iter().collect::<Vec<_>>(), tree.sources);
    let record = |(diagnostic, identity): (&Diagnostic, fingerprint::Identity)| Record {
        fingerprint: identity.fingerprint,
        file: tree.path_of(diagnostic.found_at().file),
        object: identity.object,
        severity: diagnostic.severity,
        message: diagnostic.message.clone(),
    };
    diagnostics.iter().zip(identities).map(record).collect()
}

/// For each current finding, the position of the earlier one that it continues. Each earlier one is used once.
/// One in another file counts only if its object has left that file, since environments often hold copies.
pub fn pair(current: &[Record], earlier: &[Record], tree: &FileTree) -> Vec<Option<usize>> {
    type Key<'a> = (&'a str, Option<&'a Path>, Option<&'a str>);
    let keys: [fn(&Record) -> Key; 4] = [
        |it| (&it.fingerprint, Some(&it.file), Some(&it.message)),
        |it| (&it.fingerprint, Some(&it.file), None),
        |it| (&it.fingerprint, None, Some(&it.message)),
        |it| (&it.fingerprint, None, None),
    ];
    let mut pairs = vec![None; current.len()];
    let mut is_taken = vec![false; earlier.len()];
    let mut objects_in: HashMap<&Path, Option<HashSet<String>>> = HashMap::default();
    for key in keys {
        let mut candidates: HashMap<Key, Vec<usize>> = HashMap::default();
        for (position, record) in earlier.iter().enumerate().rev().filter(|(position, _)| !is_taken[*position]) {
            candidates.entry(key(record)).or_default().push(position);
        }
        for (record, pair) in current.iter().zip(&mut pairs).filter(|(_, pair)| pair.is_none()) {
            let Some(candidates) = candidates.get_mut(&key(record)) else { continue };
            let mut continues = |position: usize| {
                let Record { file, object, .. } = &earlier[position];
                *file == record.file
                    || (objects_in.entry(file).or_insert_with(|| objects_of(file, tree)).as_ref())
                        .is_none_or(|objects| !object.is_empty() && !objects.contains(object))
            };
            let found = (0..candidates.len()).rev().take(MOST_CANDIDATES).find(|&at| continues(candidates[at]));
            *pair = found.map(|at| candidates.remove(at));
            pair.iter().for_each(|&position| is_taken[position] = true);
        }
    }
    pairs
}

/// `None` if the file is gone.
fn objects_of(path: &Path, tree: &FileTree) -> Option<HashSet<String>> {
    let is_file = tree.filesystem.kind(path).ok()? == EntryKind::File;
    let file = is_file.then(|| tree.load(path).ok()).flatten();
    Some(file.map(|file| Outline::of(file).objects().collect()).unwrap_or_default())
}
