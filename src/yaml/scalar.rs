//! What an unquoted scalar means.

use std::borrow::Cow;

/// So many decimal digits always fit 64 bits.
const SAFE_DIGITS: usize = 18;

/// kubectl and Kustomize use different YAML libraries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// YAML 1.1: `yes` and `on` are booleans. JSON streams are accepted.
    Kubectl,
    /// Only `true` and `false` are booleans.
    Kustomize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScalarKind {
    Null,
    Bool,
    Int,
    Float,
    String,
}

impl Dialect {
    #[inline]
    pub fn resolve(self, plain: &str) -> ScalarKind {
        match plain.as_bytes() {
            // No number or keyword starts like these.
            [b'a'..=b'z', _, _, _, _, _, ..]
            | [b'a'..=b'e' | b'g'..=b'm' | b'p'..=b's' | b'u'..=b'x', ..]
            | [b'n', b'a', ..] => ScalarKind::String,
            _ => self.resolve_short_or_numeric(plain),
        }
    }

    fn resolve_short_or_numeric(self, plain: &str) -> ScalarKind {
        match plain.as_bytes().first() {
            None => ScalarKind::Null,
            Some(b'0'..=b'9' | b'+' | b'-' | b'.') if parse_int(plain).is_some() => ScalarKind::Int,
            Some(b'0'..=b'9' | b'+' | b'-' | b'.') if parse_float(plain).is_some() => ScalarKind::Float,
            _ if plain.len() > "false".len() => ScalarKind::String,
            _ => match plain {
                "~" | "null" | "Null" | "NULL" => ScalarKind::Null,
                "true" | "True" | "TRUE" | "false" | "False" | "FALSE" => ScalarKind::Bool,
                "y" | "Y" | "yes" | "Yes" | "YES" | "on" | "On" | "ON" | "n" | "N" | "no" | "No" | "NO" | "off"
                | "Off" | "OFF"
                    if self == Self::Kubectl =>
                {
                    ScalarKind::Bool
                }
                _ => ScalarKind::String,
            },
        }
    }
}

/// For text that resolved to a boolean.
pub fn is_true(text: &str) -> bool {
    text.starts_with(['t', 'T', 'y', 'Y']) || text.eq_ignore_ascii_case("on")
}

fn without_underscores(text: &str) -> Cow<'_, str> {
    if text.bytes().any(|byte| byte == b'_') { text.replace('_', "").into() } else { text.into() }
}

/// Integers that fit 64 bits, signed or not. A leading zero means octal.
pub fn parse_int(text: &str) -> Option<i128> {
    if let digits @ ([b'1'..=b'9', ..] | [b'0']) = text.as_bytes()
        && digits.len() <= SAFE_DIGITS
        && digits.iter().all(|&byte| byte != b'_')
    {
        let add = |sum: i64, digit: &u8| digit.is_ascii_digit().then(|| sum * 10 + i64::from(digit - b'0'));
        return digits.iter().try_fold(0, add).map(i128::from);
    }
    let text = without_underscores(text);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(&text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        [b'0', _, ..] => (8, &unsigned[1..]),
        _ => (10, unsigned),
    };
    if digits.starts_with('+') {
        return None;
    }
    let magnitude = i128::from(u64::from_str_radix(digits, radix).ok()?);
    Some(if text.starts_with('-') { -magnitude } else { magnitude }).filter(|&int| int >= i64::MIN.into())
}

pub fn parse_float(text: &str) -> Option<f64> {
    match text {
        ".nan" | ".NaN" | ".NAN" => Some(f64::NAN),
        ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Some(f64::INFINITY),
        "-.inf" | "-.Inf" | "-.INF" => Some(f64::NEG_INFINITY),
        _ if text.ends_with(|last: char| last.is_ascii_alphabetic()) => None,
        // A number too large for a float stays text.
        _ => without_underscores(text).parse().ok().filter(|float: &f64| float.is_finite()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn kubectl_reads_yaml_1_1() {
        let expected: [(ScalarKind, &[&str]); 5] = [
            (ScalarKind::Null, &["", "~", "NULL"]),
            (ScalarKind::Bool, &["y", "NO", "off", "True"]),
            (ScalarKind::Int, &["0", "-7", "0644", "0o644", "0x1F", "1_000"]),
            (ScalarKind::Float, &["1e3", "1.10", ".5", "08", "1234e56", "-.inf"]),
            (ScalarKind::String, &["1.2.3", "12:30", "2024-01-01", "100m", "1e999", "-", "+inf", "yEs", "0x", "-+1"]),
        ];
        for (kind, texts) in expected {
            for text in texts {
                assert_eq!(Dialect::Kubectl.resolve(text), kind, "{text}");
            }
        }
        assert_eq!(parse_int("0644"), Some(420));
    }

    #[test]
    fn kustomize_keeps_yes_as_text() {
        assert_eq!(Dialect::Kustomize.resolve("yes"), ScalarKind::String);
        assert_eq!(Dialect::Kustomize.resolve("true"), ScalarKind::Bool);
    }
}
