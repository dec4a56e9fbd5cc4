//! The recorded cases in `testdata/cases`, judged as its README describes.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use base64::prelude::*;
use rayon::prelude::*;
use serde::Deserialize;
use serde_json::Value;

use crate::project::{Project, describe, text};

const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/testdata/cases");
const RELATED_PLACES_COUNTED: usize = 3;

#[derive(Deserialize)]
struct Case {
    id: String,
    #[serde(default)]
    files: BTreeMap<String, String>,
    #[serde(default)]
    files_base64: BTreeMap<String, String>,
    args: Vec<String>,
    verdict: String,
    stage: Option<String>,
    at: Option<Vec<Lines>>,
    #[serde(default)]
    quiet: bool,
    not_stage: Option<String>,
    #[serde(default)]
    any_stage: bool,
}

#[derive(Deserialize)]
struct Lines {
    file: String,
    from: u64,
    to: u64,
}

impl Case {
    /// The rules that warn of a healthy case, or why kubeseer's answer is wrong.
    fn judge(&self) -> Result<BTreeSet<String>, String> {
        let project = Project::new();
        self.files.iter().for_each(|(name, text)| project.write(name, text));
        for (name, encoded) in &self.files_base64 {
            project.write(name, BASE64_STANDARD.decode(encoded).expect("base64"));
        }
        let mut arguments: Vec<&str> = self.args.iter().map(String::as_str).collect();
        if !arguments.contains(&"--kube-version") {
            arguments.extend(["--kube-version", "1.34"]);
        }
        let run = project.run(&[&["check", "--format", "json"], &arguments[..]].concat());
        if run.status == 2 {
            return Err(run.stderr);
        }
        let diagnostics = run.diagnostics();
        if self.verdict == "works" {
            return match diagnostics.iter().find(|found| self.bars(found)) {
                Some(found) => Err(format!("false alarm: {}", describe(found))),
                None => Ok(diagnostics.iter().map(|warning| text(warning, "rule").to_owned()).collect()),
            };
        }
        if diagnostics.iter().any(|found| self.is_met_by(found)) {
            return Ok(BTreeSet::new());
        }
        Err(format!("missed; found {:?}", diagnostics.iter().map(describe).collect::<Vec<_>>()))
    }

    fn bars(&self, diagnostic: &Value) -> bool {
        text(diagnostic, "severity") == "error"
            || self.quiet
            || self.not_stage.as_deref() == Some(text(diagnostic, "stage"))
    }

    fn is_met_by(&self, diagnostic: &Value) -> bool {
        let related = diagnostic["related"].as_array().into_iter().flatten().take(RELATED_PLACES_COUNTED);
        let is_at_fault = |entry: &Value| {
            let (file, line) = (text(&entry["location"], "file"), entry["location"]["line"].as_u64().unwrap_or(0));
            self.at.iter().flatten().any(|lines| lines.file == file && (lines.from..=lines.to).contains(&line))
        };
        (text(diagnostic, "severity") == "error" || self.verdict == "risky")
            && (self.any_stage || self.stage.as_deref() == Some(text(diagnostic, "stage")))
            && std::iter::once(diagnostic).chain(related).any(is_at_fault)
    }
}

#[test]
fn recorded_cases_get_their_verdict() {
    let mut cases: Vec<Case> = Vec::new();
    for entry in fs::read_dir(FOLDER).unwrap() {
        let path = entry.unwrap().path();
        if path.extension().is_some_and(|extension| extension == "jsonl") {
            cases.extend(fs::read_to_string(path).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()));
        }
    }
    assert!(cases.len() > 1800, "only {} cases were read", cases.len());
    cases.sort_by(|left, right| left.id.cmp(&right.id));
    let verdicts: Vec<_> = cases.par_iter().map(Case::judge).collect();
    let (mut mistakes, mut warnings) = (String::new(), String::new());
    for (case, verdict) in cases.iter().zip(verdicts) {
        match verdict {
            Ok(rules) => warnings.extend(rules.iter().map(|rule| format!("{}: {rule}\n", case.id))),
            Err(mistake) => mistakes += &format!("{}: {mistake}\n", case.id),
        }
    }
    assert!(mistakes.is_empty(), "{mistakes}");
    // A healthy case may get a warning, but none comes or goes unseen.
    insta::assert_snapshot!("warnings_on_healthy_cases", warnings);
}
