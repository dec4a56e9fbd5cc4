//! Reports the suppressions that name no rule, or that nothing needs.

use std::path::Path;

use foldhash::{HashMap, HashSet};

use super::{Suppression, Suppressions};
use crate::config::{Level, Options};
use crate::diagnostic::{Diagnostic, Rule, Severity, Stage, rule};
use crate::discover::{UnitKind, project_root};
use crate::engine::outline::Outline;
use crate::source::{FileId, FileTree};
use crate::support::Error;

rule!(UNKNOWN = render / "unknown-suppression");
rule!(UNUSED = render / "unused-suppression");

/// How the units of this run use a file.
#[derive(Clone, Copy, Default)]
struct Use {
    /// Some rule may not have seen all that it would in a healthy, whole unit.
    is_in_doubt: bool,
    is_rendered: bool,
}

impl Suppressions<'_> {
    /// Takes the findings that were not suppressed.
    pub fn review(&self, diagnostics: &[Diagnostic], tree: &FileTree) -> Result<Vec<Diagnostic>, Error> {
        let mut idle = self.all.iter().filter(|suppression| !suppression.is_used).peekable();
        if idle.peek().is_none() {
            return Ok(Vec::new());
        }
        let (uses, options) = (self.uses(diagnostics), self.world.options);
        let (paths, root) = (options.absolute_paths()?, project_root(tree, options));
        let covers_root = paths.iter().any(|given| root.starts_with(given));
        let mut outlines: HashMap<FileId, Outline> = HashMap::default();
        let mut verdict = |suppression: &Suppression| {
            let file = self.world.sources.file(suppression.span.file);
            let (usage, path) = (uses.get(&file.id)?, tree.path_of(file.id));
            if file.path.is_some() && !paths.iter().any(|given| path.starts_with(given)) {
                return None;
            }
            // An overlay outside the paths given may need it. A file that is named brings all its units along.
            let has_all_units = !usage.is_rendered || covers_root || paths.contains(&path);
            let diagnostic = match Rule::with_id(suppression.name) {
                None => unknown(suppression),
                Some(rule) if has_all_units && !usage.is_in_doubt && has_run(rule, &path, options) => {
                    unused(suppression)
                }
                Some(_) => return None,
            };
            // Text in a ConfigMap only looks like a comment.
            let outline = outlines.entry(file.id).or_insert_with(|| Outline::of(file));
            (suppression.covers.is_none() || !outline.locate(suppression.span.start).is_in_scalar).then_some(diagnostic)
        };
        Ok(idle.filter_map(&mut verdict).collect())
    }

    /// Cluster files and earlier states are read too, but are not among these.
    fn uses(&self, diagnostics: &[Diagnostic]) -> HashMap<FileId, Use> {
        // A refused object hides the later findings that rest on it, in any file of its unit.
        let refusals = diagnostics.iter().filter(|it| it.stage <= Stage::Admission && it.severity == Severity::Error);
        let refused_units: HashSet<&String> = refusals.flat_map(|diagnostic| &diagnostic.units).collect();
        let mut uses: HashMap<FileId, Use> = HashMap::default();
        for applied in self.world.units {
            let unit = &applied.unit;
            for file in applied.objects.iter().flat_map(|object| object.node.files()) {
                let usage = uses.entry(file).or_default();
                usage.is_in_doubt |= unit.is_context || !unit.gaps.is_empty() || refused_units.contains(&unit.name);
                usage.is_rendered |= unit.kind != UnitKind::Folder;
            }
        }
        for diagnostic in diagnostics {
            uses.entry(diagnostic.span.file).or_insert(Use { is_in_doubt: true, is_rendered: true });
        }
        uses
    }
}

/// The commands of a rule's examples show the inputs without which it may stay silent.
fn has_run(rule: &Rule, file: &Path, options: &Options) -> bool {
    let commands = rule.page.lines().filter_map(|line| line.strip_prefix("kubeseer check "));
    let is_given = |flag: &str| match flag {
        "--cluster" => !options.cluster.is_empty(),
        "--complete" => options.complete,
        "--advice" | "--namespace" => true,
        _ => false,
    };
    rule.id != UNUSED.id
        && options.levels.of(rule, rule.stage, || file.to_owned()).is_none_or(|(level, _)| level != Level::Off)
        && commands.flat_map(str::split_whitespace).filter(|word| word.starts_with("--")).all(is_given)
}

fn unknown(Suppression { span, name, .. }: &Suppression) -> Diagnostic {
    let (message, help) = match *name {
        "" => ("this suppression names no rule".into(), "name one, as in `ignore[replicas-fight-hpa]`".into()),
        _ => (format!("there is no rule `{name}` to suppress"), Rule::hint_for(name)),
    };
    Diagnostic::new(&UNKNOWN, Severity::Warning, *span, message).with_symptom("nothing is suppressed").with_help(help)
}

fn unused(Suppression { span, name, .. }: &Suppression) -> Diagnostic {
    Diagnostic::new(&UNUSED, Severity::Warning, *span, format!("`{name}` is suppressed here, but finds nothing"))
        .with_symptom("a later fault of this kind would go unreported")
        .with_help("remove it, or move it to the line that the finding points at")
}
