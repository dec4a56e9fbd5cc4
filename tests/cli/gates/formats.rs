//! Each format is read back by a parser of its own, from a project whose names try to be something else.

use std::collections::BTreeSet;

use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

use super::{AUTOSCALER, DEPLOYMENT, greedy};
use crate::project::{Project, text};

const FILE: &str = if cfg!(windows) { "a b,%0A&é@team.yaml" } else { "::stop-commands::a b,%0A<i>&\"é@team`.yaml" };
const KEY: &str =
    "x\n::error::no ##[group] \u{1b}[31m\u{9b}\u{202e} <script>]]>&amp; @team #1 `` [a](https://b.c) *b*|";

/// One `unknown-field` error on line 4 of [`FILE`], which quotes [`KEY`].
fn awkward() -> Project {
    let key = json!(KEY).to_string().replace('\u{9b}', "\\u009b");
    Project::with(&[(FILE, &format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: a}}\n{key}: 1\n"))])
}

fn report(project: &Project, format: &str) -> String {
    let run = project.check(&["--format", format]);
    assert_eq!((run.status, run.stderr.as_str()), (1, ""));
    run.stdout
}

fn parsed(project: &Project, format: &str) -> Value {
    serde_json::from_str(&report(project, format)).expect("JSON")
}

fn percent_decoded(text: &str) -> String {
    let mut parts = text.split('%');
    let mut bytes = parts.next().expect("a start").as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(&part[..2], 16).expect("two hex digits"));
        bytes.extend(part[2..].bytes());
    }
    String::from_utf8(bytes).expect("UTF-8")
}

#[test]
fn no_format_steers_a_terminal_or_a_job_log() {
    let project = awkward();
    for format in ["text", "concise", "json", "sarif", "github", "gitlab", "junit", "markdown", "html"] {
        let output = report(&project, format);
        assert!(output.contains("@team") && !output.contains("##["), "{format}: {output}");
        assert!(!output.contains(|c: char| c != '\n' && c.is_control() || c == '\u{202e}'), "{format}: {output}");
        let commands = output.lines().filter(|line| line.trim_start().starts_with("::")).count();
        assert_eq!(commands, usize::from(format == "github"), "{format}: {output}");
    }
}

#[test]
fn json_keeps_the_text_exactly() {
    let diagnostic = &parsed(&awkward(), "json")["diagnostics"][0];
    assert_eq!(diagnostic["location"]["file"], FILE);
    assert!(text(diagnostic, "message").contains(KEY));
}

#[test]
fn sarif_has_rule_help_and_locations_and_no_link() {
    let project = awkward();
    project.write("web/app.yaml", format!("{DEPLOYMENT}---\n{AUTOSCALER}"));
    let log = parsed(&project, "sarif");
    let (run, results) = (&log["runs"][0], &log["runs"][0]["results"]);
    assert_eq!(
        (text(&log, "version"), &results[0]["level"], &results[1]["level"]),
        ("2.1.0", &json!("error"), &json!("warning"))
    );
    let place = &results[0]["locations"][0]["physicalLocation"];
    assert_eq!(percent_decoded(text(&place["artifactLocation"], "uri")), FILE);
    assert_eq!(place["region"]["startLine"], 4);
    assert!(text(&results[0]["message"], "text").contains(r"\[a\](https://b.c)"));
    let rule = &run["tool"]["driver"]["rules"][results[1]["ruleIndex"].as_u64().expect("an index") as usize];
    assert!(text(&rule["help"], "markdown").starts_with("# replicas-fight-hpa"));
    assert_eq!(results[1]["relatedLocations"][0]["physicalLocation"]["region"]["startLine"], 24);
}

