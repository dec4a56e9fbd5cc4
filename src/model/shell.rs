//! Enough of the shell's grammar to tell which commands a script runs, and which of them always run.

/// What stands between two commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Joint {
    Sequence,
    And,
    Or,
    Pipe,
    Background,
}

/// One simple command, or one keyword such as `while` or `done`.
#[derive(Debug)]
pub struct Step<'a> {
    /// Never empty. Quotes around a word are removed, and nothing is expanded.
    pub words: Vec<&'a str>,
    /// The number of loops, branches and braces around it. A block's own keywords stand outside it.
    pub depth: usize,
    pub before: Joint,
    pub after: Joint,
}

impl<'a> Step<'a> {
    pub fn alone(words: Vec<&'a str>) -> Self {
        Self { words, depth: 0, before: Joint::Sequence, after: Joint::Sequence }
    }

    /// The program and its arguments, without a leading `exec`.
    pub fn call(&self) -> (&'a str, &[&'a str]) {
        match self.words.as_slice() {
            ["exec", program, arguments @ ..] | [program, arguments @ ..] => (base_name(program), arguments),
            [] => ("", &[]),
        }
    }

    /// Whether the script runs it and waits for it, as long as nothing before it fails.
    pub fn is_awaited(&self) -> bool {
        self.depth == 0 && self.before != Joint::Or && !matches!(self.after, Joint::Background | Joint::Pipe)
    }

    /// How long it sleeps, if it is a `sleep`. `infinity` is `i64::MAX`.
    pub fn sleep_seconds(&self) -> Option<i64> {
        let ("sleep", [duration, ..]) = self.call() else { return None };
        let units = [('s', 1.0), ('m', 60.0), ('h', 3600.0), ('d', 86400.0)];
        let with_unit = units.into_iter().find_map(|(suffix, size)| Some((duration.strip_suffix(suffix)?, size)));
        let (number, size) = with_unit.unwrap_or((duration, 1.0));
        number.parse::<f64>().ok().filter(|number| *number >= 0.0).map(|number| (number * size) as i64)
    }
}

pub fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The steps of a script, up to its first here-document, whose text is no code.
pub fn steps(script: &str) -> Vec<Step<'_>> {
    let (mut reader, mut rest) = (Reader::default(), script);
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\r']);
        let joints = [
            ("&&", Joint::And),
            ("||", Joint::Or),
            ("|", Joint::Pipe),
            (";", Joint::Sequence),
            ("\n", Joint::Sequence),
            ("&", Joint::Background),
        ];
        if rest.is_empty() || rest.starts_with("<<") {
            reader.end_step(Joint::Sequence);
            return reader.steps;
        } else if let Some(after) = rest.strip_prefix("\\\n") {
            rest = after;
        } else if rest.starts_with('#') {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if let Some((text, joint)) = joints.iter().find(|it| rest.starts_with(it.0) && !rest.starts_with("&>")) {
            reader.end_step(*joint);
            rest = &rest[text.len()..];
        } else {
            let word;
            (word, rest) = rest.split_at(word_length(rest));
            reader.add_word(word);
        }
    }
}

/// At least one byte. Quotes and parentheses keep their content in the word.
fn word_length(text: &str) -> usize {
    let (mut quote, mut parentheses, mut previous) = (None, 0_usize, b' ');
    for (position, byte) in text.bytes().enumerate() {
        let is_escaped = previous == b'\\' && quote != Some(b'\'');
        match (quote, byte) {
            _ if is_escaped => {}
            (Some(open), _) => quote = (byte != open).then_some(open),
            (None, b'\'' | b'"' | b'`') => quote = Some(byte),
            (None, b'(') => parentheses += 1,
            (None, b')') => parentheses = parentheses.saturating_sub(1),
            (None, b'&') if position == 0 || previous == b'>' => {}
            (None, b' ' | b'\t' | b'\r' | b'\n' | b';' | b'&' | b'|') if parentheses == 0 => return position,
            _ => {}
        }
        previous = if is_escaped { b' ' } else { byte };
    }
    text.len()
}

#[derive(Default)]
struct Reader<'a> {
    steps: Vec<Step<'a>>,
    words: Vec<&'a str>,
    depth: usize,
}

impl<'a> Reader<'a> {
    fn add_word(&mut self, word: &'a str) {
        match (self.words.is_empty(), word) {
            (true, "do" | "then" | "else" | "elif") => {}
            (true, "while" | "until" | "for" | "if" | "case") | (_, "{") => {
                self.words.push(word);
                self.end_step(Joint::Sequence);
                self.depth += 1;
            }
            (true, "done" | "fi" | "esac" | "}") => {
                self.depth = self.depth.saturating_sub(1);
                self.words.push(word);
            }
            _ => self.words.push(word.trim_matches(['"', '\''])),
        }
    }

    fn end_step(&mut self, after: Joint) {
        if !self.words.is_empty() {
            let before = self.steps.last().map_or(Joint::Sequence, |step| step.after);
            self.steps.push(Step { words: std::mem::take(&mut self.words), depth: self.depth, before, after });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn awaited(script: &str) -> Vec<String> {
        steps(script).iter().filter(|step| step.is_awaited()).map(|step| step.words.join(" ")).collect()
    }

    #[test]
    fn branches_pipes_and_background_jobs_are_not_awaited() {
        assert_eq!(awaited("a 2>&1 && b || c; d & e | f # g\nh 'x; y'"), ["a 2>&1", "b", "f", "h x; y"]);
        assert_eq!(awaited("if a; then\n b\nfi\nf() { c; }\nd $(e; f)"), ["if", "fi", "f() {", "}", "d $(e; f)"]);
        assert_eq!(awaited("cat <<END\nsleep 9\nEND"), ["cat"]);
    }

    #[test]
    fn sleeps_are_read_in_every_unit() {
        let seconds = |script| steps(script)[0].sleep_seconds();
        let read = ["sleep 2m", "exec /bin/sleep 1.5", "sleep infinity", "sleep $WAIT"].map(seconds);
        assert_eq!(read, [Some(120), Some(1), Some(i64::MAX), None]);
    }

    proptest::proptest! {
        #![proptest_config(crate::invariants::seeded())]

        #[test]
        fn any_text_is_read_to_its_end(script in "[ -~\\n\\\\é]{0,60}") {
            assert!(steps(&script).iter().all(|step| !step.words.is_empty()));
        }
    }
}
