//! Which versions of a chart a release can get, and whether a known fact holds for them.

use flux_render::releases_allowed_by;
use itertools::Itertools;

/// The major, minor and patch number.
type Version = [u64; 3];

/// From the first version up to the second, which is left out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Versions(Version, Version);

impl Versions {
    const ANY: Self = Self([0; 3], [u64::MAX; 3]);

    /// As `charts.txt` writes them: `-`, `1.2.0..`, `..2.0.0` or `1.2.0..2.0.0`.
    pub(super) fn parse(column: &str) -> Option<Self> {
        let (from, until) = if column == "-" { ("", "") } else { column.split_once("..")? };
        let bound = |text: &str, open| match text {
            "" => Some(open),
            _ => {
                text.split('.').map(str::parse).try_collect::<_, Vec<_>, _>().ok()?.try_into().ok()
            }
        };
        let versions = Self(bound(from, Self::ANY.0)?, bound(until, Self::ANY.1)?);
        (versions.0 < versions.1).then_some(versions)
    }

    /// What a release's version or range allows, if it is understood. A pre-release is not: it may
    /// lie on either side of a change that its release made.
    pub(super) fn allowed_by(range: &str) -> Option<Self> {
        if range.is_empty() {
            return Some(Self::ANY);
        }
        // An OCI tag has `_` in place of `+`.
        let (from, until) = releases_allowed_by(&range.replace('_', "+"))?;
        Some(Self(from, until.unwrap_or(Self::ANY.1)))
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_range_decides_unless_it_reaches_past_the_last_version() {
        let known = Versions::parse("1.18.0..1.20.0").unwrap();
        let inside =
            ["1.18.0", "v1.19.9", "1.19.2_b7", "1.19.x", "~1.19.3", ">= 1.2, <1.20", "1.17 - 1.19"];
        let outside = ["1.20.0", "1.17.9", "^1.20.1", "^0.3", "2.*", ">1.19", "<=1.17"];
        let open = [
            "",
            "*",
            "1.x",
            "^1.19.0",
            "latest",
            "${VERSION}",
            "1.20.0-rc.1",
            "!=1.19.0",
            "1.19.0 || 1.21.0",
        ];
        let not_understood = [">=", ">2 <1", "1.19.0.1"];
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
