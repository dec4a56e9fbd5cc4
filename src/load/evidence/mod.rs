//! What the other files of a project say about its manifests: tests, scripts, and the folders of other tools.

mod commands;
mod script;
mod signs;
mod suites;
mod surroundings;
mod templates;

use std::collections::hash_map::Entry;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use foldhash::{HashMap, HashSet};
use memchr::memmem::Finder;
use rayon::prelude::*;

pub use self::commands::Commands;
pub use self::signs::Signs;
use crate::deploy::{ARTIFACT_GROUP, Artifacts, NO_RESTRICTOR};
use crate::fleet::{Role, Usage};
use crate::source::{FileId, FileTree};
use crate::yaml::{self, Dialect};

const RUNTIME_CONFIG: &str = "runtime-config";

/// What the survey saw in one folder.
pub struct Seen<'a> {
    pub path: &'a Path,
    pub signs: &'a Signs,
    /// The files that [`may_be_witness`].
    pub witnesses: Vec<FileId>,
}

#[derive(Default)]
pub struct Evidence {
    files: HashMap<PathBuf, Usage>,
    /// For all that lies below them.
    trees: HashMap<PathBuf, Usage>,
    pub commands: Commands,
    pub artifacts: Artifacts,
    pub enabled_apis: Option<Arc<[String]>>,
    pub configs_of_templates: Option<Arc<HashSet<String>>>,
}

/// Whether a YAML file may say something about others, told without parsing it.
pub fn may_be_witness(text: &str) -> bool {
    static MARKS: LazyLock<Vec<Finder>> = LazyLock::new(|| {
        suites::MARKS
            .iter()
            .chain(&[ARTIFACT_GROUP, RUNTIME_CONFIG, NO_RESTRICTOR])
            .map(|mark| Finder::new(*mark))
            .collect()
    });
    MARKS.iter().any(|mark| mark.find(text.as_bytes()).is_some())
}

impl Evidence {
    pub fn gather(tree: &FileTree, root: &Path, folders: &[Seen]) -> Self {
        let mut evidence = Self::default();
        surroundings::read(tree, root, folders, &mut evidence);

        let witnesses: Vec<_> =
            folders.iter().flat_map(|seen| &seen.witnesses).map(|id| tree.sources.file(*id)).collect();
        let parsed: Vec<_> = witnesses.par_iter().map(|file| yaml::parse(file, Dialect::Kubectl).documents).collect();
        let documents: Vec<_> = parsed.into_iter().flatten().collect();
        suites::read(tree, root, folders, &documents, &mut evidence);
        evidence.artifacts = Artifacts::new(tree, &documents);
        let mut enabled: Vec<String> = witnesses.iter().flat_map(|file| enabled_apis(&file.text)).collect();
        let mut configs = HashSet::default();
        for path in folders.iter().flat_map(|seen| seen.signs.templates.iter().map(|name| seen.path.join(name))) {
            let text = script::text_of(tree, &path);
            enabled.extend(enabled_apis(&text));
            templates::add_config_names(&text, &mut configs);
        }
        evidence.configs_of_templates = (!configs.is_empty()).then(|| configs.into());
        evidence.enabled_apis = (!enabled.is_empty()).then(|| enabled.into());

        let is_of_tests = |script: &Path| evidence.usage_of(script).is_some_and(|usage| usage.role == Role::Fixture);
        evidence.commands = Commands::read(tree, root, folders, is_of_tests);
        evidence.commands.builds_any_unrestricted |= witnesses.iter().any(|file| has_unrestricted_task(&file.text));
        evidence
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.trees.is_empty() && self.commands.is_empty()
    }

    /// A test's own word comes first, then a command's, and last the folder that the file lies in.
    pub fn usage_of(&self, path: &Path) -> Option<&Usage> {
        if self.is_empty() {
            return None;
        }
        let by_tree = || path.ancestors().find_map(|folder| self.trees.get(folder));
        let is_never_applied = |usage: &Usage| matches!(usage.role, Role::Pattern | Role::Fixture);
        let by_test = self.files.get(path);
        let by_test = by_test.filter(|usage| !is_never_applied(usage) || self.commands.application_of(path).is_none());
        by_test.or_else(|| self.commands.usage_of(path)).or_else(by_tree)
    }

    /// Of two usages, the one that excuses less stays.
    fn record(&mut self, path: PathBuf, usage: Usage) {
        let rank = |usage: &Usage| match usage.role {
            Role::Pattern => 0,
            Role::Part => 1,
            Role::Fixture | Role::Refused => 2,
            Role::Step { merges: true } => 3,
            _ => 4,
        };
        match self.files.entry(path) {
            Entry::Occupied(mut slot) if rank(slot.get()) < rank(&usage) => *slot.get_mut() = usage,
            Entry::Occupied(_) => {}
            Entry::Vacant(slot) => drop(slot.insert(usage)),
        }
    }
}

/// A task of Ansible or the like, whose folder is not known here.
fn has_unrestricted_task(text: &str) -> bool {
    let mut commands = text.lines().map(|line| line.split('#').next().unwrap_or_default());
    text.contains(NO_RESTRICTOR)
        && commands.any(|line| line.contains(NO_RESTRICTOR) && line.contains(" build ") && line.contains("{{"))
}

/// From the API server's `--runtime-config`, as Talos, kubeadm and k3s pass it. kind's clusters are only for tests.
fn enabled_apis(text: &str) -> Vec<String> {
    if !text.contains(RUNTIME_CONFIG) || text.contains("kind.x-k8s.io/") {
        return Vec::new();
    }
    let code = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let settings = code.filter_map(|line| Some(line.split_once(RUNTIME_CONFIG)?.1));
    let words = settings.flat_map(|setting| setting.split([' ', ',', ':', '"', '\'', ']', '}']));
    words.filter_map(|word| word.trim_start_matches('=').strip_suffix("=true")).map(str::to_owned).collect()
}
