//! A change that touches what could not be read in the old revision.

use super::{about, accepts, first_commit, orphan, pause_pruning};
use crate::removal::{Owner, Removal, UnreadLoss, is_lacking};
use crate::rules::prelude::*;

const FETCH: &str =
    "fetch the old files: clone without `--filter`, or run `git diff` against that revision first";

pub(super) fn check(removal: &Removal<'_>) -> Vec<Finding> {
    let lacking = removal.unread_before().filter_map(|(owner, part)| match part {
        Unread::Build { failure, .. } => {
            is_lacking(&failure.cause).then_some((owner, &failure.cause))
        }
        Unread::Chart(cause) => is_lacking(cause).then_some((owner, cause)),
        _ => None,
    });
    let lacking = lacking.collect_vec();
    if let Some((_, cause)) = lacking.first() {
        return vec![not_compared(&some_of(lacking.iter().map(|(owner, _)| owner)), cause)];
    }
    removal.unread_losses().filter_map(|loss| finding(removal, &loss)).collect()
}

/// `cause` says why the old revision does not show what `subject` had applied.
pub(crate) fn not_compared(subject: &str, cause: &str) -> Finding {
    let message = format!("cannot tell what this change deletes from {subject}\n{cause}");
    let help = match is_lacking(cause) {
        true => FETCH,
        false => {
            "give --since the last revision that Flux could apply, or repair it in a commit that changes nothing else"
        }
    };
    Finding::new(Code::UnsafeRemoval, message, help)
}

fn finding(
    removal: &Removal<'_>,
    &UnreadLoss { owner, part, heir }: &UnreadLoss<'_>,
) -> Option<Finding> {
    let emptying = removal.emptying(owner);
    let pruner = emptying.map_or(owner, |deletion| &deletion.pruner);
    let new = [heir, pruner].into_iter().filter_map(|own| removal.after.manifest(own));
    if accepts(new.chain(removal.before.manifest(owner))) {
        return None;
    }
    let unread = match part {
        Unread::Source(source) => {
            format!("they come from {source}, which was not read; --source can name its folder")
        }
        Unread::Build { failure, .. } => {
            format!("the old revision does not build: {}", failure.cause)
        }
        Unread::RemoteFile { url, .. } => {
            format!("they come from {url}, which was not read; --remote reads it")
        }
        Unread::Folder { folder, reason } => format!("they come from {folder}, which {reason}"),
        Unread::Variables(names) => {
            format!("its path needs a value for {}; --var gives one", some_of(names))
        }
        _ => "its templates could not be read".into(),
    };
    let (key, value) = owner.protection();
    let (fault, help) = match (emptying, owner, part) {
        (Some(_), Owner::ResourceSet(_), _) => (
            "is deleted, so Flux can delete",
            first_commit(
                &format!("`{key}: {value}` under `commonMetadata.annotations` of {}", owner.path()),
                "",
            ),
        ),
        (Some(_), ..) => ("is deleted, so Flux can delete", orphan(owner)),
        (None, _, Unread::Build { .. }) => ("can prune", first_commit("the repair alone", "")),
        (None, ..) => ("can prune", pause_pruning(owner)),
    };
    let message = format!("{owner} {fault} objects that {} should keep\n{unread}", heir.path());
    Some(about(removal, heir, message, help))
}
