//! A packed chart from a chart repository or a registry, through `helm pull`.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::sync::OnceLock;

use super::job::Job;
use super::screen::{self, Url, is_word};
use super::store;
use crate::render::RemoteChart;
use crate::render::fetched::{Answer, digest};
use crate::render::helm::version_inside;
use crate::render::template::{Constraints, Version};
use crate::source::{Disk, FileSystem};

const PULLED: &str = "pulled";

/// Those of `helm repo add`, by name and address. Helm uses a login of theirs only when it is given the name.
#[derive(Default)]
pub struct Repositories(OnceLock<Vec<(String, String)>>);

impl Repositories {
    fn all(&self, job: &Job) -> &[(String, String)] {
        let list = || {
            let output = job.run(helm(job).args(["repo", "list", "--output", "json"])).ok()?;
            let entries: Vec<serde_json::Value> = serde_json::from_slice(&output).ok()?;
            let pair =
                |entry: &serde_json::Value| Some((entry["name"].as_str()?.into(), entry["url"].as_str()?.into()));
            Some(entries.iter().filter_map(pair).collect())
        };
        if job.terms.is_public { &[] } else { self.0.get_or_init(|| list().unwrap_or_default()) }
    }
}

pub fn download(job: &Job, chart: &RemoteChart, repositories: &Repositories) -> Result<(Answer, String), String> {
    let (version, wanted_digest) = chart.version_and_digest();
    screen::filled_in(&chart.name).and(screen::filled_in(&chart.version))?;
    if !chart.name.split('/').all(|part| is_word(part, "-._")) {
        return Err("that is no name of a chart".into());
    }
    let is_digest = |digest: &str| digest.strip_prefix("sha256:").is_some_and(screen::is_commit);
    let is_version = version.is_empty() || is_word(version, "-._+") || Constraints::parse(version).is_some();
    if !is_version || !wanted_digest.is_none_or(is_digest) {
        return Err("that is no version, range or digest".into());
    }
    let repository = address_of(job, &chart.repository, repositories)?;
    let url = screen::url(&repository, &["https", "http", "oci"], job.terms)?;
    let pulled = job.folder(PULLED)?;
    match url.scheme {
        "oci" => pull_from_registry(job, &repository, &url, chart)?,
        _ if wanted_digest.is_some() => return Err("only a registry has charts by digest".into()),
        _ => pull_from_repository(job, &repository, chart, repositories)?,
    }
    let archive = fs::read_dir(pulled).into_iter().flatten().flatten().next().ok_or("helm wrote no file")?.path();
    let bytes = Disk.read(&archive).map_err(|error| error.to_string())?;
    let own_version = version_inside(&bytes).map_err(|cause| format!("what came is no chart: {cause}"))?;
    let name = format!("{}-{own_version}.tgz", store::label(&chart.name));
    let content = Path::new("charts").join(digest(&bytes)).join(name);
    job.store.keep(&archive, &content)?;
    let is_one_version = screen::names_a_release(version) && Version::parse(&version.replace('_', "+")).is_some();
    Ok((Answer { content, is_pinned: is_one_version || wanted_digest.is_some() }, own_version))
}

fn address_of(job: &Job, written: &str, repositories: &Repositories) -> Result<String, String> {
    if let Some(alias) = written.strip_prefix('@').or_else(|| written.strip_prefix("alias:")) {
        let known = repositories.all(job).iter().find(|(name, _)| name == alias);
        return known.map(|(_, url)| url.clone()).ok_or_else(|| "`helm repo add` has not added that repository".into());
    }
    match written.trim_end_matches('/') {
        "" => Err("the files do not say which repository has it".into()),
        address if address.contains("://") => Ok(address.into()),
        // Argo CD and helmfile write a registry so.
        address => Ok(format!("oci://{address}")),
    }
}

/// A plugin could be picked by an address in a repository's index, so there is none.
fn helm(job: &Job) -> Command {
    let mut helm = job.command("helm");
    helm.env("HELM_PLUGINS", job.path("no-plugins")).env_remove("HELM_DEBUG");
    helm.envs(["HELM_CACHE_HOME", "HELM_REPOSITORY_CACHE", "HELM_CONTENT_CACHE"].map(|name| (name, job.path(name))));
    helm
}

fn pull(job: &Job, mut helm: Command, options: &[String], reference: &str) -> Result<(), String> {
    job.run(helm.args(["pull", "--destination", PULLED]).args(options).args(["--", reference])).map(drop)
}

fn version_option(version: &str) -> Vec<String> {
    (!version.is_empty()).then(|| format!("--version={version}")).into_iter().collect()
}

fn pull_from_repository(job: &Job, address: &str, chart: &RemoteChart, known: &Repositories) -> Result<(), String> {
    let mut options = version_option(&chart.version);
    let is_same = |(_, url): &&(String, String)| url.trim_end_matches('/') == address.trim_end_matches('/');
    let Some((name, _)) = known.all(job).iter().find(is_same) else {
        options.push(format!("--repo={address}"));
        // Helm would read the index of every added repository, and lend its login to a chart that lies there.
        let mut helm = helm(job);
        helm.env("HELM_REPOSITORY_CONFIG", job.path("no-repositories.yaml"));
        return pull(job, helm, &options, &chart.name);
    };
    job.run(helm(job).args(["repo", "update", "--", name]))?;
    pull(job, helm(job), &options, &format!("{name}/{}", chart.name))
}

fn pull_from_registry(job: &Job, address: &str, url: &Url, chart: &RemoteChart) -> Result<(), String> {
    let (suffix, mut options) = match chart.version_and_digest() {
        (_, Some(digest)) => (format!("@{digest}"), Vec::new()),
        (range, None) if range.is_empty() || Constraints::parse(range).is_some() => {
            (String::new(), version_option(range))
        }
        _ => return Err("helm pulls no tag but a version; give the digest too".into()),
    };
    let reference = format!("{address}/{}{suffix}", chart.name);
    match pull(job, helm(job), &options, &reference) {
        // As Docker does, for a registry on this machine.
        Err(cause) if url.is_loopback() && cause.contains("HTTP response to HTTPS client") => {
            options.push("--plain-http".into());
            pull(job, helm(job), &options, &reference)
        }
        outcome => outcome,
    }
}
