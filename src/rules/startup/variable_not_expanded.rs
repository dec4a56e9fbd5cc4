use foldhash::{HashMap, HashSet};
use k8s_openapi::api::core::v1::{Container, EnvVar};

use crate::diagnostic::Severity;
use crate::model::{Command, shell_references, variable_references};
use crate::rules::Finding;
use crate::rules::prelude::*;

check!(startup / "variable-not-expanded", workload: check);

/// Each search for a similar name reads all of a container's variables.
const MOST_SUGGESTIONS: usize = 16;

fn check<'a>(workload: &Workload<'a>, unit: &Index<'a>, report: &mut Report) {
    for (_, container) in workload.containers().filter(|(_, container)| mentions_variables(container)) {
        let mut scope = Scope { workload, unit, container, defined: HashMap::default(), reported: HashSet::default() };
        for (position, variable) in at!(container.env).items().enumerate() {
            scope.defined.entry(&variable.value.name).or_insert((position, variable));
        }
        scope.check_sub_paths(report);
        scope.check_values(report);
        if let Some(command) = Command::of(container) {
            scope.check_command(&command, report);
        }
    }
}

fn mentions_variables(container: &Container) -> bool {
    let values = container.env.iter().flatten().filter_map(|variable| variable.value.as_ref());
    let paths = container.volume_mounts.iter().flatten().filter_map(|mount| mount.sub_path_expr.as_ref());
    let words = container.command.iter().chain(&container.args).flatten();
    values.chain(paths).chain(words).any(|text| text.contains('$'))
}

struct Scope<'s, 'a> {
    workload: &'s Workload<'a>,
    unit: &'s Index<'a>,
    container: At<'a, Container>,
    /// The first definition of each name in `env`, with its position.
    defined: HashMap<&'a str, (usize, At<'a, EnvVar>)>,
    reported: HashSet<&'a str>,
}

impl<'a> Scope<'_, 'a> {
    fn check_sub_paths(&mut self, report: &mut Report) {
        let container = self.container;
        for path in at!(container.volume_mounts).items().filter_map(|mount| at!(mount.sub_path_expr?)) {
            for name in variable_references(path.value) {
                if self.is_newly_undefined(name) {
                    self.report_undefined(Severity::Error, name, path, report)
                        .symptom("the container is never created: CreateContainerConfigError, `missing value for`");
                }
            }
        }
    }

    fn check_values(&mut self, report: &mut Report) {
        let container = self.container;
        for (position, variable) in at!(container.env).items().enumerate() {
            let Some(value) = at!(variable.value?) else { continue };
            self.check_search_path(position, variable, value, report);
            for name in variable_references(value.value) {
                match self.defined.get(name).copied() {
                    Some((defined_at, later)) if defined_at > position && !self.may_be_imported(name) => {
                        let user = format!("variable {} of {}", variable.name, self.owner());
                        report
                            .warning(value, format!("{user} uses $({name}), which is defined after it"))
                            .label("only earlier variables are expanded")
                            .related(at!(later.name), "defined here")
                            .symptom(literal_symptom(name))
                            .help(format!("move {name} above {}", variable.name));
                    }
                    _ => self.check_reference(name, value, report),
                }
            }
        }
    }

    /// The value replaces the image's own, to which it cannot refer.
    fn check_search_path(&self, position: usize, variable: At<EnvVar>, value: At<String>, report: &mut Report) {
        if variable.name != "PATH" {
            return;
        }
        let has_earlier = || self.defined["PATH"].0 < position || self.may_be_imported("PATH");
        let is_left = |folder: &str| matches!(folder, "$PATH" | "${PATH}") || (folder == "$(PATH)" && !has_earlier());
        if value.split(':').any(is_left) && !value.split(':').any(|folder| matches!(folder, "/bin" | "/usr/bin")) {
            report
                .warning(
                    value,
                    format!("variable PATH of {} refers to the image's PATH, and replaces it", self.owner()),
                )
                .label("the image's variables are not expanded")
                .symptom("the image's programs are not found: `executable file not found in $PATH`")
                .help("list every folder, as in `/app:/usr/local/bin:/usr/bin:/bin`");
        }
    }

    fn check_command(&mut self, command: &Command<'a>, report: &mut Report) {
        let has_no_shell = !command.may_be_reread();
        for &word in command.words.iter().filter(|word| word.contains('$')) {
            variable_references(word.value).for_each(|name| self.check_reference(name, word, report));
            let Some(name) = shell_references(word.value).find(|name| has_no_shell && self.defined.contains_key(name))
            else {
                continue;
            };
            // An image's entry point may be a script that expands its arguments.
            let severity = if command.is_whole { Severity::Warning } else { Severity::Note };
            report
                .add(severity, word, format!("{} uses {name} in a shell's syntax, but runs no shell", self.owner()))
                .label("passed on as written")
                .symptom(format!("the program gets the text ${name} instead of the value"))
                .help(format!("write `$({name})`, which Kubernetes expands"));
        }
    }

    fn check_reference(&mut self, name: &'a str, text: At<String>, report: &mut Report) {
        // Anything else, like `$(hostname)` or `$(( 1 + 2 ))`, is meant for a shell.
        let is_variable = name.starts_with(|c: char| c.is_ascii_uppercase())
            && name.bytes().all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_'));
        if is_variable && self.is_newly_undefined(name) {
            self.report_undefined(Severity::Warning, name, text, report).symptom(literal_symptom(name));
        }
    }

    fn may_be_imported(&self, name: &str) -> bool {
        self.unit.may_import_variable(self.container, name)
    }

    fn is_newly_undefined(&mut self, name: &'a str) -> bool {
        !self.defined.contains_key(name) && !self.may_be_imported(name) && self.reported.insert(name)
    }

    fn report_undefined<'r>(
        &self,
        severity: Severity,
        name: &str,
        text: At<String>,
        report: &'r mut Report,
    ) -> &'r mut Finding {
        let message = format!("{} uses $({name}), but has no such variable", self.owner());
        let finding = report.add(severity, text, message).label(format!("{name} is not defined"));
        let is_searched = self.reported.len() <= MOST_SUGGESTIONS;
        if let Some(meant) = is_searched.then(|| self.unit.closest_variable(self.container, name)).flatten() {
            finding.help(format!("did you mean `$({meant})`?"));
        }
        finding.help(format!("define {name} in the container's `env`"))
    }

    fn owner(&self) -> String {
        format!("container {} in {}", self.container.name, self.workload)
    }
}

fn literal_symptom(name: &str) -> String {
    format!("the program gets the text $({name}) instead of a value")
}