#[test]
fn fingerprints_are_shared_distinct_and_outlast_moves() {
    let fingerprints = |files: &[(&str, &str)]| {
        let project = Project::with(files);
        let (sarif, gitlab) = (parsed(&project, "sarif"), parsed(&project, "gitlab"));
        let results = sarif["runs"][0]["results"].as_array().expect("results").iter();
        let prints: Vec<String> = results.map(|it| text(&it["partialFingerprints"], "kubeseer/v1").into()).collect();
        assert!(gitlab.as_array().expect("a list").iter().map(|issue| text(issue, "fingerprint")).eq(&prints));
        prints.into_iter().collect::<BTreeSet<_>>()
    };
    let before = fingerprints(&[("a/app.yaml", &greedy("a")), ("b/app.yaml", &greedy("a"))]);
    let moved = greedy("a").replace("containers:\n", "containers:\n        - {name: first, image: \"first:1\"}\n");
    assert_eq!(before.len(), 2);
    assert_eq!(before, fingerprints(&[("a/app.yaml", &greedy("a")), ("c/new.yaml", &format!("\n\n{moved}"))]));
}

#[test]
fn gitlab_has_the_fields_that_it_requires() {
    let issue = &parsed(&awkward(), "gitlab")[0];
    assert_eq!((text(issue, "check_name"), text(issue, "severity")), ("unknown-field", "critical"));
    assert_eq!(issue["location"], json!({"path": FILE, "lines": {"begin": 4, "end": 4}}));
    assert!(text(issue, "description").contains("<script>"));
}

/// Split as the Actions runner splits it: at the second `::`, then at commas, then at the first `=`.
#[test]
fn a_workflow_command_gives_back_its_file_and_message() {
    let output = report(&awkward(), "github");
    let line = output.lines().next().and_then(|line| line.strip_prefix("::error ")).expect("a command");
    let (properties, message) = line.split_once("::").expect("a message");
    let properties: Vec<_> = properties.split(',').map(|it| it.split_once('=').expect("a value")).collect();
    assert_eq!(
        properties.iter().map(|it| it.0).collect::<Vec<_>>(),
        ["file", "line", "endLine", "col", "endColumn", "title"]
    );
    assert_eq!((percent_decoded(properties[0].1).as_str(), properties[1].1), (FILE, "4"));
    assert!(percent_decoded(message).contains("\nsymptom: "));
}

#[test]
fn junit_is_xml_with_only_its_own_elements() {
    let output = report(&awkward(), "junit");
    let document = roxmltree::Document::parse(&output).expect("XML");
    let elements: Vec<_> = document.descendants().filter(|node| node.is_element()).collect();
    let names: Vec<_> = elements.iter().map(|element| element.tag_name().name()).collect();
    assert_eq!(names, ["testsuites", "testsuite", "testcase", "failure", "testsuite", "testcase", "system-out"]);
    assert_eq!((elements[0].attribute("failures"), elements[2].attribute("file")), (Some("1"), Some(FILE)));
    assert!(elements[3].text().is_some_and(|text| text.contains("<script>]]>&amp;")));
}

#[test]
fn markdown_keeps_what_github_would_act_on_inside_code() {
    let output = report(&awkward(), "markdown");
    let mut code = String::new();
    for event in Parser::new_ext(output.strip_prefix("<!-- kubeseer -->").expect("the marker"), Options::all()) {
        match event {
            Event::Code(text) => code += &text,
            Event::Text(text) => assert!(!text.contains(['@', '#', '<', '/', '`', '*']), "{text} in {output}"),
            Event::Start(Tag::Heading { .. } | Tag::Paragraph | Tag::List(_) | Tag::Item | Tag::Strong)
            | Event::End(_) => {}
            other => panic!("{other:?} in {output}"),
        }
    }
    assert!(code.contains(FILE) && code.contains("<script>"), "{output}");
}

#[test]
fn ci_formats_name_files_from_the_top_of_the_repository() {
    let project = Project::repository(&[("deploy/app.yaml", &greedy("a"))]);
    project.check_in("deploy", &["--format", "github"]).assert(1, "::error file=deploy/app.yaml,");
    assert_eq!(project.check_in("deploy", &["--format", "json"]).diagnostics()[0]["location"]["file"], "app.yaml");
}

