//! How lists, counts and long texts are put in a message.

use std::fmt::Display;

const MOST_LISTED: usize = 8;
/// In bytes. A longer sentence quotes the input at a length that helps nobody.
pub const LONGEST_TEXT: usize = 800;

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
    fn long_lists_are_cut() {
        assert_eq!(listed(["a", "b", "c"]), "a, b and c");
        assert_eq!(listed(1..=10), "1, 2, 3, 4, 5, 6, 7, 8 and 2 more");
    }
}
