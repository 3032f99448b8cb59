//! Spelling a planned list for a patch, which runs before Flux substitutes variables.

use std::collections::HashMap;

use itertools::Itertools;
use krm_fn::Value;

use super::cannot_lock;
use super::folder::Member;
use super::patches::{List, Subject};
use crate::error::Result;
use crate::flux::{Id, ManifestId, entry_for};
use crate::plan::{Edge, Field, Plan, Purpose};
use crate::repo::{Build, Manifest, variables_in};

fn list_of(manifest: &Manifest, key: &str) -> List {
    manifest.resource.item().at(&["spec", key])?;
    manifest.value().remove("spec")?.remove(key)
}

/// Spells names for the manifests of one build.
pub(super) struct Speller<'a> {
    plan: &'a Plan<'a>,
    /// The ids of its own objects, before substitution.
    neighbours: HashMap<&'a Id, &'a Id>,
    /// The objects of its cluster whose names rest on the default of a variable.
    guessed: &'a HashMap<&'a Id, &'a Manifest>,
}

impl<'a> Speller<'a> {
    pub(super) fn new(
        plan: &'a Plan<'a>,
        build: &'a Build,
        guessed: &'a HashMap<&'a Id, &'a Manifest>,
    ) -> Self {
        let neighbours = build.manifests().map(|(_, it)| (&it.object.id, &it.raw_id)).collect();
        Self { plan, neighbours, guessed }
    }

    /// `current` is the manifest as the locks of its bases leave it.
    pub(super) fn depends_on(&self, member: &Member<'_>, current: &Manifest) -> Result<Subject> {
        let purpose =
            |edge: &Edge| self.plan.additions.purpose(Field::DependsOn, member.node(), edge.to);
        Ok(Subject {
            id: member.manifest.raw_id.clone(),
            current: list_of(current, "dependsOn"),
            wanted: self.entries(member.id, member.manifest)?,
            notes: self
                .plan
                .list(member.id)
                .iter()
                .map(|edge| purpose(edge).map(Purpose::describe))
                .collect(),
        })
    }

    /// Its own health checks, and after them those that the plan adds.
    pub(super) fn health_checks(&self, member: &Member<'_>, current: &Manifest) -> Result<Subject> {
        let mut wanted = list_of(member.manifest, "healthChecks");
        let mut checks = wanted.as_ref().map_or(&[][..], Value::items).to_vec();
        let mut notes = vec![None; checks.len()];
        for (release, purpose) in self.plan.additions.health_checks(member.node()) {
            let (_, release) = self.ids(member.manifest, self.plan.id(release))?;
            checks.push(Value::map([
                ("apiVersion", format!("{}/v2", release.kind.group()).into()),
                ("kind", release.kind.name().into()),
                ("name", (*release.name).into()),
                ("namespace", (*release.namespace).into()),
            ]));
            notes.push(Some(purpose.describe()));
            wanted = Some(Value::List(checks.clone()));
        }
        let (id, current) = (member.manifest.raw_id.clone(), list_of(current, "healthChecks"));
        Ok(Subject { id, current, wanted, notes })
    }

    fn entries(&self, id: ManifestId, manifest: &Manifest) -> Result<List> {
        let (object, written) = (&manifest.object, list_of(manifest, "dependsOn"));
        if !self.plan.changes(id) {
            return Ok(written);
        }
        let written = written.as_ref().map_or(&[][..], Value::items);
        let entry = |edge: &Edge| {
            let target = self.plan.id(edge.to);
            let (dependent, target) = match edge.written {
                Some(_) => (&object.id, target),
                None => self.ids(manifest, target)?,
            };
            let entry = edge.spell(object, dependent, target).into_value(written);
            Ok(entry.unwrap_or_else(|| entry_for(dependent, target, edge.ready_expr(object))))
        };
        Ok(Some(Value::List(self.plan.list(id).iter().map(entry).collect::<Result<_>>()?)))
    }

    /// The ids of `manifest` and of `target`, as a patch to `manifest` has to write them.
    fn ids<'m>(&'m self, manifest: &'m Manifest, target: &'m Id) -> Result<(&'m Id, &'m Id)> {
        // A template gets the variables of the object that it is written into.
        if let Some(template) = self.neighbours.get(target).filter(|_| manifest.is_substituted) {
            return Ok((&manifest.raw_id, template));
        }
        let path = target.path();
        let guesses = self.guessed.get(target).into_iter().flat_map(|it| &it.guesses.in_id);
        let unknown = variables_in(&path).chain(guesses.map(String::as_str)).unique().collect_vec();
        let Some(first) = unknown.first() else { return Ok((&manifest.object.id, target)) };
        let cause = if manifest.is_substituted {
            "it comes from another build, with variables of its own"
        } else {
            "substitution is disabled for the object that would name it"
        };
        let message = format!(
            "{} would wait for {path}, whose name depends on the value of {}\n{cause}",
            manifest.object.id,
            unknown.join(" and "),
        );
        let help = format!("give it with --var {first}=VALUE, or under `vars` in `spec.clusters`");
        Err(cannot_lock(message, help).on(&manifest.object).into())
    }
}

/// The `dependsOn` of a manifest with every name as it ends up, whichever way it was written.
pub(super) fn resolved_list(plan: &Plan<'_>, manifest: ManifestId) -> Value {
    let object = &plan.cluster[manifest];
    let entry = |edge: &Edge| entry_for(&object.id, plan.id(edge.to), edge.ready_expr(object));
    Value::List(plan.list(manifest).iter().map(entry).collect())
}
