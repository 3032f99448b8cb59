//! Health checks that find nothing, expressions that never run, and failures that last too long.

use std::cell::LazyCell;
use std::collections::HashSet;

use itertools::Itertools;

use super::absent::{Absence, Search};
use crate::config::Config;
use crate::finding::{Code, Finding, Severity};
use crate::flux::{Extent, HealthCheck, Id, Kind, Object, Readiness};
use crate::plan::Plan;
use crate::words::{count, duration, some_of};

/// The longest pause after a failure that a new cluster can bear, in seconds.
const MAX_RETRY: u64 = 15 * 60;

pub(super) fn impossible(config: &Config, plan: &Plan<'_>) -> Vec<Finding> {
    let search = LazyCell::new(|| Search::new(config, plan));
    let mut findings = Vec::new();
    for object in &plan.cluster.objects {
        for check in object.local_health_checks() {
            let Some(kind) = Kind::ALL.into_iter().find(|kind| kind.name() == check.kind) else {
                continue;
            };
            let meant = Id::new(kind, &check.namespace, &check.name);
            // The controller leaves a Kustomization out of its own health check.
            if meant == object.id {
                continue;
            }
            let fault = match malformed(plan, check, &meant) {
                Some(fault) => Some(fault),
                None if check.target().is_some() => absent(&search, object, &meant),
                None => None,
            };
            let Some(Fault { cause, help, severity }) = fault else { continue };
            let message = format!("{} has a health check on {meant}, which {cause}", object.id);
            let finding = Finding::new(Code::ImpossibleHealthCheck, message, help);
            let severity = if plan.cluster.is_read_whole() { severity } else { Severity::Warning };
            findings.push(finding.severity(severity).on(object).at(&check.site).preexisting(true));
        }
    }
    findings
}

struct Fault {
    /// The words that follow "which".
    cause: String,
    help: String,
    severity: Severity,
}

/// A reference that cannot find the object, wherever that is.
fn malformed(plan: &Plan<'_>, check: &HealthCheck, meant: &Id) -> Option<Fault> {
    let set_version = format!("set `apiVersion` to a version of {}", meant.kind.group());
    let (cause, help) = match (&check.api_version, check.target()) {
        (None, _) => {
            ("Flux looks for in apps/v1, since it has no `apiVersion`".into(), set_version)
        }
        // Other projects have kinds of the same name.
        (Some(version), None)
            if !version.contains("${") && plan.nodes.find_present(meant).is_some() =>
        {
            (format!("Flux looks for in {version}"), set_version)
        }
        (_, Some(_)) if check.namespace.is_empty() => (
            "has no namespace".into(),
            "set `namespace`: in a health check it has no default".into(),
        ),
        _ => return None,
    };
    Some(Fault { cause, help, severity: Severity::Error })
}

fn absent(search: &Search<'_>, object: &Object, target: &Id) -> Option<Fault> {
    let absence = search.absence(&object.id, target)?;
    let help = match absence {
        Absence::Variable => "give its value with --var KEY=VALUE".into(),
        Absence::OtherKind => "correct its `apiVersion` and `kind`".into(),
        Absence::Misspelt(meant) | Absence::Elsewhere(meant) => {
            format!("did you mean {}? If not, list it under `external`", meant.path())
        }
        Absence::Unknown => "use the object's `metadata.name` and `metadata.namespace`, or list it under `external`: the Kustomization never turns Ready".into(),
    };
    let cause = search.describe(&absence, target) + &search.unread_resource_sets();
    Some(Fault { cause, help, severity: search.severity(&absence) })
}

/// Flux runs an expression only on what `wait` or `healthChecks` makes it look at.
pub(super) fn unused_expressions(plan: &Plan<'_>) -> Vec<Finding> {
    let inventory = &plan.cluster.inventory;
    let applied = LazyCell::new(|| {
        let children = inventory.resources.iter().filter_map(|it| Some((it.parent.as_ref()?, it)));
        children.into_group_map()
    });
    let mut unused = Vec::new();
    for (node, object) in plan.objects() {
        let Some(spec) = &object.kustomization else { continue };
        if spec.health_expression_kinds.is_empty() {
            continue;
        }
        let checked = if object.readiness == Readiness::Children {
            let is_unread =
                inventory.unread.iter().any(|it| it.parent.as_ref() == Some(&object.id));
            let is_known = plan.cluster.extent != Extent::Stream && !is_unread;
            let Some(children) = applied.get(&object.id).filter(|_| is_known) else { continue };
            children.iter().map(|it| (it.group.as_str(), it.kind.as_str())).collect_vec()
        } else {
            let release = (Kind::HelmRelease.group(), Kind::HelmRelease.name());
            let added = plan.additions.health_checks(node).map(|_| release);
            spec.health_checks
                .iter()
                .map(|it| (it.group(), it.kind.as_str()))
                .chain(added)
                .collect()
        };
        for (group, kind) in &spec.health_expression_kinds {
            if !checked.iter().any(|it| it.0 == group && (it.1 == kind || kind.is_empty())) {
                unused.push((if kind.is_empty() { group } else { kind }, object));
            }
        }
    }
    let by_kind = unused.into_iter().into_group_map().into_iter().sorted_by_key(|(kind, _)| *kind);
    by_kind.map(|(kind, objects)| unused_expression(kind, &objects)).collect()
}

fn unused_expression(kind: &str, objects: &[&Object]) -> Finding {
    let (cause, help) = match objects[0].readiness {
        Readiness::Children => (
            "`wait` covers only what it applies itself",
            format!("replace `wait` with `healthChecks` that list the {kind}"),
        ),
        Readiness::Applied => (
            "it has neither `wait` nor `healthChecks`",
            format!(
                "list the {kind} in `healthChecks`, or set `wait: true` if it applies that itself"
            ),
        ),
        _ => ("its `healthChecks` list none", format!("list the {kind} in its `healthChecks`")),
    };
    let mut message =
        format!("{} never runs its `healthCheckExprs` for {kind}: {cause}", objects[0].id);
    if objects.len() > 1 {
        message += &format!("\nnor do {}", some_of(objects[1..].iter().map(|it| it.id.path())));
    }
    Finding::new(Code::UnusedHealthExpression, message, help)
        .on(objects[0])
        .made_of(objects.iter().map(|object| format!("{} {kind}", object.id)))
        .preexisting(true)
}

/// A Kustomization that times out stays failed until its next try, and so do its dependents.
pub(super) fn slow_retries(plan: &Plan<'_>) -> Option<Finding> {
    let depended_on: HashSet<_> = plan.all_edges().map(|(_, _, edge)| edge.to).collect();
    let slow = plan.objects().filter_map(|(node, object)| {
        let spec = object.kustomization.as_ref()?;
        let pause = spec.retry_interval.or(spec.interval).filter(|pause| *pause > MAX_RETRY)?;
        let can_time_out = object.readiness != Readiness::Applied
            || plan.additions.health_checks(node).next().is_some();
        (can_time_out && depended_on.contains(&node)).then_some((object, pause))
    });
    let slow = slow.collect_vec();
    let message = format!(
        "{} that others wait for would retry a failed health check only after up to {}\n{}",
        count(slow.len(), "Kustomization"),
        duration(slow.iter().map(|(_, pause)| *pause).max()?),
        some_of(slow.iter().map(|(object, _)| object.id.path())),
    );
    let finding = Finding::new(Code::SlowRetry, message, "set `retryInterval` to a minute or two");
    let parts = slow.iter().map(|(object, _)| object.id.to_string());
    Some(finding.on(slow[0].0).made_of(parts).preexisting(true))
}
