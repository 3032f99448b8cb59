//! Releases whose upgrades `gate: commit` cannot order: one finding for each cause.

use super::obstacles::explain;
use super::prelude::*;
use crate::config::Gate;
use crate::order::Refusal;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    if order.config.spec.gate == Gate::Commit && order.cluster.is_stream() {
        let message =
            "`gate: commit` takes a repository, so here it orders no more than `gate: ready`";
        let help = "use `syncwaves lock`, which sees the Kustomizations that apply the releases, or set `gate: ready`";
        return vec![Finding::new(Code::UnorderedUpgrade, message, help)];
    }
    let refusals = order.refusals.iter().filter(|refusal| refusal.reason == Reason::Upgrade);
    let by_obstacle = refusals.into_group_map_by(|refusal| refusal.obstacle);
    let finding = |(obstacle @ (_, blamed), pairs): (_, Vec<&Refusal>)| {
        let (cause, help) = explain(order, obstacle);
        let later = || pairs.iter().map(|pair| pair.later);
        let [all_later, earlier] =
            [order.names(later()), order.names(pairs.iter().map(|pair| pair.earlier))];
        let message = format!(
            "upgrades cannot be ordered, because {cause}\n{all_later} may upgrade before {earlier}"
        );
        let parts = later().unique().map(|later| format!("{} {cause}", order.id(later)));
        Finding::new(Code::UnorderedUpgrade, message, help)
            .on_any(order.object(blamed))
            .made_of(parts)
    };
    by_obstacle.into_iter().sorted_by_key(|(obstacle, _)| *obstacle).map(finding).collect()
}
