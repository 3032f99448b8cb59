//! Waits that are wanted, and that `fix` or `lock` cannot write.

use flux_render::{ClusterName, path};
use indexmap::IndexMap;

use super::prelude::*;
use crate::edit::Unfit;
use crate::model::{Field, dependency_for, health_check_for};
use crate::needs::Verdict;
use crate::order::WantedWait;

pub(crate) const LIST_EVERY_CLUSTER: &str =
    "list every cluster under `spec.clusters` in syncwaves.yaml";
const LINES_SHOWN: usize = 20;

#[derive(Clone)]
pub(crate) struct Unwritten {
    pub(crate) cluster: usize,
    pub(crate) wait: WantedWait,
    pub(crate) cause: Cause,
    /// Of the object that would wait.
    site: Site,
}

#[derive(Debug, Clone)]
pub(crate) enum Cause {
    Unfit(Unfit),
    /// No file of the repository holds the manifest.
    NoHome,
    /// This object is built from the same manifest, and cannot have the wait.
    OtherCopy {
        id: Id,
        cluster: Option<ClusterName>,
    },
    /// The target has no namespace, and Flux would find another object of its name.
    Namesake,
    /// The name of the target depends on this variable. If Flux substitutes in the object that
    /// would name it, that is with the values of another build.
    UnknownVariable {
        name: String,
        is_substituted: bool,
    },
    /// `existing: replace` drops a dependency that the manifest cannot lose.
    DropsForSome,
    /// Each of these two names a folder.
    FeedsFaultyCluster(String),
    FeedsFailedBuild(String),
    /// The folder that is built, and what asks for that.
    UnreadBuild {
        folder: String,
        site: Site,
    },
    /// Why a file or a folder, which may hold another cluster, cannot be read.
    Unreadable(String),
}

impl Unwritten {
    pub(crate) fn new(
        cluster: usize,
        (order, node, object): (&Order<'_>, NodeId, &Object),
        wait: &Wait,
        cause: Cause,
    ) -> Self {
        Self { cluster, wait: WantedWait::of(order, node, wait), cause, site: object.site.clone() }
    }

    /// Other waits, a marked line that stays, or a lock may give the order after all.
    pub(crate) fn is_missed(&self, plan: &Plan<'_>) -> bool {
        let is_accepted = matches!(self.cause, Cause::OtherCopy { .. })
            && plan.order.config.spec.ignore.contains(&Code::SharedFolder);
        let mut open = plan.needs.iter().filter(|need| need.verdict == Verdict::Unordered);
        let is_still_wanted = match &self.wait.reason {
            Reason::Need(own) => open.any(|need| need.requirement.whole() == **own),
            _ => true,
        };
        !is_accepted && is_still_wanted && !plan.order.gives(&self.wait)
    }

    /// Whether an object cannot wait for a member of a wave, because a copy of it cannot.
    pub(crate) fn loses_a_member(&self, plan: &Plan<'_>) -> bool {
        matches!(self.cause, Cause::OtherCopy { .. })
            && self.wait.reason.is_of_the_waves_alone()
            && !plan.order.gives(&self.wait)
    }

    pub(super) fn has_unread_user(&self) -> bool {
        matches!(self.cause, Cause::UnreadBuild { .. } | Cause::Unreadable(_))
    }

    /// As a person would add it.
    fn line(&self) -> String {
        match self.wait.field {
            Field::DependsOn => dependency_for(&self.wait.from, &self.wait.to, None).to_flow(),
            Field::HealthChecks => health_check_for(&self.wait.to).to_flow(),
        }
    }
}

/// Groups them by their cause, and by whether they are for waves or for needs.
pub(super) fn by_cause<'u>(
    all: impl Iterator<Item = &'u Unwritten>,
) -> impl Iterator<Item = Vec<&'u Unwritten>> {
    let mut groups = IndexMap::<_, Vec<_>>::new();
    for own in all {
        groups.entry((words(&own.cause), own.wait.reason.is_inferred())).or_default().push(own);
    }
    groups.into_values()
}

/// With the lines to add by hand. One that an unread build causes is an `unread-cluster`.
pub(super) fn finding(code: Code, waits: &[&Unwritten]) -> Finding {
    let mut lists = IndexMap::<_, Vec<_>>::new();
    for own in waits {
        lists
            .entry((&own.wait.from, own.site.describe(), own.wait.field))
            .or_default()
            .push(own.line());
    }
    let lines = lists.iter().map(|((id, place, field), lines)| {
        let place = place.iter().map(|place| format!(" ({place})")).join("");
        format!(
            "{id}{place} lacks in `{}`: {}",
            field.key().name(),
            lines.iter().unique().join(", ")
        )
    });
    let objects = count(lists.keys().map(|(id, place, _)| (id, place)).unique().count(), "object");
    let (first, (cause, help)) = (waits[0], words(&waits[0].cause));
    let what = if first.wait.reason.is_inferred() { "needs" } else { "waves" };
    let message = format!("cannot write the {what} of {objects}: {cause}{}", listed(lines));
    let code = if first.has_unread_user() { Code::UnreadCluster } else { code };
    let site = if let Cause::UnreadBuild { site, .. } = &first.cause { site } else { &first.site };
    let mut finding = Finding::new(code, message, help).at(site);
    finding.object = Some(first.wait.from.clone());
    let objects = waits.iter().map(|own| &own.wait.from);
    let missing = waits.iter().map(|own| own.wait.as_missing()).collect();
    finding.made_of(objects.clone()).involving(objects).for_want_of(missing)
}

