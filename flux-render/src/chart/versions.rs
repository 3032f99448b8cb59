//! Versions and their ranges, as Helm and Flux read them with Masterminds/semver. Cargo's differ.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Version {
    numbers: [u64; 3],
    /// A release comes after its prereleases.
    is_release: bool,
    prerelease: Vec<Identifier>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
enum Identifier {
    Number(u64),
    Word(String),
}

impl Version {
    /// All three numbers, with or without a `v`: what Flux takes for a version among tags.
    pub(super) fn of_tag(tag: &str) -> Option<Self> {
        let mut numbers = tag.trim_start_matches('v').split(['-', '+']).next()?.split('.');
        let is_padded = numbers.any(|number| number.len() > 1 && number.starts_with('0'));
        Self::partial(tag)
            .filter(|(_, given)| *given == 3 && !is_padded)
            .map(|(version, _)| version)
    }

    pub(super) fn parse(text: &str) -> Option<Self> {
        Self::partial(text).map(|(version, _)| version)
    }

    /// With how many numbers come before its end or its first wildcard. The others are zero.
    fn partial(text: &str) -> Option<(Self, usize)> {
        let text = text.strip_prefix('v').unwrap_or(text).split('+').next()?;
        let (start, prerelease) = text.split_once('-').unwrap_or((text, ""));
        let (mut numbers, mut given) = ([0; 3], 0);
        for part in start.split('.').take_while(|part| !["x", "X", "*"].contains(part)) {
            *numbers.get_mut(given)? = part.parse().ok()?;
            given += 1;
        }
        if !prerelease.chars().all(|next| next.is_ascii_alphanumeric() || "-.".contains(next)) {
            return None;
        }
        let identifier =
            |part: &str| part.parse().map_or(Identifier::Word(part.into()), Identifier::Number);
        let prerelease = Vec::from_iter(prerelease.split_terminator('.').map(identifier));
        Some((Self { numbers, is_release: prerelease.is_empty(), prerelease }, given))
    }
}

/// Any one of several lists of comparisons.
pub(super) struct Range(Vec<Vec<Comparison>>);

struct Comparison {
    operator: String,
    bound: Version,
    given: usize,
}

impl Range {
    pub(super) fn parse(text: &str) -> Option<Self> {
        static FROM_TO: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"([^\s|,]+)\s+-\s+([^\s|,]+)").expect("the pattern is valid")
        });
        static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"([<>=!~^]*)\s*([^\s,<>=!~^]+)").expect("the pattern is valid")
        });
        let all_of = |text: &str| {
            let all = COMPARISON.captures_iter(text).map(|parts| {
                let (bound, given) = Version::partial(&parts[2])?;
                Some(Comparison { operator: parts[1].to_owned(), bound, given })
            });
            all.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty())
        };
        FROM_TO
            .replace_all(text, ">=$1 <=$2")
            .split("||")
            .map(all_of)
            .collect::<Option<_>>()
            .map(Self)
    }

    /// A prerelease fits only a list that names one.
    pub(super) fn has(&self, version: &Version) -> bool {
        self.0.iter().any(|all| {
            (version.is_release || all.iter().any(|own| !own.bound.is_release))
                && all.iter().all(|own| own.holds_for(version))
        })
    }
}

/// The numbers of the first release that a range of chart versions allows, and of the first one
/// after all that it allows, if it ends. `None` if it is no range, or allows no release.
pub fn releases_allowed_by(range: &str) -> Option<([u64; 3], Option<[u64; 3]>)> {
    let range = Range::parse(range)?;
    // A comparison changes its answer only at its bound, or where one of the numbers goes up by one.
    let turns = range.0.iter().flatten().flat_map(|own| {
        let [major, minor, patch] = own.bound.numbers;
        let next = |number: u64| number.saturating_add(1);
        [
            own.bound.numbers,
            [major, minor, next(patch)],
            [major, next(minor), 0],
            [next(major), 0, 0],
        ]
    });
    let turns: BTreeSet<_> = turns.chain([[0; 3]]).collect();
    let has = |&numbers: &[u64; 3]| {
        range.has(&Version { numbers, is_release: true, prerelease: Vec::new() })
    };
    let mut allowed = turns.iter().copied().filter(has);
    let first = allowed.next()?;
    let last = allowed.next_back().unwrap_or(first);
    Some((first, turns.into_iter().find(|turn| *turn > last)))
}

impl Comparison {
    fn holds_for(&self, version: &Version) -> bool {
        let Self { operator, bound, given } = self;
        let shares =
            |count: usize| version >= bound && version.numbers[..count] == bound.numbers[..count];
        let is_equal = if *given == 3 { version == bound } else { shares(*given) };
        match operator.as_str() {
            "" | "=" => is_equal,
            "!=" => !is_equal,
            ">" => version > bound && (!is_equal || *given == 0),
            "<" => version < bound,
            ">=" | "=>" => version >= bound,
            "<=" | "=<" => version < bound || is_equal,
            "~" | "~>" if *given == 3 && bound.numbers == [0; 3] => version >= bound,
            "~" | "~>" => shares(2.min(*given)),
            "^" => {
                let first = bound.numbers.iter().position(|number| *number > 0);
                shares(first.map_or(*given, |at| at + 1))
            }
            _ => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_spans_from_its_first_release_to_its_last() {
        assert_eq!(releases_allowed_by("^0.3.2"), Some(([0, 3, 2], Some([0, 4, 0]))));
        assert_eq!(releases_allowed_by("1.2.3 || 2.x"), Some(([1, 2, 3], Some([3, 0, 0]))));
        assert_eq!(releases_allowed_by(">1.2"), Some(([1, 3, 0], None)));
        assert_eq!(["1.2.0-rc.1", ">2 <1"].map(releases_allowed_by), [None; 2]);
    }

    #[test]
    fn ranges_are_read_as_helm_reads_them() {
        for (range, inside, outside) in [
            ("1.2.3", "v1.2.3+build", "1.2.4"),
            ("1.x", "1.9.0", "1.9.1-rc.1"),
            ("*", "0.0.1", "1.0.0-0"),
            (">=1.30.0-0 <1.34.0-0", "1.33.9", "1.34.0"),
            (">= 1.2, < 2", "1.2.0", "2.0.0"),
            (">1.2", "1.3.0", "1.2.9"),
            ("<=1.2", "1.2.9", "1.3.0"),
            ("1.2 - 1.4.5 || 3", "3.1.0", "1.4.6"),
            ("~1.2.3", "1.2.9", "1.3.0"),
            ("^1.2.3", "1.9.0", "2.0.0"),
            ("^0.2.3", "0.2.9", "0.3.0"),
            (">=1.0.0-rc.2", "1.0.0-rc.10", "1.0.0-rc.1"),
            ("!=1.2.x", "1.3.0", "1.2.5"),
        ] {
            let has = |version| Range::parse(range).unwrap().has(&Version::parse(version).unwrap());
            assert!(has(inside) && !has(outside), "{range}");
        }
        assert!(["", "latest", "1.2.3.4"].into_iter().all(|text| Range::parse(text).is_none()));
        assert!(["1.2", "1.02.3", "1.2.3_4"].into_iter().all(|tag| Version::of_tag(tag).is_none()));
    }
}
