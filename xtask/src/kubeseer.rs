//! Runs the built kubeseer binary. Not linking the library keeps this crate quick to build.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

#[derive(clap::Args)]
pub struct Kubeseer {
    /// The kubeseer binary to test [default: the one beside this program]
    #[arg(long = "kubeseer", value_name = "PATH")]
    binary: Option<PathBuf>,
}

impl Kubeseer {
    /// Runs `kubeseer check --format json ARGS` in `folder` and returns the diagnostics.
    pub fn check(&self, folder: &Path, args: &[&str]) -> Result<Vec<Value>> {
        let binary = self.binary()?;
        let output = Command::new(&binary)
            .args(["check", "--format", "json"])
            .args(args)
            .current_dir(folder)
            .output()
            .with_context(|| format!("cannot start {}; run `cargo build` first", binary.display()))?;
        let complaint = String::from_utf8_lossy(&output.stderr);
        ensure!(matches!(output.status.code(), Some(0 | 1)), "kubeseer could not run: {complaint}");
        let mut report: Value = serde_json::from_slice(&output.stdout).context("kubeseer's report is no JSON")?;
        Ok(serde_json::from_value(report["diagnostics"].take())?)
    }

    pub fn binary(&self) -> Result<PathBuf> {
        Ok(match &self.binary {
            Some(path) => std::path::absolute(path)?,
            None => env::current_exe()?.with_file_name(format!("kubeseer{}", env::consts::EXE_SUFFIX)),
        })
    }
}
