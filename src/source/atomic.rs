//! Writes a file so that a crash or a full disk leaves the old content or the new, never a part.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// Keeps the mode of a file that exists, and its owner where that is allowed. A link is replaced, not followed.
pub fn write_atomically(path: &Path, content: &[u8]) -> io::Result<()> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".kubeseer-");
    let existing = fs::metadata(path).ok();
    #[cfg(unix)]
    if existing.is_none() {
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    }
    let mut draft = builder.tempfile_in(path.parent().unwrap_or(path))?;
    draft.write_all(content)?;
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
    draft.persist(path).map(drop).map_err(|failure| failure.error)
}
