//! `--since`: telling what a change has brought from what was there before it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use itertools::Itertools;
use regex::Regex;

use super::Survey;
use crate::check::Scope;
use crate::error::{Error, Result};
use crate::finding::{Code, Finding};
use crate::words::some_of;

/// The repository at the merge base, as far as it can be compared with.
pub(crate) struct Baseline {
    revision: String,
    survey: Result<Survey, String>,
}

/// The findings that are new, and what the user should know of the comparison.
pub(crate) struct Comparison {
    pub(crate) new: Vec<Finding>,
    pub(crate) caveat: Option<String>,
}

impl Baseline {
    pub(crate) fn new(revision: &str, survey: Result<Survey>) -> Result<Self> {
        let survey = match survey {
            Err(Error::Interrupted) => return Err(Error::Interrupted),
            other => {
                other.map_err(|error| error.to_string().lines().next().unwrap_or_default().into())
            }
        };
        Ok(Self { revision: revision.to_owned(), survey })
    }

    pub(crate) fn survey(&self) -> Option<&Survey> {
        self.survey.as_ref().ok()
    }

    /// The clusters of `now` that it has nothing to compare with, and a line that says why.
    ///
    /// A build that fails in the same way on both sides leaves the rest comparable.
    pub(crate) fn gaps(&self, now: &Survey) -> (HashSet<Option<String>>, Option<String>) {
        let all = now.clusters.iter().map(|cluster| cluster.name.clone());
        let (gaps, cause): (HashSet<_>, _) = match &self.survey {
            Err(cause) => (all.chain([None]).collect(), format!("it cannot be read ({cause})")),
            Ok(old) => {
                let failures = Known::of(now.findings.iter());
                let repaired = old
                    .findings
                    .iter()
                    .filter(|it| it.code == Code::BuildFailed && !failures.has(it));
                let broken = repaired.map(|finding| finding.cluster.clone()).collect_vec();
                let absent =
                    all.filter(|name| old.clusters.iter().all(|it| it.name != *name)).collect_vec();
                let says = |verb: &str, clusters: &[Option<String>]| {
                    let names = some_of(clusters.iter().flatten().unique());
                    (!names.is_empty()).then(|| format!("it {verb} {names}"))
                };
                let causes = [says("does not build", &broken), says("has no cluster", &absent)];
                (
                    broken.into_iter().chain(absent).collect(),
                    causes.into_iter().flatten().join(", and "),
                )
            }
        };
        let caveat = format!("at {}, {cause}, so all there counts as new", self.revision);
        let caveat = (!gaps.is_empty()).then_some(caveat);
        (gaps, caveat)
    }

    /// The findings are not yet judged.
    pub(crate) fn compare(&self, now: &Survey, scope: Scope) -> Result<Comparison> {
        let (gaps, caveat) = self.gaps(now);
        let check_old = || self.survey().map(|old| old.check(scope)).transpose();
        let (findings, old) = rayon::join(|| now.check(scope), check_old);
        let (mut findings, old) = (findings?, old?.unwrap_or_default());
        let known = Known::of(old.iter().filter(|finding| !gaps.contains(&finding.cluster)));
        findings.retain(|finding| !known.has(finding));
        Ok(Comparison { new: findings, caveat })
    }
}

/// Findings by what stays the same when lines move, each with whether it was an error.
struct Known<'a>(HashMap<(Option<&'a str>, Code, String), bool>);

impl<'a> Known<'a> {
    fn of(findings: impl Iterator<Item = &'a Finding>) -> Self {
        let mut known = HashMap::new();
        for finding in findings {
            for key in keys(finding) {
                *known.entry(key).or_default() |= finding.is_error();
            }
        }
        Self(known)
    }

    /// A warning that has become an error is new.
    fn has(&self, finding: &'a Finding) -> bool {
        keys(finding)
            .all(|key| self.0.get(&key).is_some_and(|was_error| *was_error || !finding.is_error()))
    }
}

fn keys(finding: &Finding) -> impl Iterator<Item = (Option<&str>, Code, String)> {
    // Line numbers, and counts such as how many objects something blocks.
    static NUMBER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(^|[: ])\d+\b").expect("the pattern is valid"));
    // The detail of a warning says who else is affected, which does not make it another one.
    let lines = if finding.is_error() { usize::MAX } else { 1 };
    let text = finding.message.lines().take(lines).join("\n");
    let faults = match &finding.parts[..] {
        [] => vec![format!("{:?} {}", finding.object, NUMBER.replace_all(&text, " "))],
        parts => parts.to_vec(),
    };
    faults.into_iter().map(|fault| (finding.cluster.as_deref(), finding.code, fault))
}
