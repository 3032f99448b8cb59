//! One object: what it waits for and why, what it needs, and what waits for it.

use std::collections::{HashMap, HashSet};
use std::io::{self, Write};
use std::sync::Arc;

use itertools::Itertools;
use tabwriter::TabWriter;

use super::terminal::printable;
use crate::model::{Id, Requirement};
use crate::needs::Verdict;
use crate::order::Reason;
use crate::view::{NeedView, ObjectView, PlanView, WaitView};
use crate::words::{count, some_of};

/// The objects of one cluster, the absent ones too.
pub(super) struct Neighbours<'a> {
    all: Vec<&'a ObjectView>,
    by_id: HashMap<Id, &'a ObjectView>,
    absent: HashSet<Id>,
    non_blocking: Vec<&'a ObjectView>,
}

type Rows = Vec<(Id, String)>;

pub(crate) fn write(out: &mut dyn Write, plan: &PlanView, object: &ObjectView) -> io::Result<()> {
    let (near, id) = (Neighbours::of(plan, &object.cluster), &object.id);
    let cluster = object.cluster.as_ref().map(|name| format!(" in {name}")).unwrap_or_default();
    writeln!(out, "{}", printable(&format!("{id}{cluster}: {}", place(object))))?;
    if let Some(site) = object.site.describe() {
        writeln!(out, "  defined at {}", printable(&site))?;
    }
    let (starts_after, holds_up) = near.waits_around(object);
    near.section(out, "It starts after", starts_after)?;
    for sentence in near.skipped_waves(object) {
        writeln!(out, "\n{}", printable(&sentence))?;
    }
    needs(out, &object.needs)?;
    let ready_after =
        object.checked().map(|(target, check)| (target, how_checked(check))).collect_vec();
    if !ready_after.is_empty() {
        near.section(out, "It is ready after", ready_after)?;
    }
    if let Some(sentence) = timeout(object) {
        writeln!(out, "{sentence}")?;
    }
    near.section(out, "It is waited for by", holds_up)?;
    writeln!(out, "\n{}", failure(object))
}

pub(super) fn timeout(object: &ObjectView) -> Option<String> {
    let timeout = object.timeout.as_ref()?;
    Some(format!("syncwaves gives it a `timeout` of {timeout} for that."))
}

pub(super) fn failure(object: &ObjectView) -> String {
    let blocked = count(object.blocks, "object");
    match object.blocks_at_install {
        None => format!("Its failure would block {blocked}."),
        Some(at_install) => format!(
            "Its failure would block {blocked} in a running cluster, and {at_install} at install."
        ),
    }
}

impl<'a> Neighbours<'a> {
    pub(super) fn of(plan: &'a PlanView, cluster: &Option<Arc<str>>) -> Self {
        let is_near = |other: &&ObjectView| other.cluster == *cluster;
        let all = plan.objects.iter().chain(&plan.absent).filter(is_near);
        let all = all.sorted_by_key(|other| &other.id).collect_vec();
        let by_id = all.iter().map(|other| (other.id.clone(), *other)).collect();
        let absent = plan.absent.iter().filter(is_near).map(|other| other.id.clone()).collect();
        let non_blocking = all.iter().copied().filter(|other| !other.blocking).collect();
        Self { all, by_id, absent, non_blocking }
    }

    pub(super) fn is_absent(&self, target: &Id) -> bool {
        self.find(target).is_some_and(|other| self.absent.contains(&other.id))
    }

    pub(super) fn name(&self, target: &Id) -> String {
        let id = self.find(target).map_or(target, |other| &other.id);
        format!("{id}{}", if self.is_absent(id) { " (not found)" } else { "" })
    }

    /// Flux looks for an object that has no namespace yet beside each of its dependents.
    pub(super) fn find(&self, target: &Id) -> Option<&ObjectView> {
        self.by_id.get(target).or_else(|| self.by_id.get(&target.in_namespace(""))).copied()
    }

