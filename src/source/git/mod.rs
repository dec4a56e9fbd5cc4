//! What git knows of a project. Git is asked for it; nothing inside `.git` is read.

mod checkout;
mod process;
mod snapshot;

use std::path::{Path, PathBuf};

pub use checkout::Checkout;
pub use snapshot::Snapshot;

use self::process::Git;
use super::{FileSystem, normalize};

const FETCH_HISTORY: &str = "run `git fetch --unshallow`, or set `fetch-depth: 0` for actions/checkout or \
                             `GIT_DEPTH: 0` in GitLab CI";

pub struct Repository {
    git: Git,
}

/// The nearest folder at or above `folder` that has a `.git`.
pub fn repository_top<'p>(filesystem: &dyn FileSystem, folder: &'p Path) -> Option<&'p Path> {
    folder.ancestors().find(|folder| filesystem.kind(&folder.join(".git")).is_ok())
}

/// Errors are whole sentences for the user.
impl Repository {
    pub fn around(folder: &Path) -> Result<Self, String> {
        let way_up = Git::new(folder).line(&["rev-parse", "--show-cdup"])?;
        Ok(Self::at(&normalize(&folder.join(way_up))))
    }

    /// `top` is what [`repository_top`] gave.
    pub fn at(top: &Path) -> Self {
        Self { git: Git::new(top) }
    }

    /// The id of the commit that `reference` names.
    pub fn resolve(&self, reference: &str) -> Option<String> {
        let commit = format!("{reference}^{{commit}}");
        let id = self.git.line(&["rev-parse", "--verify", "--quiet", "--end-of-options", &commit]).ok()?;
        id.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(id)
    }

    /// The last commit that `reference` and HEAD share.
    pub fn merge_base(&self, reference: &str) -> Result<String, String> {
        let is_shallow = || self.git.line(&["rev-parse", "--is-shallow-repository"]).is_ok_and(|it| it == "true");
        let Some(id) = self.resolve(reference) else {
            let remote = format!("origin/{reference}");
            return Err(match self.resolve(&remote) {
                Some(_) => format!("git knows no such commit; did you mean `{remote}`?"),
                None if is_shallow() => format!("this shallow clone has no such commit; {FETCH_HISTORY}"),
                None => "git knows no such commit; check the spelling, or run `git fetch`".into(),
            });
        };
        self.git.line(&["merge-base", &id, "HEAD"]).map_err(|_| match is_shallow() {
            true => format!("this shallow clone does not reach back to where the branches part; {FETCH_HISTORY}"),
            false => "it shares no history with HEAD; name the branch that this one started from".into(),
        })
    }

    pub fn has_staged_changes_since(&self, id: &str) -> Result<bool, String> {
        Ok(!self.git.output(&["diff-index", "--cached", "--no-renames", "--name-only", id, "--"])?.is_empty())
    }

    /// The untracked paths that git ignores. A folder stands for all that it holds.
    pub fn ignored(&self) -> Result<Vec<PathBuf>, String> {
        self.git.paths(&["ls-files", "-z", "--others", "--directory", "--ignored", "--exclude-standard"])
    }

    /// Also those of its submodules. A `.git` that is no repository tracks nothing.
    pub fn tracked(&self) -> Result<Vec<PathBuf>, String> {
        match self.git.paths(&["ls-files", "-z", "--cached", "--recurse-submodules"]) {
            Err(complaint) if complaint.contains("not a git repository") => Ok(Vec::new()),
            answer => answer,
        }
    }

    /// The address of each remote.
    pub fn remotes(&self) -> Vec<String> {
        let settings = self.git.line(&["config", "--get-regexp", r"^remote\..*\.url$"]).unwrap_or_default();
        settings.lines().filter_map(|line| Some(line.split_once(' ')?.1.to_owned())).collect()
    }
}
