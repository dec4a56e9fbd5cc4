//! Tells at a glance that the usual expression parses. The parser is slow, and a set of CRDs holds thousands.

const OPERATORS: [&str; 14] = ["&&", "||", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%", "in "];

/// `false` only means that the parser must be asked.
pub fn is_plainly_valid(source: &str) -> bool {
    // The signs that must still come, the next one last: closing brackets, and the `:` of a `?`.
    let (mut awaited, mut rest) = (Vec::new(), source);
    loop {
        let Some(after) = operand(rest, &mut awaited).and_then(|after| suffixes(after, &mut awaited)) else {
            return false;
        };
        match after {
            Next::End => return awaited.is_empty(),
            Next::Operand(after) => rest = after,
        }
    }
}

enum Next<'s> {
    End,
    Operand(&'s str),
}

fn word(text: &str) -> Option<(&str, &str)> {
    let end = text.find(|sign: char| !sign.is_ascii_alphanumeric() && sign != '_').unwrap_or(text.len());
    Some(text.split_at(end)).filter(|(word, _)| !matches!(*word, "" | "in"))
}

fn is_name(word: &str) -> bool {
    !word.starts_with(|sign: char| sign.is_ascii_digit()) && !matches!(word, "true" | "false" | "null")
}

/// What follows the opening signs and the name or the literal that `text` starts with.
fn operand<'s>(mut text: &'s str, awaited: &mut Vec<char>) -> Option<&'s str> {
    loop {
        text = text.trim_ascii_start();
        let after = text.get(1..)?;
        match text.chars().next()? {
            '!' => {}
            '(' => awaited.push('('),
            '[' if after.starts_with(']') => return Some(&after[1..]),
            '[' => awaited.push(']'),
            quote @ ('"' | '\'') => return string(after, quote),
            _ => {
                let (word, after) = word(text)?;
                match after.strip_prefix('(').filter(|_| is_name(word)) {
                    Some(arguments) => {
                        awaited.push(')');
                        text = arguments;
                        continue;
                    }
                    None => {
                        let is_number = word.bytes().all(|byte| byte.is_ascii_digit());
                        return (is_number || !word.starts_with(|sign: char| sign.is_ascii_digit())).then_some(after);
                    }
                }
            }
        }
        text = after;
    }
}

fn string(text: &str, quote: char) -> Option<&str> {
    let mut signs = text.chars();
    loop {
        match signs.next()? {
            '\\' => drop(signs.next().filter(|escaped| "\\'\"nrt".contains(*escaped))?),
            '\n' | '\r' => return None,
            sign if sign == quote => return Some(signs.as_str()),
            _ => {}
        }
    }
}

/// Reads on from the end of an operand to the start of the next.
fn suffixes<'s>(mut text: &'s str, awaited: &mut Vec<char>) -> Option<Next<'s>> {
    loop {
        text = text.trim_ascii_start();
        let Some(sign) = text.chars().next() else { return Some(Next::End) };
        let after = text.get(1..)?;
        text = match (sign, awaited.last()) {
            ('.', _) => {
                let optional = after.strip_prefix('?');
                let (_, after) = word(optional.unwrap_or(after)).filter(|(name, _)| is_name(name))?;
                match after.strip_prefix('(').filter(|_| optional.is_none()) {
                    Some(arguments) if !arguments.starts_with(')') => {
                        awaited.push(')');
                        return Some(Next::Operand(arguments));
                    }
                    arguments => arguments.map_or(after, |arguments| &arguments[1..]),
                }
            }
            // A group awaits `(` and an index `[`, since they take no commas.
            (')', Some(')' | '(')) | (']', Some(']' | '[')) => awaited.pop().and(Some(after))?,
            (',', Some(')' | ']')) => return Some(Next::Operand(after)),
            (':', Some(':')) => return awaited.pop().and(Some(Next::Operand(after))),
            ('?', Some(':')) => return None,
            ('?' | '[', _) => {
                awaited.push(if sign == '?' { ':' } else { '[' });
                return Some(Next::Operand(after));
            }
            _ => return OPERATORS.iter().find_map(|operator| text.strip_prefix(operator)).map(Next::Operand),
        };
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::schema::cel::Program;

    #[test]
    fn the_usual_rules_need_no_parser() {
        for source in [
            "self.all(a, !has(a.b) || size(a.b) <= 10 ? a.?c.orValue([]) == ['x', \"y\\\\.\"] : a in self[0])",
            "(self.a.size() + 1) * 2 != oldSelf.b\n  && self.c.matches('^a$')",
        ] {
            assert!(is_plainly_valid(source), "{source}");
        }
    }

    proptest! {
        #[test]
        fn what_is_plainly_valid_parses(source in r"(a|1|'x'|\(|\)|\[|\]|\.b|\.\?b|f\(|,|\?|:|!|-|&&| in | ){1,7}") {
            prop_assert!(!is_plainly_valid(&source) || Program::new(&source).tree().is_some());
        }
    }
}