    /// What an object starts after, and what waits for it.
    fn waits_around(&self, object: &ObjectView) -> (Rows, Rows) {
        let id = object.id.clone();
        let parents = object.parents.iter().map(|parent| (parent.clone(), "applies it".into()));
        let own = object
            .targets()
            .map(|(target, dependency)| (target.clone(), self.reason(object, &target, dependency)));
        let (mut starts_after, mut holds_up) = (parents.chain(own).collect_vec(), Rows::new());
        for other in &self.all {
            for (target, dependency) in other.targets() {
                let reason = || self.reason(other, &target, dependency);
                match &dependency.reason {
                    _ if self.find(&target).is_some_and(|found| std::ptr::eq(found, object)) => {
                        holds_up.push((other.id.clone(), reason()));
                    }
                    Some(Reason::Bridge(pair)) if pair[0] == id && other.id != id => {
                        starts_after.push((pair[1].clone(), reason()));
                    }
                    Some(Reason::Bridge(pair)) if pair[1] == id => {
                        holds_up.push((pair[0].clone(), reason()));
                    }
                    _ => {}
                }
            }
        }
        for other in &self.all {
            let checks = other.checked().filter(|(target, _)| *target == id);
            holds_up.extend(checks.map(|(_, check)| (other.id.clone(), how_checked(check))));
        }
        (starts_after, holds_up)
    }

    pub(super) fn reason(
        &self,
        dependent: &ObjectView,
        target: &Id,
        dependency: &WaitView,
    ) -> String {
        let places =
            dependent.group_and_wave().zip(self.find(target).and_then(ObjectView::group_and_wave));
        let reason = match (&dependency.reason, places) {
            (Some(Reason::Root), _) => "every wave follows the roots".into(),
            (Some(Reason::MaxParallel), _) => "its turn under `maxParallel`".into(),
            (Some(Reason::Wave), Some(((own, wave), (group, before)))) => match own == group {
                true => format!("wave {wave} follows wave {before}"),
                false => {
                    format!("group {own} comes after group {group}, which ends in wave {before}")
                }
            },
            (Some(Reason::Wave), None) => "written for a wave that is gone".into(),
            (Some(Reason::Bridge(pair)), _) => {
                let through = if dependent.id == pair[0] {
                    format!("{target} applies the release and waits for it")
                } else {
                    format!("{} applies the release, and depends on it instead", dependent.id)
                };
                format!("bridge: {} follows {}; {through}", pair[0], pair[1])
            }
            (Some(reason), _) if let Some(purpose) = reason.purpose() => purpose,
            _ => match dependency.site.as_ref().and_then(|site| site.describe()) {
                Some(site) => format!("hand-written at {site}"),
                None => "hand-written".into(),
            },
        };
        let reason = match dependency.meets.as_deref() {
            None => reason,
            Some([]) => format!("{reason}, for no known need"),
            Some(needs) => {
                format!("{reason}, for {}", some_of(needs.iter().map(Requirement::describe)))
            }
        };
        let reason = match &dependency.ready_expr {
            Some(_) if dependency.is_install_only => format!("{reason}, at install only"),
            Some(expression) => format!("{reason}, until `{}`", expression.trim()),
            None => reason,
        };
        reason + if_unwritten(dependency)
    }

    /// The waves that an object does not wait for, because they have no blocking member.
    pub(super) fn skipped_waves(&self, object: &ObjectView) -> Vec<String> {
        let Some((own_group, own_wave)) = object.group_and_wave() else { return Vec::new() };
        let waved =
            object.targets().filter(|(_, dependency)| dependency.reason == Some(Reason::Wave));
        let awaited: HashMap<_, _> =
            waved.filter_map(|(target, _)| self.find(&target)?.group_and_wave()).collect();
        let is_passed_over = |&(group, wave): &(&str, i64)| match awaited.get(group) {
            nearest if group == own_group => Some(&wave) > nearest && wave < own_wave,
            nearest => nearest.is_some_and(|nearest| wave > *nearest),
        };
        let members = self.non_blocking.iter().filter(|other| other.id.kind == object.id.kind);
        let members = members.filter_map(|other| {
            Some((other.group_and_wave().filter(is_passed_over)?, other.id.path()))
        });
        let sentence = |((group, wave), members): ((&str, i64), Vec<String>)| {
            format!(
                "It skips wave {wave} of group {group}, which has only non-blocking members: {}.",
                some_of(members)
            )
        };
        members.into_group_map().into_iter().sorted().map(sentence).collect()
    }

