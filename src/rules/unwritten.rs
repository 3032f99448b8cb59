//! What the rules say of waits that the config asks for, and that Flux does not get.

use super::prelude::*;

/// `setting` is what asks for the waits that `is_its` lets through.
pub(super) fn finding(
    order: &Order<'_>,
    code: Code,
    setting: &str,
    is_its: impl Fn(&Reason) -> bool,
) -> Option<Finding> {
    let waits = order.unwritten.iter().filter(|reason| is_its(reason)).count();
    let message =
        format!("`{setting}` calls for {} that nothing has written", count(waits, "wait"));
    (waits > 0).then(|| Finding::new(code, message, "run `syncwaves fix`").made_of([setting]))
}
