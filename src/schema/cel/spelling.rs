//! Respells an expression so that the parser reads it as the server does.

/// The parser drops the second `!` of a pair, and misreads raw strings and escaped quotes.
/// `None` for what it would still misread. An unclosed string is left for the parser to refuse.
pub fn respell(source: &str) -> Option<String> {
    let (mut out, mut rest) = (String::new(), source);
    while let Some(next) = rest.chars().next() {
        let quotes = ["\"\"\"", "'''", "\"", "'"].into_iter().find(|quotes| rest.starts_with(quotes));
        if let Some(quotes) = quotes {
            let is_raw = out.ends_with(['r', 'R']);
            out.truncate(out.len() - usize::from(is_raw));
            let Some(after) = string(&rest[quotes.len()..], quotes, is_raw, &mut out) else {
                return Some(source.into());
            };
            rest = after;
        } else if rest.starts_with("//") {
            rest = rest.split_once('\n').map_or("", |(_, after)| after);
            out.push(' ');
        } else {
            rest = &rest[next.len_utf8()..];
            match (next, out.trim_end().strip_suffix(next)) {
                ('!', Some(before)) => out.truncate(before.len()),
                ('-', Some(_)) | ('`', _) => return None,
                _ => out.push(next),
            }
        }
    }
    Some(out)
}

/// Copies a string from after its opening quotes, and returns what follows it.
fn string<'a>(mut rest: &'a str, quotes: &str, is_raw: bool, out: &mut String) -> Option<&'a str> {
    let hex = |sign: char| format!("\\x{:02x}", u32::from(sign));
    out.push('"');
    while !rest.starts_with(quotes) {
        let mut characters = rest.chars();
        match characters.next()? {
            '\\' if !is_raw => match characters.next()? {
                sign @ ('"' | '\'' | '\\') => *out += &hex(sign),
                other => out.extend(['\\', other]),
            },
            '\n' | '\r' if quotes.len() == 1 => return None,
            sign @ ('"' | '\'' | '\\' | '\n' | '\r') => *out += &hex(sign),
            other => out.push(other),
        }
        rest = characters.as_str();
    }
    out.push('"');
    Some(&rest[quotes.len()..])
}
