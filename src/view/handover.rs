//! The resources that a change takes from a Kustomization.

use std::sync::Arc;

use flux_render::ClusterName;
use indexmap::IndexMap;

use super::diff::InCluster;
use crate::model::{Id, Resource};
use crate::removal::Removal;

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
            own.origin.is_none() && ["ConfigMap", "Secret"].contains(&own.header().kind)
        };
        let gone = removal.deleted.iter().filter(|(key, own)| {
            !removal.after.by_key.contains_key(*key) && !is_generated(own.resource)
        });
        let pruned = gone.map(|(_, deletion)| (deletion.resource, &deletion.owner, None));
        let mut groups = IndexMap::<_, Vec<_>>::new();
        for (resource, from, to) in
            pruned.chain(removal.moved().map(|(resource, from, to)| (resource, from, Some(to))))
        {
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
