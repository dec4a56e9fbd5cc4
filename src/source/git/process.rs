//! Runs git's plumbing commands, none of which starts a hook, a filter, a pager or a connection.

use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};

use crate::source::filesystem::read_within_limit;

pub struct Git {
    pub folder: PathBuf,
}

impl Git {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.to_owned() }
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new("git");
        // A file monitor is a program that the repository's configuration names. A partial clone fetches by itself.
        command.args(["--no-pager", "-c", "core.fsmonitor=false", "-c", "protocol.allow=never"]).args(arguments);
        command.envs([("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", ""), ("GIT_OPTIONAL_LOCKS", "0")]);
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

    pub fn blobs(&self) -> Result<Blobs, String> {
        let mut command = self.command(&["cat-file", "--batch"]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut child = command.spawn().map_err(not_started)?;
        let answers = BufReader::new(child.stdout.take().ok_or("git has no output")?);
        Ok(Blobs { child, answers })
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

/// One `git cat-file --batch`.
pub struct Blobs {
    child: Child,
    answers: BufReader<ChildStdout>,
}

impl Blobs {
    /// `None` when git does not have the object.
    pub fn read(&mut self, id: &str) -> Option<io::Result<Vec<u8>>> {
        self.child.stdin.as_ref()?.write_all(format!("{id}\n").as_bytes()).ok()?;
        let mut header = String::new();
        self.answers.read_line(&mut header).ok()?;
        let size: u64 = header.split_whitespace().nth(2)?.parse().ok()?;
        let mut rest = self.answers.by_ref().take(size + "\n".len() as u64);
        let content = read_within_limit(rest.by_ref().take(size), size);
        io::copy(&mut rest, &mut io::sink()).ok()?;
        (rest.limit() == 0).then_some(content)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        let _ = self.child.wait();
    }
}
