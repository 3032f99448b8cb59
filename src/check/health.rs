//! `impossible-health-check`: a health check that finds no HelmRelease or Kustomization.

use std::cell::LazyCell;

use super::absent::{Absence, Search};
use crate::config::Config;
use crate::finding::{Code, Finding, Severity};
use crate::flux::{HealthCheck, Id, Kind, Object};
use crate::plan::Plan;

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
