//! Versions and ranges of them, as loosely as Helm reads them.

use std::cmp::Ordering;
use std::fmt;

#[derive(Clone, Debug, Default)]
pub struct Version {
    pub numbers: [u64; 3],
    pub prerelease: String,
    pub metadata: String,
}

/// The numbers, the prerelease and the metadata.
fn parts_of(text: &str) -> Option<(Vec<&str>, &str, &str)> {
    fn suffix(text: &str, sign: char) -> Option<(&str, &str)> {
        let is_word =
            |word: &str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
        text.split_once(sign)
            .map_or(Some((text, "")), |(before, after)| after.split('.').all(is_word).then_some((before, after)))
    }
    let (rest, metadata) = suffix(text.strip_prefix('v').unwrap_or(text), '+')?;
    let (numbers, prerelease) = suffix(rest, '-')?;
    let has_leading_zero = |word: &str| word.len() > 1 && word.starts_with('0') && word.parse::<u64>().is_ok();
    let numbers: Vec<_> = numbers.splitn(4, '.').collect();
    (numbers.len() <= 3 && !prerelease.split('.').any(has_leading_zero)).then_some((numbers, prerelease, metadata))
}

impl Version {
    pub fn parse(text: &str) -> Option<Self> {
        let (written, prerelease, metadata) = parts_of(text)?;
        let mut numbers = [0; 3];
        for (number, written) in numbers.iter_mut().zip(written) {
            *number = written.parse().ok()?;
        }
        Some(Self { numbers, prerelease: prerelease.into(), metadata: metadata.into() })
    }

    pub fn compare(&self, other: &Self) -> Ordering {
        // A number comes before a word, and any prerelease before the release.
        fn words(version: &Version) -> impl Iterator<Item = Result<u64, &str>> {
            version.prerelease.split('.').map(|word| word.parse().map_err(|_| word))
        }
        let by_release = self.prerelease.is_empty().cmp(&other.prerelease.is_empty());
        self.numbers.cmp(&other.numbers).then(by_release).then_with(|| words(self).cmp(words(other)))
    }
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [major, minor, patch] = self.numbers;
        write!(formatter, "{major}.{minor}.{patch}")?;
        let suffixes = [('-', &self.prerelease), ('+', &self.metadata)];
        suffixes
            .iter()
            .filter(|(_, text)| !text.is_empty())
            .try_for_each(|(sign, text)| write!(formatter, "{sign}{text}"))
    }
}

struct Bound {
    operator: &'static str,
    version: Version,
    /// How many of its numbers are written, and no wildcard.
    given: usize,
}

/// Alternatives, of each of which every bound must hold.
pub struct Constraints(Vec<Vec<Bound>>);

const OPERATORS: [&str; 12] = ["!=", ">=", "=>", "<=", "=<", "~>", "=", ">", "<", "~", "^", ""];

impl Constraints {
    pub fn parse(text: &str) -> Option<Self> {
        text.split("||").map(bounds_of).collect::<Option<_>>().map(Self)
    }

    pub fn allow(&self, version: &Version) -> bool {
        self.0.iter().any(|bounds| {
            let takes_prereleases = bounds.iter().any(|bound| !bound.version.prerelease.is_empty());
            (version.prerelease.is_empty() || takes_prereleases) && bounds.iter().all(|bound| bound.allows(version))
        })
    }
}

fn bounds_of(text: &str) -> Option<Vec<Bound>> {
    let (mut bounds, mut rest) = (Vec::<Bound>::new(), text.trim());
    while !rest.is_empty() {
        let mut operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator))?;
        rest = rest[operator.len()..].trim_start();
        if let (Some(after), Some(lower)) = (rest.strip_prefix("- "), bounds.last_mut()) {
            (lower.operator, operator, rest) = (">=", "<=", after.trim_start());
        }
        let (word, after) = rest.split_at(rest.find([' ', '\t', '\n', ',']).unwrap_or(rest.len()));
        let (written, prerelease, _) = parts_of(word)?;
        let mut bound =
            Bound { operator, version: Version { prerelease: prerelease.into(), ..Version::default() }, given: 0 };
        for number in written.into_iter().take_while(|number| !matches!(*number, "x" | "X" | "*")) {
            bound.version.numbers[bound.given] = number.parse().ok()?;
            bound.given += 1;
        }
        bounds.push(bound);
        rest = after.trim_start().strip_prefix(',').unwrap_or(after).trim_start();
    }
    (!bounds.is_empty()).then_some(bounds)
}

impl Bound {
    fn allows(&self, version: &Version) -> bool {
        let order = version.compare(&self.version);
        let by_first = |count: usize| version.numbers[..count].cmp(&self.version.numbers[..count]);
        let [major, minor, _] = self.version.numbers;
        match (self.operator, self.given) {
            ("" | "=", 3) => order.is_eq(),
            ("~" | "~>", 3) if self.version.numbers == [0; 3] => order.is_ge(),
            ("" | "=" | "~" | "~>", given) => order.is_ge() && by_first(given.min(2)).is_eq(),
            ("!=", 0 | 3) => order.is_ne(),
            ("!=", given) => by_first(given).is_ne() || (given == 2 && version.prerelease != self.version.prerelease),
            (">", 0 | 3) => order.is_gt(),
            (">", given) => by_first(given).is_gt(),
            ("<", _) => order.is_lt(),
            (">=" | "=>", _) => order.is_ge(),
            ("<=" | "=<", 3) => order.is_le(),
            ("<=" | "=<", given) => by_first(if given == 1 { 1 } else { 2 }).is_le(),
            (_, given) if major > 0 || given == 1 => order.is_ge() && by_first(1).is_eq(),
            (_, given) if minor > 0 || given == 2 => order.is_ge() && by_first(2).is_eq(),
            _ => order.is_ge() && by_first(3).is_eq(),
        }
    }
}
