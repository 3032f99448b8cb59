//! A manifest or a patch, the objects that get their waits from it, and how far it may change.

use std::collections::HashSet;

use flux_render::Rendering;
use indexmap::IndexMap;

use crate::edit::{DocumentKey, document_of};
use crate::model::{Cluster, Field, Forbidden, Id, ManifestId, Object, OurWait};
use crate::order::{NodeId, Order};
use crate::plan::Plan;

/// Where waits are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Placement {
    /// As marked lines, by `fix`.
    Manifests,
    /// As patches, by `lock`.
    Locks,
}

pub(crate) struct Text<'a> {
    /// None for an object that a generator makes, a download holds, or an artifact pieces together.
    pub(crate) home: Option<Home<'a>>,
    pub(crate) copies: Vec<BuiltCopy<'a>>,
    pub(crate) access: Access,
    /// The marked lines that stay whatever the plan says, by their places in the file.
    kept: HashSet<(Field, usize)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Home<'a> {
    Manifest(DocumentKey<'a>),
    /// A patch in this folder hits every object that has this id before substitution.
    Patch(&'a str, &'a Id),
}

/// An object that gets its waits from a text.
pub(crate) struct BuiltCopy<'a> {
    pub(crate) cluster: usize,
    pub(crate) manifest: ManifestId,
    /// With its marked lines.
    pub(crate) as_written: &'a Object,
    pub(super) forbidden: HashSet<Id>,
    /// The waits from a lock that stay whatever the plan says.
    kept: HashSet<(Field, Id)>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Editable,
    /// It gains nothing, and loses only lines of ours whose target is gone: those would block for ever.
    RemoveOnly,
    Untouched,
}

impl BuiltCopy<'_> {
    pub(crate) fn planned<'p>(&self, plans: &'p [Plan<'p>]) -> (&'p Order<'p>, NodeId, &'p Object) {
        let order = &plans[self.cluster].order;
        (order, order.node_of(self.manifest), &order.cluster[self.manifest])
    }
}

impl<'a> Text<'a> {
    pub(super) fn all_in(
        clusters: &'a [Cluster],
        rendering: &'a Rendering,
        placement: Placement,
    ) -> Vec<Self> {
        let (mut by_home, mut homeless) = (IndexMap::<_, Vec<_>>::new(), Vec::new());
        for build in &rendering.builds {
            let cluster = build.cluster.0;
            for (manifest, as_written) in clusters[cluster].manifests_of(build.id) {
                let home = match placement {
                    Placement::Manifests => {
                        as_written.resource.as_deref().and_then(document_of).map(Home::Manifest)
                    }
                    Placement::Locks => {
                        build.folder.as_deref().map(|own| Home::Patch(own, as_written.raw_id()))
                    }
                };
                let (forbidden, kept) = Default::default();
                let copy = BuiltCopy { cluster, manifest, as_written, forbidden, kept };
                match home {
                    Some(_) => by_home.entry(home).or_default().push(copy),
                    None => homeless.push((None, vec![copy])),
                }
            }
        }
        let new =
            |(home, copies)| Self { home, copies, access: Access::Editable, kept: HashSet::new() };
        by_home.into_iter().chain(homeless).map(new).collect()
    }

    /// Whether the marked line at this place in the file stays.
    pub(crate) fn keeps(&self, field: Field, position: usize) -> bool {
        self.access == Access::Untouched || self.kept.contains(&(field, position))
    }

    /// Keeps each of our waits that `passes` in any copy. Says whether it keeps more than before.
    pub(super) fn keep_all(&mut self, passes: impl Fn(&BuiltCopy<'a>, &OurWait) -> bool) -> bool {
        let mut keeps_more = false;
        for copy in &mut self.copies {
            for ours in copy.as_written.our_waits() {
                keeps_more |= match ours.position {
                    _ if !passes(copy, &ours) => false,
                    Some(position) => self.kept.insert((ours.field, position)),
                    None => copy.kept.insert((ours.field, ours.target)),
                };
            }
        }
        keeps_more
    }
}

/// The clusters to plan from: without the waits that may be written anew, and with the limits of
/// each text.
pub(super) fn to_plan(
    as_written: &[Cluster],
    texts: &[Text<'_>],
    placement: Placement,
) -> Vec<Cluster> {
    let mut clusters = as_written.to_vec();
    for (number, text) in texts.iter().enumerate() {
        let lacks_ready_expr = text.copies.iter().any(|copy| {
            copy.as_written.limits.lacks_ready_expr
                || as_written[copy.cluster].controllers.without_ready_expr().is_some()
        });
        for copy in &text.copies {
            let object = &mut clusters[copy.cluster].objects[copy.manifest.0];
            if placement == Placement::Manifests && text.access != Access::Untouched {
                object.remove_marked(|field, position| text.keeps(field, position));
            }
            if let Some(locked) = &mut object.locked {
                locked.waits.retain(|own| copy.kept.contains(&(own.field, own.target.clone())));
            }
            object.limits.copy_of = (text.copies.len() > 1).then_some(number);
            object.limits.lacks_ready_expr = lacks_ready_expr;
            object.limits.keeps_its_timeout = placement == Placement::Manifests;
            object.limits.forbidden = match text.access {
                Access::Editable if copy.forbidden.is_empty() => Forbidden::None,
                Access::Editable => Forbidden::Some(copy.forbidden.clone()),
                Access::RemoveOnly | Access::Untouched => Forbidden::All,
            };
        }
    }
    clusters
}
