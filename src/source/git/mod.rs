//! The merge base of a change, read from git without touching the work tree.

mod commit;
mod process;

use std::path::{Path, PathBuf};

pub use commit::Commit;

use self::process::Git;
use super::normalize;

const FETCH_HISTORY: &str = "run `git fetch --unshallow`, or set `fetch-depth: 0` for actions/checkout or \
                             `GIT_DEPTH: 0` in GitLab CI";

pub struct Repository {
    git: Git,
}

/// The nearest folder at or above `folder` that has a `.git`.
pub fn repository_top(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// Errors are whole sentences for the user.
impl Repository {
    pub fn around(folder: &Path) -> Result<Self, String> {
        let way_up = Git::new(folder).line(&["rev-parse", "--show-cdup"])?;
        Ok(Self { git: Git::new(&normalize(&folder.join(way_up))) })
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

    /// The files of a commit that the index no longer has.
    pub fn deleted_since(&self, id: &str) -> Result<Vec<PathBuf>, String> {
        self.staged(id, "--diff-filter=D")
    }

    /// The files of a commit that have other content in the index.
    pub fn modified_since(&self, id: &str) -> Result<Vec<PathBuf>, String> {
        self.staged(id, "--diff-filter=M")
    }

    fn staged(&self, id: &str, filter: &str) -> Result<Vec<PathBuf>, String> {
        self.git.paths(&["diff-index", "--cached", "--no-renames", filter, "--name-only", "-z", id, "--"])
    }

    /// What is on the disk but not in the index. A folder stands for all that it holds.
    pub fn untracked(&self) -> Result<Vec<PathBuf>, String> {
        self.git.paths(&["ls-files", "-z", "--others", "--directory"])
    }

    /// The untracked paths that git ignores.
    pub fn ignored(&self) -> Result<Vec<PathBuf>, String> {
        self.git.paths(&["ls-files", "-z", "--others", "--directory", "--ignored", "--exclude-standard"])
    }
}
