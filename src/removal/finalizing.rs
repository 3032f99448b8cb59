//! What cannot be deleted cleanly once its provider is gone.

use flux_render::manifest::{ReleaseSpec, spec_of};

use super::owners::Key;
use super::pruning::{Deletion, Removal};
use super::tables::NEVER_FINALIZED;
use crate::model::{Kind, Requirement, Resource};
use crate::needs::Need;

fn may_be_finalized(group: &str, kind: Option<&str>) -> bool {
    !NEVER_FINALIZED.holds_for(group, |exception| Some(exception) == kind)
}

/// Whether the deletion of `user` can hang or be left half done, if `provider` is deleted first.
pub(crate) fn deletion_needs_provider<'a>(
    removal: &Removal<'a>,
    need: &Need<'a>,
    provider: &Deletion<'a>,
    user: &'a Resource,
) -> bool {
    let names_its_kubeconfig = |name: &str| {
        ["secretRef", "configMapRef"]
            .iter()
            .any(|field| user.item().text_at(&["spec", "kubeConfig", field, "name"]) == Some(name))
    };
    match &need.requirement {
        Requirement::Api { .. } if user.item().at(&["metadata", "finalizers"]).is_some() => true,
        // A release of CRDs runs no operator.
        Requirement::Api { group, kind } if provider.resource.id.is_some() => {
            may_be_finalized(group, kind.as_deref())
                && !provider.resource.header().name.contains("crd")
        }
        // Helm cannot uninstall a kind that is gone.
        Requirement::Api { .. } if user.summary().is_some() => true,
        Requirement::Api { group, kind } => {
            let is_its_operator = |other: &Deletion<'_>| {
                other.owner == provider.owner && other.resource.header().kind == "Deployment"
            };
            may_be_finalized(group, kind.as_deref())
                && removal.deleted.values().any(is_its_operator)
        }
        Requirement::Binding(_) => !leaves_nothing_behind(removal, user),
        Requirement::Object { kind, .. } if kind == "CSIDriver" => {
            user.header().kind != "StorageClass"
        }
        Requirement::Object { name, .. } => need.through.is_empty() && names_its_kubeconfig(name),
        _ => false,
    }
}

/// Whether all that a release or a Kustomization has applied is in namespaces that are deleted too.
fn leaves_nothing_behind<'a>(removal: &Removal<'a>, object: &'a Resource) -> bool {
    let is_deleted = |namespace: Key<'_>| removal.deleted.contains_key(&namespace);
    let Some(id) = &object.id else { return false };
    if id.kind == Kind::HelmRelease {
        let (_, namespace) = spec_of::<ReleaseSpec>(object.item()).helm_names(id);
        return is_deleted(Key::of_namespace(&object.works_on(), &namespace));
    }
    let applied = removal.deleted.iter().filter(|(_, deletion)| deletion.owner == *id);
    applied.map(|(key, _)| key.namespace()).all(is_deleted)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_holds_neither_for_its_exceptions_nor_for_a_subgroup() {
        assert!(!may_be_finalized("gateway.networking.k8s.io", Some("HTTPRoute")));
        assert!(may_be_finalized("gateway.networking.k8s.io", Some("GatewayClass")));
        assert!(!may_be_finalized("cert-manager.io", None));
        assert!(may_be_finalized("other-issuer.cert-manager.io", None));
    }
}
