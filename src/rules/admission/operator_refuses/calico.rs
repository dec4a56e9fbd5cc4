//! Calico's selectors, which are expressions in a string.

use crate::diagnostic::Stage;
use crate::model::{Place, has_placeholder};
use crate::rules::Report;

pub fn check_selectors(spec: Place, report: &mut Report) -> Option<()> {
    spec.walk("", &mut |key, place| {
        let is_selector = key == "selector" || key.ends_with("Selector");
        let Some(text) = place.text().filter(|text| is_selector && !has_placeholder(text)) else { return };
        let Err(expected) = parse(text) else { return };
        let finding = report.warning(place, format!("{} has a selector that Calico cannot parse", place.object));
        finding.label(format!("expected {expected}")).help("write it like `app == 'web' && tier in {'front', 'edge'}`");
        // Nothing validates the objects of this group as they are applied.
        if place.object.group.starts_with("crd.") {
            finding.stage(Stage::Traffic).symptom("the apply succeeds, and Calico leaves the whole policy out");
        }
    });
    Some(())
}

/// What was expected where it went wrong.
type Parsed<T> = Result<T, &'static str>;

struct Rest<'a>(&'a str);

fn parse(text: &str) -> Parsed<()> {
    let (mut rest, mut depth) = (Rest(text), 0usize);
    if text.trim().is_empty() {
        return Ok(());
    }
    loop {
        if rest.take("(") {
            depth += 1;
        } else if !rest.take("!") {
            rest.term()?;
            while depth > 0 && rest.take(")") {
                depth -= 1;
            }
            if !rest.take("&&") && !rest.take("||") {
                return if depth == 0 && rest.0.trim().is_empty() { Ok(()) } else { Err("`&&`, `||` or the end") };
            }
        }
    }
}

impl<'a> Rest<'a> {
    fn take(&mut self, token: &str) -> bool {
        self.0.trim_start().strip_prefix(token).map(|rest| self.0 = rest).is_some()
    }

    fn expect(&mut self, token: &str, expected: &'static str) -> Parsed<()> {
        if self.take(token) { Ok(()) } else { Err(expected) }
    }

    fn word(&mut self) -> Parsed<&'a str> {
        let text = self.0.trim_start();
        self.0 = text.trim_start_matches(|letter: char| letter.is_ascii_alphanumeric() || "_./-".contains(letter));
        Some(&text[..text.len() - self.0.len()]).filter(|word| !word.is_empty()).ok_or("a label")
    }

    fn quoted(&mut self) -> Parsed<()> {
        let quote = ["'", "\""].into_iter().find(|quote| self.take(quote)).ok_or("a value in quotes")?;
        self.0 = self.0.split_once(quote).ok_or("the closing quote")?.1;
        Ok(())
    }

    fn term(&mut self) -> Parsed<()> {
        let word = self.word()?;
        if matches!(word, "all" | "global" | "has") && self.take("(") {
            if word == "has" {
                self.word()?;
            }
            return self.expect(")", "`)`");
        }
        if self.take("==") || self.take("!=") || self.take("contains") {
            return self.quoted();
        }
        if self.take("starts") || self.take("ends") {
            self.expect("with", "`with`")?;
            return self.quoted();
        }
        self.take("not");
        self.expect("in", "`==`, `!=` or `in`")?;
        self.expect("{", "a set in braces")?;
        while !self.take("}") {
            self.quoted()?;
            if !self.take(",") {
                return self.expect("}", "`,` or `}`");
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_grammar_is_calicos_and_not_that_of_kubernetes() {
        for valid in
            ["", "all()", "!has(a.io/b) || (c != \"d\" && !(e not in {'f', 'g'}))", "a starts with 'b'", "a in {}"]
        {
            assert_eq!(parse(valid), Ok(()), "{valid}");
        }
        for invalid in ["a=b", "a == b", "a == 'b", "a in (b, c)", "(a == 'b'", "a == 'b', c == 'd'", "a == 'b' &&"] {
            assert!(parse(invalid).is_err(), "{invalid}");
        }
    }
}
