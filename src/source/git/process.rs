//! Runs git. No command here starts a hook, a pager or a connection. Like `git status`, some run the filters that the
//! user's own git configuration sets up.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::{Mutex, OnceLock, PoisonError};

use foldhash::HashSet;

use crate::source::filesystem::read_within_limit;

/// Git sets these for a hook, and they hold for the outer repository alone.
const OF_OUTER_REPOSITORY: [&str; 4] = ["GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE", "GIT_COMMON_DIR"];
/// With one of these, a file on the disk may differ from its blob.
const CONVERTING_ATTRIBUTES: [&str; 5] = ["filter", "text", "eol", "ident", "working-tree-encoding"];

#[derive(Clone)]
pub struct Git {
    pub folder: PathBuf,
    is_submodule: bool,
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned(), is_submodule: false }
    }

    pub fn of_submodule(&self, folder: &Path) -> Self {
        Self { folder: folder.to_owned(), is_submodule: true }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // A file monitor is a program that the repository's configuration names. A partial clone fetches by itself.
        command.args(["--no-pager", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never"]).args(arguments);
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")]);
        command.envs([("GIT_LFS_SKIP_SMUDGE", "1"), ("LANGUAGE", "en")]);
        for name in OF_OUTER_REPOSITORY.iter().filter(|_| self.is_submodule) {
            command.env_remove(name);
        }
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    pub fn output(&self, arguments: &[&str]) -> Result<Vec<u8>, String> {
        let output = self.command(arguments).output().map_err(not_started)?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let complaint = String::from_utf8_lossy(&output.stderr).split_whitespace().collect::<Vec<_>>().join(" ");
        Err(format!("git says: {}", complaint.trim_start_matches("fatal: ")))
    }

    pub fn line(&self, arguments: &[&str]) -> Result<String, String> {
        Ok(String::from_utf8_lossy(&self.output(arguments)?).trim_end().to_owned())
    }

    /// The absolute form of each path in a list that `-z` separates.
    pub fn paths(&self, arguments: &[&str]) -> Result<Vec<PathBuf>, String> {
        let output = self.output(arguments)?;
        let names = output.split(|&byte| byte == 0).filter(|name| !name.is_empty());
        Ok(names.map(|name| self.folder.join(os_string(name))).collect())
    }

    /// Those of these objects that the clone does not have.
    pub fn lacking<'a>(&self, ids: impl Iterator<Item = &'a str>) -> Result<HashSet<String>, String> {
        let mut ids = ids.peekable();
        if ids.peek().is_none() {
            return Ok(HashSet::default());
        }
        let mut batch = Batch::start(self, &["cat-file", "--batch-check"]).map_err(not_started)?;
        Ok(ids.filter(|id| batch.size_of(id).is_none()).map(str::to_owned).collect())
    }
}

fn not_started(error: io::Error) -> String {
    format!("git cannot be started: {error}")
}

pub fn os_string(bytes: &[u8]) -> OsString {
    #[cfg(unix)]
    return std::os::unix::ffi::OsStringExt::from_vec(bytes.to_vec());
    #[cfg(not(unix))]
    return String::from_utf8_lossy(bytes).into_owned().into();
}

/// The blobs of one repository. Its programs start on first use.
pub struct Objects {
    git: Git,
    blobs: OnceLock<Option<Mutex<Batch>>>,
    attributes: OnceLock<Option<Mutex<Batch>>>,
    converts_all_line_ends: OnceLock<bool>,
}

impl Objects {
    pub fn new(git: Git) -> Self {
        Self { git, blobs: OnceLock::new(), attributes: OnceLock::new(), converts_all_line_ends: OnceLock::new() }
    }

    /// `None` when git does not have the object.
    pub fn read(&self, id: &str) -> Option<io::Result<Vec<u8>>> {
        let start = || Batch::start(&self.git, &["cat-file", "--batch"]).ok().map(Mutex::new);
        let mut batch = self.blobs.get_or_init(start).as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        let size = batch.size_of(id)?;
        let mut rest = batch.answers.by_ref().take(size + "\n".len() as u64);
        let content = read_within_limit(rest.by_ref().take(size), size);
        io::copy(&mut rest, &mut io::sink()).ok()?;
        (rest.limit() == 0).then_some(content)
    }

    /// The bytes that `git checkout` would write to `path`.
    pub fn read_as_checked_out(&self, id: &str, path: &Path) -> Option<io::Result<Vec<u8>>> {
        let blob = self.read(id)?;
        let name = path.strip_prefix(&self.git.folder).ok().and_then(Path::to_str);
        let Some(name) = name.filter(|name| blob.is_ok() && self.may_convert(name)) else { return Some(blob) };
        // In a batch, git gives the size that a file had before its filter.
        let converted = self.git.output(&["cat-file", "--filters", &format!("--path={name}"), id]);
        Some(converted.map_err(io::Error::other))
    }

    fn may_convert(&self, name: &str) -> bool {
        let is_autocrlf = || self.git.line(&["config", "--type=bool", "core.autocrlf"]).is_ok_and(|set| set == "true");
        *self.converts_all_line_ends.get_or_init(is_autocrlf) || self.has_converting_attribute(name).unwrap_or(true)
    }

    fn has_converting_attribute(&self, name: &str) -> Option<bool> {
        let arguments = [&["check-attr", "--stdin", "-z"], &CONVERTING_ATTRIBUTES[..]].concat();
        let start = || Batch::start(&self.git, &arguments).ok().map(Mutex::new);
        let mut batch = self.attributes.get_or_init(start).as_ref()?.lock().unwrap_or_else(PoisonError::into_inner);
        batch.ask(&format!("{name}\0"))?;
        // Each answer is the path, the attribute and its value.
        let words = batch.answers.by_ref().split(0).take(3 * CONVERTING_ATTRIBUTES.len());
        let words: Vec<Vec<u8>> = words.collect::<Result<_, _>>().ok()?;
        Some(words.iter().skip(2).step_by(3).any(|value| value != b"unspecified" && value != b"unset"))
    }
}

/// A git command that answers one question after another.
struct Batch {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Batch {
    fn start(git: &Git, arguments: &[&str]) -> io::Result<Self> {
        let mut command = git.command(arguments);
        command.env("GIT_FLUSH", "1").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn()?;
        let answers = BufReader::new(child.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        Ok(Self { child, answers })
    }

    fn ask(&mut self, question: &str) -> Option<()> {
        self.child.stdin.as_ref()?.write_all(question.as_bytes()).ok()
    }

    fn size_of(&mut self, id: &str) -> Option<u64> {
        self.ask(&format!("{id}\n"))?;
        let mut header = String::new();
        self.answers.read_line(&mut header).ok()?;
        header.split_whitespace().nth(2)?.parse().ok()
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
