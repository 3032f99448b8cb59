//! A manifest that Flux could not read. The function also raises this where it cannot edit one.

use krm_fn::EditError;

use super::flaws;
use super::prelude::*;
use crate::model::Flaw;

const HOW_TO_WRITE: &str =
    "write each dependency as `- name: NAME`, with `namespace` and `readyExpr` where needed";

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let mut findings = flaws::findings(order, Code::InvalidObject, |id, flaw| {
        let (fault, help) = match flaw {
            Flaw::AnnotationsAreNoMapping => (
                "`annotations` is not a mapping",
                "write `key: value` lines, with a space after the colon",
            ),
            Flaw::SpecIsNoMapping => {
                ("`spec` is not a mapping", "write its fields as `key: value` lines")
            }
            Flaw::DependsOnIsNoList => ("`dependsOn` is not a list", HOW_TO_WRITE),
            Flaw::NamelessDependency { .. } => ("a dependency has no name", HOW_TO_WRITE),
            _ => return None,
        };
        Some((format!("{id} is malformed: {fault}"), help.into()))
    });
    for (kind, site) in &order.cluster.nameless {
        let message = format!("a {kind} has no name");
        findings.push(Finding::new(Code::InvalidObject, message, "set `metadata.name`").at(site));
    }
    findings
}

pub(crate) fn cannot_edit(object: &Object, error: &EditError, site: &Site) -> Finding {
    let message = format!("cannot edit {}: {error}", object.id);
    Finding::new(Code::InvalidObject, message, error.help).on(object).at(site)
}
