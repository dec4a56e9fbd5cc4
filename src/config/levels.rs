//! The severities that a project gives to rules and stages, everywhere or by path.

use std::cell::LazyCell;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use foldhash::HashMap;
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
    /// What `paths` was made from.
    pub lines: Vec<String>,
    pub levels: Vec<(Target, Level)>,
}

/// A later section wins, and within one a rule wins over its stage.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    sections: Arc<[Section]>,
    /// The positions of the sections, by a piece that a path has to have for them to apply.
    by_piece: Arc<HashMap<String, Vec<usize>>>,
}

/// The piece that every path has.
const ANY_PATH: &str = "/";

/// A path that matches the pattern has each of these: the start or the end of a name, with the slash beside it.
fn pieces_of_pattern(line: &str) -> Vec<String> {
    let mut pieces = vec![ANY_PATH.to_owned()];
    // Such a part may hold a slash.
    let plain = line.find(['\\', '[', '{']).map_or(line.trim_end().to_owned(), |end| format!("{}*", &line[..end]));
    for name in plain.split('/').filter(|name| !name.is_empty()).map(|name| format!("/{name}/")) {
        let mut parts = name.split(['*', '?']);
        pieces.extend([parts.next(), parts.next_back()].into_iter().flatten().map(String::from));
    }
    pieces
}

impl Levels {
    pub fn new(sections: Vec<Section>) -> Self {
        let mut patterns = Vec::new();
        for (position, section) in sections.iter().enumerate() {
            patterns.extend(section.paths.is_none().then(|| (position, vec![ANY_PATH.to_owned()])));
            // A line with `!` only takes paths away.
            let lines = section.lines.iter().filter(|line| !line.starts_with('!'));
            patterns.extend(lines.map(|line| (position, pieces_of_pattern(line))));
        }
        let mut demand: HashMap<&String, usize> = HashMap::default();
        patterns.iter().flat_map(|(_, pieces)| pieces).for_each(|piece| *demand.entry(piece).or_default() += 1);
        let mut by_piece: HashMap<String, Vec<usize>> = HashMap::default();
        for (position, pieces) in &patterns {
            let rarest = pieces.iter().min_by_key(|piece| (*piece == ANY_PATH, demand[piece]));
            by_piece.entry(rarest.cloned().unwrap_or_default()).or_default().push(*position);
        }
        Self { sections: sections.into(), by_piece: Arc::new(by_piece) }
    }

    /// `file` gives an absolute path, and is asked only when there is an override.
    pub fn of(&self, rule: &Rule, stage: Stage, file: impl Fn() -> PathBuf) -> Option<(Level, Target)> {
        let file = LazyCell::new(file);
        let holds = |paths: &Gitignore| {
            file.strip_prefix(paths.path()).is_ok_and(|it| paths.matched_path_or_any_parents(it, false).is_ignore())
        };
        let positions = if self.sections.last()?.paths.is_none() { vec![0] } else { self.candidates(&file) };
        positions.into_iter().rev().map(|position| &self.sections[position]).find_map(|section| {
            let level_of = |target| section.levels.iter().find(|(it, _)| *it == target).map(|&(it, level)| (level, it));
            let found = level_of(Target::Rule(rule.id)).or_else(|| level_of(Target::Stage(stage)));
            found.filter(|_| section.paths.as_ref().is_none_or(holds))
        })
    }

    /// Whether some section names the rule, at another level than `off`.
    pub fn turn_on(&self, rule: &Rule) -> bool {
        let mut levels = self.sections.iter().flat_map(|section| &section.levels);
        levels.any(|(target, level)| *target == Target::Rule(rule.id) && *level != Level::Off)
    }

    /// Whether the level of the finding is given for its rule, and not only for its stage.
    pub fn name_rule_of(&self, diagnostic: &Diagnostic, tree: &FileTree) -> bool {
        let file = || tree.path_of(tree.sources.written_at(diagnostic.span).file);
        matches!(self.of(diagnostic.rule, diagnostic.stage, file), Some((_, Target::Rule(_))))
    }

    /// The positions of the sections that may apply to a file, in order.
    fn candidates(&self, file: &Path) -> Vec<usize> {
        let listed = |piece: &str| self.by_piece.get(piece).into_iter().flatten().copied();
        let mut positions = Vec::from_iter(listed(ANY_PATH));
        for name in file.iter().map(|name| format!("/{}/", name.to_string_lossy())) {
            let cuts = (0..name.len()).filter_map(|position| name.split_at_checked(position));
            let pieces = cuts.flat_map(|(start, end)| [start, end]);
            pieces.filter(|piece| *piece != ANY_PATH).for_each(|piece| positions.extend(listed(piece)));
        }
        positions.sort_unstable();
        positions.dedup();
        positions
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

#[cfg(test)]
mod tests {
    use ignore::gitignore::GitignoreBuilder;

    use super::*;

    fn section(line: String) -> Section {
        let paths = GitignoreBuilder::new("/project").add_line(None, &line).unwrap().build().unwrap();
        Section { paths: Some(paths), lines: vec![line], levels: Vec::new() }
    }

    #[test]
    fn a_file_is_compared_with_its_own_override_alone() {
        let file = Path::new("/project/apps/team-17-eu/web.17.yaml");
        for pattern in
            ["team-#-eu/", "/apps/team-#-*/", "**/*-#-eu/**", "*.#.yaml ", "apps/team-#-{eu,us}", "web.#.y?ml"]
        {
            let sections = (0..30).map(|number| section(pattern.replace('#', &number.to_string())));
            let levels = Levels::new(sections.collect());
            assert_eq!(levels.candidates(file), [17], "{pattern}");
        }
        for pattern in ["*", "**/*17*", "{apps/team-17-eu,other}/", "[aA]pps/"] {
            assert_eq!(Levels::new(vec![section(pattern.into())]).candidates(file), [0], "{pattern}");
        }
    }
}
