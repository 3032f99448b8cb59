//! `gate: install` on a Flux that does not know `readyExpr`.

use super::prelude::*;
use crate::config::Gate;
use crate::model::FluxVersion;

/// The first release that does.
const READY_EXPR_SINCE: FluxVersion = FluxVersion { major: 2, minor: 7 };

pub(super) fn check(order: &Order<'_>) -> Option<Finding> {
    let versions = Kind::ALL
        .into_iter()
        .filter_map(|kind| order.cluster.controllers.of(kind).version.as_ref());
    let (version, site) = versions.min_by_key(|(version, _)| *version)?;
    let message = format!(
        "`gate: install` needs Flux {READY_EXPR_SINCE}, and this cluster installs Flux {version}"
    );
    let help = "upgrade Flux first, or set `gate: ready`: an older one does not know `readyExpr`";
    (order.config.spec.gate == Gate::Install && *version < READY_EXPR_SINCE)
        .then(|| Finding::new(Code::UnsupportedGate, message, help).at(site))
}