/// A lock is refused while it would lose a wave, or reach a build that was not read.
pub(crate) fn refusals_of_a_lock(plans: &[Plan<'_>], unwritten: &[Unwritten]) -> Vec<Finding> {
    let counts = |own: &&Unwritten| {
        let plan = &plans[own.cluster];
        match (&own.cause, &own.wait.reason) {
            // Across clusters, the members that all of them have still take turns.
            (Cause::OtherCopy { cluster, .. }, Reason::MaxParallel) => {
                cluster.as_ref() == plan.order.cluster.name() && own.is_missed(plan)
            }
            (Cause::OtherCopy { .. }, reason) if !reason.is_of_the_waves_alone() => false,
            _ => own.has_unread_user() || own.is_missed(plan),
        }
    };
    let finding = |waits: Vec<&Unwritten>| {
        let is_shared = matches!(waits[0].cause, Cause::OtherCopy { .. });
        let finding =
            finding(if is_shared { Code::SharedFolder } else { Code::CannotLock }, &waits);
        finding.in_cluster(plans[waits[0].cluster].order.cluster.name())
    };
    by_cause(unwritten.iter().filter(counts)).map(finding).collect()
}

/// The cause, and the way out.
fn words(cause: &Cause) -> (String, String) {
    let (cause, help) = match cause {
        Cause::Unfit(Unfit::Editor(error)) => {
            (&*error.message, &*format!("add the lines by hand, or {}", error.help))
        }
        Cause::Unfit(Unfit::Signed) => {
            ("SOPS has signed the file", "add the lines with `sops edit`")
        }
        Cause::Unfit(Unfit::Generated) => (
            "the file says DO NOT EDIT",
            "add the lines by a patch, or where the file is generated",
        ),
        Cause::Unfit(Unfit::InSubmodule) => {
            ("the file lies in another repository", "add the lines there")
        }
        Cause::Unfit(Unfit::Merged) => {
            ("an ArtifactGenerator merges the file with others", "add the lines by hand")
        }
        Cause::Unfit(Unfit::Undone) => {
            ("a patch would undo or alter the edit", "add the lines to that patch")
        }
        Cause::Unfit(Unfit::SideEffect) => (
            "the edit would break a build, or change something else in it",
            "look for a replacement, a patch or a generator that reads the file",
        ),
        Cause::NoHome => {
            ("no file of this repository is known to hold the manifest", "add the lines by a patch")
        }
        Cause::OtherCopy { id, cluster } => (
            &*format!(
                "the manifest is also used by {id}{}, which cannot have the same lines",
                cluster.iter().map(|name| format!(" in {name}")).join("")
            ),
            "give each cluster an overlay of its own, and add the lines there by a patch; or make the target non-blocking",
        ),
        Cause::Namesake => (
            "the target has no namespace, and Flux would find another object of its name",
            "give the target a namespace",
        ),
        Cause::UnknownVariable { name, is_substituted } => (
            &*format!(
                "the name of the target depends on the value of {name}, and {}",
                if *is_substituted {
                    "it lies in another build"
                } else {
                    "substitution is disabled for what would name it"
                }
            ),
            &*format!("give the value with --var {name}=VALUE, or under `vars` in `spec.clusters`"),
        ),
        Cause::DropsForSome => (
            "`existing: replace` drops a dependency that comes from a patch, or that another build keeps",
            "set `existing: keep`",
        ),
        Cause::FeedsFaultyCluster(folder) => (
            &*format!("the manifest is also used by {}, which has an error", path::show(folder)),
            "correct that error, and run the command again",
        ),
        Cause::FeedsFailedBuild(folder) => (
            &*format!("the file is also used by {}, which was not built", path::show(folder)),
            "`syncwaves check` says why; correct that, and run the command again",
        ),
        Cause::UnreadBuild { folder, .. } => (
            &*format!("the manifest is also used by {folder}, which was not read"),
            &*format!(
                "{LIST_EVERY_CLUSTER}, or add the lines by a patch; if that build is unused, ignore `unread-cluster`"
            ),
        ),
        Cause::Unreadable(cause) => (
            &*format!("another cluster may build the manifest, since {cause}"),
            "make it readable; if it holds no cluster, ignore `unread-cluster`",
        ),
    };
    (cause.to_owned(), help.to_owned())
}

/// Each on a line of its own, up to a limit.
pub(super) fn listed(mut lines: impl Iterator<Item = String>) -> String {
    let shown = lines.by_ref().take(LINES_SHOWN).map(|line| format!("\n{line}")).join("");
    match lines.count() {
        0 => shown,
        more => format!("{shown}\nand {more} more"),
    }
}
