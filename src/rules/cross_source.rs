//! Waves across sources, which order the first install but not each commit.

use std::collections::BTreeMap;

use super::prelude::*;

pub(super) fn check(order: &Order<'_>) -> Option<Finding> {
    let generated = order.all_dependencies().filter(|(_, object, wait)| {
        object.id.kind == Kind::Kustomization
            && !matches!(wait.reason, Reason::HandWritten | Reason::Need(_) | Reason::Workers)
            && wait.condition != Condition::Install
    });
    let mut first_of_pair = BTreeMap::new();
    for (_, object, wait) in generated {
        let Some(target) = order.object(wait.to) else { continue };
        if let (Some(own), Some(other)) = (object.source(), target.source())
            && own != other
        {
            first_of_pair.entry((own.min(other), own.max(other))).or_insert((object, target));
        }
    }
    // One warning, since there would otherwise be one for each pair of sources.
    let ((one, other), (object, target)) = first_of_pair.first_key_value()?;
    let more = match first_of_pair.len() - 1 {
        0 => String::new(),
        more => format!(", and so on for {} of sources", count(more, "more pair")),
    };
    let message = format!(
        "waves span several sources, so they order the first install but not each commit\n{} waits for {} across {one} and {other}{more}",
        object.id,
        target.id.path(),
    );
    let help = "use one source for them, or ignore `cross-source` if the install order is enough";
    Some(Finding::new(Code::CrossSource, message, help).on(*object))
}
