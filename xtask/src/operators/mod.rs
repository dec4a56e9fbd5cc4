//! Writes `src/schema/catalog/operators.txt` from the packages that `sources.tsv` beside it lists.
//! Their source is read as text, and never built or run.

mod emit;
mod from_kopium;
mod from_typescript;
mod model;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

const CRATE_PREFIX: &str = "kcr_";

pub fn run() -> Result<ExitCode> {
    write(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../src/schema/catalog"))?;
    Ok(ExitCode::SUCCESS)
}

pub fn write(folder: &Path) -> Result<()> {
    let sources = fs::read_to_string(folder.join("sources.tsv"))?;
    let mut packages = Vec::new();
    for line in sources.lines().skip(1) {
        let mut columns = line.split('\t');
        packages.push(columns.next().zip(columns.next()).with_context(|| format!("no version in `{line}`"))?);
    }
    let (crates, npm_packages): (Vec<_>, Vec<_>) =
        packages.into_iter().partition(|(name, _)| name.starts_with(CRATE_PREFIX));
    let mut kinds = Vec::new();
    for root in download_crates(&crates)? {
        for file in files_below(&root.join("src"), ".rs")? {
            let kind = from_kopium::read(&fs::read_to_string(&file)?);
            kinds.extend(kind.with_context(|| format!("reading {}", file.display()))?);
        }
    }
    for (name, version) in npm_packages {
        let scratch = tempfile::tempdir()?;
        let archive = output_of(Command::new("npm").args(["pack", &format!("{name}@{version}")]), scratch.path())?;
        output_of(Command::new("tar").args(["xzf", archive.trim()]), scratch.path())?;
        let files = files_below(scratch.path(), ".d.ts")?;
        let texts = files.iter().map(fs::read_to_string).collect::<Result<Vec<_>, _>>()?;
        kinds.extend(from_typescript::read(&texts.join("\n")));
    }
    eprintln!("{} schemas", kinds.len());
    Ok(fs::write(folder.join("operators.txt"), emit::catalog(&kinds)?)?)
}

/// The folder of each crate's source.
fn download_crates(crates: &[(&str, &str)]) -> Result<Vec<PathBuf>> {
    let scratch = tempfile::tempdir()?;
    let mut manifest = String::from("[package]\nname = \"sources\"\nedition = \"2024\"\n[lib]\npath = \"lib.rs\"\n");
    manifest += "[workspace]\n[dependencies]\n";
    manifest.extend(crates.iter().map(|(name, version)| format!("{name} = \"={version}\"\n")));
    fs::write(scratch.path().join("Cargo.toml"), manifest)?;
    let metadata = output_of(Command::new(env!("CARGO")).args(["metadata", "--format-version=1"]), scratch.path())?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut folders = Vec::new();
    for (name, _) in crates {
        let package = metadata["packages"].as_array().into_iter().flatten().find(|package| package["name"] == *name);
        let manifest = package.and_then(|package| package["manifest_path"].as_str());
        folders.push(Path::new(manifest.with_context(|| format!("cargo did not fetch {name}"))?).with_file_name(""));
    }
    Ok(folders)
}

fn output_of(command: &mut Command, folder: &Path) -> Result<String> {
    let output = command.current_dir(folder).output().with_context(|| format!("starting {command:?}"))?;
    ensure!(output.status.success(), "{command:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}

fn files_below(folder: &Path, ending: &str) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files.extend(files_below(&path, ending)?);
        } else if path.to_string_lossy().ends_with(ending) {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
