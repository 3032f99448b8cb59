//! A feature gate of Flux that undoes `gate: install`.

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
    let is_asked_for = order.config.spec.gate == Some(Gate::Install);
    Kind::ALL.into_iter().filter(|_| is_asked_for).filter_map(finding).collect()
}
