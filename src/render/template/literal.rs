//! Go's string and number literals.

use std::fmt::Write;

/// The value of what stands between two quotes.
pub fn unquote(inner: &str) -> Option<String> {
    let (mut bytes, mut rest) = (Vec::with_capacity(inner.len()), inner);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.as_bytes());
        let letter = *after.as_bytes().first()?;
        let (digits, radix) = match letter {
            b'x' => (1..3, 16),
            b'u' => (1..5, 16),
            b'U' => (1..9, 16),
            b'0'..=b'7' => (0..3, 8),
            _ => {
                bytes.push(b"\x07\x08\x0C\n\r\t\x0B\\\""[b"abfnrtv\\\"".iter().position(|known| *known == letter)?]);
                rest = &after[1..];
                continue;
            }
        };
        let code = u32::from_str_radix(after.get(digits.clone()).filter(|text| !text.starts_with('+'))?, radix).ok()?;
        match letter {
            b'u' | b'U' => bytes.extend(char::from_u32(code)?.encode_utf8(&mut [0; 4]).as_bytes()),
            _ => bytes.push(code.try_into().ok()?),
        }
        rest = &after[digits.end..];
    }
    bytes.extend(rest.as_bytes());
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// Go's `strconv.IsPrint`, but for code points that Unicode has not assigned.
pub fn is_printable(character: char) -> bool {
    let is_invisible = matches!(character, '\u{AD}' | '\u{200B}'..='\u{200F}' | '\u{202A}'..='\u{202E}'
        | '\u{2060}'..='\u{206F}' | '\u{E000}'..='\u{F8FF}' | '\u{FEFF}' | '\u{FFFE}' | '\u{FFFF}');
    character == ' ' || !(character.is_control() || character.is_whitespace() || is_invisible)
}

/// Appends the literal for a string, as `%q` does.
pub fn quote(bytes: &[u8], out: &mut String) {
    out.push('"');
    for chunk in bytes.utf8_chunks() {
        for character in chunk.valid().chars() {
            let code = character as u32;
            match character {
                '"' | '\\' => out.extend(['\\', character]),
                ' '..='~' => out.push(character),
                '\x07'..='\r' => out.extend(['\\', char::from(b"abtnvfr"[code as usize - 7])]),
                _ if is_printable(character) => out.push(character),
                '\0'..='\x7F' => _ = write!(out, "\\x{code:02x}"),
                '\u{80}'..='\u{FFFF}' => _ = write!(out, "\\u{code:04x}"),
                _ => _ = write!(out, "\\U{code:08x}"),
            }
        }
        out.extend(chunk.invalid().iter().map(|byte| format!("\\x{byte:02x}")));
    }
    out.push('"');
}

/// An integer whose prefix says its base. A leading zero means octal.
pub fn parse_int(text: &str) -> Option<i64> {
    if text.ends_with('_') || text.contains("__") {
        return None;
    }
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        [b'0'..=b'9', ..] => (10, unsigned),
        _ => return None,
    };
    let magnitude = i128::from(u64::from_str_radix(&digits.replace('_', "").replace('+', "?"), radix).ok()?);
    (if text.starts_with('-') { -magnitude } else { magnitude }).try_into().ok()
}

/// A number with a point or an exponent, in decimal or like `0x1p60`.
pub fn parse_float(text: &str) -> Option<f64> {
    let text = text.replace('_', "").to_ascii_lowercase();
    let Some((sign, hexadecimal)) = text.split_once("0x") else {
        return text.parse().ok().filter(|float: &f64| float.is_finite() && text.contains(['.', 'e']));
    };
    let (digits, exponent) = hexadecimal.split_once('p')?;
    let places = digits.split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let mantissa = i64::from_str_radix(&format!("{sign}{}", digits.replace('.', "")), 16).ok()?;
    Some(mantissa as f64 * 2f64.powf(exponent.parse::<f64>().ok()? - 4.0 * places as f64))
}
