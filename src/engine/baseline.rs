//! The file of findings that a team has decided to live with for now.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Outcome;
use super::pairing::{self, Record};
use crate::config::Options;
use crate::diagnostic::{Diagnostic, Severity};
use crate::load::project_root;
use crate::source::{self, Disk, FileTree};
use crate::support::Error;

const VERSION: u32 = 1;

#[derive(Deserialize)]
struct Header {
    version: u32,
}

#[derive(Serialize, Deserialize)]
struct Content {
    version: u32,
    findings: Vec<Entry>,
}

/// In the order in which entries are sorted. `rule` is for the people who review the file.
#[derive(Serialize, Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    /// Relative to the project's root.
    file: String,
    object: String,
    rule: String,
    fingerprint: String,
    severity: Severity,
    message: String,
}

pub struct Baseline {
    records: Vec<Record>,
}

impl Baseline {
    pub fn read(given: &Path, tree: &FileTree, options: &Options) -> Result<Self, Error> {
        let path = tree.absolute(given);
        let refuse = |cause: String| {
            let name = tree.name_of(&path);
            Error::new(format!("baseline {name}: {cause}; `kubeseer check --write-baseline {name}` writes a new one"))
        };
        let text = &tree.load(&path).map_err(|unreadable| refuse(unreadable.cause))?.text;
        // serde's words quote the file, which may be any file.
        let malformed =
            |error: serde_json::Error| refuse(format!("line {} is not as kubeseer writes it", error.line()));
        match serde_json::from_str::<Header>(text).map_err(malformed)?.version {
            VERSION => {}
            other => return Err(refuse(format!("it has version {other}, and this kubeseer reads version {VERSION}"))),
        }
        let root = project_root(tree, options);
        let record = |Entry { file, object, fingerprint, severity, message, .. }| Record {
            file: source::normalize(&root.join(file)),
            fingerprint,
            object,
            severity,
            message,
        };
        let entries = serde_json::from_str::<Content>(text).map_err(malformed)?.findings;
        Ok(Self { records: entries.into_iter().map(record).collect() })
    }

    /// Whether it lists each finding at its present severity or above, and how many entries below `paths` it has
    /// to spare. Those of notes are not counted, since notes come and go with the arguments.
    pub fn compare(&self, current: &[Record], paths: &[PathBuf], tree: &FileTree) -> (Vec<bool>, usize) {
        let pairs = pairing::pair(current, &self.records, tree);
        let is_expected = |it: &Record| it.severity > Severity::Note && paths.iter().any(|to| it.file.starts_with(to));
        let expected = self.records.iter().filter(|record| is_expected(record)).count();
        let found = pairs.iter().flatten().filter(|&&position| is_expected(&self.records[position])).count();
        let is_listed = |(record, pair): (&Record, Option<usize>)| {
            pair.is_some_and(|position| record.severity <= self.records[position].severity)
        };
        (current.iter().zip(pairs).map(is_listed).collect(), expected - found)
    }
}

/// Records the findings that `outcome` lists, and returns how many there are.
pub fn write_baseline(outcome: &Outcome, given: &Path, options: &Options) -> Result<usize, Error> {
    let working_directory = options.absolute_working_directory()?;
    let tree = FileTree::new(&outcome.sources, &Disk, &working_directory);
    let (path, root) = (tree.absolute(given), project_root(&tree, options));
    let entry = |(diagnostic, record): (&Diagnostic, Record)| Entry {
        file: source::relative_name(&record.file, &root),
        object: record.object,
        rule: diagnostic.rule.id.to_owned(),
        fingerprint: record.fingerprint,
        severity: record.severity,
        message: record.message,
    };
    let records = outcome.diagnostics.iter().zip(pairing::records(&outcome.diagnostics, &tree));
    let mut findings: Vec<_> = records.filter(|(it, _)| !it.is_internal_error()).map(entry).collect();
    findings.sort();
    let content = Content { version: VERSION, findings };
    let written = serde_json::to_string_pretty(&content).map_err(std::io::Error::from);
    written
        .and_then(|text| {
            source::write_atomically(&[(&path, (text + "\n").as_bytes())]).map_err(|failure| failure.error)
        })
        .map_err(|error| Error::new(format!("cannot write {}: {error}", given.display())))?;
    Ok(content.findings.len())
}
