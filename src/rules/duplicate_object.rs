//! One object with several manifests.

use std::cell::LazyCell;

use flux_render::manifest::{Header, KustomizationSpec, is_never_pruned, spec_of};

use super::prelude::*;
use crate::model::Resource;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let repeated = order.nodes.all().filter(|node| order.nodes[*node].manifests.len() > 1);
    let finding = |node| {
        let (id, copies) = (order.id(node), order.nodes.manifests(node).collect_vec());
        let mut places = copies.iter().filter_map(|manifest| {
            let parent = manifest.parent.iter().map(|parent| format!(", applied by {parent}"));
            Some(format!("{}{}", manifest.site.describe()?, parent.format("")))
        });
        let shown = places.by_ref().take(10).map(|place| format!("\n{place}")).join("");
        let message = format!("{id} is defined {} times{shown}", copies.len());
        let help = "keep one: copies that differ overwrite each other in the cluster";
        Finding::new(Code::DuplicateObject, message, help).once_on(copies[1]).with_rest(places)
    };
    repeated.map(finding).chain(taken_namespaces(order)).collect()
}

/// `targetNamespace` also renames a Namespace. Its Kustomization then owns one that is another's,
/// and deletes that when the file goes.
fn taken_namespaces(order: &Order<'_>) -> Vec<Finding> {
    let namespaces =
        || order.cluster.resources.iter().filter(|own| own.header().kind == "Namespace");
    let copies = LazyCell::new(|| namespaces().counts_by(|own| own.header().name));
    let finding = |namespace: &Resource| {
        let (name, written) =
            (namespace.header().name, Header::of(namespace.origin.as_ref()?.item()).name);
        let owner = order.object(order.nodes.find(namespace.applier.as_ref()?)?)?;
        let spec: KustomizationSpec = spec_of(owner.resource.as_ref()?.item());
        let is_renamed =
            written != name && spec.target_namespace == name && !written.contains("${");
        let is_anothers = || copies[name] > 1 || ["flux-system", "kube-system"].contains(&name);
        (is_renamed && spec.prune == Some(true) && !is_never_pruned(namespace.item()) && is_anothers()).then(|| {
            let message = format!(
                "the `targetNamespace` of {} turns the Namespace {written} into a second {name}\nremoving either manifest or that Kustomization can delete the namespace {name}, with all that is in it",
                owner.id
            );
            let help = "first commit the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` on it; then move it to a Kustomization without `targetNamespace`";
            Finding::new(Code::DuplicateObject, message, help).on(owner).at(&namespace.site)
        })
    };
    namespaces().filter_map(|namespace| finding(namespace)).collect()
}
