//! A query as tokens.

use ecow::EcoString;
use serde_json::Value;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Name(EcoString),
    /// A name in double quotes, which cannot be that of a function.
    Quoted(EcoString),
    Literal(Value),
    Number(i64),
    Sign(&'static str),
    End,
}

/// A longer sign stands before its start.
const SIGNS: [&str; 24] = [
    "[]", "[?", "||", "&&", "==", "!=", "<=", ">=", "[", "]", "{", "}", "(", ")", ".", "*", ",", ":", "@", "|", "&",
    "!", "<", ">",
];

pub fn tokens(source: &str) -> Option<Vec<Token>> {
    let (mut tokens, mut rest) = (Vec::new(), source.trim_start());
    while let Some(first) = rest.chars().next() {
        let end_of_word = || rest[1..].find(|next: char| !next.is_ascii_alphanumeric() && next != '_');
        let (token, length) = match first {
            'a'..='z' | 'A'..='Z' | '_' => {
                let length = end_of_word().map_or(rest.len(), |end| end + 1);
                (Token::Name(rest[..length].into()), length)
            }
            '0'..='9' | '-' => {
                let length = end_of_word().map_or(rest.len(), |end| end + 1);
                (Token::Number(rest[..length].parse().ok()?), length)
            }
            '"' => {
                let length = closing(rest)? + 1;
                (Token::Quoted(serde_json::from_str::<String>(&rest[..length]).ok()?.into()), length)
            }
            '`' => {
                let end = closing(rest)?;
                (Token::Literal(serde_json::from_str(&rest[1..end].replace("\\`", "`")).ok()?), end + 1)
            }
            '\'' => {
                // Here a backslash escapes nothing but a quote.
                let mut quotes = rest.match_indices('\'').skip(1).map(|(position, _)| position);
                let end = quotes.find(|&position| !rest[..position].ends_with('\\'))?;
                (Token::Literal(rest[1..end].replace("\\'", "'").into()), end + 1)
            }
            _ => SIGNS.into_iter().find(|sign| rest.starts_with(sign)).map(|sign| (Token::Sign(sign), sign.len()))?,
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    Some(tokens)
}

/// Where the quote that `text` starts with is closed.
fn closing(text: &str) -> Option<usize> {
    let (bytes, mut position) = (text.as_bytes(), 1);
    while *bytes.get(position)? != bytes[0] {
        position += if bytes[position] == b'\\' { 2 } else { 1 };
    }
    Some(position)
}
