//! A variable that nothing can give a value.

use std::sync::Arc;

use flux_render::variables_in;

use super::prelude::*;
use crate::model::Resource;
use crate::words::NAMES_SHOWN;

pub(super) fn check(evidence: &Evidence<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for build in evidence.rendering.iter().flat_map(|rendering| &rendering.builds) {
        let Some(owner) = build.owner() else { continue };
        let cluster = evidence.plans[build.cluster.0].order.cluster;
        let objects = cluster.manifests_of(build.id).map(|(_, object)| object);
        let plain = objects.filter(|object| !build.substitutes() || !object.allows_substitution());
        let found = plain.filter_map(|object| never_substituted(object, owner));
        let found = found.chain(never_set(&build.resources, owner));
        findings.extend(found.map(|finding| finding.in_cluster(cluster.name())));
    }
    findings
}

/// For a name or a dependency that Flux will take as it is written.
fn never_substituted(object: &Object, owner: &Id) -> Option<Finding> {
    let ids = object.depends_on.iter().map(|dependency| (&dependency.target, &dependency.site));
    let (id, site) = ids.chain([(&object.id, &object.site)]).find(|(id, _)| id.is_unresolved())?;
    let message = format!(
        "{} holds the variable {}, and {owner} does not substitute variables in it",
        object.id,
        variables_in(&id.path()).join(", "),
    );
    let help = "give the Kustomization a `postBuild` that sets it, and leave substitution on for the object";
    Some(Finding::new(Code::UnsetVariable, message, help).on(object).at(site))
}

/// Once for a build.
fn never_set(resources: &[Arc<Resource>], owner: &Id) -> Option<Finding> {
    let lacking = resources.iter().filter(|resource| !resource.unset.is_empty());
    let first = lacking.clone().min_by_key(|resource| resource.site.file().is_none())?;
    let names = lacking.clone().flat_map(|resource| &resource.unset).unique();
    let names = names.map(|name| format!("${{{name}}}"));
    let (rest, names) =
        (names.clone().skip(NAMES_SHOWN).map(|name| format!("nor {name}")), some_of(names));
    let message = format!(
        "nothing sets {names} for {owner}\nthat fails the build from kustomize-controller 1.9, and older versions put an empty string there"
    );
    let help = "set it in `postBuild`, give it a default, or write `$$` for a plain dollar sign";
    Some(
        Finding::new(Code::UnsetVariable, message, help)
            .at(&first.site)
            .with_rest(rest)
            .involving(lacking.map(|own| &**own)),
    )
}
