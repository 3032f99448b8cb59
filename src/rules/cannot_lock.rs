//! What keeps a lock from being written. The refusals that are about its files stand where they
//! are found, in `lock/`.

use flux_render::{Build, path};

use super::build_failed::failures;
use super::prelude::*;
use crate::edit::{Deviation, Difference, Mismatch};

pub(crate) const QUOTE_IT: &str =
    "put that value in quotes: kustomize converts an object to JSON when it patches it";

pub(crate) fn cannot_lock(message: impl Into<String>, help: impl Into<String>) -> Finding {
    Finding::new(Code::CannotLock, message, help)
}

/// The unread parts that may hide objects which a lock would reach.
pub(crate) fn for_unread_parts(evidence: &Evidence<'_>) -> Vec<Finding> {
    let unseen = |part: &UnreadPart| {
        let Unread::Folder { folder, reason } = &part.unread else { return None };
        let help = "make it readable: Flux applies what it holds, and a lock would reach that too";
        Some(cannot_lock(format!("{folder} {reason}"), help).at(&Site::in_file(folder)))
    };
    let mut findings =
        evidence.each(|order| order.cluster.unread_parts().iter().filter_map(unseen));
    findings.extend(failures(evidence, Code::BuildFailed, true));
    findings
}

pub(crate) fn pieced_together(build: &Build) -> Finding {
    let owner = build.owner().iter().join("");
    cannot_lock(
        format!("{owner} builds a folder that an ArtifactGenerator puts together from several"),
        "let the ArtifactGenerator copy one whole folder, as in `dir/**`",
    )
}

/// A build with the new locks is not as it should be.
pub(crate) fn unproven(Mismatch { build, object, deviation }: &Mismatch<'_>) -> Finding {
    let folder = path::show(build.folder.as_deref().unwrap_or_default());
    let name = object.iter().join("");
    let (message, help) = match deviation {
        Deviation::Failure(cause) => (
            format!("{folder} would not build with the locks\n{cause}"),
            "look for a patch that edits `spec.dependsOn` by position, or an artifact that leaves the lock out",
        ),
        Deviation::OtherObjects => (
            format!("a lock would change other objects in the build of {folder}"),
            "look for a replacement or a patch that reads `spec.dependsOn`",
        ),
        Deviation::Waits(key) => (
            format!("with a lock, {name} would not get the `{}` that it should", key.name()),
            "a `nameReference` configuration may rename the dependencies once more, or the source may leave the lock out",
        ),
        Deviation::Value(Difference { path, before, after }) => {
            let field = path.trim_start_matches('.');
            let is_secret = object.as_ref().is_some_and(|it| it.has_secret_variables());
            let values =
                if is_secret { String::new() } else { format!(" from {before} to {after}") };
            (format!("a lock would change `{field}` of {name}{values}"), QUOTE_IT)
        }
    };
    let mut finding = cannot_lock(message, help);
    if let Some(object) = object {
        (finding.object, finding.site) = (object.id.clone(), object.site.clone());
    }
    finding
}
