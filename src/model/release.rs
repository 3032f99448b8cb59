//! What only a HelmRelease has.

use flux_render::manifest::{Action, CommonSpec, Id, ReleaseSpec, SourceRef};

use super::duration::seconds_in;

const DEFAULT_TIMEOUT: u64 = 5 * 60;

#[derive(Debug, Clone)]
pub(crate) struct Release {
    /// The seconds that an install or an upgrade may take.
    pub(crate) timeout: u64,
    /// The same with all of its retries. Endless ones count as one attempt.
    pub(crate) timeout_with_retries: u64,
    /// Whether a failed install is tried again without end. `None` leaves it to the controller.
    pub(crate) retries_without_end: Option<bool>,
    /// A stream does not show it.
    pub(crate) chart_source: Option<ChartSource>,
}

#[derive(Debug, Clone)]
pub(crate) enum ChartSource {
    /// The release names a chart in this source, and the version if the source has several.
    Template(SourceRef),
    /// `chartRef`: this object names the version.
    Reference(SourceRef),
}

impl Release {
    pub(crate) fn source(&self) -> Option<&SourceRef> {
        let (ChartSource::Template(source) | ChartSource::Reference(source)) =
            self.chart_source.as_ref()?;
        Some(source)
    }

    pub(super) fn new(id: &Id, common: &CommonSpec, spec: &ReleaseSpec) -> Self {
        let shared = seconds_in(&common.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let once = |action: &Action| seconds_in(&action.timeout).unwrap_or(shared);
        let with_retries = |action: &Action| {
            let retries = action.remediation.retries.parse::<u16>().unwrap_or(0);
            (once(action) * (u64::from(retries) + 1)).min(u32::MAX.into())
        };
        let ReleaseSpec { install, upgrade, .. } = spec;
        let retries_without_end = match install.remediation.retries.starts_with('-') {
            true => Some(true),
            false => install.strategy.name.as_ref().map(|name| name == "RetryOnFailure"),
        };
        let source = spec.source().map(|source| source.seen_from(&id.namespace));
        let how =
            if spec.chart_ref.is_some() { ChartSource::Reference } else { ChartSource::Template };
        Self {
            timeout: once(install).max(once(upgrade)),
            timeout_with_retries: with_retries(install).max(with_retries(upgrade)),
            retries_without_end,
            chart_source: source.map(how),
        }
    }
}
