//! What keeps `gate: install` from working: a feature gate of Flux, or an old API version.

use super::prelude::*;
use crate::config::Gate;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |kind: Kind| {
        let site = order.cluster.controllers.of(kind).additive_expressions.as_ref()?;
        let message = format!(
            "{} runs with AdditiveCELDependencyCheck, so under `gate: install` a failure still blocks each later {kind}",
            kind.controller()
        );
        let help = "turn that feature gate off, or set `gate: ready`";
        Some(Finding::new(Code::IneffectiveGate, message, help).at(site))
    };
    if order.config.spec.gate != Some(Gate::Install) {
        return Vec::new();
    }
    Kind::ALL.into_iter().filter_map(finding).chain(without_ready_expr(order)).collect()
}

/// An old Flux is an `unsupported-gate`.
fn without_ready_expr(order: &Order<'_>) -> Option<Finding> {
    let waiting = order
        .all_dependencies()
        .filter(|(_, own, wait)| own.limits.lacks_ready_expr && wait.is_new());
    let objects = waiting.map(|(_, object, _)| object).unique_by(|own| &own.id).collect_vec();
    let first =
        objects.first().filter(|_| order.cluster.controllers.without_ready_expr().is_none())?;
    let ids = objects.iter().map(|object| &object.id);
    let message = format!(
        "`gate: install` needs `readyExpr`, which the API version of {} lacks, so a failure still blocks them\n{}",
        count(objects.len(), "object"),
        some_of(ids.clone()),
    );
    let help = "move them to HelmRelease v2 and Kustomization v1; `flux migrate` does that";
    Some(
        Finding::new(Code::IneffectiveGate, message, help)
            .on(*first)
            .made_of(ids.clone())
            .involving(ids),
    )
}
