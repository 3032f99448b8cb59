//! A member or a root that no cluster has.

use std::cell::LazyCell;
use std::collections::HashMap;

use super::prelude::*;
use crate::config::Selector;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let spec = &evidence.config.spec;
    let members = spec.waves.iter().flat_map(|wave| wave.members.iter().chain(&wave.non_blocking));
    let is_absent = |selector: &&Selector| {
        !evidence.orders().any(|order| order.members.found.contains(&selector.id))
    };
    let absent = spec.roots.iter().chain(members).filter(is_absent);
    let namesakes = LazyCell::new(|| {
        evidence.objects().map(|object| (&object.id.name, &object.id)).collect::<HashMap<_, _>>()
    });
    let finding = |selector: &Selector| {
        let id = &selector.id;
        let (severity, fault) = if evidence.rendering.is_none() || selector.from_env {
            (Severity::Warning, "is not among the manifests, and is taken to exist elsewhere")
        } else {
            (Severity::Error, "is in none of the clusters")
        };
        let mut help = match namesakes.get(&id.name).map(|id| Selector::from(*id)) {
            Some(meant) => format!("did you mean `{meant}`? If not, list it under `external`"),
            None => "check the name; if it lives elsewhere, list it under `external`".to_owned(),
        };
        // Listing a deleted object under `external` would block the next wave for ever.
        if severity == Severity::Error {
            help.insert_str(0, "if it was deleted, remove it from the config; otherwise ");
        }
        let mut finding = Finding::new(Code::UnknownMember, format!("{id} {fault}"), help)
            .severity(severity)
            .at(&selector.site);
        finding.object = Some(id.clone());
        finding
    };
    absent.unique_by(|selector| &selector.id).map(finding).collect()
}
