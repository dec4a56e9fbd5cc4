//! Runs the rules over all units, and turns their findings into one ordered list.

mod baseline;
pub mod cascade;
mod diagnosis;
mod files;
mod fingerprint;
pub mod finish;
pub mod inputs;
pub mod merge;
mod outcome;
mod outline;
mod pairing;
mod predecessors;
pub mod run;
mod since;
mod suppression;

pub use baseline::write_baseline;
pub use files::{FileStatus, files};
pub use fingerprint::distinct_fingerprints;
pub use outcome::{Outcome, PartlyChecked, Summary};
pub use since::{Base, Change, ObjectChange};

use self::baseline::Baseline;
use self::diagnosis::{Diagnosis, diagnose};
use self::inputs::Inputs;
use self::since::Earlier;
use crate::config::Options;
use crate::source::{Disk, FileSystem, FileTree, Sources};
use crate::support::{Error, workers};

/// Checks the manifests that `options` names.
pub fn check(options: &Options) -> Result<Outcome, Error> {
    check_in(&Disk, None, options)
}

/// With a `base`, only what is new since then is reported.
pub fn check_in(filesystem: &dyn FileSystem, base: Option<&Base>, options: &Options) -> Result<Outcome, Error> {
    let mut sources = Sources::default();
    let mut earlier = base.map(|base| Earlier::read(base, &mut sources)).transpose()?;
    let working_directory = options.absolute_working_directory()?;
    let tree = FileTree::new(&sources, filesystem, &working_directory);
    let baseline = options.baseline.as_deref().map(|path| Baseline::read(path, &tree, options)).transpose()?;
    let mut inputs = Inputs::read(&tree, options)?;
    if let Some(earlier) = &mut earlier {
        earlier.precede(&mut inputs);
    }

    let Diagnosis { mut diagnostics, suppressed, unchecked_objects, secrets } = diagnose(&inputs, &tree, options)?;
    let records = if baseline.is_some() || base.is_some() { pairing::records(&diagnostics, &tree) } else { Vec::new() };
    let paths = options.absolute_paths()?;
    let (is_listed, gone_from_baseline) = baseline.map(|it| it.compare(&records, &paths, &tree)).unwrap_or_default();
    let (is_old, change) = earlier.map(|it| it.compare(&mut diagnostics, &records, &suppressed, &tree)).unzip();

    let (mut is_listed, mut is_old) = (is_listed.into_iter(), is_old.into_iter().flatten());
    let (mut preexisting, mut baselined) = (0, 0);
    diagnostics.retain(|diagnostic| {
        match (is_old.next(), is_listed.next()) {
            _ if diagnostic.is_internal_error() => return true,
            (Some(true), _) => preexisting += usize::from(options.lists(diagnostic)),
            (_, Some(true)) => baselined += usize::from(options.lists(diagnostic)),
            _ => return true,
        }
        false
    });
    let summary = Summary {
        suppressed: suppressed.iter().filter(|diagnostic| options.lists(diagnostic)).count(),
        unchecked_objects,
        preexisting,
        baselined,
        gone_from_baseline,
        ..Summary::new(&inputs, &diagnostics)
    };
    diagnostics.retain(|diagnostic| options.lists(diagnostic));
    let outcome = Outcome {
        repository_names: outcome::repository_names(&diagnostics, &tree),
        rendered_units: outcome::rendered_units(&inputs),
        lists_notes: options.advice,
        diagnostics,
        summary,
        secrets,
        change,
        sources,
    };
    workers::discard(inputs);
    Ok(outcome)
}
