//! What each object has to look like once its lines are placed, wherever that is.

use std::collections::{HashMap, HashSet};

use flux_render::{Build, BuildId, Resource};
use itertools::Itertools;

use super::draft::{Draft, Wanted};
use super::lines::Lines;
use super::text::{BuiltCopy, Placement};
use crate::edit::{Deviation, difference, value_of};
use crate::model::{Field, Id, Key, Kind, Object, Setting, WrittenCheck};
use crate::plan::Plan;

pub(super) struct Expected<'d> {
    plans: &'d [Plan<'d>],
    /// The objects whose waits are ours to decide, by their builds and their ids before substitution.
    affected: HashMap<(BuildId, &'d Id), Affected<'d>>,
}

struct Affected<'d> {
    copy: &'d BuiltCopy<'d>,
    /// Its place among the copies of its text.
    place: usize,
    lines: &'d Lines,
}

impl<'d> Expected<'d> {
    pub(super) fn new(draft: &'d Draft<'_>, wanted: &'d Wanted, changing: &[usize]) -> Self {
        let (plans, mut affected) = (wanted.plans.all(), HashMap::new());
        for (number, (text, lines)) in draft.texts.iter().zip(&wanted.lines).enumerate() {
            // A manifest may have its lines already, and a patch have undone them since.
            if changing.binary_search(&number).is_ok()
                || draft.placement == Placement::Manifests && !lines.waits.is_empty()
            {
                for (place, copy) in text.copies.iter().enumerate() {
                    let key = copy.as_written.build.map(|build| (build, copy.as_written.raw_id()));
                    affected.extend(key.map(|key| (key, Affected { copy, place, lines })));
                }
            }
        }
        Self { plans, affected }
    }

    pub(super) fn judge(
        &self,
        build: &Build,
        before: &Resource,
        after: &Resource,
    ) -> Result<(), Deviation> {
        let affected = before.raw_id.as_ref().and_then(|id| self.affected.get(&(build.id, id)));
        if let Some(affected) = affected {
            let found =
                Object::read(after.item(), &[]).expect("it is the counterpart of an object");
            affected.check_dependencies(&found, self.plans)?;
            affected.check_health_checks(&found, self.plans)?;
        }
        if before.raw_text() == after.raw_text() {
            return Ok(());
        }
        let (mut old, mut new) = (value_of(before), value_of(after));
        for key in Key::ALL {
            let [old, new] = [&mut old, &mut new]
                .map(|own| own.get_mut("spec").and_then(|own| own.remove(key.name())));
            let are_alike = match old.as_ref().zip(new.as_ref()) {
                Some((old, new)) => difference(old, new).is_none(),
                None => old == new,
            };
            if affected.is_none() && !are_alike {
                return Err(Deviation::Waits(key));
            }
        }
        difference(&old, &new).map_or(Ok(()), |found| Err(Deviation::Value(found)))
    }
}

impl Affected<'_> {
    /// It has each wanted target, and nothing but the wanted dependencies.
    fn check_dependencies(&self, found: &Object, plans: &[Plan<'_>]) -> Result<(), Deviation> {
        let (order, _, object) = self.copy.planned(plans);
        let unfolded = |text: Option<&str>| text.unwrap_or_default().split_whitespace().join(" ");
        let written = order.list(self.copy.manifest).own().filter_map(|wait| {
            Some((
                wait.written_dependency(object)?.target.clone(),
                unfolded(wait.ready_expr(object)),
            ))
        });
        let new = self.lines.in_list(Field::DependsOn).map(|line| {
            let target = order.nodes.looked_up(&object.id, line.targets[self.place]);
            (target, unfolded(line.condition.ready_expr(object.id.kind)))
        });
        let wanted: HashSet<_> = written.chain(new).collect();
        let found = found.depends_on.iter();
        let found: HashSet<_> =
            found.map(|own| (own.target.clone(), unfolded(own.ready_expr.as_deref()))).collect();
        let [wanted_targets, found_targets] =
            [&wanted, &found].map(|all| all.iter().map(|(id, _)| id).collect::<HashSet<_>>());
        let holds = found.is_subset(&wanted) && wanted_targets == found_targets;
        if holds { Ok(()) } else { Err(Deviation::Waits(Key::DependsOn)) }
    }

    fn check_health_checks(&self, found: &Object, plans: &[Plan<'_>]) -> Result<(), Deviation> {
        let (order, node, object) = self.copy.planned(plans);
        let [Some(before), Some(planned), Some(found)] =
            [self.copy.as_written, object, found].map(|own| own.kustomization.as_deref())
        else {
            return Ok(());
        };
        let new = self.lines.in_list(Field::HealthChecks).map(|line| {
            let Id { kind, namespace, name } = order.id(line.targets[self.place]);
            [Kind::group(*kind), kind.name(), namespace, name]
        });
        let wanted: HashSet<_> = planned.health_checks.iter().map(parts_of).chain(new).collect();
        // A patch may give one copy a value of its own, as long as that copy is content with it.
        let is_content = planned.written_timeout != Setting::Unset
            && (object.limits.keeps_its_timeout || !order.timeouts.contains_key(&node));
        let has_its_timeout = match self.lines.timeout {
            Some(_) if is_content && found.written_timeout == planned.written_timeout => true,
            Some(seconds) => found.written_timeout.may_reach(seconds),
            None => {
                [planned, before].iter().any(|own| own.written_timeout == found.written_timeout)
            }
        };
        let has_its_retry = match self.lines.retry_interval {
            Some(_) => found.retry_interval != Setting::Unset,
            None => [planned, before].iter().any(|own| own.retry_interval == found.retry_interval),
        };
        let verdicts = [
            (Key::HealthChecks, wanted == found.health_checks.iter().map(parts_of).collect()),
            (Key::Timeout, has_its_timeout),
            (Key::RetryInterval, has_its_retry),
        ];
        verdicts
            .into_iter()
            .try_for_each(|(key, holds)| holds.then_some(()).ok_or(Deviation::Waits(key)))
    }
}

/// All that Flux reads of a health check.
fn parts_of(WrittenCheck { check, .. }: &WrittenCheck) -> [&str; 4] {
    [check.group(), &check.kind, &check.namespace, &check.name.value]
}
