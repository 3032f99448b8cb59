//! What `fix` leaves unwritten. It is an error for the waves, and a warning for a need.

use std::mem::discriminant;

use flux_render::{ClusterName, UnreadBuild, path};
use indexmap::IndexMap;

use super::need_groups::free_an_operator;
use super::obstacles::explain;
use super::prelude::*;
use super::unread_cluster::LIST_EVERY_CLUSTER;
use crate::edit::Unfit;
use crate::model::{Field, entry_for, health_check_for};
use crate::needs::Verdict;
use crate::order::{Obstacle, Refusal};

const LINES_SHOWN: usize = 20;
const LOCK_IT: &str = "`syncwaves lock` can order these without touching their manifests";

/// A wait that was planned, and that a manifest could not take.
pub(crate) struct Unwritten {
    cluster: usize,
    from: Id,
    to: Id,
    field: Field,
    reason: Reason,
    site: Site,
    /// As a person would add it.
    line: String,
    cause: Cause,
}

#[derive(Debug, Clone)]
pub(crate) enum Cause {
    Unfit(Unfit),
    NoManifest,
    /// This object is built from the same manifest, and cannot have the wait.
    Twin {
        id: Id,
        cluster: Option<ClusterName>,
    },
    /// The name of the target rests on it.
    UnknownVariable(String),
    /// `existing: replace` drops an entry that its manifest cannot lose.
    DropsForSome,
    /// Each of these two names a folder.
    FeedsFaultyCluster(String),
    FeedsFailedBuild(String),
    UnreadBuild(UnreadBuild),
    /// Why a file or a folder, which may hold another cluster, cannot be read.
    Unreadable(String),
}

