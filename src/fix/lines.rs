//! The lines that give every object of a document its planned waits, and harm none of them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::document::{BuiltCopy, Document};
use crate::model::{Field, Id, Object, Timeout};
use crate::order::{NodeId, Order, Reason, Wait};
use crate::plan::Plan;
use crate::rules::cannot_fix::Cause;

#[derive(Default)]
pub(super) struct Lines {
    pub(super) waits: Vec<Line>,
    pub(super) timeout: Option<u64>,
    /// The places of the hand-written entries that `existing: replace` drops.
    pub(super) dropped: Vec<usize>,
}

/// A new entry or health check.
#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub(crate) field: Field,
    pub(crate) reason: Reason,
    /// What it means to the first object that wants it.
    pub(crate) target: Id,
    /// As it is written. Without a namespace, that is the object's own.
    pub(super) name: Id,
    pub(super) ready_expr: Option<&'static str>,
    /// A run without `--charts` may not see its reason.
    pub(super) needs_downloads: bool,
}

/// A wait that no line can give one object of a document.
pub(super) struct Misfit {
    pub(super) copy: usize,
    pub(super) wait: Wait,
    pub(super) cause: Cause,
}

/// An object of the document, in its plan.
struct Twin<'p> {
    order: &'p Order<'p>,
    node: NodeId,
    object: &'p Object,
    /// All that it waits for by the plan, and what the lines so far give it.
    planned: HashSet<(Field, NodeId)>,
    given: HashSet<(Field, NodeId)>,
}

/// The waits of an object that its manifest lacks.
pub(super) fn new_waits<'p>(
    copy: &BuiltCopy<'_>,
    plans: &'p [Plan<'p>],
) -> impl Iterator<Item = &'p Wait> + use<'p> {
    let (order, node, _) = copy.planned(plans);
    let entries = order.list(copy.manifest).iter().filter(|entry| entry.written.is_none());
    entries.chain(order.added_health_checks(node))
}

impl Lines {
    pub(super) fn of(document: &Document<'_>, plans: &[Plan<'_>]) -> (Self, Vec<Misfit>) {
        let mut twins = document.copies.iter().map(|copy| Twin::new(copy, plans)).collect_vec();
        let timeout = twins.iter().filter_map(Twin::timeout).max();
        let (mut waits, mut misfits) = (Vec::new(), Vec::new());
        let mut objections = HashMap::new();
        for (copy, built) in document.copies.iter().enumerate() {
            for wait in new_waits(built, plans) {
                if twins[copy].given.contains(&(wait.field, wait.to)) {
                    continue;
                }
                match name_for_all(wait, &twins[copy], &twins, timeout, &mut objections) {
                    Ok(name) => {
                        twins.iter_mut().for_each(|twin| twin.receive(wait.field, &name));
                        let target = twins[copy].order.id(wait.to).clone();
                        let (field, reason) = (wait.field, wait.reason.clone());
                        let ready_expr = wait.condition.ready_expr(target.kind);
                        let needs_downloads = matches!(reason, Reason::Need(_))
                            && twins[copy].order.cluster.has_downloaded_charts();
                        waits.push(Line {
                            field,
                            reason,
                            target,
                            name,
                            ready_expr,
                            needs_downloads,
                        });
                    }
                    Err(cause) => misfits.push(Misfit { copy, wait: wait.clone(), cause }),
                }
            }
        }
        (Self { waits, timeout, dropped: Vec::new() }, misfits)
    }
}

/// The hand-written entries that all objects of a document lose, or None if they differ in that,
/// or a patch gave them one.
pub(super) fn dropped_by_all(document: &Document<'_>, plans: &[Plan<'_>]) -> Option<Vec<usize>> {
    let dropped = |copy: &BuiltCopy<'_>| -> Option<Vec<usize>> {
        let entries = plans[copy.cluster].order.dropped(copy.manifest).into_iter();
        entries.map(|(entry, _)| Some(entry.in_file.as_ref()?.position)).collect()
    };
    document.copies.iter().map(dropped).all_equal_value().ok()?
}

/// The short name of the target if that serves, and else the full one. `objections` remembers the
/// answer for each name, which many tenants may all ask for.
fn name_for_all(
    wait: &Wait,
    own: &Twin<'_>,
    twins: &[Twin<'_>],
    timeout: Option<u64>,
    objections: &mut HashMap<(Field, Id), Option<Cause>>,
) -> Result<Id, Cause> {
    let Twin { order, object, .. } = *own;
    if order.neighbour(object, wait.to).is_none() {
        let unknown = order.unknown_variables(wait.to);
        unknown.into_iter().next().map_or(Ok(()), |name| Err(Cause::UnknownVariable(name)))?;
    }
    let names = [order.name_for(object, wait.field, wait.to), order.id(wait.to).clone()];
    let tries = names.into_iter().map(|name| {
        let objection = objections.entry((wait.field, name.clone())).or_insert_with(|| {
            let unfit = twins.iter().find(|twin| !twin.can_take(wait.field, &name, timeout))?;
            let cluster = unfit.order.cluster.name().cloned();
            Some(Cause::Twin { id: unfit.object.id.clone(), cluster })
        });
        objection.clone().map_or(Ok(name), Err)
    });
    tries.find_or_first(Result::is_ok).expect("there are two names")
}

impl<'p> Twin<'p> {
    fn new(copy: &BuiltCopy<'_>, plans: &'p [Plan<'p>]) -> Self {
        let (order, node, object) = copy.planned(plans);
        let waits = order.list(copy.manifest).iter().chain(order.health_checks(node));
        let planned = waits.map(|wait| (wait.field, wait.to)).collect();
        Self { order, node, object, planned, given: HashSet::new() }
    }

    fn timeout(&self) -> Option<u64> {
        self.order.timeouts.get(&self.node).copied()
    }

    /// Whether a line with this name makes it wait for nothing new. A `timeout` must not cut short
    /// the checks of one that asked for none.
    fn can_take(&self, field: Field, name: &Id, timeout: Option<u64>) -> bool {
        let Some(to) = self.order.named_by(self.object, name) else { return false };
        let is_planned = self.planned.contains(&(field, to));
        let mut spec = self.object.kustomization.iter();
        match field {
            Field::DependsOn => is_planned || self.order.graph.orders(self.node, to),
            Field::HealthChecks if timeout.is_none() || self.timeout().is_some() => is_planned,
            Field::HealthChecks => {
                is_planned && spec.any(|spec| spec.written_timeout != Timeout::Unset)
            }
        }
    }

    fn receive(&mut self, field: Field, name: &Id) {
        self.given.extend(self.order.named_by(self.object, name).map(|to| (field, to)));
    }
}
