//! What only a HelmRelease has.

use flux_render::manifest::{CommonSpec, Id, ReleaseSpec, SourceRef};

use super::duration::seconds_in;

const DEFAULT_TIMEOUT: u64 = 5 * 60;

#[derive(Debug, Clone)]
pub(crate) struct Release {
    /// The seconds that an install or an upgrade may take.
    pub(crate) timeout: u64,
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
    pub(super) fn new(id: &Id, common: &CommonSpec, spec: &ReleaseSpec) -> Self {
        let shared = seconds_in(&common.timeout).unwrap_or(DEFAULT_TIMEOUT);
        let [install, upgrade] = [&spec.install, &spec.upgrade]
            .map(|action| seconds_in(&action.timeout).unwrap_or(shared));
        let source = spec.source().map(|source| source.seen_from(&id.namespace));
        let how =
            if spec.chart_ref.is_some() { ChartSource::Reference } else { ChartSource::Template };
        Self { timeout: install.max(upgrade), chart_source: source.map(how) }
    }
}
