//! Commands that were written for a shell, although Kubernetes hands their words to the program as they are.

use super::{Finding, Report};
use crate::diagnostic::Severity;
use crate::model::shell::base_name;
use crate::model::{Command, Place, Workload};
use crate::schema::selector::Labelled;

const OPERATORS: [&str; 6] = ["&&", "||", "|", ">", ">>", "2>&1"];
const USE_A_SHELL: &str = "run the whole line through a shell: `[sh, -c, 'LINE']`";
const SPLIT: &str = "make each word an item of the list, or use `[sh, -c, 'LINE']`";

pub struct Slip<'a> {
    severity: Severity,
    place: Place<'a>,
    problem: &'static str,
    help: &'static str,
}

impl<'a> Slip<'a> {
    pub fn find(command: &Command<'a>, workload: &Workload) -> Option<Self> {
        // Windows joins the words into one line again.
        let pod = workload.pod.value;
        let system = pod.os.as_ref().map(|os| os.name.as_str());
        if system.or(pod.node_selector.as_ref().and_then(|it| it.label("kubernetes.io/os"))) == Some("windows") {
            return None;
        }
        let slip = |severity, position: usize, problem, help| {
            Some(Self { severity, place: command.words[position].place, problem, help })
        };
        if let Some(severity) = line_as_program(&command.words[0]).filter(|_| command.is_whole) {
            return slip(severity, 0, "a whole line is taken as the program's name", SPLIT);
        }
        if let Some(position) = command.script() {
            let is_one_word = !command.words[position].contains([' ', '\n', '$']);
            let loses_arguments = is_one_word && command.words.len() > position + 1;
            let problem = "the shell runs only the one word after -c, without the items that follow";
            return slip(Severity::Warning, position, problem, USE_A_SHELL).filter(|_| loses_arguments);
        }
        if let Some(shell) = command.shell() {
            if command.is_whole && command.words.len() == shell + 2 && *command.words[shell + 1] == "-c" {
                return slip(Severity::Error, shell + 1, "no script follows -c", "add the script as the next item");
            }
            let next = command.words.get(shell + 1).filter(|word| word.trim().contains(' '))?;
            let problem = match next.starts_with('-') {
                true => "the shell takes the option and its script as one option",
                false => "without -c the shell takes the line as the name of a file",
            };
            return slip(Severity::Warning, shell + 1, problem, USE_A_SHELL);
        }
        let program = base_name(&command.words[0]);
        if command.may_be_reread() || matches!(program, "expr" | "test" | "[" | "echo" | "kubectl") {
            return None;
        }
        let position = |is_wrong: fn(&str) -> bool| command.words.iter().position(|word| is_wrong(word));
        // An image's entry point may be a script that reads its arguments again.
        let severity = if command.is_whole { Severity::Warning } else { Severity::Note };
        match position(|word| OPERATORS.contains(&word)) {
            Some(at) => slip(severity, at, "with no shell, this operator is just an argument", USE_A_SHELL),
            None => {
                let help = "write `--option=value`, or make the value an item of its own";
                slip(severity, position(is_option_with_value)?, "an option and its value are one argument", help)
            }
        }
    }

    /// `subject` is what runs the command.
    pub fn report<'r>(self, subject: &str, report: &'r mut Report) -> &'r mut Finding {
        report.add(self.severity, self.place, format!("in {subject}, {}", self.problem)).help(self.help)
    }
}

/// How sure it is that this is a line and not a path with a space in it.
fn line_as_program(program: &str) -> Option<Severity> {
    let (first, rest) = program.trim().split_once(char::is_whitespace)?;
    let continues_path = first.contains('/') && !rest.starts_with(['-', '/', '.']) && !rest.contains([':', '=']);
    match continues_path {
        _ if first.contains('\\') || first.contains(":/") => None,
        true if rest.starts_with(char::is_uppercase) => None,
        true if rest.contains('/') => Some(Severity::Warning),
        _ => Some(Severity::Error),
    }
}

fn is_option_with_value(word: &str) -> bool {
    let Some((option, value)) = word.strip_prefix("--").and_then(|rest| rest.split_once(' ')) else { return false };
    !option.is_empty() && !option.contains('=') && !value.trim().is_empty()
}
