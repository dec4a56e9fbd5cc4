//! Holds the answers that kubeseer's tests expect of helmfile against the real program.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::helm::copy;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/helmfile");

pub fn run() -> Result<ExitCode> {
    let (mut compared, mut differing) = (0, 0);
    for case in fs::read_to_string(Path::new(DATA).join("cases.txt"))?.split("#case ").skip(1) {
        let (case, answer) = case.split_once("#gives ").context("a case has no answer")?;
        let (title, files) = case.split_once('\n').context("a case has no files")?;
        let folder = tempfile::tempdir()?;
        copy(&Path::new(DATA).join("chart"), &folder.path().join("chart"))?;
        for (name, text) in files.split("#file ").filter_map(|file| file.split_once('\n')) {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            fs::write(path, text)?;
        }
        let real = helmfile(folder.path(), title.split_once(" @").map_or("default", |(_, environment)| environment))?;
        compared += 1;
        if real != serde_json::from_str::<Value>(answer)? {
            differing += 1;
            println!("{title}\n  helmfile: {real}\n  recorded: {}", answer.trim());
        }
    }
    println!("{} of {compared} agree with helmfile", compared - differing);
    Ok(if differing == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// The data of each ConfigMap, by namespace and name. Null if the program fails.
fn helmfile(folder: &Path, environment: &str) -> Result<Value> {
    let mut command = Command::new("helmfile");
    command.args(["--quiet", "--environment", environment, "template", "--skip-deps"]).current_dir(folder);
    let output = command.env("HELMFILE_UPGRADE_NOTICE_DISABLED", "1").output().context("cannot start helmfile")?;
    if !output.status.success() {
        return Ok(Value::Null);
    }
    let mut all = Map::new();
    for document in serde_yaml::Deserializer::from_slice(&output.stdout) {
        let object = Value::deserialize(document)?;
        let Some(mut data) = object["data"].as_object().cloned() else { continue };
        for value in data.values_mut() {
            *value = serde_json::from_str(value.as_str().unwrap_or_default())?;
        }
        let name = ["namespace", "name"].map(|field| object["metadata"][field].as_str().unwrap_or_default());
        all.insert(name.join("/"), data.into());
    }
    Ok(all.into())
}
