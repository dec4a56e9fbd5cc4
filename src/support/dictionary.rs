//! Finds the name that another is a slip for, without comparing it with all of them.

use super::spelling::{LONGEST_NAME, allowed_slips, letters, slips};

/// The letters of a name, and its position.
type Word = (Vec<char>, usize);

/// Sorted, so that the words with a common start stand together.
pub struct Dictionary(Vec<Word>);

impl Dictionary {
    pub fn new(names: &[impl AsRef<str>]) -> Self {
        let mut words: Vec<Word> = names.iter().map(|name| letters(name.as_ref()).chars().collect()).zip(0..).collect();
        words.sort_unstable();
        Self(words)
    }

    /// The position of what [`super::spelling::closest`] picks among the names that this was made from.
    pub fn closest(&self, written: &str, names: &[impl AsRef<str>]) -> Option<usize> {
        let is_within = |budget| {
            let mut near = self.near(written, budget).into_iter();
            near.find(|&position| slips(written, names[position].as_ref()) == Some(budget))
        };
        (0..=most_slips(written)).find_map(is_within)
    }

    /// The positions of the names that `written` may be a slip for, in order. Each has to be checked.
    pub fn candidates(&self, written: &str) -> Vec<usize> {
        self.near(written, most_slips(written))
    }

    fn near(&self, written: &str, budget: usize) -> Vec<usize> {
        let mut near = Vec::new();
        if written.len() <= LONGEST_NAME {
            search(&self.0, 0, &Vec::from_iter(letters(written).chars()), budget, &mut near);
        }
        near.sort_unstable();
        near.dedup();
        near
    }
}

/// The name that was meant may be longer by two.
fn most_slips(written: &str) -> usize {
    allowed_slips(letters(written).len() + 2)
}

/// Adds the words that go on from `depth` as `rest` does, but for `budget` slips. Up to there, all `words` are alike.
fn search(words: &[Word], depth: usize, rest: &[char], budget: usize, near: &mut Vec<usize>) {
    if budget == 0 {
        let first = words.partition_point(|(word, _)| word[depth..] < *rest);
        near.extend(words[first..].iter().take_while(|(word, _)| word[depth..] == *rest).map(|(_, position)| position));
        return;
    }
    let (ended, mut longer) = words.split_at(words.partition_point(|(word, _)| word.len() == depth));
    if rest.len() <= budget {
        near.extend(ended.iter().map(|(_, position)| position));
    }
    if let Some((_, without_first)) = rest.split_first() {
        search(longer, depth, without_first, budget - 1, near);
    }
    while let Some(letter) = longer.first().map(|(word, _)| word[depth]) {
        let (branch, others) = longer.split_at(longer.partition_point(|(word, _)| word[depth] == letter));
        search(branch, depth + 1, rest, budget - 1, near);
        if let Some((&first, after)) = rest.split_first() {
            search(branch, depth + 1, after, budget - usize::from(first != letter), near);
            if after.first() == Some(&letter) {
                let swapped = [&[first], &after[1..]].concat();
                search(branch, depth + 1, &swapped, budget - 1, near);
            }
        }
        longer = others;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::spelling::closest;

    #[test]
    fn it_picks_what_a_comparison_with_all_names_picks() {
        let mut state = 1u32;
        let mut name = |start: &str| {
            let mut letter = |_| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                ["a", "b", "C", "1", "2", "_", "é", ""][(state >> 29) as usize]
            };
            format!("{}{start}{}", letter(0), String::from_iter((0..4).map(letter)))
        };
        for start in ["", "key", "database_host"] {
            let names: Vec<_> = (0..150).map(|_| name(start)).collect();
            let dictionary = Dictionary::new(&names);
            let mut found = 0;
            for written in (0..150).map(|_| name(start)) {
                let picked = dictionary.closest(&written, &names).map(|position| &names[position]);
                assert_eq!(picked, closest(&written, &names), "{written}");
                found += usize::from(picked.is_some());
            }
            assert!((20..150).contains(&found), "{found} of the names with `{start}` are slips");
        }
    }
}
