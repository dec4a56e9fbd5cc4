//! The files that a command is sure to run, read or write.

use super::path;
use crate::model::shell::{Joint, Step, base_name};
use crate::model::{Command, Place, is_shell};
use crate::support::limits;

/// These run the file that is their first argument.
const INTERPRETERS: [&str; 8] = ["python", "python2", "python3", "node", "ruby", "perl", "php", "pwsh"];
const BRIEF: [&str; 12] =
    ["set", "cd", "export", "echo", "printf", "cp", "mv", "ln", "mkdir", "touch", "chmod", "chown"];
/// What follows one of these and `&&` is meant to run only sometimes.
const TESTS: [&str; 10] = ["[", "[[", "test", "!", "command", "which", "type", "grep", "ls", "stat"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    /// The runtime hands it to the kernel.
    Start,
    /// A shell or a wrapper does, and reads it as a script if the kernel refuses.
    Run,
    /// A shell is given it as its script.
    Source,
    /// Another interpreter is.
    Interpret,
    Read,
    Write,
    /// It is written unless it is there, as by `mkdir -p`.
    Ensure,
}

pub struct Access<'a> {
    pub verb: Verb,
    /// See [`path::clean`].
    pub path: String,
    pub place: Place<'a>,
    /// If it fails, so does the whole command.
    pub is_fatal: bool,
    /// All that runs before it is known to end.
    pub is_reached: bool,
    /// Nothing runs before it.
    pub is_first: bool,
}

pub fn accesses<'a>(command: &Command<'a>, working_dir: Option<&str>) -> Vec<Access<'a>> {
    if !command.is_whole && command.shell().is_none() {
        return Vec::new();
    }
    let Some(script) = command.script() else {
        let Some(start) = command.program() else { return Vec::new() };
        let words = &command.words[start..];
        let step = Step::alone(words.iter().map(|word| word.value.as_str()).collect());
        let access = |(verb, written): (Verb, &str)| {
            let place = words.iter().find(|word| word.as_str() == written)?.place;
            let verb = if verb == Verb::Run && start == 0 { Verb::Start } else { verb };
            Some(Access {
                verb,
                path: resolve(written, working_dir)?,
                place,
                is_fatal: true,
                is_reached: true,
                is_first: true,
            })
        };
        return operands(&step.words).into_iter().take(limits::COMPARED_ENTRIES).filter_map(access).collect();
    };
    let stops_at_failure = command.words[..script].iter().any(|word| sets_exit_on_error(word));
    in_script(command, working_dir, stops_at_failure)
}

fn in_script<'a>(command: &Command<'a>, mut working_dir: Option<&str>, mut stops_at_failure: bool) -> Vec<Access<'a>> {
    let (steps, place) = command.steps();
    // The steps end at a here-document, and the script goes on.
    let is_read_whole = !place.text().unwrap_or_default().contains("<<");
    let last_chain = steps.iter().rposition(|step| step.before != Joint::And).unwrap_or(0);
    let (mut accesses, mut is_guarded, mut is_reached, mut is_first) = (Vec::new(), false, true, true);
    for (position, step) in steps.iter().enumerate().take(limits::COMPARED_ENTRIES) {
        let (program, arguments) = step.call();
        let replaces_shell =
            step.words[0] == "exec" && !step.words.get(1).is_some_and(|word| word.contains(['>', '<']));
        is_guarded &= step.before != Joint::Sequence;
        let mut chain = steps[position..].iter().map(|later| later.after);
        let has_fallback = chain.find(|joint| *joint != Joint::And).is_some_and(|joint| joint != Joint::Sequence);
        if step.is_awaited() && !is_guarded && !has_fallback {
            let is_fatal = replaces_shell
                || (position >= last_chain && is_read_whole)
                || (stops_at_failure && step.after == Joint::Sequence);
            let words = &step.words[usize::from(replaces_shell)..];
            for (verb, written) in operands(words).into_iter().chain(redirections(words)) {
                let access = |path| Access { verb, path, place, is_fatal, is_reached, is_first };
                accesses.extend(resolve(written, working_dir).map(access));
            }
        }
        if replaces_shell || step.words.contains(&"exit") || program == "mount" {
            break;
        }
        match program {
            "set" if arguments.iter().any(|word| word.starts_with('+')) => stops_at_failure = false,
            "set" => stops_at_failure |= step.depth == 0 && arguments.iter().any(|word| sets_exit_on_error(word)),
            "cd" | "pushd" => working_dir = None,
            _ => {}
        }
        is_guarded |= TESTS.contains(&program);
        is_reached &= BRIEF.contains(&program) || step.words[0].contains('=') && step.words.len() == 1;
        is_first &= program == "set";
    }
    accesses
}

