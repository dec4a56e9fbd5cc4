//! Whether the project is for OpenShift. Argo CD tells Helm so, and many charts then leave out users and groups.

use std::sync::OnceLock;

use crate::source::{FileId, Sources};

const GROUPS: &str = ".openshift.io/";

#[derive(Default)]
pub struct Platform {
    /// The project's manifests. They are searched only once a chart asks.
    pub manifests: OnceLock<Vec<FileId>>,
    is_openshift: OnceLock<bool>,
}

impl Platform {
    /// Those of the APIs that a chart has missed which the platform itself serves.
    pub fn served_of(&self, missed: &[String], sources: &Sources) -> Vec<String> {
        let has_object = |file: &FileId| {
            let text = &sources.file(*file).text;
            text.contains(GROUPS) && text.lines().any(|line| line.starts_with("apiVersion:") && line.contains(GROUPS))
        };
        let is_openshift =
            || *self.is_openshift.get_or_init(|| self.manifests.get().into_iter().flatten().any(has_object));
        missed.iter().filter(|api| api.contains(GROUPS) && is_openshift()).cloned().collect()
    }
}
