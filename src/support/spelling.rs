//! Whether two words are close enough that one is a slip for the other.

/// Longer texts are not names, and comparing them would take quadratic time.
pub(super) const LONGEST_NAME: usize = 253;

/// The number of slips between two names, if it is few for their length.
/// Case and separators are free. Names that differ in digits alone, like `db-1` and `db-2`, are meant to differ.
pub fn slips(written: &str, candidate: &str) -> Option<usize> {
    if written.len().abs_diff(candidate.len()) > 4
        || written.len() > LONGEST_NAME
        || has_other_letters(written, candidate)
    {
        return None;
    }
    let (written, candidate) = (letters(written), letters(candidate));
    let without_digits = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    if written != candidate && without_digits(&written) == without_digits(&candidate) {
        return None;
    }
    let allowed = allowed_slips(written.len().max(candidate.len()));
    Some(strsim::osa_distance(&written, &candidate)).filter(|&distance| distance <= allowed)
}

/// A name without what is free to differ.
pub(super) fn letters(name: &str) -> String {
    name.to_lowercase().replace(['-', '_', '.'], "")
}

pub(super) fn allowed_slips(length: usize) -> usize {
    match length {
        0..4 => 0,
        4..12 => 1,
        _ => 2,
    }
}

/// Rules out most pairs cheaply: one slip takes away at most one letter and brings at most one.
fn has_other_letters(one: &str, other: &str) -> bool {
    let mut surplus = [0i16; 32];
    for (name, sign) in [(one, 1), (other, -1)] {
        // The lowest bits of a letter are the same in both cases.
        name.bytes().filter(u8::is_ascii_alphanumeric).for_each(|byte| surplus[usize::from(byte % 32)] += sign);
    }
    let unmatched: usize = surplus.iter().map(|count| usize::from(count.unsigned_abs())).sum();
    unmatched > 2 * allowed_slips(one.len().max(other.len())) && one.is_ascii() && other.is_ascii()
}

/// The candidate that `written` is most likely a slip for. The first wins a tie.
pub fn closest<T: AsRef<str>>(written: &str, candidates: impl IntoIterator<Item = T>) -> Option<T> {
    let scored = candidates.into_iter().filter_map(|candidate| Some((slips(written, candidate.as_ref())?, candidate)));
    scored.min_by_key(|(distance, _)| *distance).map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slips_are_found_and_deliberate_differences_are_not() {
        assert_eq!(closest("web-confg", ["api-config", "web-config"]), Some("web-config"));
        assert_eq!(closest("log_level", ["LOG_LEVEL"]), Some("LOG_LEVEL"));
        assert_eq!(closest("db-1", ["db-2"]), None);
        assert_eq!(closest("api", ["app"]), None);
        assert_eq!(slips("Payment_Servize-x", "payment.servicey"), Some(2));
    }
}