    fn section(&self, out: &mut dyn Write, title: &str, rows: Rows) -> io::Result<()> {
        if rows.is_empty() {
            return writeln!(out, "\n{title} nothing.");
        }
        table(out, title, rows.into_iter().map(|(id, reason)| (self.name(&id), reason)))
    }
}

fn table(
    out: &mut dyn Write,
    title: &str,
    rows: impl Iterator<Item = (String, String)>,
) -> io::Result<()> {
    writeln!(out, "\n{title}:")?;
    let mut table = TabWriter::new(out);
    for (left, right) in rows.unique() {
        writeln!(table, "  {}\t{}", printable(&left), printable(&right))?;
    }
    table.flush()
}

fn needs(out: &mut dyn Write, needs: &[NeedView]) -> io::Result<()> {
    if needs.is_empty() {
        return Ok(());
    }
    table(out, "It needs", needs.iter().map(|need| (chain(need), provider(need))))?;
    earliest_waves(needs).try_for_each(|sentence| writeln!(out, "{}", printable(&sentence)))
}

pub(super) fn earliest_waves(needs: &[NeedView]) -> impl Iterator<Item = String> {
    let by_group =
        needs.iter().filter_map(|need| need.provided_in.clone()).into_grouping_map().max();
    by_group.into_iter().sorted().map(|(group, wave)| {
        format!("The earliest wave of group {group} that meets them is {}.", wave.saturating_add(1))
    })
}

pub(super) fn chain(need: &NeedView) -> String {
    let links = need.through.iter().chain([&need.need]).map(Requirement::describe).join(" -> ");
    if need.behind.is_empty() { links } else { format!("{links}, behind {}", need.behind) }
}

pub(super) fn provider(need: &NeedView) -> String {
    let names = match &need.providers[..] {
        [] => "the bootstrap folder".to_owned(),
        providers => some_of(providers),
    };
    let known = match &need.verdict {
        Verdict::Misplaced(namesake) => format!("only {} exists", namesake.describe()),
        Verdict::Ordered | Verdict::Preinstalled | Verdict::Moot => {
            format!("from {names}, which comes first")
        }
        Verdict::Unordered => format!("from {names}, which nothing puts first"),
        Verdict::Unmet(_) => format!("from {names}, which cannot come first"),
        Verdict::Unknown => "nothing is known to provide it".to_owned(),
    };
    need.guess.iter().fold(known, |known, guess| format!("{known}; perhaps from {}", guess))
}

pub(super) fn how_checked(check: &WaitView) -> String {
    let how = match (&check.reason, check.reason.as_ref().and_then(Reason::purpose)) {
        (Some(Reason::Wait), _) => "through `wait`".to_owned(),
        (_, Some(purpose)) => format!("through `healthChecks`, which syncwaves adds {purpose}"),
        _ => "through `healthChecks`".to_owned(),
    };
    how + if_unwritten(check)
}

fn if_unwritten(wait: &WaitView) -> &'static str {
    if wait.unwritten { " (not written yet)" } else { "" }
}

pub(super) fn place(object: &ObjectView) -> String {
    match object.group_and_wave() {
        _ if object.root => "a root".into(),
        Some((group, wave)) if object.blocking => format!("wave {wave} of group {group}"),
        Some((group, wave)) => format!("wave {wave} of group {group}, non-blocking"),
        None => "in no wave".into(),
    }
}
