//! A folder that kustomize cannot build, or in which Flux cannot substitute.

use flux_render::{Fault, path};

use super::prelude::*;

pub(crate) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    evidence.each(|order| failures(evidence, order, Failed::ByItself))
}

/// Which failed builds to report, and as what.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Failed {
    ByItself,
    /// Perhaps only for want of a file that was not read. That is a `not-read`.
    WithAGap,
    /// The same builds, as the errors that they are to a command that writes.
    WithAGapBeforeAWrite,
}

pub(super) fn failures<'a>(
    evidence: &Evidence<'a>,
    order: &'a Order<'a>,
    failed: Failed,
) -> Vec<Finding> {
    let (code, verb) = match failed {
        Failed::WithAGap => (Code::NotRead, "was not built"),
        Failed::ByItself | Failed::WithAGapBeforeAWrite => (Code::BuildFailed, "does not build"),
    };
    let gaps = order.cluster.gaps();
    let finding = |gap: &Gap| {
        let Unread::Build { folder, failure } = &gap.unread else { return None };
        let may_lack =
            |other: &&Gap| failure.fault == Fault::MayLackAFile && other.applier == gap.applier;
        let lacking = gaps.iter().filter(may_lack).map(|other| &other.unread).collect_vec();
        let lacks_a_remote =
            lacking.iter().any(|unread| matches!(unread, Unread::RemoteFile { .. }));
        let lacks_a_folder = lacking.iter().any(|unread| matches!(unread, Unread::Folder { .. }));
        if (lacks_a_remote || lacks_a_folder) == (failed == Failed::ByItself) {
            return None;
        }
        let what = gap.applier.as_ref().map_or(path::show(folder).to_owned(), Id::to_string);
        let advice = match failure.fault {
            Fault::NoSuchFolder => {
                "; if its source holds a subfolder, say so with --source NAME=DIR"
            }
            Fault::Plugin => ", so use `syncwaves lock` for waves",
            Fault::MayLackAFile | Fault::Other => "",
        };
        let help = match lacks_a_remote {
            true => "it uses remote files, which were left out: try --remote",
            false => "correct it so that `flux build` passes",
        };
        let message = format!("{what} {verb}\n{}{advice}", failure.cause);
        // The numbers in what kustomize says are mostly those of lines.
        let fault = format!("{what} {}", failure.cause.replace(char::is_numeric, ""));
        let finding = Finding::new(code, message, help).made_of([fault]);
        let finding = evidence.applier_of(gap, order).into_iter().fold(finding, Finding::on);
        Some(failure.site.iter().filter(|site| site.file().is_some()).fold(finding, Finding::at))
    };
    gaps.iter().filter_map(finding).collect()
}
