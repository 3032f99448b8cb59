//! A guard against YAML that is small as text and huge once its aliases are expanded.

use krm_fn::{Fields, Source, Stream};

use super::builder::Failure;
use crate::site::Site;

const MAX_ALIASED_NODES: u64 = 1_000_000;

/// kustomize expands aliases without any limit. Text that we cannot parse passes, and kustomize
/// reports it.
pub(super) fn refuse_alias_bomb(name: &str, text: &str) -> Result<(), Failure> {
    let expands_too_far =
        |stream: Stream| stream.expanded_size() > text.len() as u64 + MAX_ALIASED_NODES;
    if text.contains('&')
        && text.contains('*')
        && Stream::parse(Source::new(name, text), &Fields::all()).is_ok_and(expands_too_far)
    {
        let cause =
            format!("its aliases expand too far, past the limit of {MAX_ALIASED_NODES} nodes");
        return Err(Failure::new(cause).at(Site::in_file(name)));
    }
    Ok(())
}
