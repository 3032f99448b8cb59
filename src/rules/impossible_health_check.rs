//! A health check that cannot find its object.

mod workloads;

use std::cell::LazyCell;

use flux_render::manifest::HealthCheck;

use self::workloads::Workloads;
use super::absence::{Absence, Miss, NameSearch};
use super::prelude::*;
use crate::model::WrittenCheck;

const SET_NAMESPACE: &str =
    "set `namespace`: a health check does not take that of its Kustomization";

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let (search, workloads) =
        (LazyCell::new(|| NameSearch::new(order)), LazyCell::new(|| Workloads::of(order)));
    let on_a_flux_object = |object: &Object, check: &HealthCheck, kind| {
        // The controller leaves a Kustomization out of its own health check.
        let meant = Some(Id::new(kind, &check.namespace, &check.name.value))
            .filter(|own| *own != object.id)?;
        let absent = || check.target().and_then(|_| search.miss(&object.id, &meant)).map(absent);
        let (cause, help, severity) = malformed(order, check, &meant).or_else(absent)?;
        Some((
            cause,
            help,
            if order.cluster.shows_every(kind) { severity } else { Severity::Warning },
        ))
    };
    let mut findings = Vec::new();
    for object in &order.cluster.objects {
        for WrittenCheck { check, site, .. } in object.local_health_checks() {
            let Some((cause, help, severity)) = (match Kind::named(&check.kind) {
                Some(kind) => on_a_flux_object(object, check, kind),
                None => workloads.fault(&object.id, check),
            }) else {
                continue;
            };
            let message = format!("{} has a health check on {check}, which {cause}", object.id);
            let finding =
                Finding::new(Code::ImpossibleHealthCheck, message, help).on(object).at(site);
            findings.push(finding.stopping([Hold::Ready(object.id.clone())]).severity(severity));
        }
    }
    findings
}

/// The cause, the help and the severity.
type Described = (String, String, Severity);

/// A health check that is written so that it finds no object at all.
fn malformed(order: &Order<'_>, check: &HealthCheck, meant: &Id) -> Option<Described> {
    let set_version = format!("set `apiVersion` to a version of {}", meant.kind.group());
    let (cause, help) = match (check.api_version.as_str(), check.target()) {
        ("", _) => ("Flux looks for in apps/v1, since it has no `apiVersion`".into(), set_version),
        // Other projects have kinds of the same name.
        (version, None) if !version.contains("${") && order.nodes.find_present(meant).is_some() => {
            (format!("Flux looks for in {version}"), set_version)
        }
        (_, Some(_)) if check.namespace.is_empty() => {
            ("has no namespace".into(), SET_NAMESPACE.into())
        }
        _ => return None,
    };
    Some((cause, help, Severity::Error))
}

fn absent(Miss { absence, cause, doubt, severity }: Miss<'_>) -> Described {
    let help = match absence {
        Absence::Variable => "give its value with --var KEY=VALUE".into(),
        Absence::OtherKind => "correct its `apiVersion` and `kind`".into(),
        Absence::Misspelt(meant) | Absence::Elsewhere(meant) => {
            format!("did you mean {}? If not, list it under `external`", meant.path())
        }
        Absence::Unknown => "use the object's `metadata.name` and `metadata.namespace`, or list it under `external`; as it is, the Kustomization never turns Ready".into(),
    };
    (cause + &doubt, help, severity)
}
