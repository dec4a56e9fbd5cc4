//! The commands that reports offer to be copied into a shell.

use std::fmt;

use crate::support::wording::LONGEST_TEXT;

/// Stands for a word that cannot be handed over safely. No Kubernetes name or label has such a form.
const PLACEHOLDER: &str = "NAME";

/// Only text that is compiled in is syntax. Anything else is one quoted word, and never an option.
#[derive(Clone, Debug, PartialEq)]
pub struct ShellCommand {
    parts: Vec<Part>,
}

#[derive(Clone, Debug, PartialEq)]
enum Part {
    Syntax(&'static str),
    Word(String),
}

impl ShellCommand {
    pub fn new(syntax: &'static str) -> Self {
        Self { parts: vec![Part::Syntax(syntax)] }
    }

    /// More words, options or operators. If they end in `=`, the next word follows with no space.
    pub fn then(mut self, syntax: &'static str) -> Self {
        self.parts.push(Part::Syntax(syntax));
        self
    }

    pub fn word(mut self, word: impl fmt::Display) -> Self {
        self.parts.push(Part::Word(word.to_string()));
        self
    }

    /// A file or folder, which must not be taken for an option or an address.
    pub fn path(self, path: &str) -> Self {
        let first = path.split('/').next().unwrap_or_default();
        let is_drive = first.len() == 2 && first.ends_with(':');
        let looks_remote = first == "github.com" || (first.contains([':', '@']) && !is_drive);
        if first.starts_with('-') || looks_remote { self.word(format_args!("./{path}")) } else { self.word(path) }
    }

    /// They are quoted only as the command is printed, so no change to them can undo that.
    pub fn words_mut(&mut self) -> impl Iterator<Item = &mut String> {
        self.parts.iter_mut().filter_map(|part| match part {
            Part::Syntax(_) => None,
            Part::Word(word) => Some(word),
        })
    }
}

impl fmt::Display for ShellCommand {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for part in &self.parts {
            match part {
                Part::Syntax(syntax) => write!(formatter, "{separator}{syntax}")?,
                Part::Word(word) => write!(formatter, "{separator}{}", quoted(word))?,
            }
            separator = if matches!(part, Part::Syntax(syntax) if syntax.ends_with('=')) { "" } else { " " };
        }
        Ok(())
    }
}

fn quoted(word: &str) -> String {
    // A terminal obeys a pasted control character, between quotes too.
    if word.starts_with('-') || word.contains(char::is_control) || word.len() > LONGEST_TEXT {
        return PLACEHOLDER.to_owned();
    }
    if !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "/._-+@:".contains(c)) {
        return word.to_owned();
    }
    // fish reads a backslash between single quotes as an escape, so it goes outside them.
    format!("'{}'", word.replace('\\', "\0").replace('\'', r"'\''").replace('\0', r"'\\'"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_awkward_words_are_quoted() {
        let words = ["base/é.yaml", "my app", "it's $(x)", "", r"a\"];
        assert_eq!(words.map(quoted), ["base/é.yaml", "'my app'", r"'it'\''s $(x)'", "''", r"'a'\\''"]);
    }

    #[test]
    fn no_word_becomes_an_option_or_an_address() {
        let command = ShellCommand::new("kubectl get").word("--server=x").then("-l a=").word("b c").word("a\u{15}b");
        assert_eq!(command.to_string(), "kubectl get NAME -l a='b c' NAME");
        let command = ShellCommand::new("ls").path("--all").path("git@host:a").path("apps/a:b");
        assert_eq!(command.to_string(), "ls ./--all ./git@host:a apps/a:b");
    }
}
