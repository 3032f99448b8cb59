//! The resources that a change takes from their owner, with those that may hold data first.

use std::sync::Arc;

use flux_render::ClusterName;
use indexmap::IndexMap;
use itertools::Itertools;

use super::diff::InCluster;
use crate::model::{Id, Resource};
use crate::removal::{Cause, Removal, is_harmless};

#[derive(Debug, Clone)]
pub(crate) struct Handover {
    pub(crate) from: InCluster,
    /// With none, Flux prunes them.
    pub(crate) to: Option<Id>,
    pub(crate) resources: Vec<String>,
}

impl Handover {
    pub(crate) fn all_of(removal: &Removal<'_>, cluster: Option<&ClusterName>) -> Vec<Self> {
        // A generator gives its ConfigMap a new name with every edit.
        let is_generated = |own: &Resource| {
            own.origin.is_none()
                && own.summary().is_none()
                && ["ConfigMap", "Secret"].contains(&own.header().kind)
        };
        // Of a chart, only what may hold data is worth a line.
        let is_shown =
            |own: &Resource| !is_generated(own) && (own.summary().is_none() || !is_harmless(own));
        let gone = removal.deleted.iter().filter(|(key, own)| {
            let is_made_anew = matches!(own.cause, Cause::Forced(_) | Cause::Uninstall(_));
            (is_made_anew || !removal.after.by_key.contains_key(*key)) && is_shown(own.resource)
        });
        let pruned = gone.map(|(_, deletion)| (deletion.resource, &deletion.owner, None));
        let moved =
            removal.moved().filter(|(own, ..)| own.summary().is_none() || !is_harmless(own));
        let all = pruned.chain(moved.map(|(resource, from, to)| (resource, from, Some(to))));
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for (old, ..) in removal.retargeted() {
            let release = format!("Helm release {}/{}", old.namespace, old.name);
            groups.entry((old.id, None)).or_default().push(release);
        }
        for (resource, from, to) in
            all.sorted_by_key(|(own, _, to)| (to.is_some(), is_harmless(own), own.id.is_some()))
        {
            let Some(from) = removal.before.nearest_id(from) else { continue };
            let to = to.and_then(|owner| removal.after.nearest_id(owner));
            groups.entry((from, to)).or_default().push(resource.to_string());
        }
        let cluster = cluster.map(|name| Arc::from(name.to_string()));
        let handover = |((from, to), resources): ((&Id, Option<&Id>), _)| Self {
            from: InCluster { cluster: cluster.clone(), id: from.clone() },
            to: to.cloned(),
            resources,
        };
        groups.into_iter().map(handover).collect()
    }
}
