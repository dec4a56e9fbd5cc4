//! Times the way from an edit to its findings, beside a cold `check`: `cargo bench --bench editor [-- FOLDER FILE]`.
//!
//! With no arguments it takes a hundred generated charts. FILE is a path within FOLDER, and is never written.

use std::error::Error;
use std::fs;
use std::io::BufReader;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

const SERVICE: &str = include_str!("service.yaml");
const HELPERS: &str = "{{- define \"name\" }}{{ .Values.name | default .Chart.Name | trunc 63 }}{{ end }}\n";
const CHARTS: usize = 100;
const RUNS: usize = 21;

fn write_charts(folder: &Path) -> std::io::Result<()> {
    let template = SERVICE.replace("APP", "{{ include \"name\" . }}").replace("TEAM", "{{ tpl .Values.team . }}");
    for index in 0..CHARTS {
        let chart = folder.join(format!("api-{index}"));
        fs::create_dir_all(chart.join("templates"))?;
        fs::write(chart.join("Chart.yaml"), format!("apiVersion: v2\nname: api-{index}\nversion: 1.0.0\n"))?;
        fs::write(chart.join("values.yaml"), format!("name: ''\nteam: team-{index}\n"))?;
        fs::write(chart.join("templates/_helpers.tpl"), HELPERS)?;
        fs::write(chart.join("templates/all.yaml"), &template)?;
    }
    Ok(())
}

fn median(mut numbers: Vec<f64>) -> f64 {
    numbers.sort_by(f64::total_cmp);
    numbers[numbers.len() / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).filter(|argument| argument != "--bench").collect();
    let generated = tempfile::tempdir()?;
    let (folder, name) = match arguments.as_slice() {
        [folder, name] => (fs::canonicalize(folder)?, name.as_str()),
        _ => write_charts(generated.path()).map(|()| (generated.path().to_owned(), "api-0/values.yaml"))?,
    };
    let (text, uri) = (fs::read_to_string(folder.join(name))?, format!("file://{}", folder.join(name).display()));
    let kubeseer = |subcommand: &str| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kubeseer"));
        command.arg(subcommand).current_dir(&folder);
        command
    };
    let mut server = kubeseer("lsp").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    let mut input = server.stdin.take().ok_or("no pipe")?;
    let mut output = BufReader::new(server.stdout.take().ok_or("no pipe")?);
    let root = json!({"rootUri": format!("file://{}", folder.display())});
    Message::from(Request::new(0.into(), "initialize".into(), root)).write(&mut input)?;
    let mut time_edit = |method: &str, params: Value| -> Result<f64, Box<dyn Error>> {
        let (start, version) = (Instant::now(), params["textDocument"]["version"].clone());
        Message::from(Notification { method: format!("textDocument/{method}"), params }).write(&mut input)?;
        // The findings of the edited file come last.
        while json!(Message::read(&mut output)?.ok_or("the server ended")?)["params"]["version"] != version {}
        Ok(start.elapsed().as_secs_f64() * 1000.0)
    };

    let first = time_edit("didOpen", json!({"textDocument": {"uri": uri, "version": 0, "text": text}}))?;
    let (mut edits, mut checks) = (Vec::new(), Vec::new());
    for version in 1..=RUNS {
        let start = Instant::now();
        if !kubeseer("check")
            .args(["--format", "concise", "--fail-on", "never"])
            .stdout(Stdio::null())
            .status()?
            .success()
        {
            return Err("the folder cannot be checked".into());
        }
        checks.push(start.elapsed().as_secs_f64() * 1000.0);
        let changes = json!([{"text": format!("{}{text}", "\n".repeat(version))}]);
        let params = json!({"textDocument": {"uri": uri, "version": version}, "contentChanges": changes});
        edits.push(time_edit("didChange", params)?);
    }
    drop(input);
    server.wait()?;
    let ratio = median(edits.iter().zip(&checks).map(|(edit, check)| edit / check).collect());
    let (edit, check) = (median(edits), median(checks));
    println!("first findings {first:.0} ms, after an edit {edit:.0} ms, cold check {check:.0} ms, ratio {ratio:.2}");
    Ok(())
}
