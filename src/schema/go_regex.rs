//! Regular expressions in Go's dialect, compiled on first use.

use std::iter::Peekable;
use std::str::Chars;
use std::sync::OnceLock;

use ecow::EcoString;
use regex::Regex;

pub struct GoRegex {
    pub source: EcoString,
    compiled: OnceLock<Option<Regex>>,
}

impl GoRegex {
    pub fn new(source: &str) -> Self {
        Self { source: source.into(), compiled: OnceLock::new() }
    }

    /// `None` when the expression cannot be compiled here.
    pub fn is_match(&self, text: &str) -> Option<bool> {
        let compiled = self.compiled.get_or_init(|| Regex::new(&translate(&self.source)?).ok());
        compiled.as_ref().map(|regex| regex.is_match(text))
    }
}

/// Go's `\d`, `\w`, `\s` and `\b` know ASCII alone, and it takes literally several signs that Rust gives a meaning.
pub fn translate(source: &str) -> Option<String> {
    let (mut out, mut rest) = (String::new(), source.chars().peekable());
    while let Some(next) = rest.next() {
        match next {
            '\\' => out += &escape(&mut rest)?.0,
            '[' => class(&mut rest, &mut out)?,
            '{' if !is_repetition(rest.clone()) => out += r"\{",
            other => out.push(other),
        }
    }
    Some(out)
}

fn is_repetition(rest: Peekable<Chars>) -> bool {
    let mut rest = rest;
    let starts_with_digit = rest.peek().is_some_and(char::is_ascii_digit);
    starts_with_digit && rest.find(|&next| !next.is_ascii_digit() && next != ',') == Some('}')
}

/// What follows a backslash, and whether it stands for one character.
fn escape(rest: &mut Peekable<Chars>) -> Option<(String, bool)> {
    let set = |text: &str| Some((text.to_owned(), false));
    match rest.next()? {
        'd' => set("[0-9]"),
        'D' => set("[^0-9]"),
        'w' => set("[0-9A-Za-z_]"),
        'W' => set("[^0-9A-Za-z_]"),
        's' => set(r"[\t\n\f\r ]"),
        'S' => set(r"[^\t\n\f\r ]"),
        edge @ ('b' | 'B') => set(&format!(r"(?-u:\{edge})")),
        letter @ ('p' | 'P' | 'x') => {
            let argument: String = match rest.peek()? {
                '{' => rest.by_ref().take_while(|&next| next != '}').chain(['}']).collect(),
                _ => rest.by_ref().take(if letter == 'x' { 2 } else { 1 }).collect(),
            };
            Some((format!(r"\{letter}{argument}"), letter == 'x'))
        }
        letter if letter.is_ascii_alphanumeric() => Some((format!(r"\{letter}"), true)),
        sign => Some((literal(sign), true)),
    }
}

fn literal(character: char) -> String {
    format!(r"\x{{{:x}}}", u32::from(character))
}

/// From after its `[`.
fn class(rest: &mut Peekable<Chars>, out: &mut String) -> Option<()> {
    out.push('[');
    out.extend(rest.next_if_eq(&'^'));
    let (mut is_first, mut may_start_range, mut ends_range) = (true, false, false);
    loop {
        let (text, is_single) = match rest.next()? {
            ']' if !is_first => break,
            '-' if may_start_range && rest.peek() != Some(&']') => {
                out.push('-');
                (may_start_range, ends_range) = (false, true);
                continue;
            }
            '[' if rest.peek() == Some(&':') && rest.clone().skip(1).find(|it| !it.is_alphabetic()) == Some(':') => {
                (format!("[{}]", rest.by_ref().take_while(|&next| next != ']').collect::<String>()), false)
            }
            '\\' => escape(rest)?,
            other => (literal(other), true),
        };
        *out += &text;
        (is_first, may_start_range, ends_range) = (false, is_single && !ends_range, false);
    }
    out.push(']');
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_mean_in_go() {
        let cases = [
            (r"^\d+$", "12", "١٢"),
            (r"^[\w-.]+$", "a-b.c", "é"),
            (r"^[a-c-e]$", "-", "d"),
            (r"^[[a]+$", "[a", "b"),
            (r"^[a&&b]$", "&", "c"),
            (r"^[+--]$", ",", "."),
            (r"^[[:alpha:]\x60]{1,2}$", "a`", "abc"),
            (r"^{a}\<\p{L}$", "{a}<é", "a"),
            (r"^[^]\S]$", " ", "]"),
        ];
        for (source, matching, other) in cases {
            let regex = GoRegex::new(source);
            assert_eq!([regex.is_match(matching), regex.is_match(other)], [Some(true), Some(false)], "{source}");
        }
        assert_eq!(GoRegex::new("(?=a)").is_match("a"), None);
    }
}
