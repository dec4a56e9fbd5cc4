//! What the names in a folder say about it.

use std::ffi::{OsStr, OsString};

use super::templates;
use crate::source::{EntryKind, Listing};

const TEST_SOURCE_ENDS: [&str; 12] = [
    "_test.go",
    "_test.py",
    "_test.rego",
    "_test.rb",
    "_spec.rb",
    ".test.ts",
    ".test.js",
    ".spec.ts",
    ".spec.js",
    ".bats",
    "Test.java",
    "Tests.cs",
];
const SCRIPT_ENDS: [&str; 7] = [".sh", ".bash", ".mk", ".tf", ".ps1", ".just", "ustfile"];
const SCRIPT_STARTS: [&str; 8] =
    ["Makefile", "makefile", "Taskfile", "Tiltfile", "Jenkinsfile", ".gitlab-ci", "cloudbuild", "azure-pipelines"];
const SCAFFOLD_NAMES: [&str; 3] = ["cookiecutter.json", "copier.yml", "copier.yaml"];

#[derive(Default)]
pub struct Signs {
    pub has_tests: bool,
    pub has_go: bool,
    /// It has `templates`, and what Ansible keeps beside them.
    pub may_be_ansible: bool,
    /// It is what Cookiecutter or Copier makes a project from.
    pub is_scaffold: bool,
    /// It has `skeleton` and `template.yaml`, as a Backstage template does.
    pub has_skeleton: bool,
    pub has_operator_project: bool,
    /// It has a file such as `01-assert.yaml`.
    pub has_numbered_assertion: bool,
    pub scripts: Vec<OsString>,
    pub templates: Vec<OsString>,
    /// Markdown files.
    pub pages: Vec<OsString>,
}

impl Signs {
    /// `is_searched` says whether a file of the folder belongs to the project.
    pub fn of(listing: &Listing, is_searched: impl Fn(&OsStr) -> bool) -> Self {
        let mut signs = Self::default();
        let (mut has_templates, mut has_playbook) = (false, false);
        for (written, kind) in listing.entries() {
            let Some(name) = written.to_str() else { continue };
            if *kind == EntryKind::Folder {
                has_templates |= name == "templates";
                has_playbook |= name == "tasks";
                signs.has_skeleton |= name == "skeleton" && listing.kind_of("template.yaml").is_some();
            } else if *kind == EntryKind::File {
                has_playbook |= is_playbook(name);
                signs.add_file(name, || is_searched(written));
            }
        }
        Self { may_be_ansible: has_templates && has_playbook, ..signs }
    }

    fn add_file(&mut self, name: &str, is_searched: impl Fn() -> bool) {
        self.is_scaffold |= SCAFFOLD_NAMES.contains(&name);
        if SCRIPT_STARTS.iter().any(|start| name.starts_with(start)) {
            return self.scripts.extend(is_searched().then(|| name.into()));
        }
        if name.ends_with(".yaml") {
            self.has_numbered_assertion |= numbered_step(name).is_some_and(is_assertion);
        } else if name.ends_with(".md") {
            self.pages.extend(is_searched().then(|| name.into()));
        } else if templates::ENDINGS.iter().any(|end| name.ends_with(end)) {
            self.templates.extend(is_searched().then(|| name.into()));
        } else if SCRIPT_ENDS.iter().any(|end| name.ends_with(end)) {
            self.scripts.extend(is_searched().then(|| name.into()));
        } else {
            let is_python_test = name.ends_with(".py") && (name.starts_with("test_") || name == "conftest.py");
            self.has_tests |= is_python_test || TEST_SOURCE_ENDS.iter().any(|end| name.ends_with(end));
            self.has_go |= name.ends_with(".go");
            self.has_operator_project |= name == "PROJECT";
        }
    }

    pub fn is_empty(&self) -> bool {
        let tools = [self.may_be_ansible, self.is_scaffold, self.has_skeleton, self.has_operator_project];
        let tests = [self.has_tests, self.has_go, self.has_numbered_assertion];
        [&self.scripts, &self.templates, &self.pages].iter().all(|names| names.is_empty())
            && !tools.contains(&true)
            && !tests.contains(&true)
    }
}

pub fn is_playbook(name: &str) -> bool {
    name.starts_with("playbook") || matches!(name, "ansible.cfg" | "site.yml")
}

/// `install` for `01-install.yaml`.
pub fn numbered_step(name: &str) -> Option<&str> {
    let rest = name.trim_start_matches(|c: char| c.is_ascii_digit());
    let step = rest.strip_prefix('-').filter(|_| rest.len() < name.len())?;
    step.strip_suffix(".yaml").or(step.strip_suffix(".yml"))
}

/// Whether KUTTL and Chainsaw take the file of this step for patterns that must, or must not, match.
pub fn is_assertion(step: &str) -> bool {
    matches!(step.split('-').next(), Some("assert" | "errors"))
}
