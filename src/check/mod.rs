//! Judging a plan: where Flux would block, or would not enforce the order. One file for each concern.

mod absent;
mod dependencies;
mod entries;
mod gate;
mod groups;
mod health;
mod kinds;
mod loops;
mod need_lines;
mod needs;
mod obstacle;
mod readiness;
mod skipped;
mod suspension;

pub(crate) use entries::dropped;
pub(crate) use need_lines::unmatched;

use crate::config::Config;
use crate::finding::Finding;
use crate::plan::Plan;

/// What the waves do to the lists. A function sees one build, and too little to judge more.
pub(crate) fn lists(config: &Config, plan: &Plan<'_>) -> Vec<Finding> {
    let mut findings = of_lists(plan);
    findings.extend(needs::order_in_a_stream(config, plan));
    let weak = suspension::suspended(plan).into_iter().chain(readiness::not_awaited(plan));
    findings.extend(weak.filter(|finding| !finding.preexisting));
    findings
}

/// How much to report of what only slows a new cluster down.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Faults,
    /// Also what a retry mends.
    AllNeeds,
}

/// That, and how the whole cluster would fare.
pub(crate) fn cluster(config: &Config, plan: &Plan<'_>, scope: Scope) -> Vec<Finding> {
    let findings = [
        of_lists(plan),
        loops::deadlocks(plan),
        suspension::never_applied(plan),
        suspension::suspended(plan),
        readiness::not_awaited(plan),
        readiness::short_timeouts(plan),
        dependencies::missing(config, plan),
        health::impossible(config, plan),
        skipped::never_created(plan),
        skipped::never_updated(plan),
        Vec::from_iter(groups::lone_waves(config, plan)),
        gate::install_against_controllers(plan),
        gate::unordered_upgrades(plan),
        needs::findings(config, plan, scope),
        Vec::from_iter(needs::order_in_a_stream(config, plan)),
        health::unused_expressions(plan),
        Vec::from_iter(health::slow_retries(plan).filter(|_| scope == Scope::AllNeeds)),
    ];
    findings
        .into_iter()
        .flatten()
        .map(|finding| finding.in_cluster(plan.cluster.name.as_deref()))
        .collect()
}

/// The findings that can blame the members of a wave for being waited for.
pub(crate) fn unsafe_waits(config: &Config, plan: &Plan<'_>) -> Vec<Finding> {
    let checks = [
        loops::cycles,
        entries::lost_to_shared_folders,
        loops::deadlocks,
        suspension::never_applied,
        skipped::never_created,
    ];
    let unmet_needs = needs::findings(config, plan, Scope::Faults);
    checks.iter().flat_map(|check| check(plan)).chain(unmet_needs).collect()
}

fn of_lists(plan: &Plan<'_>) -> Vec<Finding> {
    let checks = [
        loops::cycles,
        entries::dropped,
        entries::duplicates,
        entries::unknown_namespaces,
        entries::wide_waves,
        entries::lost_to_shared_folders,
        kinds::unordered,
        readiness::cross_source,
        gate::commit_in_a_stream,
    ];
    checks.iter().flat_map(|check| check(plan)).collect()
}

#[cfg(test)]
mod tests {
    use krm_fn::{Source, Stream};

    use crate::config::Config;
    use crate::finding::{Code, Severity};
    use crate::flux::{self, Cluster, Extent, Id, Kind};

    /// A Kustomization checks `name`, and a release depends on it, beside one named cert-manager.
    fn cluster_naming(name: &str, extent: Extent) -> Cluster {
        let release = "apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease";
        let kustomization = "apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization";
        let text = format!(
            "--- {{{release}, metadata: {{namespace: web, name: cert-manager}}}}
--- {{{release}, metadata: {{namespace: web, name: shop}}, spec: {{dependsOn: [{{name: {name}}}]}}}}
--- {{{kustomization}, metadata: {{name: apps}}, spec: {{healthChecks: [{{{release}, namespace: web, name: {name}}}]}}}}"
        );
        let stream = Stream::parse(Source::new("input", text), &flux::fields()).unwrap();
        Cluster { extent, ..flux::read_stream(&stream, &[], &mut Vec::new()).unwrap().0 }
    }

    /// That of the entry, then that of the health check.
    fn severities(cluster: Cluster) -> Vec<Severity> {
        let (config, clusters) = (Config::default(), [cluster]);
        let plans = crate::plan::plan(&config, &clusters, &mut Vec::new());
        let findings = super::cluster(&config, &plans[0], super::Scope::Faults);
        for (finding, code) in
            findings.iter().zip([Code::MissingDependency, Code::ImpossibleHealthCheck])
        {
            assert_eq!(finding.code, code);
        }
        findings.iter().map(|finding| finding.severity).collect()
    }

    #[test]
    fn an_absent_target_is_an_error_where_it_cannot_lie_elsewhere() {
        use Severity::{Error, Warning};
        for (name, extent, expected) in [
            ("vault", Extent::Whole, [Error, Error]),
            ("vault", Extent::Partial, [Warning, Warning]),
            ("'${NAME}'", Extent::Whole, [Warning, Warning]),
            ("cert-manger", Extent::Partial, [Error, Warning]),
            ("cert-manger", Extent::Stream, [Warning, Warning]),
        ] {
            assert_eq!(severities(cluster_naming(name, extent)), expected, "{name} {extent:?}");
        }
    }

    #[test]
    fn flux_operator_may_make_what_has_no_manifest() {
        let whole = || cluster_naming("vault", Extent::Whole);
        let operator_made = vec![Id::new(Kind::HelmRelease, "web", "vault")];
        assert_eq!(severities(Cluster { operator_made, ..whole() }), []);
        let unread_resource_sets = vec!["web/tenants".to_owned()];
        assert_eq!(severities(Cluster { unread_resource_sets, ..whole() }), [Severity::Warning; 2]);
    }
}
