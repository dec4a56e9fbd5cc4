//! What a helmfile asks for in each of its environments. `docs/helmfile.md` gives the rules.
//!
//! Invariants:
//! - No command runs, and no variable, secret or file outside the project is read. A node that stands for such a thing
//!   lies in rendered text that has [`crate::source::Doubt::UNKNOWN`], and causes no error.
//! - Every path is relative to the folder of the helmfile, also one that a base has.

mod charts;
mod environment;
mod fields;
mod layers;
mod missing_keys;
mod needs;
mod patches;
mod paths;
mod release;
mod request;
mod roots;
mod run;
mod scope;
mod state;
mod templates;
mod values;

use std::path::{Path, PathBuf};

use foldhash::HashSet;
use rayon::prelude::*;

pub use charts::{ChartSource, allows};
pub use request::ReleaseRequest;
pub use roots::{is_named_like_one, names_in};
pub use run::{Report, Surroundings};

use self::run::{DEFAULT_ENVIRONMENT, Run};

/// One helmfile that nothing includes, in one environment.
pub struct Deployment {
    pub helmfile: PathBuf,
    pub environment: String,
    /// Of the helmfiles themselves. Its files have a say in every release.
    pub report: Report,
    pub releases: Vec<ReleaseRequest>,
}

/// `candidates` are the files that are named like a helmfile.
pub fn deployments(surroundings: &Surroundings, candidates: &[PathBuf]) -> Vec<Deployment> {
    let candidates = candidates.par_iter().filter(|path| roots::is_helmfile(surroundings.project, path));
    let all: Vec<Deployment> = candidates.flat_map(|path| in_each_environment(surroundings, path)).collect();
    let included: HashSet<PathBuf> = roots::included(surroundings.project, &all);
    all.into_iter().filter(|deployment| !included.contains(&deployment.helmfile)).collect()
}

fn in_each_environment(surroundings: &Surroundings, helmfile: &Path) -> Vec<Deployment> {
    let mut trial = Run::new(surroundings, DEFAULT_ENVIRONMENT);
    // It only finds the names, which come before whatever stops it.
    let _ = state::load_tree(&mut trial, helmfile);
    let (names, is_name_known) = trial.declared.names();
    let deploy = |name: &String| {
        let mut run = Run::new(surroundings, name);
        run.is_name_known = is_name_known;
        let states = state::load_tree(&mut run, helmfile).unwrap_or_default();
        let releases = states.iter().flat_map(|state| request::of_state(&mut run, state)).collect();
        (
            Deployment { helmfile: helmfile.to_owned(), environment: name.clone(), report: run.report, releases },
            run.misses,
        )
    };
    let (mut deployments, misses): (Vec<_>, Vec<_>) = names.par_iter().map(deploy).unzip();
    let reports = deployments.iter_mut().map(|deployment| (deployment.environment.as_str(), &mut deployment.report));
    missing_keys::report(reports, &misses, surroundings.project.tree().sources);
    deployments
}
