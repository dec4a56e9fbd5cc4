//! Holds kubeseer's Helm, and the answers that its tests expect, against the real program.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result};
use serde::Deserialize;
use serde_json::Value;

use crate::kubeseer::Kubeseer;

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../testdata/helm");
const SETTING: [&str; 4] = ["--namespace", "shop", "--kube-version", "1.34.0"];
const HOLDER: &str = "kind: ConfigMap\ndata:\n  text: {{ include \"language/templates/_case.tpl\" . | toJson }}\n";

#[derive(clap::Args)]
pub struct HelmArgs {
    /// Charts whose output is the same in every run [default: those of testdata/helm/charts]
    charts: Vec<PathBuf>,

    #[command(flatten)]
    kubeseer: Kubeseer,
}

pub fn run(args: &HelmArgs) -> Result<ExitCode> {
    let (mut compared, mut differing) = (0, 0);
    let mut compare = |subject: &str, real: &Value, ours: &Value| {
        compared += 1;
        if real != ours {
            differing += 1;
            println!("{subject}\n  helm:     {real}\n  kubeseer: {ours}");
        }
    };
    let chart = tempfile::tempdir()?;
    copy(&Path::new(DATA).join("language"), chart.path())?;
    fs::write(chart.path().join("templates/holder.yaml"), HOLDER)?;
    let table = fs::read_to_string(Path::new(DATA).join("expressions.txt"))?;
    for (template, answer) in table.split("\n\n").filter_map(|case| case.split_once("\n=> ")) {
        fs::write(chart.path().join("templates/_case.tpl"), template)?;
        compare(template, &helm(chart.path(), None)?[0]["data"]["text"], &serde_json::from_str(answer)?);
    }
    let charts = if args.charts.is_empty() { entries(&Path::new(DATA).join("charts")) } else { args.charts.clone() };
    for chart in &charts {
        for values in std::iter::once(None).chain(entries(&chart.join("ci")).into_iter().map(Some)) {
            let mut render = Command::new(args.kubeseer.binary()?);
            render.args(["render", "--no-config", "--release", "demo"]);
            let ours = objects(&mut render, chart, values.as_deref())?;
            compare(&values.as_ref().unwrap_or(chart).to_string_lossy(), &helm(chart, values.as_deref())?, &ours);
        }
    }
    println!("{} of {compared} agree with helm", compared - differing);
    Ok(if differing == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn helm(chart: &Path, values: Option<&Path>) -> Result<Value> {
    objects(Command::new("helm").args(["template", "demo", "--include-crds", "--skip-tests"]), chart, values)
}

/// Null if the program fails.
fn objects(command: &mut Command, chart: &Path, values: Option<&Path>) -> Result<Value> {
    command.args(SETTING).arg(chart).args(values.into_iter().flat_map(|path| [Path::new("--values"), path]));
    let output = command.output().with_context(|| format!("cannot start {}", command.get_program().display()))?;
    if !output.status.success() {
        return Ok(Value::Null);
    }
    let documents = serde_yaml::Deserializer::from_slice(&output.stdout).map(Value::deserialize);
    let mut objects: Vec<Value> = documents.collect::<Result<_, _>>()?;
    objects.retain(Value::is_object);
    objects.sort_by_key(|object| (object["kind"].to_string(), object["metadata"]["name"].to_string()));
    Ok(objects.into())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub fn copy(from: &Path, to: &Path) -> Result<()> {
    fs::create_dir_all(to)?;
    for path in entries(from) {
        let target = to.join(path.strip_prefix(from)?);
        if path.is_dir() {
            copy(&path, &target)?;
        } else {
            fs::copy(&path, &target)?;
        }
    }
    Ok(())
}
