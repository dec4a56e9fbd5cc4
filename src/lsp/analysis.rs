//! One check of one of the editor's folders.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use crate::change::check_keeping_inputs;
use crate::config::Options;
use crate::engine::{Inputs, Outcome};
use crate::render::helm::KeptRenders;
use crate::source::{Disk, FileSystem, Sources, real_path_to_be};
use crate::support::{Error, guard};

/// Reads the configuration for a run in a folder, and lays the arguments over it.
pub type Settings<'a> = &'a dyn Fn(&dyn FileSystem, &Path) -> Result<Options, Error>;

/// Where `kubeseer check` would be run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target {
    /// As the editor spells it.
    pub folder: PathBuf,
    pub real_folder: PathBuf,
    /// For a file that belongs to no project. Its folder may be a home folder, which must not be walked.
    pub only_file: Option<PathBuf>,
}

impl Target {
    pub fn of_folder(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), real_folder: real_path_to_be(&Disk, folder), only_file: None }
    }

    pub fn holds(&self, real_path: &Path) -> bool {
        self.only_file.as_ref().map_or_else(|| real_path.starts_with(&self.real_folder), |file| file == real_path)
    }
}

/// What one check of a target leaves for the next.
#[derive(Default)]
pub struct Memory {
    /// The path and the bytes that the settings came from. The arguments never change.
    configuration: Option<(PathBuf, Vec<u8>)>,
    renders: Arc<Mutex<KeptRenders>>,
}

impl Memory {
    fn renders_under(
        &mut self,
        path: Option<&Path>,
        filesystem: &dyn FileSystem,
    ) -> Result<Arc<Mutex<KeptRenders>>, Error> {
        let read = |path: &Path| match filesystem.read(path) {
            Ok(bytes) => Ok((path.to_owned(), bytes)),
            Err(error) => Err(Error::new(format!("{}: {error}", path.display()))),
        };
        let configuration = path.map(read).transpose()?;
        if configuration != self.configuration {
            *self = Self { configuration, ..Self::default() };
        }
        Ok(self.renders.clone())
    }

    /// Drops what the last check did not use.
    pub fn sweep(&self) {
        self.renders.lock().unwrap_or_else(PoisonError::into_inner).sweep();
    }
}

pub struct Analysis {
    pub options: Options,
    pub outcome: Outcome,
    pub inputs: Inputs,
}

impl Analysis {
    pub fn run(
        target: &Target,
        filesystem: &dyn FileSystem,
        settings: Settings,
        memory: &mut Memory,
    ) -> Result<Self, Error> {
        let check = || {
            let mut options = Options {
                working_directory: Some(target.real_folder.clone()),
                paths: target.only_file.iter().cloned().collect(),
                paths_are_changes: target.only_file.is_some(),
                keeps_values: true,
                ..settings(filesystem, &target.real_folder)?
            };
            if options.files_of_settings().iter().any(|path| path == Path::new("-")) {
                return Err(Error::new("standard input belongs to the editor, so `-` cannot stand for a file"));
            }
            options.kept_renders = Some(memory.renders_under(options.configuration.as_deref(), filesystem)?);
            let (outcome, inputs) = check_keeping_inputs(Sources::default(), filesystem, None, &options)?;
            Ok(Self { options, outcome, inputs })
        };
        // The words of a panic may quote the text that caused it.
        guard::contain(check).unwrap_or_else(|_| Err(Error::new("the check itself failed, which is a bug")))
    }

    pub fn sources(&self) -> &Sources {
        &self.outcome.sources
    }
}
