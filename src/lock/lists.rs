//! Spelling a planned list for a patch, which runs before Flux substitutes variables.

use std::collections::HashMap;

use krm_fn::Value;

use super::cannot_lock;
use super::patches::List;
use crate::error::Result;
use crate::flux::ManifestId;
use crate::flux::entry_for;
use crate::plan::{Edge, Plan};
use crate::repo::{Build, Manifest};

pub(super) fn list_of(manifest: &Manifest) -> List {
    manifest.value().remove("spec")?.remove("dependsOn")
}

/// The list of each manifest of a build, as a patch has to spell it.
pub(super) fn wanted_lists(plan: &Plan<'_>, build: &Build) -> Result<Vec<List>> {
    let neighbours: HashMap<_, _> = build
        .output
        .manifests
        .iter()
        .map(|manifest| (&manifest.object.id, &manifest.raw_id))
        .collect();
    let wanted = |(copy, manifest): (ManifestId, &Manifest)| {
        let (object, written) = (&manifest.object, list_of(manifest));
        if !plan.changes(copy) {
            return Ok(written);
        }
        let entry = |edge: &Edge| {
            let target = plan.id(edge.to);
            let written = written.as_ref().map_or(&[][..], Value::items);
            let spell = |dependent, target| {
                let entry = edge.spell(object, dependent, target).into_value(written);
                entry.unwrap_or_else(|| entry_for(dependent, target, edge.ready_expr(object)))
            };
            match (edge.written, neighbours.get(target)) {
                (_, Some(template)) => Ok(spell(&manifest.raw_id, template)),
                // Each build has its own variables, so the dependent's cannot fill in this name.
                (None, None) if target.is_unresolved() => {
                    let message = format!(
                        "{} would depend on {}, from another build, and a variable there has no value",
                        object.id,
                        target.path()
                    );
                    Err(cannot_lock(
                        message,
                        "give its value with --var KEY=VALUE, or under `vars` in `spec.clusters`",
                    )
                    .on(object)
                    .into())
                }
                (_, None) => Ok(spell(&object.id, target)),
            }
        };
        Ok(Some(Value::List(plan.list(copy).iter().map(entry).collect::<Result<_>>()?)))
    };
    build.copies.clone().map(ManifestId).zip(&build.output.manifests).map(wanted).collect()
}

/// The list of a manifest with every name as it ends up, whichever way it was written.
pub(super) fn resolved_list(plan: &Plan<'_>, copy: ManifestId) -> Value {
    let object = &plan.cluster[copy];
    let entry = |edge: &Edge| entry_for(&object.id, plan.id(edge.to), edge.ready_expr(object));
    Value::List(plan.list(copy).iter().map(entry).collect())
}
