//! The lines that give every copy of a text its planned waits, and harm none of them.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use krm_fn::Value;

use super::text::{BuiltCopy, Text};
use crate::model::{
    Condition, Field, Flag, Id, Key, Mark, Object, Reason, Setting, dependency_for,
    health_check_for,
};
use crate::order::{NodeId, Order, Wait};
use crate::plan::Plan;
use crate::rules::unwritable::Cause;

/// Without it, a health check that timed out would be repeated only after the whole `interval`.
const RETRY_INTERVAL: u64 = 60;

#[derive(Default)]
pub(crate) struct Lines {
    pub(crate) waits: Vec<Line>,
    /// In seconds, like the one below.
    pub(crate) timeout: Option<u64>,
    pub(crate) retry_interval: Option<u64>,
}

/// A dependency or a health check to write.
#[derive(Debug, Clone)]
pub(crate) struct Line {
    pub(crate) field: Field,
    pub(crate) mark: Mark,
    pub(crate) condition: Condition,
    /// The object that it names, in the first copy that wants it.
    pub(crate) target: Id,
    /// The object that it names in each copy.
    pub(crate) targets: Vec<NodeId>,
    /// Whether some copy gets it only because another wants it.
    pub(crate) is_extra: bool,
    /// As it is written. Without a namespace, that is the object's own.
    name: Id,
}

/// A wait that one copy wants, and that no line can give it.
pub(super) struct Impossible {
    pub(super) copy: usize,
    pub(super) wait: Wait,
    pub(super) cause: Cause,
}

/// A copy in its plan.
struct Planned<'p> {
    order: &'p Order<'p>,
    node: NodeId,
    object: &'p Object,
    waits: HashSet<(Field, NodeId)>,
}

/// Finds one name for a target that serves all copies.
struct Naming<'p> {
    copies: Vec<Planned<'p>>,
    timeout: Option<u64>,
    /// What each name means to the copies, or why one cannot have it. Many tenants ask for the same.
    answers: HashMap<(Field, Id), Result<Vec<NodeId>, Cause>>,
}

impl Lines {
    /// `flags` are, for each cluster, those that this run has read it with.
    pub(super) fn of(
        text: &Text<'_>,
        plans: &[Plan<'_>],
        flags: &[Vec<Flag>],
    ) -> (Self, Vec<Impossible>) {
        let new_waits = |copy: &BuiltCopy<'_>| plans[copy.cluster].order.new_waits(copy.manifest);
        let (mut lines, mut impossible) = (Self::default(), Vec::new());
        if text.copies.iter().all(|copy| new_waits(copy).next().is_none()) {
            return (lines, impossible);
        }
        let copies = text.copies.iter().map(|copy| Planned::new(copy, plans)).collect_vec();
        lines.timeout = copies.iter().filter_map(Planned::timeout).max();
        let mut naming = Naming { copies, timeout: lines.timeout, answers: HashMap::new() };
        let mut given = HashSet::new();
        for (copy, built) in text.copies.iter().enumerate() {
            let mut loses_a_member = false;
            for wait in new_waits(built) {
                if given.contains(&(copy, wait.field, wait.to)) {
                    continue;
                }
                match naming.name(copy, wait) {
                    Ok((name, targets)) => {
                        given.extend((0..).zip(&targets).map(|(at, to)| (at, wait.field, *to)));
                        let own = &naming.copies[copy];
                        let mut pairs = naming.copies.iter().zip(&targets);
                        lines.waits.push(Line {
                            field: wait.field,
                            mark: own.mark_for(wait, &flags[built.cluster]),
                            condition: wait.condition,
                            target: own.order.id(wait.to).clone(),
                            is_extra: pairs
                                .any(|(own, to)| !own.waits.contains(&(wait.field, *to))),
                            targets,
                            name,
                        });
                    }
                    Err(cause) => {
                        loses_a_member |= wait.reason == Reason::Wave;
                        impossible.push(Impossible { copy, wait: wait.clone(), cause });
                    }
                }
            }
            if loses_a_member {
                impossible.extend(naming.impossible_in_earlier_waves(copy));
            }
        }
        let adds_a_check = lines.waits.iter().any(|line| line.field == Field::HealthChecks);
        if adds_a_check && wants_a_retry_interval(text, &naming.copies) {
            lines.retry_interval = Some(RETRY_INTERVAL);
        }
        (lines, impossible)
    }

    pub(crate) fn in_list(&self, field: Field) -> impl Iterator<Item = &Line> {
        self.waits.iter().filter(move |line| line.field == field)
    }
}

/// A `retryInterval` comes with our first health check. A health check that an earlier release wrote
/// without one gets none, so that an upgrade changes no file.
fn wants_a_retry_interval(text: &Text<'_>, copies: &[Planned<'_>]) -> bool {
    let is_slow = |copy: &Planned<'_>| {
        copy.object.kustomization.as_ref().is_some_and(|spec| {
            spec.retry_interval == Setting::Unset
                && spec.interval.is_none_or(|interval| interval > RETRY_INTERVAL)
        })
    };
    let has_ours = |object: &Object| {
        object.locked.as_ref().is_some_and(|locked| locked.sets_retry_interval)
            || object.kustomization.iter().any(|own| own.our_settings.contains(&Key::RetryInterval))
    };
    let has_a_check =
        |object: &Object| object.our_waits().any(|own| own.field == Field::HealthChecks);
    let today = || text.copies.iter().map(|copy| copy.as_written);
    copies.iter().all(is_slow) && (today().any(has_ours) || !today().any(has_a_check))
}

