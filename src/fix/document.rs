//! One item of a file, the objects that are built from it, and how far `fix` may change it.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;
use krm_fn::Node;

use crate::edit::{DocumentKey, document_of};
use crate::model::{Barred, Cluster, Field, Id, ManifestId, Object, Twins};
use crate::order::{NodeId, Order};
use crate::plan::Plan;

pub(super) struct Document<'a> {
    /// An object that a generator makes or kustomize downloads has none.
    pub(super) key: Option<DocumentKey<'a>>,
    pub(super) copies: Vec<BuiltCopy<'a>>,
    pub(super) access: Access,
    /// The marked items that stay whatever the plan says, and so count as hand-written.
    pub(super) kept: HashSet<(Field, usize)>,
}

/// An object that is built from a document.
pub(super) struct BuiltCopy<'a> {
    pub(super) cluster: usize,
    pub(super) manifest: ManifestId,
    /// With its marked lines.
    pub(super) as_written: &'a Object,
    pub(super) barred: HashSet<Id>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    Open,
    /// It gains nothing, and loses only marked lines that name nothing: they would block for ever.
    Closed,
    Untouched,
}

impl BuiltCopy<'_> {
    pub(super) fn planned<'p>(&self, plans: &'p [Plan<'p>]) -> (&'p Order<'p>, NodeId, &'p Object) {
        let order = &plans[self.cluster].order;
        (order, order.node_of(self.manifest), &order.cluster[self.manifest])
    }
}

impl<'a> Document<'a> {
    pub(super) fn all_in(clusters: &'a [Cluster]) -> Vec<Self> {
        let (mut in_files, mut others) = (IndexMap::<_, Vec<_>>::new(), Vec::new());
        for (cluster, objects) in clusters.iter().enumerate() {
            for (manifest, as_written) in
                objects.manifests().filter(|(_, own)| own.made_by.is_none())
            {
                let copy = BuiltCopy { cluster, manifest, as_written, barred: HashSet::new() };
                match as_written.resource.as_deref().and_then(document_of) {
                    Some(key) => in_files.entry(Some(key)).or_default().push(copy),
                    None => others.push((None, vec![copy])),
                }
            }
        }
        let new = |(key, copies)| Self { key, copies, access: Access::Open, kept: HashSet::new() };
        in_files.into_iter().chain(others).map(new).collect()
    }

    /// The manifest as its file has it.
    pub(super) fn item(&self) -> Option<Node<'a>> {
        Some(self.copies[0].as_written.resource.as_ref()?.origin.as_ref()?.item())
    }

    pub(super) fn keeps(&self, field: Field, position: usize) -> bool {
        self.access == Access::Untouched || self.kept.contains(&(field, position))
    }

    /// A marked `timeout` lasts as long as a marked health check does.
    pub(super) fn keeps_timeout(&self) -> bool {
        self.access == Access::Untouched
            || self.kept.iter().any(|(field, _)| *field == Field::HealthChecks)
    }

    /// The marked items that name something in each object that has them.
    pub(super) fn living_marks(&self, plans: &[Plan<'_>]) -> HashSet<(Field, usize)> {
        let mut is_living = HashMap::new();
        for copy in &self.copies {
            let order = &plans[copy.cluster].order;
            for (field, item, target) in copy.as_written.waits_in_file() {
                let exists =
                    target.is_some_and(|id| order.named_by(copy.as_written, &id).is_some());
                if item.mark.is_some() {
                    *is_living.entry((field, item.position)).or_insert(true) &= exists;
                }
            }
        }
        is_living.into_iter().filter_map(|(item, is_living)| is_living.then_some(item)).collect()
    }

    /// One step further from being changed.
    pub(super) fn close(&mut self, plans: &[Plan<'_>]) {
        self.kept = self.living_marks(plans);
        self.access = if self.access == Access::Open { Access::Closed } else { Access::Untouched };
    }
}

/// The clusters to plan from: without what `fix` is free to write anew, and with what it cannot write.
pub(super) fn to_plan(as_written: &[Cluster], documents: &[Document<'_>]) -> Vec<Cluster> {
    let mut clusters = as_written.iter().cloned().collect_vec();
    for document in documents {
        let shared = document.key.filter(|_| document.copies.len() > 1);
        let twins = shared.map(|(file, position)| Twins::OfDocument(Arc::from(file), position));
        for copy in &document.copies {
            let object = &mut clusters[copy.cluster].objects[copy.manifest.0];
            object.remove_marked(|field, at| document.keeps(field, at), document.keeps_timeout());
            // What a lock could not do for a whole folder, a line may still do for one manifest.
            (object.in_every_cluster, object.twins) = (None, twins.clone());
            object.barred = match document.access {
                Access::Open if copy.barred.is_empty() => Barred::None,
                Access::Open => Barred::Some(copy.barred.clone()),
                Access::Closed | Access::Untouched => Barred::All,
            };
        }
    }
    clusters
}
