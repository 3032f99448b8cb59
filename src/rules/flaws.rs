//! What the rules on single manifests share.

use super::prelude::*;
use crate::model::Flaw;

/// A finding for each flaw that `describe` has a message and a help for.
pub(super) fn findings(
    order: &Order<'_>,
    code: Code,
    describe: impl Fn(&Id, &Flaw) -> Option<(String, String)>,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for object in &order.cluster.objects {
        for (flaw, site) in &object.flaws {
            let Some((message, help)) = describe(&object.id, flaw) else { continue };
            findings.push(Finding::new(code, message, help).on(object).at(site));
        }
    }
    findings
}
