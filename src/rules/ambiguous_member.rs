//! A name without a namespace that fits several objects.

use super::prelude::*;
use crate::config::Selector;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |(selector, ids): &(&Selector, Vec<Id>)| {
        let message =
            format!("`{}` could be any of {}", selector.text, some_of(ids.iter().map(Id::path)));
        let help = format!("add the namespace, as in `{}`", Selector::from(ids.last()?));
        Some(Finding::new(Code::AmbiguousMember, message, help).at(&selector.site).involving(ids))
    };
    order.members.ambiguous.iter().filter_map(finding).collect()
}
