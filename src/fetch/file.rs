//! One file of a web server, through `curl`.

use std::path::Path;

use super::job::Job;
use super::{git, screen, store};
use crate::render::Remote;
use crate::render::fetched::{Answer, digest};
use crate::render::kustomize::Address;
use crate::source::{Disk, FileSystem};
use crate::support::limits;

/// An address that gives no file may name a folder of a repository, as it would for Kustomize.
pub fn download(job: &Job, url: &str) -> Result<(Answer, String), String> {
    let path = screen::url(url, &["https", "http"], job.terms)?.path.split('?').next().unwrap_or_default();
    let is_pinned = screen::names_a_release(path) || path.split('/').any(screen::is_commit);
    as_file(job, url, is_pinned).or_else(|cause| match Address::of_resource(url).repository {
        Some((Remote::Git { url, revision }, _)) => {
            git::download(job, &url, &revision).map_err(|of_git| format!("{cause}; {of_git}"))
        }
        _ => Err(cause),
    })
}

fn as_file(job: &Job, url: &str, is_pinned: bool) -> Result<(Answer, String), String> {
    let protocols = if url.starts_with("https:") { "=https" } else { "=https,http" };
    let mut curl = job.command("curl");
    // It must come first, and keeps the user's .curlrc from changing what is written where.
    curl.arg("--disable").args(["--silent", "--show-error", "--fail", "--location", "--globoff"]);
    curl.args(["--proto", protocols, "--proto-redir", protocols, "--max-filesize", &limits::FILE_BYTES.to_string()]);
    job.run(curl.args(["--output", "file", "--url", url]))?;
    let bytes = Disk.read(&job.path("file")).map_err(|error| error.to_string())?;
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(256)]).trim_start().to_ascii_lowercase();
    if (start.starts_with("<!doctype html") || start.starts_with("<html")) && !url.ends_with(".html") {
        return Err("the server gives a web page".into());
    }
    let content = Path::new("files").join(digest(&bytes)).join(store::label(url));
    job.store.keep(&job.path("file"), &content)?;
    Ok((Answer { content, is_pinned }, String::new()))
}
