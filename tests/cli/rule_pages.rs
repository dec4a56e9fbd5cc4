//! Runs the examples on every rule page. `docs/writing-rules.md` describes their form.

use rayon::prelude::*;

use crate::project::{Project, describe, text};

/// Their causes cannot be written as text. Other tests cover them.
const WITHOUT_EXAMPLES: [&str; 2] = ["internal-error", "unreadable-file"];

/// The files and arguments under one `## Fails` or `## Passes` heading.
fn example(section: &str) -> (Project, Vec<&str>) {
    let (project, mut arguments) = (Project::new(), vec!["--advice"]);
    for block in section.split("\n```").skip(1).step_by(2) {
        let (language, body) = block.split_once('\n').expect("a code block");
        if language == "sh" {
            arguments.extend(body.strip_prefix("kubeseer check").expect("a check command").split_whitespace());
        } else {
            let named =
                body.strip_prefix("# ").and_then(|rest| rest.split_once('\n')).filter(|(name, _)| !name.contains(' '));
            let (name, content) = named.unwrap_or(("app.yaml", body));
            project.write(name, format!("{content}\n"));
        }
    }
    (project, arguments)
}

/// Edits, if there are any, take a finding away and bring no error or warning of another rule.
fn fixes_only_mend(project: &Project, arguments: &[&str], before: &[serde_json::Value]) -> bool {
    let run = project.run(&[&["check", "--format", "json", "--fix", "--unsafe-fixes"], arguments].concat());
    let is_known = |it: &serde_json::Value| before.iter().any(|old| old["rule"] == it["rule"]);
    let after: Vec<_> = run.diagnostics().into_iter().filter(|it| is_known(it) || it["severity"] != "note").collect();
    run.stderr.contains("made 0 edits") || (after.len() < before.len() && after.iter().all(is_known))
}

fn mistakes_on_page(id: &str, stage: &str) -> Vec<String> {
    let page = Project::new().run(&["explain", id]).stdout;
    assert!(page.starts_with(&format!("# {id}\n\n")), "{id}: the page does not start with its id");
    assert_eq!(page.lines().nth(3), Some(""), "{id}: the summary is not one line");
    let has_both = page.contains("\n## Fails") && page.contains("\n## Passes");
    assert!(has_both || WITHOUT_EXAMPLES.contains(&id), "{id} lacks a failing or a passing example");

    let mut mistakes = Vec::new();
    for section in page.split("\n## ").filter(|section| section.starts_with("Fails") || section.starts_with("Passes")) {
        let (project, arguments) = example(section);
        let found = project.diagnostics(&arguments);
        let (own, others): (Vec<_>, Vec<_>) = found.iter().partition(|diagnostic| text(diagnostic, "rule") == id);
        let is_complete = |diagnostic: &&serde_json::Value| {
            ["symptom", "help"].iter().all(|key| !text(diagnostic, key).is_empty())
                && text(diagnostic, "stage") == stage
        };
        let is_right = if section.starts_with("Fails") { own.iter().any(is_complete) } else { own.is_empty() };
        let is_right = is_right && fixes_only_mend(&project, &arguments, &found);
        // An example that met a whole checklist would hide its point, so the other rules are asked without it.
        let by_default = arguments.contains(&"--checklist").then(|| example(section).0.diagnostics(&["--advice"]));
        let others = by_default.as_ref().map_or(others, |found| found.iter().collect());
        let is_false =
            |diagnostic: &&serde_json::Value| text(diagnostic, "severity") != "note" || diagnostic["rule"] == id;
        if !is_right || others.iter().any(is_false) {
            let heading = section.lines().next().unwrap_or_default();
            mistakes.push(format!("{id}, {heading}: {:?}", found.iter().map(describe).collect::<Vec<_>>()));
        }
    }
    mistakes
}

/// A failing example gets its rule's finding, with a symptom and help, and no error or warning of another rule.
/// Its fix, if it has one, mends it.
#[test]
fn failing_examples_fail_and_their_twins_pass() {
    let listing = Project::new().run(&["rules"]).stdout;
    let rules: Vec<Vec<&str>> = listing.lines().map(|line| line.split_whitespace().take(2).collect()).collect();
    assert!(!rules.is_empty());
    let mistakes: Vec<String> = rules.par_iter().flat_map(|rule| mistakes_on_page(rule[0], rule[1])).collect();
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
