//! Which chart a release installs.

use flux_render::Neighbours;
use flux_render::manifest::{ChartSpec, GitRef, ReleaseSpec, SourceSpec, spec_of};
use itertools::Itertools;

use super::chart_version::Versions;

/// The name of a release's chart, the URL and the name of its source in lower case, and the
/// versions that it can get.
pub(super) fn chart_of(
    spec: &ReleaseSpec,
    namespace: &str,
    cluster: &Neighbours<'_>,
) -> (String, String, Option<Versions>) {
    let (mut chart, mut range) = (spec.chart.spec.chart.clone(), spec.chart.spec.version.clone());
    let mut source = spec.source().cloned().unwrap_or_default().seen_from(namespace);
    if let Some(helm_chart) = cluster.find(&source).filter(|_| source.kind == "HelmChart") {
        let spec: ChartSpec = spec_of(helm_chart.item());
        (chart, range, source) = (
            spec.chart,
            spec.version,
            spec.source_ref.unwrap_or_default().seen_from(&source.namespace),
        );
    }
    let found = cluster.find(&source).map(|source| spec_of::<SourceSpec>(source.item()));
    let versions = match (spec.chart.kind.as_str(), source.kind.as_str(), &found) {
        ("OCIRepository", ..) => versions_in_registry(&spec.chart.spec.r#ref),
        (_, "OCIRepository", Some(found)) => versions_in_registry(&found.r#ref),
        (_, "HelmRepository", _) => Versions::allowed_by(&range),
        // For a chart in Git or a bucket, Flux ignores `version`.
        _ => None,
    };
    let url = match spec.chart.kind.as_str() {
        "OCIRepository" => Some(spec.chart.spec.url.clone()),
        _ => found.map(|found| found.url),
    };
    let name = chart_name(chart.as_deref(), url.as_deref(), &source.name);
    (name, format!("{} {}", url.unwrap_or_default(), source.name).to_lowercase(), versions)
}

/// A source that is not at hand is usually named after its chart.
pub(crate) fn chart_name(chart: Option<&str>, url: Option<&str>, source: &str) -> String {
    let path = chart.or(url).unwrap_or(source).trim_end_matches('/');
    path.rsplit('/').next().unwrap_or(path).to_owned()
}

/// A range wins over a tag. A digest wins over both, and a tag beside it is taken to describe it.
fn versions_in_registry(wanted: &GitRef) -> Option<Versions> {
    let follows_range = wanted.digest.is_empty() && !wanted.semver.is_empty();
    let range = if follows_range { &wanted.semver } else { &wanted.tag };
    Versions::allowed_by(range).filter(|_| !range.is_empty())
}

/// `a-b` for the chart `a-crds-b`, which holds only its CRDs.
pub(super) fn without_crds(chart: &str) -> Option<String> {
    let rest = chart.split('-').filter(|word| !["crds", "crd"].contains(word)).join("-");
    (rest != chart).then_some(rest)
}
