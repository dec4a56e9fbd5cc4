//! One download: a draft folder, and the programs that work in it.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use tempfile::TempDir;

use super::Terms;
use super::store::{Store, cannot_write};
use crate::source::{Disk, FileSystem, interruption};
use crate::support::limits;

const TICK: Duration = Duration::from_millis(10);
const TICKS_BETWEEN_WEIGHINGS: u32 = 25;
const LONGEST_COMPLAINT: u64 = 64 << 10;

/// All that a program gets of the environment under `--public`.
const HARMLESS_VARIABLES: [&str; 8] = [
    "PATH",
    "SYSTEMROOT",
    "HTTPS_PROXY",
    "https_proxy",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
];
/// Helm has no switch against a redirect to plain HTTP, so that is sent to a proxy which cannot exist.
const NO_PLAIN_HTTP: &str = "http://plain-http-is-refused.invalid";

pub struct Job<'a> {
    pub store: &'a Store,
    pub terms: Terms,
    draft: TempDir,
    start: Instant,
}

impl<'a> Job<'a> {
    pub fn new(store: &'a Store, terms: Terms) -> Result<Self, String> {
        Ok(Self { store, terms, draft: store.draft()?, start: Instant::now() })
    }

    /// In the draft.
    pub fn path(&self, name: &str) -> PathBuf {
        self.draft.path().join(name)
    }

    /// A new folder in the draft.
    pub fn folder(&self, name: &str) -> Result<PathBuf, String> {
        fs::create_dir_all(self.path(name)).map(|()| self.path(name)).map_err(cannot_write)
    }

    /// It starts in the draft, so that no file of the project can pass for a chart, a program or a configuration.
    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.draft.path());
        if self.terms.is_public {
            command.env_clear();
            command.envs(HARMLESS_VARIABLES.iter().filter_map(|name| Some((name, env::var_os(name)?))));
            command.envs(["HOME", "USERPROFILE", "APPDATA", "TEMP"].map(|name| (name, self.draft.path())));
            command.envs([("GIT_CONFIG_NOSYSTEM", "1"), ("http_proxy", NO_PLAIN_HTTP)]);
        }
        command
    }

    /// Gives what it prints.
    pub fn run(&self, command: &mut Command) -> Result<Vec<u8>, String> {
        let program = command.get_program().to_string_lossy().into_owned();
        let [output, complaints] = ["output", "complaints"].map(|name| self.path(name));
        command.stdin(Stdio::null()).stdout(File::create(&output).map_err(cannot_write)?);
        command.stderr(File::create(&complaints).map_err(cannot_write)?);
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        self.check_limits(false)?;
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!("it takes `{program}`, which is not on the PATH"),
            _ => format!("`{program}` cannot be started: {error}"),
        })?;
        if self.wait_for(&mut child).inspect_err(|_| end(&mut child))? {
            return Disk.read(&output).map_err(|error| format!("the output of `{program}` cannot be read: {error}"));
        }
        let mut text = Vec::new();
        let _ = File::open(&complaints).and_then(|file| file.take(LONGEST_COMPLAINT).read_to_end(&mut text));
        Err(format!("{program} says: {}", gist(&String::from_utf8_lossy(&text))))
    }

    /// Whether it succeeded.
    fn wait_for(&self, child: &mut Child) -> Result<bool, String> {
        let mut ticks = 0;
        loop {
            if let Some(status) = child.try_wait().map_err(|error| error.to_string())? {
                return Ok(status.success());
            }
            ticks += 1;
            self.check_limits(ticks % TICKS_BETWEEN_WEIGHINGS == 0)?;
            thread::sleep(TICK);
        }
    }

    fn check_limits(&self, weighs: bool) -> Result<(), String> {
        if interruption::is_pending() {
            Err("the run was interrupted".into())
        } else if self.start.elapsed() > self.terms.timeout {
            Err(format!("it takes longer than {} s; see --timeout", self.terms.timeout.as_secs()))
        } else if weighs && bytes_below(self.draft.path()) > limits::FETCHED_BYTES {
            Err(format!("it is larger than the limit of {} MiB", limits::FETCHED_BYTES >> 20))
        } else {
            Ok(())
        }
    }
}

/// With the helpers that it has started, which would go on writing.
fn end(child: &mut Child) {
    if cfg!(unix) {
        let script = format!("kill -s KILL -- -{}", child.id());
        let _ = Command::new("/bin/sh").args(["-c", &script]).stderr(Stdio::null()).status();
    }
    let _ = child.kill();
    let _ = child.wait();
}

fn bytes_below(top: &Path) -> u64 {
    let (mut waiting, mut bytes) = (vec![top.to_owned()], 0);
    while let Some(folder) = waiting.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            match entry.metadata() {
                Ok(metadata) if metadata.is_dir() => waiting.push(entry.path()),
                Ok(metadata) => bytes += metadata.len(),
                Err(_) => {}
            }
        }
    }
    bytes
}

/// On one line, without the words that only say that it is an error.
fn gist(complaints: &str) -> String {
    let is_aside = |line: &str| line.starts_with("hint:") || line.starts_with("level=WARN");
    let lines = complaints.lines().map(str::trim).filter(|line| !line.is_empty() && !is_aside(line));
    let bare = |line| {
        ["fatal: ", "Error: ", "error: ", "curl: "].iter().fold(line, |line: &str, word| line.trim_start_matches(word))
    };
    let text = lines.map(bare).collect::<Vec<_>>().join(" ");
    if text.is_empty() { "nothing, and fails".into() } else { text }
}
