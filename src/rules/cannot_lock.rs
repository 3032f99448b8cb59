//! What keeps a lock from being written. The refusals that come of trying stand where they are
//! found, in `lock/`.

use super::build_failed::failures;
use super::prelude::*;

pub(crate) fn cannot_lock(message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Code::CannotLock, message, help)
}

/// The unread parts that may hide objects which a lock would reach.
pub(crate) fn blind_spots(evidence: &Evidence<'_>) -> Vec<Finding> {
    let unseen = |part: &UnreadPart| {
        let Unread::Folder { folder, reason } = &part.unread else { return None };
        let help = "Flux applies what it holds, so nothing is written without seeing it";
        Some(cannot_lock(format!("{folder} {reason}"), help).at(&Site::in_file(folder)))
    };
    let mut findings =
        evidence.each(|order| order.cluster.unread_parts().iter().filter_map(unseen));
    findings.extend(failures(evidence, Code::BuildFailed, true));
    findings
}
