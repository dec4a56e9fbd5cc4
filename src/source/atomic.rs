//! Writes files so that a crash, Ctrl-C or a full disk leaves the old content or the new, never a part or a draft.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use tempfile::TempPath;

use super::interruption;

pub struct WriteFailure<'a> {
    pub path: &'a Path,
    pub error: io::Error,
    /// How many files were replaced before it.
    pub written: usize,
}

/// Replaces no file until all have their drafts. Each keeps its mode, and its owner where that is allowed.
/// A link is replaced, not followed.
pub fn write_atomically<'a>(files: &[(&'a Path, &[u8])]) -> Result<(), WriteFailure<'a>> {
    let folders: BTreeSet<&Path> = files.iter().filter_map(|(path, _)| path.parent()).collect();
    let prefixes = files.iter().map(|(path, _)| draft_prefix(path)).collect();
    folders.into_iter().for_each(|folder| remove_drafts(folder, &prefixes));
    interruption::deferred(|| {
        let mut drafts = Vec::new();
        for &(path, content) in files {
            drafts.push((path, draft(path, content).map_err(|error| WriteFailure { path, error, written: 0 })?));
        }
        for (written, (path, draft)) in drafts.into_iter().enumerate() {
            draft.persist(path).map_err(|failure| WriteFailure { path, error: failure.error, written })?;
        }
        Ok(())
    })
}

/// Those of a run that was killed outright. The draft of another file may belong to a run that goes on.
fn remove_drafts(folder: &Path, prefixes: &BTreeSet<String>) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.rfind('-').is_some_and(|last| prefixes.contains(&name[..=last])) {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn draft_prefix(path: &Path) -> String {
    format!(".kubeseer-{:.40}-", path.file_name().unwrap_or_default().to_string_lossy())
}

fn draft(path: &Path, content: &[u8]) -> io::Result<TempPath> {
    if interruption::is_pending() {
        return Err(io::ErrorKind::Interrupted.into());
    }
    let existing = fs::symlink_metadata(path).ok().filter(|metadata| !metadata.is_symlink());
    if existing.as_ref().is_some_and(|metadata| !metadata.is_file()) {
        return Err(io::Error::other("it is no regular file"));
    }
    if existing.as_ref().is_some_and(|metadata| metadata.permissions().readonly()) {
        return Err(io::Error::other("it is read-only"));
    }
    let (mut builder, prefix) = (tempfile::Builder::new(), draft_prefix(path));
    builder.prefix(&prefix);
    #[cfg(unix)]
    if existing.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    // The crate's own words name the draft, which means nothing to the user.
    let mut draft = builder.tempfile_in(path.parent().unwrap_or(path)).map_err(|error| error.kind())?;
    draft.as_file_mut().write_all(content)?;
    if let Some(existing) = existing {
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, fchown};
            // Only root may give a file away.
            let _ = fchown(draft.as_file(), Some(existing.uid()), Some(existing.gid()));
        }
        draft.as_file().set_permissions(existing.permissions())?;
    }
    draft.as_file().sync_all()?;
    Ok(draft.into_temp_path())
}
