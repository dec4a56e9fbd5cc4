//! What a container, a probe or a hook runs.

use k8s_openapi::api::core::v1::{Container, ExecAction};

use super::shell::{self, Step, base_name};
use super::{At, Image, Place, at};

const SHELLS: [&str; 6] = ["sh", "bash", "ash", "dash", "zsh", "ksh"];
/// These run the rest of their arguments as a command.
const WRAPPERS: [&str; 5] = ["env", "tini", "dumb-init", "busybox", "--"];

pub struct Command<'a> {
    /// Never empty.
    pub words: Vec<At<'a, String>>,
    /// False for `args` alone, which follow an entry point that only the image knows.
    pub is_whole: bool,
}

impl<'a> Command<'a> {
    pub fn of(container: At<'a, Container>) -> Option<Self> {
        let lists = [at!(container.command?), at!(container.args?)];
        let words: Vec<_> = lists.into_iter().flatten().flat_map(|list| list.items()).collect();
        let runs_arguments = || container.image.as_deref().is_some_and(|image| Image::split(image).runs_arguments());
        let is_whole = || lists[0].is_some_and(|command| !command.is_empty()) || runs_arguments();
        (!words.is_empty()).then(|| Self { words, is_whole: is_whole() })
    }

    pub fn of_action(action: At<'a, ExecAction>) -> Option<Self> {
        let words: Vec<_> = at!(action.command).items().collect();
        (!words.is_empty()).then_some(Self { words, is_whole: true })
    }

    /// The position of its program, after any wrappers.
    pub fn program(&self) -> Option<usize> {
        self.words.iter().position(|word| !WRAPPERS.contains(&base_name(word)))
    }

    /// The position of the shell that it starts.
    pub fn shell(&self) -> Option<usize> {
        self.program().filter(|&position| is_shell(&self.words[position]))
    }

    /// Whether a shell or a script may read the words again, and so split or expand them.
    pub fn may_be_reread(&self) -> bool {
        self.words.iter().map(|word| base_name(word)).any(|name| {
            SHELLS.contains(&name)
                || matches!(name, "-c" | "cmd" | "pwsh" | "powershell" | "ssh" | "su" | "watch")
                || [".sh", ".bash", ".exe", ".ps1", "entrypoint"].iter().any(|end| name.ends_with(end))
        })
    }

    /// The position of the text that it hands to a shell with `-c`.
    pub fn script(&self) -> Option<usize> {
        let mut has_script = false;
        let mut words = self.words.iter().enumerate().skip(self.shell()? + 1);
        while let Some((position, word)) = words.next() {
            let Some(flags) = word.strip_prefix('-') else { return has_script.then_some(position) };
            if flags.bytes().all(|flag| flag.is_ascii_alphabetic()) {
                has_script |= flags.contains('c');
                // As in `-o pipefail`.
                if flags.contains('o') {
                    words.next();
                }
            }
        }
        None
    }

    /// The steps of its script, else itself as one step; and where they are written.
    pub fn steps(&self) -> (Vec<Step<'a>>, Place<'a>) {
        match self.script().map(|position| self.words[position]) {
            Some(script) => (shell::steps(script.value), script.place),
            None => {
                let words = self.words.iter().map(|word| word.value.as_str()).collect();
                (vec![Step::alone(words)], self.words[0].place)
            }
        }
    }
}

/// The names that Kubernetes looks up for `$(NAME)`. `$$` is an escaped dollar sign.
pub fn variable_references(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.split_once('$')?.1;
            if let Some(inside) = rest.strip_prefix('(') {
                let name;
                (name, rest) = inside.split_once(')')?;
                return Some(name);
            }
            rest = rest.strip_prefix('$').unwrap_or(rest);
        }
    })
}

/// The names in `$NAME` and `${NAME}`.
pub fn shell_references(text: &str) -> impl Iterator<Item = &str> {
    let after_signs = text.split('$').skip(1).map(|rest| rest.strip_prefix('{').unwrap_or(rest));
    after_signs.filter_map(|rest| rest.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next())
}

pub fn is_shell(program: &str) -> bool {
    SHELLS.contains(&base_name(program))
}
