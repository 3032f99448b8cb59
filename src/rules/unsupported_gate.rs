//! `gate: install` on a Flux that does not know `readyExpr`.

use super::prelude::*;
use crate::config::Gate;
use crate::model::READY_EXPR_SINCE;

pub(super) fn check(order: &Order<'_>) -> Option<Finding> {
    let (version, site) = order.cluster.controllers.without_ready_expr()?;
    let message = format!(
        "`gate: install` needs Flux {READY_EXPR_SINCE}, and this manifest shows that the cluster runs Flux {version} or older"
    );
    let help = "upgrade Flux first, or set `gate: ready`: an older one does not know `readyExpr`";
    (order.config.spec.gate == Some(Gate::Install))
        .then(|| Finding::new(Code::UnsupportedGate, message, help).at(site))
}
