//! Findings, a plan, or the changes to a plan, as a comment on a pull request.

mod comment;
mod text;

use itertools::Itertools;

use self::comment::Comment;
use self::text::{code, prose};
use super::changes::{Blocker, Change, Subject, Wait};
use super::saved::{Entry, SavedPlan};
use super::{from_work_tree, human, table};
use crate::finding::Finding;
use crate::words::{count, some_of};

const DETAILS_SHOWN: usize = 20;
const BLOCKERS_SHOWN: usize = 10;

/// `root` is the path of the root from the top of the Git work tree.
pub(crate) fn findings(findings: &[Finding], root: &str) -> String {
    let mut comment = Comment::new(&format!("syncwaves check: {}", human::tally(findings)));
    let name_clusters = human::has_several_clusters(findings);
    comment.lines("", findings.iter().map(|one| finding(one, root, name_clusters)));
    comment.finish("finding", "syncwaves check")
}

fn finding(finding: &Finding, root: &str, name_cluster: bool) -> String {
    let severity = if finding.is_error() { "error" } else { "warning" };
    let mut title = format!("- **{severity}** `{}`", finding.code);
    if let Some(file) = finding.site.file() {
        let line = finding.site.line().map(|line| format!(":{line}")).unwrap_or_default();
        title += &format!(" at {}", code(&(from_work_tree(root, file) + &line)));
    }
    if let Some(cluster) = finding.cluster.as_ref().filter(|_| name_cluster) {
        title += &format!(" in the cluster {}", code(cluster));
    }
    let mut lines = vec![title];
    let mut details = finding.message.lines();
    lines.extend(details.by_ref().take(DETAILS_SHOWN).map(prose));
    lines.extend(details.next().map(|_| "...".to_owned()));
    if !finding.help.is_empty() {
        lines.push(format!("*help:* {}", prose(&finding.help)));
    }
    // After a real line break, a message could start a list.
    lines.join("<br>")
}

pub(crate) fn plan(plan: &SavedPlan) -> String {
    let mut comment = Comment::new("syncwaves plan");
    for cluster in &plan.clusters {
        if let Some(name) = &cluster.name {
            comment.paragraph(&format!("#### {}", code(name)));
        }
        let entries =
            plan.objects.iter().filter(|entry| entry.cluster == cluster.name).collect_vec();
        comment.paragraph(&table::summary(cluster, &entries));
        comment.table(
            ["Depth", "Group", "Wave", "Object", "Waits for", "Blocks"],
            entries.into_iter().map(planned),
        );
    }
    comment.finish("object", "syncwaves plan")
}

fn planned(entry: &Entry) -> [String; 6] {
    [
        entry.depth.to_string(),
        code(entry.group.as_deref().unwrap_or_default()),
        table::wave(entry),
        format!("{} {}", entry.kind, code(&entry.id().path())),
        some_of(entry.targets().map(|(id, _)| code(&id.path()))),
        super::table::blocks(entry),
    ]
}

pub(crate) fn changes(changes: &[Change], blockers: &[Blocker]) -> String {
    let mut comment = Comment::new(&match changes.len() {
        0 => "syncwaves plan: the order is unchanged".to_owned(),
        changed => format!("syncwaves plan: the order changes for {}", count(changed, "object")),
    });
    // These are few, and go first so that a long list of changes cannot crowd them out.
    comment.table(
        ["A failure of", "Now blocks", "Up from"],
        blockers.iter().take(BLOCKERS_SHOWN).map(|blocker| {
            [name(&blocker.subject), blocker.after.to_string(), blocker.before.to_string()]
        }),
    );
    if blockers.len() > BLOCKERS_SHOWN {
        let others = count(blockers.len() - BLOCKERS_SHOWN, "other object");
        comment.paragraph(&format!("A failure of {others} also blocks more than before."));
    }
    comment.table(
        ["Object", "Place", "Now waits for", "No longer waits for"],
        changes.iter().map(changed),
    );
    comment.finish("object", "syncwaves plan")
}

fn changed(change: &Change) -> [String; 4] {
    let place = match (&change.was, &change.is) {
        (_, None) => "**removed**".to_owned(),
        (None, Some(is)) => format!("**new**, {}", prose(is)),
        (Some(was), Some(is)) if was == is => prose(is),
        (Some(was), Some(is)) => format!("**moved**: was {}, is {}", prose(was), prose(is)),
    };
    [name(&change.subject), place, waits(&change.now_waits_for), waits(&change.no_longer_waits_for)]
}

fn name(Subject { cluster, id }: &Subject) -> String {
    let cluster = cluster.as_ref().map(|cluster| format!(" in {}", code(cluster)));
    format!("{} {}{}", id.kind, code(&id.path()), cluster.unwrap_or_default())
}

fn waits(waits: &[Wait]) -> String {
    some_of(waits.iter().map(|wait @ Wait { target, ready_expr }| match ready_expr {
        _ if wait.is_install_only() => format!("{} at install only", code(target)),
        Some(expression) => format!("{} until {}", code(target), code(expression)),
        None => code(target),
    }))
}
