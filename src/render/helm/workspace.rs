//! A private copy of a chart and its values. Helm follows any link and reads only the disk; a copy has no link that
//! leaves the project, and can be made from a git commit.

use std::ffi::OsStr;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use super::{Helm, Release, Values};
use crate::source::EntryKind;
use crate::support::limits;

pub const CHART_FOLDER: &str = "chart";
const OUTSIDE: &str = "it lies outside the project";

pub struct Workspace {
    folder: TempDir,
}

/// What the values at `position` are called in the copy.
pub fn values_name(position: usize) -> String {
    format!("given-values-{position}.yaml")
}

impl Workspace {
    /// Fails with the reason.
    pub fn new(helm: &Helm, release: &Release) -> Result<Self, String> {
        let folder = TempDir::new().map_err(|error| format!("no temporary folder for Helm: {error}"))?;
        let failed = |path: &Path, error: io::Error| format!("{} cannot be used: {error}", helm.tree.name_of(path));
        let mut copy = Copy { helm, bytes: 0, entries: 0, pending: Vec::new() };
        copy.pending.push((release.chart.clone(), folder.path().join(CHART_FOLDER)));
        while let Some((from, to)) = copy.pending.pop() {
            copy.entry(&from, &to).map_err(|error| failed(&from, error))?;
        }
        for (position, values) in release.values.iter().enumerate() {
            let to = folder.path().join(values_name(position));
            let is_from_the_user =
                |path: &Path| helm.options.helm.values.iter().any(|it| helm.tree.absolute(it) == path);
            match values {
                Values::Text(text) => fs::write(to, text).map_err(|error| failed(&release.chart, error))?,
                // Through the tree, since a pipe can be read only once.
                Values::File(path) if is_from_the_user(path) => {
                    let real = helm.tree.filesystem.real_path(path);
                    if path.starts_with(&helm.root) && real.is_ok_and(|real| !real.starts_with(&helm.root)) {
                        return Err(failed(path, io::Error::other(OUTSIDE)));
                    }
                    let file = helm.tree.load(path).map_err(|it| failed(path, io::Error::other(it.cause)))?;
                    fs::write(to, file.encoding.encode(&file.text)).map_err(|error| failed(path, error))?;
                }
                Values::File(path) => copy.entry(path, &to).map_err(|error| failed(path, error))?,
            }
        }
        Ok(Self { folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

struct Copy<'a> {
    helm: &'a Helm<'a>,
    bytes: u64,
    entries: usize,
    pending: Vec<(PathBuf, PathBuf)>,
}

impl Copy<'_> {
    fn entry(&mut self, from: &Path, to: &Path) -> io::Result<()> {
        let filesystem = self.helm.tree.filesystem;
        let real = filesystem.real_path(from)?;
        if !real.starts_with(&self.helm.root) {
            return Err(io::Error::other(OUTSIDE));
        }
        self.entries += 1;
        if self.entries > limits::CHART_FILES || self.bytes > limits::FILE_BYTES {
            return Err(io::Error::other("the chart is larger than the limit"));
        }
        match filesystem.kind(&real)? {
            EntryKind::File => {
                let bytes = filesystem.read(&real)?;
                self.bytes += bytes.len() as u64;
                fs::write(to, bytes)
            }
            EntryKind::Folder => {
                let is_wanted = |name: &OsStr| name != ".git" && name != "node_modules";
                let mut names: Vec<_> = filesystem.list(&real)?.into_iter().map(|(name, _)| name).collect();
                names.sort();
                self.pending
                    .extend(names.iter().filter(|name| is_wanted(name)).map(|name| (from.join(name), to.join(name))));
                fs::create_dir(to)
            }
            _ => Ok(()),
        }
    }
}
