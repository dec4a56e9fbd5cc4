//! How Go prints floats, and how Sprig takes any value for a number.

use super::literal;
use super::value::{Data, Value};

/// The digits and the exponent of the first of them. Without a precision, as few as give the same float back.
fn digits_of(float: f64, precision: Option<usize>) -> (String, i32) {
    let text = precision.map_or_else(|| format!("{:e}", float.abs()), |count| format!("{:.count$e}", float.abs()));
    let (mantissa, exponent) = text.split_once('e').unwrap_or((&text, "0"));
    (mantissa.replace('.', ""), exponent.parse().unwrap_or(0))
}

fn with_exponent(digits: &str, exponent: i32) -> String {
    let (first, rest) = digits.split_at(1);
    format!("{first}{}{rest}e{exponent:+03}", if rest.is_empty() { "" } else { "." })
}

/// `verb` is `e`, `f` or `g`.
pub fn format_float(float: f64, verb: char, precision: Option<usize>) -> String {
    if !float.is_finite() {
        return if float.is_nan() {
            "NaN"
        } else if float > 0.0 {
            "+Inf"
        } else {
            "-Inf"
        }
        .into();
    }
    let magnitude = match verb {
        'f' => format!("{:.*}", precision.unwrap_or(6), float.abs()),
        'e' => {
            let (digits, exponent) = digits_of(float, precision.or(Some(6)));
            with_exponent(&digits, exponent)
        }
        _ => {
            let (digits, exponent) = digits_of(float, precision.map(|count| count.max(1) - 1));
            let digits = &digits[..digits.trim_end_matches('0').len().max(1)];
            if exponent < -4 || exponent >= precision.map_or(6, |count| count.max(1) as i32) {
                with_exponent(digits, exponent)
            } else if precision.is_some() {
                format!("{:.*}", (digits.len() as i32 - 1 - exponent).max(0) as usize, float.abs())
            } else {
                float.abs().to_string()
            }
        }
    };
    if float.is_sign_negative() { format!("-{magnitude}") } else { magnitude }
}

/// What an action prints. From a million on, that has an exponent.
pub fn float_text(float: f64) -> String {
    if (1.0..1e6).contains(&float) && float.fract() == 0.0 {
        return (float as i64).to_string();
    }
    format_float(float, 'g', None)
}

pub fn json_float(float: f64) -> String {
    if float == 0.0 || (1e-6..1e21).contains(&float.abs()) {
        return float.to_string();
    }
    format_float(float, 'g', None).replace("e-0", "e-")
}

/// What is no number counts as 0.
pub fn to_int(value: &Value) -> i64 {
    match &value.data {
        Data::Int(int) | Data::Long(int) => *int,
        Data::Float(float) => *float as i64,
        Data::Bool(value) => i64::from(*value),
        Data::Object(object) if object.kind() == "int" || object.kind() == "uint64" => to_int(&object.plain()),
        _ => {
            let text = value.str();
            let whole =
                text.split_once('.').filter(|(_, zeros)| !zeros.is_empty() && zeros.bytes().all(|digit| digit == b'0'));
            literal::parse_int(whole.map_or(text, |(whole, _)| whole)).unwrap_or(0)
        }
    }
}

pub fn to_float(value: &Value) -> f64 {
    match (&value.data, value.as_str()) {
        (Data::Float(float), _) => *float,
        (_, Some(text)) => text.parse().unwrap_or(0.0),
        _ => to_int(value) as f64,
    }
}
