//! Runs the built program in a folder of its own, as a user would.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// Every test sets it, so that none sees the cache of whoever runs it.
pub const CACHE: &str = "KUBESEER_CACHE_DIR";

pub struct Project {
    folder: TempDir,
}

pub struct Run {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn new() -> Self {
        Self { folder: TempDir::new().expect("a temporary folder") }
    }

    pub fn with(files: &[(&str, &str)]) -> Self {
        let project = Self::new();
        files.iter().for_each(|(name, text)| project.write(name, text));
        project
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().expect("a parent folder")).expect("a writable folder");
        fs::write(path, content).expect("a writable file");
    }

    pub fn command(&self, arguments: &[&str]) -> Command {
        command_in(self.path(), arguments)
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(arguments), "")
    }

    /// The diagnostics of `check --format json ARGUMENTS`.
    pub fn diagnostics(&self, arguments: &[&str]) -> Vec<Value> {
        self.run(&[&["check", "--format", "json"], arguments].concat()).diagnostics()
    }

    /// Each diagnostic as `severity rule file:line`.
    pub fn findings(&self, arguments: &[&str]) -> Vec<String> {
        self.diagnostics(arguments).iter().map(describe).collect()
    }
}

pub fn command_in(folder: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kubeseer"));
    command.current_dir(folder).args(arguments).env(CACHE, folder.join(".no-cache"));
    command
}

impl Run {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = piped.spawn().expect("the program starts");
        child.stdin.take().expect("a pipe").write_all(stdin.as_bytes()).expect("the program reads its input");
        let output = child.wait_with_output().expect("the program ends");
        let text = |bytes| String::from_utf8(bytes).expect("output in UTF-8");
        Self {
            status: output.status.code().expect("no signal"),
            stdout: text(output.stdout),
            stderr: text(output.stderr),
        }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("no JSON (status {}): {}", self.status, self.stderr))
    }

    pub fn diagnostics(&self) -> Vec<Value> {
        self.json()["diagnostics"].as_array().expect("a list of diagnostics").clone()
    }
}

pub fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

pub fn describe(diagnostic: &Value) -> String {
    let place = &diagnostic["location"];
    format!("{} {} {}:{}", text(diagnostic, "severity"), text(diagnostic, "rule"), text(place, "file"), place["line"])
}
