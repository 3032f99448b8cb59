//! The whole value that a patch has to give a field. Patches run before Flux substitutes variables,
//! so what a manifest has already is copied as it is written.

use std::collections::HashMap;

use flux_render::Build;
use itertools::Itertools;
use krm_fn::Value;

use super::patches::FieldChange;
use crate::model::{Field, Key, ManifestId, Mark, Object, Resource, dependency_for, flux_duration};
use crate::order::{Order, Wait};
use crate::write::{Draft, Line, Lines, Wanted};

/// Finds the lines of each object.
pub(super) struct Members<'a> {
    wanted: &'a Wanted,
    texts: HashMap<(usize, ManifestId), (usize, usize)>,
}

/// An object of one of a folder's builds.
#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) build: &'a Build,
    pub(super) object: &'a Object,
    pub(super) resource: &'a Resource,
    order: &'a Order<'a>,
    manifest: ManifestId,
    lines: &'a Lines,
    /// Its place among the copies that have those lines.
    place: usize,
}

/// An item of a list, with the comment that it gets in the lock.
type Item = (Value, Option<String>);

impl<'a> Members<'a> {
    pub(super) fn new(draft: &Draft<'_>, wanted: &'a Wanted) -> Self {
        Self { wanted, texts: draft.index() }
    }

    pub(super) fn of(&self, build: &'a Build) -> impl Iterator<Item = Member<'a>> {
        let order = &self.wanted.plans.all()[build.cluster.0].order;
        order.cluster.manifests_of(build.id).map(move |(manifest, object)| {
            let (text, place) = self.texts[&(build.cluster.0, manifest)];
            let resource = object.resource.as_deref().expect("it comes from a build");
            Member {
                build,
                object,
                resource,
                order,
                manifest,
                lines: &self.wanted.lines[text],
                place,
            }
        })
    }
}

impl Member<'_> {
    /// `current` is the object as the locks of its bases leave it.
    pub(super) fn change(&self, key: Key, current: &Resource) -> FieldChange {
        let value_in = |resource: &Resource| {
            Value::copy_of(resource.raw_item().at(&["spec", key.name()])?).ok()
        };
        let written = value_in(self.resource);
        let items = written.as_ref().map_or(&[][..], Value::items);
        let setting =
            |seconds: Option<u64>| seconds.map(|own| (flux_duration(own).into(), Vec::new()));
        let list = |items: Vec<Item>| {
            let (values, notes) = items.into_iter().unzip();
            (Value::List(values), notes)
        };
        let new = match key {
            Key::DependsOn => self.dependencies(items).map(list),
            Key::HealthChecks => self.health_checks(items).map(list),
            Key::Timeout => setting(self.lines.timeout),
            Key::RetryInterval => setting(self.lines.retry_interval),
        };
        let (wanted, notes) =
            new.map_or((written, Vec::new()), |(value, notes)| (Some(value), notes));
        FieldChange { id: self.object.raw_id().clone(), current: value_in(current), wanted, notes }
    }

    /// Its `dependsOn` with every name as it ends up, whichever way it was written.
    pub(super) fn resolved_dependencies(&self) -> Value {
        let (id, order) = (&self.object.id, self.order);
        let item =
            |wait: &Wait| dependency_for(id, order.id(wait.to), wait.ready_expr(self.object));
        Value::List(order.list(self.manifest).iter().map(item).collect())
    }

    /// None if they stay as they are.
    fn health_checks(&self, written: &[Value]) -> Option<Vec<Item>> {
        let new = self.lines.in_list(Field::HealthChecks).map(item_for).collect_vec();
        let written = written.iter().map(|check| (check.clone(), None));
        (!new.is_empty()).then(|| written.chain(new).collect())
    }

    /// In the order of the plan. Where the copies have different plans, the new ones come last.
    fn dependencies(&self, written: &[Value]) -> Option<Vec<Item>> {
        let lines = self.lines.in_list(Field::DependsOn).collect_vec();
        if lines.is_empty() && !self.order.changes(self.manifest) {
            return None;
        }
        let plans_differ = lines.iter().any(|line| line.is_extra);
        let mut unplaced: HashMap<_, _> =
            lines.iter().map(|line| (line.targets[self.place], *line)).collect();
        let mut items = Vec::new();
        for wait in self.order.list(self.manifest).iter() {
            match wait.written_dependency(self.object) {
                Some(dependency) => {
                    let value = wait.spell(self.object, &self.object.id, self.order.id(wait.to));
                    let note = wait.reason.purpose().filter(|_| dependency.mark.is_none());
                    let mark =
                        note.map(|_| Mark { reason: wait.reason.clone(), flags: Vec::new() });
                    items.extend(
                        value.into_value(written).map(|own| (own, mark.map(|own| own.to_string()))),
                    );
                    unplaced.remove(&wait.to);
                }
                None if plans_differ => {}
                None => items.extend(unplaced.remove(&wait.to).map(item_for)),
            }
        }
        let rest =
            lines.into_iter().filter(|line| unplaced.contains_key(&line.targets[self.place]));
        Some(items.into_iter().chain(rest.map(item_for)).collect())
    }
}

/// That the waves call for it goes without saying.
fn item_for(line: &Line) -> Item {
    let is_worth_noting = line.mark.reason.purpose().is_some() || !line.mark.flags.is_empty();
    (line.value(), is_worth_noting.then(|| line.mark.to_string()))
}