#[test]
fn output_takes_the_format_and_the_log_stays_readable() {
    let project = Project::with(&[("app.yaml", &greedy("a"))]);
    project.check(&["--format", "junit", "--output", "out.xml"]).assert(1, "error[request-above-limit]");
    assert!(project.read("out.xml").starts_with("<?xml"));
    project.check(&["--output", "absent/out"]).assert(2, "cannot write absent/out");
}

#[test]
fn fail_on_moves_the_line() {
    let statuses = |text: &str| {
        let project = Project::with(&[("app.yaml", text)]);
        ["never", "error", "warning", "note"].map(|level| project.check(&["--fail-on", level]).status)
    };
    assert_eq!(statuses(&greedy("a")), [0, 1, 1, 1]);
    assert_eq!(statuses(&format!("{DEPLOYMENT}---\n{AUTOSCALER}")), [0, 0, 1, 1]);
    assert_eq!(statuses(&DEPLOYMENT.replace(":1.0", ":latest")), [0, 0, 0, 1]);
}

#[test]
fn a_flood_of_findings_is_cut_and_the_errors_are_kept() {
    let long = "k".repeat(900);
    let warning =
        |n| format!("{{apiVersion: v1, kind: ConfigMap, metadata: {{name: c{n}}}, data: {{{long}: a, {long}: b}}}}");
    let warnings: Vec<_> = (0..600).map(|n| warning(n).replacen(&long, "a", 2)).collect();
    let errors = (0..300).map(|n| format!("---\n{}{long}: 1\n", greedy(&format!("z{n}")).replace("1Gi", "1Mi")));
    let project = Project::with(&[("a.yaml", &warnings.join("\n---\n")), ("z.yaml", &errors.collect::<String>())]);

    let text = report(&project, "text");
    assert!(text.len() < 1 << 20 && text.contains("Left out") && text.contains("Deployment z299"));
    assert!(!text.contains(&long));
    let comment = report(&project, "markdown");
    assert!(comment.len() < 65_536 && comment.contains("300 errors, 600 warnings") && !comment.contains("**warning**"));
    let cut = project.check(&["--format", "json", "--max-findings", "7"]).json();
    assert_eq!((cut["diagnostics"].as_array().map(Vec::len), &cut["summary"]["leftOut"]), (Some(7), &json!(893)));
}

#[test]
fn completions_know_the_arguments_and_the_rules() {
    let run = Project::new().run(&["completions", "bash"]);
    run.assert(0, "--write-baseline");
    run.assert(0, "replicas-fight-hpa");
}

#[test]
fn annotations_put_errors_first_and_count_what_github_will_not_show() {
    let errors: Vec<String> = (0..13).map(|number| greedy(&format!("z{number}"))).collect();
    let warning = format!("{DEPLOYMENT}---\n{AUTOSCALER}");
    let output = report(&Project::with(&[("a.yaml", &warning), ("z.yaml", &errors.join("---\n"))]), "github");
    let lines: Vec<&str> = output.lines().collect();
    assert!(lines[..13].iter().all(|line| line.starts_with("::error ")) && lines[13].starts_with("::warning "));
    assert!(lines[14].starts_with("::notice ") && lines[14].ends_with("for 3 more errors."), "{output}");
}

#[test]
fn sarif_doubles_braces_and_hashes_no_line_of_a_secret() {
    let object = |kind: &str| format!("apiVersion: v1\nkind: {kind}\nmetadata: {{name: a}}\na{{0}}: 1\n");
    let log = parsed(&Project::with(&[("a.yaml", &object("ConfigMap")), ("b.yaml", &object("Secret"))]), "sarif");
    let (driver, results) = (&log["runs"][0]["tool"]["driver"], &log["runs"][0]["results"]);
    assert_eq!(driver["version"], env!("CARGO_PKG_VERSION"));
    assert!(text(&results[0]["message"], "text").contains("a{{0}}"));
    let hashes = [0, 1].map(|position| text(&results[position]["partialFingerprints"], "primaryLocationLineHash"));
    assert!(hashes[0].ends_with(":1") && hashes[1].is_empty(), "{hashes:?}");
}
