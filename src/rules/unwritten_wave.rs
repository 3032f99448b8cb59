//! Waits that the waves call for, and that Flux does not get: once for each cluster.

use super::prelude::*;
use crate::finding::Subject;

/// A wait that `crossKind` or `gate` calls for is reported under that setting's code.
pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    evidence.each(|order| {
        let code_of = |reason: &Reason| match reason {
            Reason::Wave | Reason::Root | Reason::MaxParallel => Some(Code::UnwrittenWave),
            Reason::Bridge(_) => Some(Code::CrossKind),
            Reason::Upgrade => Some(Code::UnorderedUpgrade),
            _ => None,
        };
        let causes = [
            (Code::UnwrittenWave, "the waves call for"),
            (Code::CrossKind, "`crossKind: bridge` calls for"),
            (Code::UnorderedUpgrade, "`gate: commit` calls for"),
        ];
        causes.into_iter().filter_map(move |(code, cause)| {
            let mut missing = evidence.missing(order, |reason| code_of(reason) == Some(code));
            let object = |id: &Id| order.object(order.nodes.find(id)?);
            // Where a lock is in use, `stale-lock` says it.
            missing.retain(|own| {
                object(&own.object).is_some_and(|own| own.locked.is_none() && !own.ignores(code))
            });
            let first = object(&missing.first()?.object)?;
            let objects = missing.iter().map(|own| &own.object).unique().collect_vec();
            let pairs = missing.iter().map(|own| {
                format!("{} does not wait for {}", own.object.path(), own.target.path())
            });
            let message = format!(
                "Flux does not get the order that {cause}, since nothing has written it for {}\n{}",
                count(objects.len(), "object"),
                some_of(pairs),
            );
            let help = "add the lines that `syncwaves fix --dry-run` shows";
            let parts = missing.iter().map(|own| format!("{} {}", own.object, own.target));
            let finding =
                Finding::new(code, message, help).on(first).made_of(parts).involving(objects);
            Some(finding.preexisting(true).for_want_of(missing))
        })
    })
}
