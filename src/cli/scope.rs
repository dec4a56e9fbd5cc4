//! What a gate checks: the paths given, the change since a commit, or the files of a commit in the making.

use std::path::{Path, PathBuf};

use foldhash::HashSet;

use super::inputs::Inputs;
use crate::config::Options;
use crate::engine::{self, Base, Outcome};
use crate::render::kustomize::KUSTOMIZATION_NAMES;
use crate::source::{Commit, FileSystem, Repository};
use crate::support::Error;

/// pre-commit sets this for `--from-ref`, and for a push.
const FROM_REF: &str = "PRE_COMMIT_FROM_REF";

pub struct Scope {
    options: Options,
    base: Option<Base>,
}

impl Scope {
    pub fn all(options: Options) -> Self {
        Self { options, base: None }
    }

    pub fn since(reference: &str, inputs: &Inputs, options: Options) -> Result<Self, Error> {
        let refuse = |cause: String| Error::new(format!("--since {reference}: {cause}"));
        let repository = Repository::around(&options.absolute_working_directory()?).map_err(refuse)?;
        let id = repository.merge_base(reference).map_err(refuse)?;
        let commit = repository.ignored().and_then(|it| Commit::open(&repository, &id, it)).map_err(refuse)?;
        Ok(Self::after(id, commit, None, inputs, options))
    }

    /// `None` when there is nothing to check. A commit that may take objects away is compared with its parent, since
    /// only that shows that they were needed. pre-commit names no deleted file, so git is asked.
    pub fn pre_commit(inputs: &Inputs, mut options: Options) -> Result<Option<Self>, Error> {
        let here = options.absolute_working_directory()?;
        let repository = Repository::around(&here).map_err(Error::new)?;
        let from_ref = std::env::var(FROM_REF).ok().and_then(|reference| repository.merge_base(&reference).ok());
        let named: HashSet<PathBuf> = options.paths.iter().map(|path| here.join(path)).collect();
        if let Some(id) = from_ref.or_else(|| repository.resolve("HEAD")) {
            let deletes = !repository.deleted_since(&id).map_err(Error::new)?.is_empty();
            let is_kustomization = |path: &PathBuf| KUSTOMIZATION_NAMES.iter().any(|name| path.ends_with(name));
            let modified = repository.modified_since(&id).map_err(Error::new)?;
            if deletes || modified.iter().any(|path| is_kustomization(path) && named.contains(path)) {
                if deletes {
                    options.paths.clear();
                }
                let commit = repository.untracked().and_then(|it| Commit::open(&repository, &id, it));
                return Ok(Some(Self::after(id, commit.map_err(Error::new)?, Some(named), inputs, options)));
            }
        }
        Ok((!named.is_empty()).then(|| Self::all(options)))
    }

    /// The base is checked for the cluster that its own configuration describes, so that a new `kubeVersion` shows
    /// what it breaks. What to look at and how to rate it is the same on both sides.
    fn after(id: String, commit: Commit, staged: Option<HashSet<PathBuf>>, inputs: &Inputs, options: Options) -> Self {
        let Options { paths, exclude, levels, advice, paths_are_changes, .. } = options.clone();
        let earlier = match inputs.options_in(&commit) {
            Ok(own) if own.root == options.root => Options { paths, exclude, levels, advice, paths_are_changes, ..own },
            _ => options.clone(),
        };
        Self { options, base: Some(Base { id, commit, options: earlier, staged }) }
    }

    pub fn check(&self, filesystem: &dyn FileSystem) -> Result<Outcome, Error> {
        engine::check_in(filesystem, self.base.as_ref(), &self.options)
    }
}

pub fn reads_stdin(options: &Options) -> bool {
    options.paths.iter().any(|path| path == Path::new("-"))
}
