//! Spelling a planned list for a patch, which runs before Flux substitutes variables.

use std::collections::HashMap;

use flux_render::{Build, variables_in};
use krm_fn::Value;

use super::patches::{FieldChange, MaybeList};
use crate::error::Result;
use crate::model::{Id, ManifestId, Object, Resource, entry_for};
use crate::order::{NodeId, Order, Wait};
use crate::rules::cannot_lock::cannot_lock;

/// An object of one of a folder's builds.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) build: &'a Build,
    pub(super) order: &'a Order<'a>,
    pub(super) manifest: ManifestId,
    pub(super) object: &'a Object,
    pub(super) resource: &'a Resource,
}

impl Member<'_> {
    pub(super) fn added_health_checks(&self) -> impl Iterator<Item = &Wait> {
        self.order.added_health_checks(self.order.node_of(self.manifest))
    }
}

fn list_of(resource: &Resource, key: &str) -> MaybeList {
    Value::copy_of(resource.raw_item().at(&["spec", key])?).ok()
}

/// Spells names for the objects of one build.
pub(super) struct Speller<'a> {
    order: &'a Order<'a>,
    /// The ids of its own objects, before substitution.
    neighbours: HashMap<&'a Id, &'a Id>,
}

impl<'a> Speller<'a> {
    pub(super) fn new(order: &'a Order<'a>, build: &Build) -> Self {
        let objects = order.cluster.manifests_of(build.id);
        Self {
            order,
            neighbours: objects.map(|(_, object)| (&object.id, object.raw_id())).collect(),
        }
    }

    /// `current` is the object as the locks of its bases leave it.
    pub(super) fn depends_on(
        &self,
        member: &Member<'_>,
        current: &Resource,
    ) -> Result<FieldChange> {
        let entries = self.order.list(member.manifest).iter();
        Ok(FieldChange {
            id: member.object.raw_id().clone(),
            current: list_of(current, "dependsOn"),
            wanted: self.entries(member)?,
            notes: entries.map(|entry| entry.reason.purpose()).collect(),
        })
    }

    /// Its own health checks, and after them those that the plan adds.
    pub(super) fn health_checks(
        &self,
        member: &Member<'_>,
        current: &Resource,
    ) -> Result<FieldChange> {
        let mut wanted = list_of(member.resource, "healthChecks");
        let mut checks = wanted.as_ref().map_or(&[][..], Value::items).to_vec();
        let mut notes = vec![None; checks.len()];
        for check in member.added_health_checks() {
            let (_, release) = self.ids(member.object, check.to)?;
            checks.push(Value::map([
                ("apiVersion", format!("{}/v2", release.kind.group()).into()),
                ("kind", release.kind.name().into()),
                ("name", (*release.name).into()),
                ("namespace", (*release.namespace).into()),
            ]));
            notes.push(check.reason.purpose());
            wanted = Some(Value::List(checks.clone()));
        }
        let (id, current) = (member.object.raw_id().clone(), list_of(current, "healthChecks"));
        Ok(FieldChange { id, current, wanted, notes })
    }

    fn entries(
        &self,
        &Member { manifest, object, resource, .. }: &Member<'_>,
    ) -> Result<MaybeList> {
        let written = list_of(resource, "dependsOn");
        if !self.order.changes(manifest) {
            return Ok(written);
        }
        let written = written.as_ref().map_or(&[][..], Value::items);
        let entry = |wait: &Wait| {
            let (dependent, target) = match wait.written {
                Some(_) => (&object.id, self.order.id(wait.to)),
                None => self.ids(object, wait.to)?,
            };
            let entry = wait.spell(object, dependent, target).into_value(written);
            Ok(entry.unwrap_or_else(|| entry_for(dependent, target, wait.ready_expr(object))))
        };
        Ok(Some(Value::List(self.order.list(manifest).iter().map(entry).collect::<Result<_>>()?)))
    }

    /// The ids of `object` and of `node`, as a patch to `object` has to write them.
    fn ids<'o>(&'o self, object: &'o Object, node: NodeId) -> Result<(&'o Id, &'o Id)> {
        let target = self.order.id(node);
        // A template gets the variables of the object that it is written into.
        if let Some(template) = self.neighbours.get(target).filter(|_| object.allows_substitution())
        {
            return Ok((object.raw_id(), template));
        }
        let path = target.path();
        let unknown = match self.order.object(node) {
            Some(target) => target.unknown_variables(),
            None => variables_in(&path).map(str::to_owned).collect(),
        };
        let Some(first) = unknown.first() else { return Ok((&object.id, target)) };
        let cause = if object.allows_substitution() {
            "it comes from another build, with variables of its own"
        } else {
            "substitution is disabled for the object that would name it"
        };
        let message = format!(
            "{} would wait for {path}, whose name depends on the value of {}\n{cause}",
            object.id,
            unknown.join(" and "),
        );
        let help = format!("give it with --var {first}=VALUE, or under `vars` in `spec.clusters`");
        Err(cannot_lock(message, help).on(object).into())
    }
}

/// The `dependsOn` of a manifest with every name as it ends up, whichever way it was written.
pub(super) fn resolved_list(order: &Order<'_>, manifest: ManifestId) -> Value {
    let object = &order.cluster[manifest];
    let entry = |wait: &Wait| entry_for(&object.id, order.id(wait.to), wait.ready_expr(object));
    Value::List(order.list(manifest).iter().map(entry).collect())
}