impl Unwritten {
    pub(crate) fn new(
        cluster: usize,
        (order, _, object): (&Order<'_>, NodeId, &Object),
        wait: &Wait,
        cause: Cause,
    ) -> Self {
        let to = order.id(wait.to).clone();
        let line = match wait.field {
            Field::DependsOn => entry_for(&object.id, &to, None),
            Field::HealthChecks => health_check_for(&to),
        };
        let (from, site, line) = (object.id.clone(), object.site.clone(), line.to_flow());
        Self {
            cluster,
            from,
            to,
            field: wait.field,
            reason: wait.reason.clone(),
            site,
            line,
            cause,
        }
    }

    /// Other waits, a marked line that stays, or a lock may give the order after all.
    fn is_missed(&self, plan: &Plan<'_>) -> bool {
        let order = &plan.order;
        let nodes = order.nodes.find(&self.from).zip(order.nodes.find(&self.to));
        let is_ordered = nodes.is_some_and(|(from, to)| match self.field {
            Field::DependsOn => order.graph.orders(from, to),
            Field::HealthChecks => order.graph.waits(Event::Ready(from), Event::Ready(to)),
        });
        !is_ordered && is_still_wanted(&self.reason, plan)
    }
}

/// `plans` are of the clusters as `fix` leaves them, but for None where it has left one alone.
pub(crate) fn check(plans: &[Option<&Plan<'_>>], unwritten: &[Unwritten]) -> Vec<Finding> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for wait in unwritten {
        let Some(plan) = plans[wait.cluster].filter(|plan| wait.is_missed(plan)) else { continue };
        let is_accepted = matches!(wait.cause, Cause::Twin { .. })
            && plan.order.config.spec.ignore.contains(&Code::SharedFolder);
        if !is_accepted {
            groups.entry((words(&wait.cause), wait.reason.is_inferred())).or_default().push(wait);
        }
    }
    let finding = |(((cause, help), is_inferred), waits): (_, Vec<&Unwritten>)| {
        finding(&waits, &cause, help, is_inferred)
    };
    groups.into_iter().map(finding).collect()
}

fn finding(waits: &[&Unwritten], cause: &String, help: String, is_inferred: bool) -> Finding {
    let mut lists = IndexMap::<_, Vec<_>>::new();
    for wait in waits {
        lists.entry((&wait.from, wait.site.describe(), wait.field)).or_default().push(&wait.line);
    }
    let lines = lists.iter().map(|((id, place, field), lines)| {
        let place = place.iter().map(|place| format!(" ({place})")).join("");
        format!("{id}{place} lacks in `{}`: {}", field.key(), lines.iter().unique().join(", "))
    });
    let objects = count(lists.keys().map(|(id, place, _)| (id, place)).unique().count(), "object");
    let what = if is_inferred { "needs" } else { "waves" };
    let message = format!("cannot write the {what} of {objects}: {cause}{}", listed(lines));
    let (code, site) = match &waits[0].cause {
        Cause::UnreadBuild(build) => (Code::UnreadCluster, &build.site),
        Cause::Unreadable(_) => (Code::UnreadCluster, &waits[0].site),
        _ => (Code::CannotFix, &waits[0].site),
    };
    let mut finding = Finding::new(code, message, help).at(site);
    finding.object = Some(waits[0].from.clone());
    finding.severity(if is_inferred { Severity::Warning } else { Severity::Error })
}

/// The cause, and the way out.
fn words(cause: &Cause) -> (String, String) {
    let by_hand = |cause: &str, remedy: &str| (cause.to_owned(), format!("{remedy}; or {LOCK_IT}"));
    match cause {
        Cause::Unfit(Unfit::Editor(error)) => {
            by_hand(&error.message, &format!("add the lines by hand, or {}", error.help))
        }
        Cause::Unfit(Unfit::Signed) => {
            by_hand("SOPS has signed the file", "add the lines with `sops edit`")
        }
        Cause::Unfit(Unfit::Generated) => by_hand(
            "the file says DO NOT EDIT",
            "add the lines by a patch, or where it is generated",
        ),
        Cause::Unfit(Unfit::InSubmodule) => {
            by_hand("the file lies in another repository", "add the lines there")
        }
        Cause::Unfit(Unfit::Merged) => {
            by_hand("an artifact pieces the file together", "add the lines by hand")
        }
        Cause::Unfit(Unfit::Undone) => {
            by_hand("a patch would undo or alter the edit", "add the lines to that patch")
        }
        Cause::Unfit(Unfit::SideEffect) => by_hand(
            "the edit would break a build, or change something else in it",
            "look for a replacement, a patch or a generator that reads the file",
        ),
        Cause::NoManifest => {
            by_hand("no file of this repository holds the manifest", "add the lines by a patch")
        }
        Cause::Twin { id, cluster } => {
            let place = cluster.iter().map(|name| format!(" in {name}")).join("");
            let cause = format!("the manifest also feeds {id}{place}, which cannot have the same");
            by_hand(&cause, "add the lines by a patch in an overlay")
        }
        Cause::UnknownVariable(name) => (
            format!("the name of a target depends on the value of {name}"),
            format!("give it with --var {name}=VALUE, or under `vars` in `spec.clusters`"),
        ),
        Cause::DropsForSome => by_hand(
            "`existing: replace` drops an entry that comes from a patch, or that another build keeps",
            "set `existing: keep`",
        ),
        Cause::FeedsFaultyCluster(folder) => (
            format!("the manifest also feeds {}, which has an error", path::show(folder)),
            "correct that error, and run the command again".into(),
        ),
        Cause::FeedsFailedBuild(folder) => (
            format!("the file also feeds {}, which was not built", path::show(folder)),
            "`syncwaves check` says why; mend that, and run the command again".into(),
        ),
        Cause::UnreadBuild(UnreadBuild { folder, .. }) => (
            format!("the file also feeds {}, which was not read", path::show(folder)),
            format!(
                "{LIST_EVERY_CLUSTER}, or add the lines by a patch; if that folder is unused, ignore `unread-cluster`"
            ),
        ),
        Cause::Unreadable(cause) => (
            format!("another cluster may build the file, since {cause}"),
            "make it readable; if it holds no cluster, ignore `unread-cluster`".into(),
        ),
    }
}

/// The needs for which no wait is safe: one finding for each sort of obstacle, by provider.
pub(crate) fn unsafe_needs(plans: &[Option<&Plan<'_>>]) -> Vec<Finding> {
    let mut groups = IndexMap::<_, IndexMap<_, Vec<_>>>::new();
    for plan in plans.iter().flatten() {
        let order = &plan.order;
        let is_left = |refusal: &&Refusal| {
            matches!(refusal.reason, Reason::Need(_))
                && refusal.obstacle.0 != Obstacle::Barred
                && plan.needs.iter().any(|need| {
                    need.verdict == Verdict::Unordered
                        && refusal.is_for(need.blocked, &need.requirement)
                })
        };
        for refusal in order.refusals.iter().filter(is_left) {
            let by_provider = groups.entry(discriminant(&refusal.obstacle.0)).or_default();
            by_provider.entry(order.id(refusal.earlier)).or_default().push((*plan, refusal));
        }
    }
    groups.values().map(unsafe_finding).collect()
}

fn unsafe_finding(by_provider: &IndexMap<&Id, Vec<(&Plan<'_>, &Refusal)>>) -> Finding {
    let waiting = |refusals: &[(&Plan<'_>, &Refusal)]| {
        refusals
            .iter()
            .map(|(plan, refusal)| plan.order.id(refusal.later).path())
            .unique()
            .collect_vec()
    };
    let lines = by_provider
        .iter()
        .map(|(provider, refusals)| format!("after {provider}: {}", some_of(waiting(refusals))));
    let all = by_provider.values().flat_map(|refusals| waiting(refusals)).unique().count();
    let (Plan { order, .. }, first) = by_provider[0][0];
    let (cause, help) = explain(order, first.obstacle);
    let moves = by_provider.values().flatten().find_map(|(plan, refusal)| {
        let mut needs = plan.needs.iter();
        free_an_operator(plan, needs.find(|need| refusal.is_for(need.blocked, &need.requirement))?)
    });
    let help = format!("{help}{}", moves.unwrap_or_default());
    let message = format!(
        "no entry is safe for the needs of {}{}\nfor example, {cause}",
        count(all, "object"),
        listed(lines)
    );
    let finding = Finding::new(Code::CannotFix, message, help).on_any(order.object(first.later));
    finding.severity(Severity::Warning)
}

fn is_still_wanted(reason: &Reason, plan: &Plan<'_>) -> bool {
    let Reason::Need(requirement) = reason else { return true };
    let mut open = plan.needs.iter().filter(|need| need.verdict == Verdict::Unordered);
    open.any(|need| need.requirement.whole() == **requirement)
}

/// Each on a line of its own, up to a limit.
fn listed(mut lines: impl Iterator<Item = String>) -> String {
    let shown = lines.by_ref().take(LINES_SHOWN).map(|line| format!("\n{line}")).join("");
    match lines.count() {
        0 => shown,
        more => format!("{shown}\nand {more} more"),
    }
}