fn sets_exit_on_error(word: &str) -> bool {
    word == "errexit" || word.strip_prefix('-').is_some_and(|flags| !flags.starts_with('-') && flags.contains('e'))
}

/// `None` for a word that a shell expands, and for a relative path from a folder that only the image knows.
fn resolve(written: &str, working_dir: Option<&str>) -> Option<String> {
    if written.is_empty() || written.contains(|c: char| c.is_whitespace() || "$*?[{(`~\\\"'<>=".contains(c)) {
        return None;
    }
    let start = if written.starts_with('/') { "" } else { working_dir.filter(|folder| folder.starts_with('/'))? };
    Some(path::clean(&format!("{start}/{written}")).into())
}

/// What the program, and a few common ones with their arguments, are sure to touch.
fn operands<'w>(words: &[&'w str]) -> Vec<(Verb, &'w str)> {
    let Some((&program, arguments)) = words.split_first() else { return Vec::new() };
    let arguments =
        &arguments[..arguments.iter().position(|word| word.contains(['>', '<'])).unwrap_or(arguments.len())];
    let (options, files): (Vec<&str>, Vec<&str>) = arguments.iter().partition(|word| word.starts_with('-'));
    let has_only = |letters: &str| options.iter().all(|option| option[1..].chars().all(|flag| letters.contains(flag)));
    let each = |verb, files: &[&'w str]| Vec::from_iter(files.iter().map(|file| (verb, *file)));
    let (first, rest) = files.split_at(files.len().min(1));
    let (sources, last) = files.split_at(files.len().saturating_sub(1));
    let mut operands = match base_name(program) {
        name if (is_shell(name) || matches!(name, "." | "source")) && has_only("euxv") => each(Verb::Source, first),
        name if INTERPRETERS.contains(&name) && has_only("u") && first.iter().all(|file| has_ending(file)) => {
            each(Verb::Interpret, first)
        }
        "cat" => each(Verb::Read, &files),
        "cp" if has_only("rRLapfv") => [each(Verb::Read, sources), each(Verb::Write, last)].concat(),
        "mv" | "ln" if has_only("sfv") && !sources.is_empty() => each(Verb::Write, last),
        "chmod" | "chown" | "chgrp" if has_only("Rv") => each(Verb::Write, rest),
        "rm" if has_only("rv") => each(Verb::Write, &files),
        "touch" | "tee" if has_only("a") => each(Verb::Write, &files),
        "sed" if options.iter().any(|option| option.starts_with("-i")) && !rest.is_empty() => each(Verb::Write, last),
        "mkdir" if has_only("pv") => each(Verb::Ensure, &files),
        _ => Vec::new(),
    };
    if program.contains('/') {
        operands.insert(0, (Verb::Run, program));
    }
    operands
}

/// Without one, the argument may be a subcommand, or a file whose ending the interpreter adds.
fn has_ending(file: &str) -> bool {
    base_name(file).trim_start_matches('.').contains('.')
}

fn redirections<'w>(words: &[&'w str]) -> Vec<(Verb, &'w str)> {
    let target = |(position, word): (usize, &&'w str)| {
        let joined = word.strip_prefix(">>").or(word.strip_prefix('>'))?;
        let target = if joined.is_empty() { words.get(position + 1)? } else { joined };
        (!target.starts_with('&')).then_some((Verb::Write, target))
    };
    // In a test, `>` compares.
    let is_test = words.first().is_some_and(|program| matches!(*program, "[" | "[["));
    words.iter().enumerate().filter(|_| !is_test).filter_map(target).collect()
}
