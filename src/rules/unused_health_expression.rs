//! An expression for a kind that Flux never looks at, or a health check that `wait` turns off.

use std::cell::LazyCell;

use flux_render::manifest::Header;

use super::prelude::*;
use crate::model::{Readiness, WrittenCheck};
use crate::needs::is_built_in;

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let applied = LazyCell::new(|| {
        let resources = order.cluster.resources.iter();
        resources
            .filter_map(|resource| Some((resource.applier.as_ref()?, resource.header())))
            .into_group_map()
    });
    let (mut unused, mut findings) = (Vec::new(), Vec::new());
    for (node, object) in order.objects() {
        let Some(spec) = &object.kustomization else { continue };
        if spec.health_expression_kinds.is_empty() && spec.health_checks.is_empty() {
            continue;
        }
        let checked = if object.readiness == Readiness::Children {
            let is_own = |part: &UnreadPart| part.applier.as_ref() == Some(&object.id);
            let is_known = !order.cluster.unread_parts().iter().any(is_own);
            let Some(children) = applied.get(&object.id).filter(|_| is_known) else { continue };
            findings.extend(turned_off(object, &spec.health_checks, children));
            children.iter().map(|child| (child.group, child.kind)).collect_vec()
        } else {
            let release = (Kind::HelmRelease.group(), Kind::HelmRelease.name());
            let written =
                spec.health_checks.iter().map(|own| (own.check.group(), &*own.check.kind));
            written.chain(order.added_health_checks(node).map(|_| release)).collect()
        };
        for (group, kind) in &spec.health_expression_kinds {
            if !checked.iter().any(|own| own.0 == group && (own.1 == kind || kind.is_empty())) {
                unused.push((if kind.is_empty() { group } else { kind }, object));
            }
        }
    }
    let by_kind = unused.into_iter().into_group_map().into_iter().sorted_by_key(|(kind, _)| *kind);
    by_kind.map(|(kind, objects)| unused_expression(kind, &objects)).chain(findings).collect()
}

/// Under `wait`, Flux checks what the Kustomization applies, and nothing of its `healthChecks`.
fn turned_off(
    object: &Object,
    checks: &[WrittenCheck],
    children: &[Header<'_>],
) -> Option<Finding> {
    // A release or a Kustomization may itself wait for a workload or a CRD.
    let has_an_awaiter = children.iter().any(|child| Kind::named(child.kind).is_some());
    let mut lost = checks.iter().filter(|WrittenCheck { check, mark, .. }| {
        let is_applied =
            children.iter().any(|own| (own.kind, own.name) == (&*check.kind, &*check.name.value));
        !(is_applied
            || mark.is_some()
            || has_an_awaiter && is_built_in(check.group())
            || check.name.value.contains("${"))
    });
    let first = lost.next()?;
    let message = format!(
        "{} never runs its health check on {}: `wait` turns `healthChecks` off",
        object.id, first.check
    );
    let help = "remove `wait`, and list in `healthChecks` what it applies too";
    let finding =
        Finding::new(Code::UnusedHealthExpression, message, help).on(object).at(&first.site);
    Some(finding.with_rest(lost.map(|own| format!("nor that on {}", own.check))))
}

fn unused_expression(kind: &str, objects: &[&Object]) -> Finding {
    let (cause, help) = match objects[0].readiness {
        Readiness::Children => (
            "`wait` covers only what it applies itself",
            format!("replace `wait` with `healthChecks` that list the {kind}"),
        ),
        Readiness::Applied => (
            "it has neither `wait` nor `healthChecks`",
            format!(
                "list the {kind} in `healthChecks`, or set `wait: true` if it applies that itself"
            ),
        ),
        _ => ("its `healthChecks` list none", format!("list the {kind} in its `healthChecks`")),
    };
    let mut message =
        format!("{} never runs its `healthCheckExprs` for {kind}: {cause}", objects[0].id);
    if objects.len() > 1 {
        message +=
            &format!("\nnor do {}", some_of(objects[1..].iter().map(|other| other.id.path())));
    }
    Finding::new(Code::UnusedHealthExpression, message, help)
        .on(objects[0])
        .involving(objects.iter().map(|object| &object.id))
        .made_of(objects.iter().map(|object| format!("{} {kind}", object.id)))
}
