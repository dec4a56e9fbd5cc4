//! Strings as words: case, abbreviation and wrapping.

use super::table::{Function, derives, give, int};
use crate::render::template::budget::Budget;
use crate::render::template::failure::Outcome;
use crate::render::template::value::Value;

pub const FUNCTIONS: &[Function] = &[
    derives("upper", "s", |_, given| give(given[0].str().chars().map(upper).collect::<String>())),
    derives("lower", "s", |_, given| give(given[0].str().chars().map(lower).collect::<String>())),
    derives("title", "s", |_, given| {
        let parts_words = |before: char| {
            if before.is_ascii() { !before.is_ascii_alphanumeric() && before != '_' } else { before.is_whitespace() }
        };
        recase(&given[0], |before, character| if parts_words(before) { upper(character) } else { character })
    }),
    derives("untitle", "s", |_, given| {
        recase(&given[0], |before, character| if before.is_whitespace() { lower(character) } else { character })
    }),
    derives("swapcase", "s", |_, given| {
        recase(&given[0], |_, character| if character.is_uppercase() { lower(character) } else { upper(character) })
    }),
    derives("nospace", "s", |_, given| give(given[0].str().replace(char::is_whitespace, ""))),
    derives("initials", "s", |_, given| {
        give(given[0].str().split_whitespace().filter_map(|word| word.chars().next()).collect::<String>())
    }),
    derives("snakecase", "s", |_, given| give(separated(given[0].str(), '_'))),
    derives("kebabcase", "s", |_, given| give(separated(given[0].str(), '-'))),
    derives("camelcase", "s", |_, given| give(pascal_case(given[0].str()))),
    derives("abbrev", "is", |_, given| Ok(abbreviated(given[1].bytes(), 0, int(&given[0])))),
    derives("abbrevboth", "iis", |_, given| Ok(abbreviated(given[2].bytes(), int(&given[0]), int(&given[1])))),
    derives("wrap", "is", |_, given| wrapped(given[1].bytes(), int(&given[0]), "\n", false)),
    derives("wrapWith", "iss", |_, given| wrapped(given[2].bytes(), int(&given[0]), given[1].str(), true)),
];

/// Go maps one character to one, so `ß` stays.
fn upper(character: char) -> char {
    let mut mapped = character.to_uppercase();
    if mapped.len() == 1 { mapped.next().unwrap_or(character) } else { character }
}

fn lower(character: char) -> char {
    character.to_lowercase().next().unwrap_or(character)
}

/// `change` gets the character before, too.
fn recase(value: &Value, change: impl Fn(char, char) -> char) -> Outcome<Value> {
    let before = std::iter::once(' ').chain(value.str().chars());
    give(before.zip(value.str().chars()).map(|(before, character)| change(before, character)).collect::<String>())
}

#[derive(Clone, Copy, PartialEq)]
enum Class {
    Upper,
    Lower,
    Digit,
    Connector,
    Punctuation,
    Other,
}

fn class_of(character: char) -> Class {
    match character {
        _ if character == '-' || character == '_' || character.is_whitespace() => Class::Connector,
        _ if character.is_ascii_punctuation() && !"$+<=>^`|~".contains(character) => Class::Punctuation,
        _ if character.is_uppercase() => Class::Upper,
        _ if character.is_alphabetic() => Class::Lower,
        _ if character.is_numeric() => Class::Digit,
        _ => Class::Other,
    }
}

/// Runs of one class. A capital belongs to the small letters after it.
fn words_of(text: &str) -> Vec<(Class, String)> {
    let (mut words, mut characters) = (Vec::<(Class, String)>::new(), text.chars().peekable());
    let mut before = None;
    while let Some(character) = characters.next() {
        let class = class_of(character);
        let starts_a_name =
            class == Class::Upper && characters.peek().is_some_and(|next| class_of(*next) == Class::Lower);
        let goes_on =
            (before == Some(class) && !starts_a_name) || (before, class) == (Some(Class::Upper), Class::Lower);
        match words.last_mut() {
            Some((_, word)) if goes_on => word.push(character),
            _ => words.push((class, character.into())),
        }
        before = Some(class);
    }
    words
}

fn separated(text: &str, connector: char) -> String {
    let (words, mut out) = (words_of(text), String::new());
    let class_at = |position: usize| words.get(position).map(|(class, _)| *class);
    let mut is_in_number = false;
    for (position, (class, word)) in words.iter().enumerate() {
        let before = position.checked_sub(1).and_then(class_at);
        // `Bld4Floor` gives `bld4_floor`, but `HTTP2xx` gives `http_2xx`.
        let is_joined = match (before, class) {
            (None | Some(Class::Connector | Class::Punctuation), _) | (_, Class::Connector | Class::Punctuation) => {
                true
            }
            (_, Class::Lower | Class::Digit) if is_in_number => true,
            (_, Class::Digit) => class_at(position + 1) != Some(Class::Lower),
            _ => false,
        };
        is_in_number = *class == Class::Digit || (is_in_number && *class == Class::Lower);
        out.extend((!is_joined).then_some(connector));
        out.extend(word.chars().map(|character| if *class == Class::Connector { connector } else { lower(character) }));
    }
    out
}

fn pascal_case(text: &str) -> String {
    let characters: Vec<char> = text.chars().collect();
    let class_at = |position: usize| characters.get(position).copied().map(class_of);
    let first = characters.iter().take_while(|character| class_of(**character) == Class::Connector).count();
    let (mut out, mut is_in_capitals) = (String::new(), false);
    for (position, character) in characters.iter().copied().enumerate() {
        let is_connector = class_of(character) == Class::Connector;
        if is_connector && position > first && class_at(position + 1).is_some_and(|next| next != Class::Connector) {
            continue;
        }
        if !is_connector && (position == first || class_at(position.wrapping_sub(1)) == Some(Class::Connector)) {
            is_in_capitals = character.is_uppercase();
            out.push(upper(character));
        } else {
            // Of the capitals that start a word, only the first stays one.
            is_in_capitals &= character.is_uppercase();
            out.push(if is_in_capitals { lower(character) } else { character });
        }
    }
    out
}

fn abbreviated(text: &[u8], offset: i64, width: i64) -> Value {
    const DOTS: &[u8] = b"...";
    let (offset, width) = (offset.max(0) as usize, width.max(0) as usize);
    if width < 4 || (offset > 0 && width < 7) || text.len() <= width {
        return Value::from_bytes(text.to_vec());
    }
    let room = width - DOTS.len();
    Value::from_bytes(match offset.min(text.len() - room) {
        ..=4 => [&text[..room], DOTS].concat(),
        start if start + room < text.len() => [DOTS, &text[start..start + room - DOTS.len()], DOTS].concat(),
        _ => [DOTS, &text[text.len() - room..]].concat(),
    })
}

fn wrapped(mut rest: &[u8], width: i64, line_break: &str, cuts_words: bool) -> Outcome<Value> {
    let (width, mut out) = (width.max(1) as usize, Vec::new());
    while rest.len() > width {
        if rest[0] == b' ' {
            rest = &rest[1..];
            continue;
        }
        let (end, next) = match memchr::memrchr(b' ', &rest[..=width]) {
            Some(space) => (space, space + 1),
            None if cuts_words => (width, width),
            None => match memchr::memchr(b' ', rest) {
                Some(space) => (space, space + 1),
                None => break,
            },
        };
        out.extend(&rest[..end]);
        out.extend(if line_break.is_empty() { "\n" } else { line_break }.as_bytes());
        Budget::fit(out.len())?;
        rest = &rest[next..];
    }
    out.extend(rest);
    Ok(Value::from_bytes(out))
}