impl Line {
    pub(crate) fn value(&self) -> Value {
        let ready_expr = self.condition.ready_expr(self.name.kind);
        match self.field {
            Field::DependsOn => dependency_for(&self.name.in_namespace(""), &self.name, ready_expr),
            Field::HealthChecks => health_check_for(&self.name),
        }
    }
}

impl Naming<'_> {
    /// The name to write, without its namespace if that suits every copy, and what it names in each.
    fn name(&mut self, copy: usize, wait: &Wait) -> Result<(Id, Vec<NodeId>), Cause> {
        let Planned { order, object, .. } = self.copies[copy];
        if order.neighbour(object, wait.to).is_none()
            && let Some(name) = order.unknown_variables(wait.to).into_iter().next()
        {
            return Err(Cause::UnknownVariable {
                name,
                is_substituted: object.allows_substitution(),
            });
        }
        let names = [order.name_for(object, wait.field, wait.to), order.id(wait.to).clone()];
        let tries = names.into_iter().map(|name| {
            let for_all = || {
                self.copies.iter().map(|own| own.take(wait.field, &name, self.timeout)).collect()
            };
            let answer = self.answers.entry((wait.field, name.clone())).or_insert_with(for_all);
            match answer {
                Ok(targets) if targets[copy] == wait.to => Ok((name, targets.clone())),
                Ok(_) => Err(Cause::Namesake),
                Err(cause) => Err(cause.clone()),
            }
        });
        tries.find_or_first(Result::is_ok).expect("there are two names")
    }

    /// A copy that can name no member of a wave waits for the wave before. This finds all the waves
    /// that it has to skip at once, instead of planning again for each.
    fn impossible_in_earlier_waves(&mut self, copy: usize) -> Vec<Impossible> {
        let Planned { order, node, object, .. } = self.copies[copy];
        let is_member =
            |to: &NodeId| !order.nodes[*to].root && !order.nodes.is_forbidden(node, *to);
        let members = order.earlier(node, object.id.kind).filter(is_member);
        let mut impossible = Vec::new();
        for (_, wave) in &members.chunk_by(|member| &order.nodes[*member].place) {
            let mut takes_one = false;
            for to in wave {
                let wait = Wait::new(Field::DependsOn, to, Reason::Wave);
                let is_written = object.depends_on.iter().any(|own| own.target == *order.id(to));
                match self.name(copy, &wait) {
                    Err(cause) if !is_written => impossible.push(Impossible { copy, wait, cause }),
                    _ => takes_one = true,
                }
            }
            if takes_one {
                break;
            }
        }
        impossible
    }
}

impl<'p> Planned<'p> {
    fn new(copy: &BuiltCopy<'_>, plans: &'p [Plan<'p>]) -> Self {
        let (order, node, object) = copy.planned(plans);
        let waits = order.list(copy.manifest).iter().chain(order.health_checks(node));
        Self { order, node, object, waits: waits.map(|wait| (wait.field, wait.to)).collect() }
    }

    fn timeout(&self) -> Option<u64> {
        self.order.timeouts.get(&self.node).copied()
    }

    /// The target that a line with this name has here, if the copy waits for that anyway. A
    /// `timeout` must not cut short the health checks of a copy that asked for none.
    fn take(&self, field: Field, name: &Id, timeout: Option<u64>) -> Result<NodeId, Cause> {
        let mut spec = self.object.kustomization.iter();
        let bears_the_timeout = timeout.is_none()
            || self.timeout().is_some()
            || spec.any(|spec| spec.written_timeout != Setting::Unset);
        let is_harmless = |to: &NodeId| match (field, self.waits.contains(&(field, *to))) {
            (Field::DependsOn, is_planned) => is_planned || self.order.graph.orders(self.node, *to),
            (Field::HealthChecks, is_planned) => is_planned && bears_the_timeout,
        };
        self.order.named_by(self.object, name).filter(is_harmless).ok_or_else(|| Cause::OtherCopy {
            id: self.object.id.clone(),
            cluster: self.order.cluster.name().cloned(),
        })
    }

    fn mark_for(&self, wait: &Wait, flags: &[Flag]) -> Mark {
        let target = self.order.id(wait.to);
        let mut kept = self.object.locked.iter().flat_map(|locked| &locked.waits);
        if let Some(kept) = kept.find(|own| own.field == wait.field && own.target == *target) {
            return kept.mark.clone();
        }
        // A wait for a wave needs a flag only if a run without it could take the target for deleted.
        let is_downloaded = self.order.object(wait.to).is_some_and(|own| own.site.file().is_none());
        let is_needed = |flag: &&Flag| match flag {
            _ if !wait.reason.is_of_the_waves_alone() => true,
            Flag::Remote => is_downloaded,
            Flag::Source(_) => self.order.neighbour(self.object, wait.to).is_none(),
            Flag::Charts | Flag::Var(_) => false,
        };
        Mark {
            reason: wait.reason.clone(),
            flags: flags.iter().filter(is_needed).cloned().collect(),
        }
    }
}
