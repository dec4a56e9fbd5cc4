//! Commands that were written for a shell, although Kubernetes hands their words to the program as they are.

use super::{Finding, Report};
use crate::diagnostic::Severity;
use crate::model::shell::base_name;
use crate::model::{Command, Place, Workload};

const OPERATORS: [&str; 6] = ["&&", "||", "|", ">", ">>", "2>&1"];
const KEYWORDS: [&str; 5] = ["while", "until", "for", "if", "case"];
const BUILT_INS: [&str; 10] = ["exec", "cd", "source", ".", "export", "set", "eval", "exit", "trap", "ulimit"];
const USE_A_SHELL: &str = "run the whole line through a shell: `[sh, -c, 'LINE']`";
const SPLIT: &str = "make each word an item of the list, or use `[sh, -c, 'LINE']`";

pub struct Slip<'a> {
    pub severity: Severity,
    pub place: Place<'a>,
    pub problem: String,
    pub help: &'static str,
}

impl<'a> Slip<'a> {
    pub fn find(command: &Command<'a>, workload: &Workload) -> Option<Self> {
        // Windows joins the words into one line again.
        if workload.is_for_windows() {
            return None;
        }
        let slip = |severity, position: usize, problem: &str, help| {
            Some(Self { severity, place: command.words[position].place, problem: problem.into(), help })
        };
        if let Some(severity) = line_as_program(&command.words[0]).filter(|_| command.is_whole) {
            return slip(severity, 0, "a whole line is taken as the program's name", SPLIT);
        }
        if let Some((severity, problem, help)) = no_program(&command.words[0]).filter(|_| command.is_whole) {
            return slip(severity, 0, problem, help);
        }
        let after_wrapper = command.program().filter(|&position| position > 0 && command.is_whole);
        if let Some(position) = after_wrapper.filter(|&position| is_script(&command.words[position])) {
            return slip(Severity::Warning, position, "a whole script is taken as the program's name", USE_A_SHELL);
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
        if !command.is_whole && is_script(&command.words[0]) {
            return slip(severity, 0, "a script is an argument, and only the image can start a shell", USE_A_SHELL);
        }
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
        _ if is_script(program) => Some(Severity::Error),
        _ if first.contains('\\') || first.contains(":/") => None,
        true if rest.starts_with(char::is_uppercase) => None,
        true if rest.contains('/') => Some(Severity::Warning),
        _ => Some(Severity::Error),
    }
}

/// Whether it starts like a command, and has more of the shell's grammar than words.
fn is_script(text: &str) -> bool {
    let Some((first, _)) = text.trim().split_once(char::is_whitespace) else { return false };
    !first.starts_with('-')
        && !first.contains(['=', ':', '{', '[', '<'])
        && (KEYWORDS.contains(&first) || [" && ", " || ", " | ", "; "].iter().any(|joint| text.contains(joint)))
}

/// Why a single word cannot be a program.
fn no_program(word: &str) -> Option<(Severity, &'static str, &'static str)> {
    let is_name =
        |name: &str| !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let (problem, help) = if word.trim().is_empty() {
        ("the program's name is empty", "name the program, or remove `command` to run that of the image")
    } else if word.trim() != word {
        ("the program's name has white space around it", "remove it; a block scalar needs `|-`, not `|`")
    } else if word.starts_with(['"', '\'']) {
        ("the quotes are part of the program's name", "remove the inner quotes")
    } else if word.starts_with("[\"") || word.split(',').nth(1).is_some_and(|second| second.starts_with('-')) {
        ("a list is written as one text, and taken as the program's name", SPLIT)
    } else if word.starts_with("~/") {
        ("`~` is not expanded", "write the whole path")
    } else if word.starts_with('-') {
        ("an option is taken as the program's name", "put the program first, or move the options to `args`")
    } else if word.split_once('=').is_some_and(|(name, _)| is_name(name)) {
        ("an assignment is taken as the program's name", "set the variable in `env`")
    } else if KEYWORDS.contains(&word) {
        ("a keyword of the shell is taken as the program's name", USE_A_SHELL)
    } else {
        // A few distributions have programs of some of these names.
        let problem = "a command that only a shell has is taken as the program's name";
        return BUILT_INS.contains(&word).then_some((Severity::Warning, problem, USE_A_SHELL));
    };
    Some((Severity::Error, problem, help))
}

fn is_option_with_value(word: &str) -> bool {
    let Some((option, value)) = word.strip_prefix("--").and_then(|rest| rest.split_once(' ')) else { return false };
    !option.is_empty() && !option.contains('=') && !value.trim().is_empty()
}
