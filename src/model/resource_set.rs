//! What the ResourceSets of a cluster mean for its order. A set is no object of the order itself:
//! it stands between what it depends on, what it makes, and the Kustomization that waits for it.

use std::collections::HashSet;

use flux_render::ResourceSet;
use flux_render::manifest::{CommonSpec, Header, Id, Kind, KustomizationSpec, SourceRef, spec_of};

#[derive(Debug, Clone)]
pub(crate) struct SetWaits {
    pub(crate) name: SourceRef,
    /// It makes nothing until these are ready, also through other sets.
    pub(crate) starts_after: Vec<Id>,
    /// Whether it is ready only after what it makes.
    pub(crate) waits: bool,
    pub(crate) applier: Option<Id>,
}

impl SetWaits {
    pub(super) fn of(set: &ResourceSet, all: &[&ResourceSet]) -> Self {
        let (mut starts_after, mut pending, mut seen) = (Vec::new(), vec![set], HashSet::new());
        while let Some(next) = pending.pop() {
            for target in awaited_by(next).filter(|target| seen.insert(target.clone())) {
                let id = |kind| Id::new(kind, &target.namespace, &target.name);
                starts_after.extend(Kind::named(&target.kind).map(id));
                if let Some(other) = all.iter().find(|other| name_of(other) == target) {
                    let made = other.made.iter().filter(|_| waits(other));
                    starts_after.extend(made.filter_map(|resource| resource.id.clone()));
                    pending.push(other);
                }
            }
        }
        Self {
            name: name_of(set),
            starts_after,
            waits: waits(set),
            applier: set.resource.applier.clone(),
        }
    }
}

fn name_of(set: &ResourceSet) -> SourceRef {
    let Header { kind, namespace, name, .. } = set.resource.header();
    SourceRef::new(kind, namespace, name)
}

fn waits(set: &ResourceSet) -> bool {
    spec_of::<KustomizationSpec>(set.resource.item()).wait
}

/// Any other dependency asks only that its target exists, or what its expression says.
fn awaited_by(set: &ResourceSet) -> impl Iterator<Item = SourceRef> {
    let dependencies = spec_of::<CommonSpec>(set.resource.item()).depends_on.into_iter();
    let dependencies = dependencies
        .map(|dependency| dependency.value)
        .filter(|own| own.ready && own.ready_expr.is_none());
    dependencies.map(|own| {
        SourceRef::new(&own.kind, &own.namespace, &own.name.value)
            .seen_from(set.resource.header().namespace)
    })
}
