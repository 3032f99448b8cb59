//! Which versions of a chart a release can get, and whether a known fact holds for them.

/// The major, minor and patch number.
type Version = [u32; 3];

/// From the first version up to the second, which is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Versions(Version, Version);

impl Versions {
    const ANY: Self = Self([0; 3], [u32::MAX; 3]);

    /// As `charts.txt` writes them: `-`, `1.2.0..`, `..2.0.0` or `1.2.0..2.0.0`.
    pub(super) fn parse(column: &str) -> Option<Self> {
        let (from, until) = if column == "-" { ("", "") } else { column.split_once("..")? };
        let bound = |text: &str, open| match text {
            "" => Some(open),
            _ => numbers(text)?.try_into().ok(),
        };
        let versions = Self(bound(from, Self::ANY.0)?, bound(until, Self::ANY.1)?);
        (versions.0 < versions.1).then_some(versions)
    }

    /// What a release's version or range allows, if it is understood.
    pub(super) fn allowed_by(range: &str) -> Option<Self> {
        let is_sign = |letter| "<>=~^".contains(letter);
        let mut words = range.split([' ', ',']).filter(|word| !["", "*", "x"].contains(word));
        let mut all = Self::ANY;
        while let Some(word) = words.next() {
            let number = word.trim_start_matches(is_sign);
            let sign = &word[..word.len() - number.len()];
            let number = if number.is_empty() { words.next().unwrap_or_default() } else { number };
            let Self(from, until) = Self::compared(sign, number)?;
            all = Self(all.0.max(from), all.1.min(until));
        }
        (all.0 < all.1).then_some(all)
    }

    /// One part of a range, such as `>=` and `1.2`.
    fn compared(sign: &str, number: &str) -> Option<Self> {
        let given = numbers(number)?;
        let padded = |start: &[u32]| [0, 1, 2].map(|at| start.get(at).copied().unwrap_or(0));
        // The first version that differs within the first `count` numbers.
        let after = |count: usize| {
            let count = count.min(given.len());
            let mut next = padded(&given[..count]);
            next[count - 1] = next[count - 1].saturating_add(1);
            next
        };
        let first = padded(&given);
        Some(match sign {
            "" | "=" => Self(first, after(3)),
            "~" => Self(first, after(2)),
            "^" => Self(first, after(given.iter().take_while(|number| **number == 0).count() + 1)),
            ">=" => Self(first, Self::ANY.1),
            ">" => Self(after(3), Self::ANY.1),
            "<" => Self(Self::ANY.0, first),
            "<=" => Self(Self::ANY.0, after(3)),
            _ => return None,
        })
    }

    /// Whether these include the version that a release gets, or `None` if that is not known.
    /// Flux takes the highest one that is `allowed`, so a range may start before these.
    pub(super) fn include(self, allowed: Option<Self>) -> Option<bool> {
        let Some(allowed) = allowed else { return (self == Self::ANY).then_some(true) };
        if allowed.1 <= self.0 || self.1 <= allowed.0 {
            return Some(false);
        }
        (allowed.1 <= self.1).then_some(true)
    }
}

/// The one to three numbers of `v1.2.3+build` or `1.2.x`. A pre-release has none: it may lie on
/// either side of a change that its release made.
fn numbers(text: &str) -> Option<Vec<u32>> {
    // An OCI tag has `_` in place of `+`.
    let parts = text.trim_start_matches('v').split(['+', '_']).next()?.split('.');
    let parts = parts.take_while(|part| !["x", "X", "*"].contains(part));
    let numbers: Vec<u32> = parts.map(|part| part.parse().ok()).collect::<Option<_>>()?;
    (1..=3).contains(&numbers.len()).then_some(numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_decides_unless_it_reaches_past_the_last_version() {
        let known = Versions::parse("1.18.0..1.20.0").unwrap();
        let inside = ["1.18.0", "v1.19.9", "1.19.2_b7", "1.19.x", "~1.19.3", ">= 1.2, <1.20"];
        let outside = ["1.20.0", "1.17.9", "^1.20.1", "^0.3", "2.*", ">1.19", "<=1.17"];
        let open = ["", "*", "1.x", "^1.19.0", "latest", "${VERSION}", "1.20.0-rc.1", ">="];
        let not_understood = ["1.19.0 || 1.21.0", "1.17 - 1.19", "!=1.19.0", ">2 <1", "1.19.0.1"];
        for (ranges, expected) in [
            (&inside[..], Some(true)),
            (&outside, Some(false)),
            (&open, None),
            (&not_understood, None),
        ] {
            for range in ranges {
                assert_eq!(known.include(Versions::allowed_by(range)), expected, "{range}");
                assert_eq!(Versions::ANY.include(Versions::allowed_by(range)), Some(true));
            }
        }
    }

    #[test]
    fn what_holds_from_a_version_on_holds_for_the_newest() {
        let known = Versions::parse("1.18.0..").unwrap();
        let holds = |range| known.include(Versions::allowed_by(range));
        assert_eq!(["", "*", "1.x", ">=0.1.0"].map(holds), [Some(true); 4]);
        assert_eq!(["1.17.x", "${VERSION}"].map(holds), [Some(false), None]);
    }
}
