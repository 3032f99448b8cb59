//! The settings by which an owner leaves an object in the cluster.

use flux_render::manifest::{CommonSpec, KustomizationSpec, spec_of};

use super::harmless::is_harmless;
use super::owners::{Owner, Owners};
use crate::model::{Id, Resource};

impl Owner {
    /// The annotation that keeps it from deleting an object. Each controller knows only its own.
    pub(crate) fn protection(&self) -> (&'static str, &'static str) {
        match self {
            Self::Kustomization(_) => ("kustomize.toolkit.fluxcd.io/prune", "disabled"),
            Self::Release(_) => ("helm.sh/resource-policy", "keep"),
            Self::ResourceSet(_) => ("fluxcd.controlplane.io/prune", "disabled"),
        }
    }
}

impl<'a> Owners<'a> {
    /// `reconcile: disabled` and `ssa: Ignore` would protect too, but Flux never applies a manifest
    /// that has them, so they do not reach the cluster that way.
    pub(crate) fn is_protected(&self, owner: &Owner, resource: &Resource) -> bool {
        self.is_marked(owner, resource, owner.protection())
    }

    /// What may hold data among the objects that an uninstall deletes, if that is known.
    pub(crate) fn lost_by_uninstalling(&self, release: &Id) -> Option<Vec<&'a Resource>> {
        let owner = Owner::from(release);
        let Some(rendered) = self.applied_by(&owner) else {
            return self.releases.get(release)?.is_stateless_by_its_values().then(Vec::new);
        };
        let is_lost = |own: &&Resource| !is_harmless(own) && !self.is_protected(&owner, own);
        Some(rendered.iter().copied().filter(is_lost).collect())
    }

    /// Whether an object gets a label or an annotation, from its manifest or from its owner.
    pub(super) fn is_marked(&self, owner: &Owner, resource: &Resource, mark: (&str, &str)) -> bool {
        let mut written = ["annotations", "labels"].into_iter();
        written.any(|field| is_set(resource, &["metadata", field, mark.0], mark.1))
            || self.marks_all(owner, mark)
    }

    pub(super) fn marks_all(&self, owner: &Owner, (key, value): (&str, &str)) -> bool {
        self.manifest(owner).is_some_and(|manifest| {
            let mut written = ["annotations", "labels"].into_iter();
            written.any(|field| is_set(manifest, &["spec", "commonMetadata", field, key], value))
        })
    }

    /// Whether an owner deletes what leaves its list. A Kustomization with no manifest was made by
    /// `flux bootstrap`, and prunes.
    pub(super) fn prunes(&self, owner: &Owner) -> bool {
        self.manifest(owner).is_none_or(|manifest| {
            !is_suspended(manifest)
                && (!matches!(owner, Owner::Kustomization(_))
                    || spec_of::<KustomizationSpec>(manifest.item()).prune == Some(true))
        })
    }
}

fn is_set(resource: &Resource, path: &[&str], value: &str) -> bool {
    resource.item().text_at(path).is_some_and(|own| own.trim().eq_ignore_ascii_case(value))
}

pub(crate) fn is_suspended(resource: &Resource) -> bool {
    let switch = ["metadata", "annotations", "fluxcd.controlplane.io/reconcile"];
    match Owner::declared_by(resource) {
        Some(Owner::ResourceSet(_)) => is_set(resource, &switch, "disabled"),
        Some(_) => spec_of::<CommonSpec>(resource.item()).suspend,
        None => false,
    }
}

/// The owner that a resource is, if deleting it also deletes all that it has applied.
pub(super) fn emptied_with(resource: &Resource) -> Option<Owner> {
    let owner = Owner::declared_by(resource).filter(|_| !is_suspended(resource))?;
    let Owner::Kustomization(_) = owner else { return Some(owner) };
    let spec: KustomizationSpec = spec_of(resource.item());
    let by_policy = match spec.deletion_policy.as_str() {
        "Delete" | "WaitForTermination" => true,
        "Orphan" => false,
        _ => spec.prune == Some(true),
    };
    by_policy.then_some(owner)
}
