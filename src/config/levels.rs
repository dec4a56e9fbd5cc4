//! The severities that a project gives to rules and stages, everywhere or by path.

use std::path::PathBuf;

use ignore::gitignore::Gitignore;

use crate::diagnostic::{Diagnostic, Rule, Severity, Stage};
use crate::source::FileTree;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    Off,
    At(Severity),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Target {
    Rule(&'static str),
    Stage(Stage),
}

#[derive(Clone, Debug)]
pub struct Section {
    /// `None` for every file.
    pub paths: Option<Gitignore>,
    pub levels: Vec<(Target, Level)>,
}

/// A later section wins, and within one a rule wins over its stage.
#[derive(Clone, Debug, Default)]
pub struct Levels(pub Vec<Section>);

impl Levels {
    /// `file` gives an absolute path, and is asked only when an override could apply.
    pub fn of(&self, rule: &Rule, stage: Stage, file: impl Fn() -> PathBuf) -> Option<(Level, Target)> {
        let holds = |paths: &Gitignore| {
            file().strip_prefix(paths.path()).is_ok_and(|it| paths.matched_path_or_any_parents(it, false).is_ignore())
        };
        self.0.iter().rev().find_map(|section| {
            let level_of = |target| section.levels.iter().find(|(it, _)| *it == target).map(|&(it, level)| (level, it));
            let found = level_of(Target::Rule(rule.id)).or_else(|| level_of(Target::Stage(stage)));
            found.filter(|_| section.paths.as_ref().is_none_or(holds))
        })
    }

    /// Sets the severity of a finding, and returns whether it is still wanted.
    pub fn apply(&self, diagnostic: &mut Diagnostic, tree: &FileTree) -> bool {
        let file = || tree.path_of(diagnostic.span.file);
        match self.of(diagnostic.rule, diagnostic.stage, file).filter(|_| !diagnostic.is_internal_error()) {
            Some((Level::Off, _)) => return false,
            // Whoever turns a stage's errors into warnings does not mean its advice too.
            Some((_, Target::Stage(_))) if diagnostic.severity == Severity::Note => {}
            Some((Level::At(severity), _)) => {
                diagnostic.severity = severity;
                diagnostic.is_unresolved_reference &= severity == Severity::Note;
            }
            None => {}
        }
        true
    }
}
