//! YAML's timestamps. They are text to kubectl, but Kustomize reads them and writes them anew.

/// The RFC 3339 spelling of an unquoted scalar that is a date, or a date and a time.
pub fn respell_timestamp(text: &str) -> Option<String> {
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let (date, time) = text.split_at(text.find(['T', 't', ' ']).unwrap_or(text.len()));
    let [year, month, day] = three_numbers(date, '-', 4)?;
    let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    let lengths = [31, 28 + u32::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
    if day == 0 || day > *lengths.get((month as usize).checked_sub(1)?)? {
        return None;
    }
    let time = if time.is_empty() { "00:00:00Z".into() } else { respell_time(time)? };
    Some(format!("{year:04}-{month:02}-{day:02}T{time}"))
}

/// `text` starts with the separator: a zone is required after `T`, and not allowed after a space.
fn respell_time(text: &str) -> Option<String> {
    let (clock, zone) = text.split_at(text.find(['Z', '+', '-']).unwrap_or(text.len()));
    let zone = match (text.starts_with(' '), zone.as_bytes()) {
        (true, b"") | (false, b"Z" | b"+00:00" | b"-00:00") => "Z",
        (false, [b'+' | b'-', b'0'..=b'2', b'0'..=b'9', b':', b'0'..=b'5', b'0'..=b'9']) => zone,
        _ => return None,
    };
    let clock = clock[1..].trim_start_matches(' ');
    let (clock, fraction) = clock.split_once(['.', ',']).unwrap_or((clock, "0"));
    let [hour, minute, second] = three_numbers(clock, ':', 2)?;
    if hour > 23 || minute > 59 || second > 59 || !is_digits(fraction) {
        return None;
    }
    let fraction = fraction[..fraction.len().min(9)].trim_end_matches('0');
    let point = if fraction.is_empty() { "" } else { "." };
    Some(format!("{hour:02}:{minute:02}:{second:02}{point}{fraction}{zone}"))
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn three_numbers(text: &str, separator: char, first_width: usize) -> Option<[u32; 3]> {
    let mut parts = text.splitn(3, separator);
    let mut next = |width| parts.next().filter(|part| part.len() <= width && is_digits(part))?.parse().ok();
    Some([next(first_width)?, next(2)?, next(2)?])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_real_dates_are_respelled() {
        assert_eq!(respell_timestamp("2024-2-29").unwrap(), "2024-02-29T00:00:00Z");
        assert_eq!(respell_timestamp("2020-01-01 10:00:00").unwrap(), "2020-01-01T10:00:00Z");
        assert_eq!(respell_timestamp("2020-1-1T10:00:00.500+02:00").unwrap(), "2020-01-01T10:00:00.5+02:00");
        for text in ["2023-02-29", "2020-13-01", "2020-01-01T10:00:00", "2020-01-01-rc1", "node-1-2"] {
            assert_eq!(respell_timestamp(text), None, "{text}");
        }
    }
}
