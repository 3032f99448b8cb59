//! Spelling a planned list for a patch, which runs before Flux substitutes variables.

use std::collections::HashMap;

use flux_render::Build;
use krm_fn::Value;

use super::patches::{FieldChange, Patched};
use crate::error::Result;
use crate::model::{Id, ManifestId, Object, Resource, entry_for, flux_duration, health_check_for};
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

    pub(super) fn timeout(&self) -> Option<String> {
        self.order.timeouts.get(&self.order.node_of(self.manifest)).copied().map(flux_duration)
    }
}

fn value_of(resource: &Resource, field: Patched) -> Option<Value> {
    Value::copy_of(resource.raw_item().at(&["spec", field.key()])?).ok()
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
    pub(super) fn change(
        &self,
        field: Patched,
        member: &Member<'_>,
        current: &Resource,
    ) -> Result<FieldChange> {
        let (written, mut notes) = (value_of(member.resource, field), Vec::new());
        let wanted = match field {
            Patched::HealthChecks => self.health_checks(member, written, &mut notes)?,
            Patched::Timeout => member.timeout().map(Value::from).or(written),
            Patched::DependsOn | Patched::Probe(_) => {
                notes.extend(
                    self.order.list(member.manifest).iter().map(|entry| entry.reason.purpose()),
                );
                self.entries(member, written)?
            }
        };
        let (id, current) = (member.object.raw_id().clone(), value_of(current, field));
        Ok(FieldChange { id, current, wanted, notes })
    }

    /// Its own health checks, and after them those that the plan adds.
    fn health_checks(
        &self,
        member: &Member<'_>,
        written: Option<Value>,
        notes: &mut Vec<Option<String>>,
    ) -> Result<Option<Value>> {
        let mut checks = written.as_ref().map_or(&[][..], Value::items).to_vec();
        notes.resize(checks.len(), None);
        for check in member.added_health_checks() {
            checks.push(health_check_for(self.ids(member.object, check.to)?.1));
            notes.push(check.reason.purpose());
        }
        Ok(member.added_health_checks().next().map(|_| Value::List(checks)).or(written))
    }

    fn entries(
        &self,
        &Member { manifest, object, .. }: &Member<'_>,
        written: Option<Value>,
    ) -> Result<Option<Value>> {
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
        let (path, unknown) = (target.path(), self.order.unknown_variables(node));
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
