//! Base 64, base 32 and the escapes of the web.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};

use super::strings::print;
use super::table::{Function, derives, give};
use crate::render::template::failure::Outcome;
use crate::render::template::literal::is_printable;
use crate::render::template::machine::Machine;
use crate::render::template::text::NO_VALUE;
use crate::render::template::value::Value;

const BASE_32: &[u8; 32] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
const LENIENT: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true));

pub const FUNCTIONS: &[Function] = &[
    derives("b64enc", "s", |_, given| give(STANDARD.encode(given[0].bytes()))),
    // Sprig gives the error's text for the result.
    derives("b64dec", "s", |_, given| {
        let text = given[0].str().replace(['\r', '\n'], "");
        Ok(LENIENT.decode(&text).map_or_else(
            |_| illegal(64, &text, |byte| byte.is_ascii_alphanumeric() || b"+/".contains(&byte)),
            Value::from_bytes,
        ))
    }),
    derives("b32enc", "s", |_, given| give(given[0].bytes().chunks(5).flat_map(encode_32).collect::<String>())),
    derives("b32dec", "s", |_, given| {
        let text = given[0].str().replace(['\r', '\n'], "");
        let blocks: Option<Vec<_>> = text.as_bytes().chunks(8).map(decode_32).collect();
        Ok(blocks.map_or_else(
            || illegal(32, &text, |byte| BASE_32.contains(&byte)),
            |blocks| Value::from_bytes(blocks.concat()),
        ))
    }),
    derives("urlquery", "a*", |machine, given| {
        give(percent_encoded(&printed(machine, given)?, "-_.~ ").replace(' ', "+"))
    }),
    derives("html", "a*", |machine, given| {
        let escapes =
            [("&", "&amp;"), ("<", "&lt;"), (">", "&gt;"), ("\"", "&#34;"), ("'", "&#39;"), ("\0", "\u{FFFD}")];
        give(escapes.into_iter().fold(printed(machine, given)?, |text, (old, new)| text.replace(old, new)))
    }),
    derives("js", "a*", |machine, given| {
        let escaped = |character: char| match character {
            '\\' | '\'' | '"' => format!("\\{character}"),
            _ if "<>&=".contains(character) || !is_printable(character) => format!("\\u{:04X}", character as u32),
            _ => character.into(),
        };
        give(printed(machine, given)?.chars().map(escaped).collect::<String>())
    }),
];

fn printed(machine: &Machine, given: &[Value]) -> Outcome<String> {
    let shown: Vec<_> =
        given.iter().map(|value| if value.is_nil() { NO_VALUE.into() } else { value.clone() }).collect();
    Ok(print(machine, &shown)?.string)
}

fn illegal(base: u8, text: &str, is_digit: impl Fn(u8) -> bool) -> Value {
    let at = text
        .bytes()
        .position(|byte| !is_digit(byte))
        .unwrap_or(text.len() - text.len() % if base == 64 { 4 } else { 8 });
    format!("illegal base{base} data at input byte {at}").into()
}

fn encode_32(chunk: &[u8]) -> impl Iterator<Item = char> {
    let bits = (0..5).fold(0u64, |bits, position| bits << 8 | u64::from(chunk.get(position).copied().unwrap_or(0)));
    let digits = (chunk.len() * 8).div_ceil(5);
    (0..8).map(
        move |position| {
            if position < digits { BASE_32[(bits >> (35 - 5 * position)) as usize & 31].into() } else { '=' }
        },
    )
}

fn decode_32(block: &[u8]) -> Option<Vec<u8>> {
    let digits = block.iter().take_while(|digit| **digit != b'=');
    let digits: Vec<_> = digits.map(|digit| BASE_32.iter().position(|known| known == digit)).collect::<Option<_>>()?;
    let bits = (0..8).fold(0u64, |bits, position| bits << 5 | digits.get(position).copied().unwrap_or(0) as u64);
    (block.len() == 8).then(|| bits.to_be_bytes()[3..3 + digits.len() * 5 / 8].to_vec())
}

/// Letters, digits and the signs of `kept` stay.
pub fn percent_encoded(text: &str, kept: &str) -> String {
    let stays = |byte: u8| byte.is_ascii_alphanumeric() || kept.as_bytes().contains(&byte);
    text.bytes().map(|byte| if stays(byte) { char::from(byte).into() } else { format!("%{byte:02X}") }).collect()
}

pub fn percent_decoded(text: &str) -> Option<String> {
    let mut parts = text.split('%');
    let mut bytes = parts.next()?.as_bytes().to_vec();
    for part in parts {
        bytes.push(u8::from_str_radix(part.get(..2)?, 16).ok()?);
        bytes.extend(&part.as_bytes()[2..]);
    }
    Some(String::from_utf8_lossy(&bytes).into_owned())
}
