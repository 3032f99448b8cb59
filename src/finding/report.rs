//! From all findings to those that a user sees: the gravest first, and one for each cause.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::table::Level;
use super::{Code, Finding, Severity};

/// Applies `ignore` and `strict`. Errors come first, led by those that would lose data, and then
/// what holds up most.
pub(crate) fn to_report(mut findings: Vec<Finding>, ignore: &[Code], strict: bool) -> Vec<Finding> {
    findings.retain(|finding| {
        let is_binding = finding.is_error() && finding.code.row().level != Level::Veto;
        is_binding || !(finding.silenced || ignore.contains(&finding.code))
    });
    findings.sort_by_cached_key(|finding| {
        (
            finding.severity,
            finding.code != Code::UnsafeRemoval,
            Reverse(finding.held_objects),
            finding.site.file().map(str::to_owned),
            finding.site.line(),
            finding.code,
        )
    });
    let (mut report, mut by_cause) = (Vec::<Finding>::new(), HashMap::<_, Vec<usize>>::new());
    for finding in findings {
        let first_line = finding.message.lines().next().unwrap_or_default();
        let cause =
            finding.cause.clone().unwrap_or(format!("{first_line} {:?}", finding.site.describe()));
        let alike = by_cause.entry((finding.code, finding.severity, cause)).or_default();
        match alike.iter().find(|at| report[**at].can_stand_for(&finding)) {
            Some(at) => report[*at].stand_for(finding),
            None => {
                alike.push(report.len());
                report.push(finding);
            }
        }
    }
    let severity =
        |finding: Finding| if strict { finding.severity(Severity::Error) } else { finding };
    report.into_iter().map(severity).collect()
}

impl Finding {
    /// Within one cluster, findings that differ in any word have different causes.
    fn can_stand_for(&self, other: &Self) -> bool {
        self.message == other.message && self.site.describe() == other.site.describe()
            || self.about == other.about
                && self.clusters().all(|own| Some(own) != other.cluster.as_ref())
    }

    fn stand_for(&mut self, other: Self) {
        self.objects.extend(other.all_objects());
        self.is_fixable &= other.is_fixable;
        let Some(cluster) = other.cluster.filter(|new| self.clusters().all(|own| own != new))
        else {
            return;
        };
        if other.message != self.message {
            self.rest.push(format!("in the cluster {cluster}: {}", other.message));
            self.rest.extend(other.rest);
        }
        self.also_in.push(cluster);
    }
}
