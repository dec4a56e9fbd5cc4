//! Whether two words are close enough that one is a slip for the other, and how to list words in a message.

use std::fmt::Display;

/// Longer texts are not names, and comparing them would take quadratic time.
const LONGEST_NAME: usize = 253;
const MOST_LISTED: usize = 8;
/// In bytes. A longer sentence quotes the input at a length that helps nobody.
pub const LONGEST_TEXT: usize = 800;

/// The number of slips between two names, if it is few for their length.
/// Case and separators are free. Names that differ in digits alone, like `db-1` and `db-2`, are meant to differ.
pub fn slips(written: &str, candidate: &str) -> Option<usize> {
    if written.len().abs_diff(candidate.len()) > 4
        || written.len() > LONGEST_NAME
        || has_other_letters(written, candidate)
    {
        return None;
    }
    let letters = |name: &str| name.to_lowercase().replace(['-', '_', '.'], "");
    let (written, candidate) = (letters(written), letters(candidate));
    let without_digits = |name: &str| name.replace(|c: char| c.is_ascii_digit(), "");
    if written != candidate && without_digits(&written) == without_digits(&candidate) {
        return None;
    }
    let allowed = allowed_slips(written.len().max(candidate.len()));
    Some(strsim::osa_distance(&written, &candidate)).filter(|&distance| distance <= allowed)
}

fn allowed_slips(length: usize) -> usize {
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

/// "a, b and c", cut short when there are many.
pub fn listed<T: Display>(words: impl IntoIterator<Item = T>) -> String {
    let mut words = words.into_iter();
    let mut shown: Vec<String> = words.by_ref().take(MOST_LISTED).map(|word| word.to_string()).collect();
    match words.count() {
        0 => {}
        more => shown.push(format!("{more} more")),
    }
    match shown.split_last() {
        None => "none".into(),
        Some((only, [])) => only.clone(),
        Some((last, others)) => format!("{} and {last}", others.join(", ")),
    }
}

/// A path as one word of a shell command.
pub fn shell_word(path: &str) -> String {
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._-+@:".contains(c));
    if is_plain { path.to_owned() } else { format!("'{}'", path.replace('\'', r"'\''")) }
}

/// "1 file", "2 files".
pub fn counted<N: Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    if count == N::from(1) { format!("1 {noun}") } else { format!("{count} {noun}s") }
}

/// Cuts the middle out of a text that is too long, since a sentence ends with its point.
pub fn clip(text: &mut String) {
    if text.len() > LONGEST_TEXT {
        let [from, to] = [LONGEST_TEXT / 2, text.len() - LONGEST_TEXT / 2].map(|at| text.floor_char_boundary(at));
        *text = format!("{}…{}", &text[..from], &text[to..]);
    }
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

    #[test]
    fn only_awkward_paths_are_quoted() {
        assert_eq!(
            ["base/é.yaml", "my app", "it's $(x)"].map(shell_word),
            ["base/é.yaml", "'my app'", r"'it'\''s $(x)'"]
        );
    }

    #[test]
    fn long_lists_are_cut() {
        assert_eq!(listed(["a", "b", "c"]), "a, b and c");
        assert_eq!(listed(1..=10), "1, 2, 3, 4, 5, 6, 7, 8 and 2 more");
    }
}
