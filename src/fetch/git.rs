//! The files of one commit of a repository, through `git`. No hook, filter or submodule of it is run or fetched.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::job::Job;
use super::screen::{self, is_commit, is_word};
use super::store::{self, cannot_write};
use crate::render::fetched::{Answer, digest};
use crate::render::template::{Constraints, Version};
use crate::support::limits;

const SCHEMES: [&str; 4] = ["https", "http", "ssh", "git"];
/// A hook that calls kubeseer has these set for the user's own repository.
const OF_OUTER_REPOSITORY: [&str; 6] = [
    "GIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_COMMON_DIR",
    "GIT_OBJECT_DIRECTORY",
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_NAMESPACE",
];
/// They win over the repository's own, which could pick a filter of the user's and so run a program.
const ATTRIBUTES: &str = "* -filter -text -eol -ident -working-tree-encoding\n";
const SHORT_ID: usize = 10;

struct Target {
    /// What to ask the server for.
    name: String,
    /// It may be abbreviated.
    commit: String,
    is_pinned: bool,
}

pub fn download(job: &Job, url: &str, revision: &str) -> Result<(Answer, String), String> {
    screen::url(url, &SCHEMES, job.terms)?;
    screen::filled_in(revision)?;
    job.run(git(job).args(["init", "--quiet", "--bare", "--template="]))?;
    let target = resolve(job, url, revision)?;
    let mut commit = target.commit.clone();
    if !job.store.has(&place(url, &commit)) {
        commit = receive(job, url, &target)?;
        let files = check_out(job, &commit)?;
        job.store.keep(&files, &place(url, &commit))?;
    }
    let tag = target.name.strip_prefix("refs/tags/");
    let version = tag.map_or_else(|| commit.chars().take(SHORT_ID).collect(), str::to_owned);
    Ok((Answer { content: place(url, &commit), is_pinned: target.is_pinned }, version))
}

fn place(url: &str, commit: &str) -> PathBuf {
    Path::new("git").join(format!("{}-{}", store::label(url), digest(format!("{url}\0{commit}").as_bytes())))
}

fn git(job: &Job) -> Command {
    let mut git = job.command("git");
    for name in OF_OUTER_REPOSITORY {
        git.env_remove(name);
    }
    let protocols = if job.terms.is_public { "https".into() } else { SCHEMES.join(":") };
    git.env("GIT_DIR", job.path("repository")).env("GIT_ALLOW_PROTOCOL", protocols).env("LANGUAGE", "en");
    // Nobody may be there to answer a prompt, and eight at once could not be told apart.
    git.envs([("GIT_TERMINAL_PROMPT", "0"), ("SSH_ASKPASS", "false"), ("SSH_ASKPASS_REQUIRE", "force")]);
    git.env("GCM_INTERACTIVE", "never");
    // A relative path would be one in the checkout.
    git.arg("-c").arg(format!("core.hooksPath={}", job.path("no-hooks").display()));
    for setting in ["core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"] {
        git.args(["-c", setting]);
    }
    git
}

fn resolve(job: &Job, url: &str, revision: &str) -> Result<Target, String> {
    let by_id = || Target { name: revision.into(), commit: revision.to_ascii_lowercase(), is_pinned: true };
    if is_commit(revision) {
        return Ok(by_id());
    }
    let revision = if revision.is_empty() { "HEAD" } else { revision };
    let mut list = git(job);
    list.arg("ls-remote");
    if revision != "HEAD" && !revision.starts_with("refs/") {
        list.args(["--heads", "--tags"]);
    }
    let listing = String::from_utf8_lossy(&job.run(list.args(["--", url]))?).into_owned();
    // The server's names are no more to be trusted than the files'.
    let references = listing.lines().filter_map(|line| line.split_once('\t'));
    let references = references.filter(|(id, name)| is_commit(id) && is_word(name.trim_end_matches("^{}"), "-._/+@"));
    // The commit of an annotated tag follows the tag.
    let references: Vec<_> = references.map(|(id, name)| (id, name.trim_end_matches("^{}"))).collect();
    let named = |wanted: String| references.iter().rfind(|(_, name)| *name == wanted);
    let exact = ["", "refs/tags/", "refs/heads/"].iter().find_map(|prefix| named(format!("{prefix}{revision}")));
    if let Some((commit, name)) = exact {
        let is_pinned = name.starts_with("refs/tags/") && screen::names_a_release(name);
        return Ok(Target { name: (*name).into(), commit: (*commit).into(), is_pinned });
    }
    if revision.len() >= 7 && revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Ok(by_id());
    }
    let range = Constraints::parse(revision);
    let tags = references.iter().filter_map(|tag| Some((Version::parse(tag.1.strip_prefix("refs/tags/")?)?, tag)));
    let allowed = tags.filter(|(version, _)| range.as_ref().is_some_and(|range| range.allow(version)));
    match allowed.max_by(|(left, _), (right, _)| left.compare(right)) {
        Some((_, (commit, name))) => Ok(Target { name: (*name).into(), commit: (*commit).into(), is_pinned: false }),
        None => Err("the repository has no such branch or tag".into()),
    }
}

/// Gives the commit's full id.
fn receive(job: &Job, url: &str, target: &Target) -> Result<String, String> {
    let fetch = |depth: &[&str], names: &[&str]| {
        let options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
        job.run(git(job).args(options).args(depth).args(["--", url]).args(names))
    };
    let everything = || fetch(&[], &["+refs/heads/*:refs/heads/*", "+refs/tags/*:refs/tags/*"]);
    let is_unsupported = |cause: &str| ["shallow", "unadvertised"].iter().any(|word| cause.contains(word));
    let received = match is_commit(&target.commit).then(|| fetch(&["--depth=1"], &[&target.name])) {
        Some(Ok(_)) => "FETCH_HEAD",
        Some(Err(cause)) if !is_unsupported(&cause) => return Err(cause),
        _ => everything().map(|_| &target.commit)?,
    };
    let id = job.run(git(job).args(["rev-parse", "--verify", "--quiet", &format!("{received}^{{commit}}")]));
    let id = String::from_utf8_lossy(&id.unwrap_or_default()).trim().to_owned();
    if is_commit(&id) { Ok(id) } else { Err("the repository has no such commit".into()) }
}

fn check_out(job: &Job, commit: &str) -> Result<PathBuf, String> {
    // A few objects can stand for any number of files, so they are counted before one is written.
    let listing = job.run(git(job).args(["ls-tree", "-r", "-t", "-l", commit]))?;
    let listing = String::from_utf8_lossy(&listing);
    let size = |line: &str| line.split_whitespace().nth(3).and_then(|size| size.parse::<u64>().ok()).unwrap_or(0);
    let bytes = listing.lines().map(size).fold(0, u64::saturating_add);
    if listing.lines().count() > limits::FETCHED_FILES || bytes > limits::FETCHED_BYTES {
        let (files, mebibytes) = (limits::FETCHED_FILES, limits::FETCHED_BYTES >> 20);
        return Err(format!("it holds more than the limit of {files} files or {mebibytes} MiB"));
    }
    fs::write(job.folder("repository/info")?.join("attributes"), ATTRIBUTES).map_err(cannot_write)?;
    let files = job.folder("files")?;
    let options = ["read-tree", "--reset", "-u", "--no-recurse-submodules", "--no-sparse-checkout", commit];
    job.run(git(job).env("GIT_WORK_TREE", &files).args(["-c", "core.bare=false"]).args(options))?;
    Ok(files)
}
