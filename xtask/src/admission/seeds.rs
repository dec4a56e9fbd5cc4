//! The manifests that mutations start from.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use super::server::{Server, Verdict};

pub struct Seed {
    file: String,
    pub object: Value,
}

impl Seed {
    /// An update is tried on a fresh copy. A Namespace never finishes going away without controllers, and an object
    /// that extends the server would sway the verdicts that follow.
    pub fn can_be_updated(&self) -> bool {
        let api_version = self.object["apiVersion"].as_str().unwrap_or_default();
        let extends_server = ["admissionregistration.", "apiextensions.", "apiregistration.", "flowcontrol."];
        self.object["kind"] != "Namespace"
            && self.object["metadata"]["name"].is_string()
            && !extends_server.iter().any(|group| api_version.starts_with(group))
    }
}

impl fmt::Display for Seed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (kind, name) = (self.object["kind"].as_str(), self.object["metadata"]["name"].as_str());
        write!(formatter, "{} {} {}", self.file, kind.unwrap_or_default(), name.unwrap_or_default())
    }
}

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("seeds")
}

/// What exists before any seed, for the server and for kubeseer.
pub fn cluster_file() -> PathBuf {
    folder().join("cluster/cluster.yaml")
}

pub fn read_file(path: &Path) -> Result<Vec<Seed>> {
    let context = || format!("cannot read {}", path.display());
    let text = fs::read_to_string(path).with_context(context)?;
    let file = path.file_name().unwrap_or_default().to_string_lossy();
    let mut seeds = Vec::new();
    for document in serde_yaml::Deserializer::from_str(&text) {
        let object = Value::deserialize(document).with_context(context)?;
        seeds.extend(object.is_object().then(|| Seed { file: file.to_string(), object }));
    }
    Ok(seeds)
}

pub fn read_folder(folder: &Path) -> Result<Vec<Seed>> {
    let entries = fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths = entries.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    paths.sort();
    Ok(paths.iter().map(|path| read_file(path)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}

/// A seed that needs a newer server or a CRD is left out, with a word on why.
pub fn accepted_by(server: &Server) -> Result<Vec<Seed>> {
    let mut accepted = Vec::new();
    for seed in read_folder(&folder())? {
        match server.create(&seed.object, false)? {
            Verdict::Accepted => accepted.push(seed),
            Verdict::Refused(reason) | Verdict::DependsOnCluster(reason) => eprintln!("leaving out {seed}: {reason}"),
        }
    }
    Ok(accepted)
}
