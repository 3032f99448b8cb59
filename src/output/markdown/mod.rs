//! Findings, a plan, or the changes to a plan, as a comment on a pull request.

mod comment;
mod runbook;
mod text;

use itertools::Itertools;

use self::comment::Comment;
pub(crate) use self::runbook::runbook;
use self::text::{code, prose};
use super::diff::{BLOCKERS_SHOWN, listed, target_with};
use super::fixing::{self, Provider};
use super::{human, table};
use crate::finding::Finding;
use crate::view::diff::{Blocker, Change, InCluster, WaitKey};
use crate::view::{Handover, ObjectView, PlanView};
use crate::words::{count, some_of};
use crate::workspace::writing::Fixed;
use flux_render::path;

const DETAILS_SHOWN: usize = 20;

/// `root` is the path of the root from the top of the Git work tree.
pub(crate) fn findings(findings: &[Finding], root: &str) -> String {
    let name_clusters = human::has_several_clusters(findings);
    let comment = |message: fn(&Finding) -> String| {
        let mut comment = Comment::new(&format!("syncwaves check: {}", human::tally(findings)));
        comment
            .lines("", findings.iter().map(|one| finding(one, &message(one), root, name_clusters)));
        comment
    };
    // Where a comment cannot hold all, it is better to have the start of each.
    let start = |finding: &Finding| finding.message.lines().take(DETAILS_SHOWN).join("\n");
    let whole = Some(comment(Finding::whole_message)).filter(|whole| !whole.is_full);
    whole.unwrap_or_else(|| comment(start)).finish("finding", "syncwaves check --verbose")
}

fn finding(finding: &Finding, message: &str, root: &str, name_cluster: bool) -> String {
    let severity = if finding.is_error() { "error" } else { "warning" };
    let mut title = format!("- **{severity}** `{}`", finding.code);
    if let Some(file) = finding.site.file() {
        let line = finding.site.line().map(|line| format!(":{line}")).unwrap_or_default();
        title += &format!(" at {}", code(&(path::child(root, file) + &line)));
    }
    if name_cluster && finding.cluster.is_some() {
        let names = finding.clusters().map(|cluster| code(&cluster.to_string()));
        title += &format!(" {} {}", human::in_the_clusters(finding), names.format(", "));
    }
    let mut lines = vec![title];
    lines.extend(message.lines().map(prose));
    if !finding.help.is_empty() {
        lines.push(format!("*help:* {}", prose(&finding.help)));
    }
    // After a real line break, a message could start a list.
    lines.join("<br>")
}

/// The report of `fix`, as the description of a pull request.
pub(crate) fn fixed(fix: &Fixed) -> String {
    let mut comment =
        Comment::new(&format!("syncwaves fix: {}", count(fix.changes.len(), "changed file")));
    let row = |own: Provider<'_>| {
        let [dependents, new, running] =
            [own.dependents, own.blocks.0, own.blocks.1].map(|own| own.to_string());
        [code(&own.id.path()), prose(&some_of(own.purposes)), dependents, new, running]
    };
    let titles = [
        "Provider",
        "Why",
        "New dependents",
        "Its failure blocks, in a new cluster",
        "In a running one",
    ];
    comment.table(titles, fixing::providers(fix).into_iter().map(row));
    let rest = fixing::tallies(fix).chain(fixing::untouched(fix)).chain(fixing::what_is_left(fix));
    comment.lines("", rest.map(|line| format!("- {}", prose(&line))));
    comment.finish("line", "syncwaves fix --check")
}

pub(crate) fn plan(plan: &PlanView) -> String {
    let mut comment = Comment::new("syncwaves plan");
    for cluster in &plan.clusters {
        if let Some(name) = &cluster.name {
            comment.paragraph(&format!("#### {}", code(name)));
        }
        let objects =
            plan.objects.iter().filter(|object| object.cluster == cluster.name).collect_vec();
        comment.paragraph(&table::summary(cluster, &objects));
        table::longest_chain(cluster, code).iter().for_each(|chain| comment.paragraph(chain));
        comment.table(
            ["Depth", "Group", "Wave", "Object", "Waits for", "Blocks"],
            objects.into_iter().map(planned),
        );
    }
    comment.finish("object", "syncwaves plan")
}

fn planned(object: &ObjectView) -> [String; 6] {
    [
        object.depth.to_string(),
        code(object.group.as_deref().unwrap_or_default()),
        table::wave(object),
        format!("{} {}", object.id.kind, code(&object.id.path())),
        some_of(object.targets().map(|(id, _)| code(&id.path()))),
        table::blocks(object),
    ]
}

pub(crate) fn changes(changes: &[Change], blockers: &[Blocker], handovers: &[Handover]) -> String {
    let mut comment = Comment::new(&match changes.len() {
        0 => "syncwaves plan: the order is unchanged".to_owned(),
        changed => format!("syncwaves plan: the order changes for {}", count(changed, "object")),
    });
    comment.table(["Leaves", "For", "Resources"], handovers.iter().map(handed_over));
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

fn handed_over(Handover { from, to, resources }: &Handover) -> [String; 3] {
    let to = to.as_ref().map_or("**pruned**".into(), |owner| code(&owner.path()));
    [name(from), to, listed(resources.iter().map(|resource| code(resource)))]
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

fn name(InCluster { cluster, id }: &InCluster) -> String {
    let cluster = cluster.as_ref().map(|cluster| format!(" in {}", code(cluster)));
    format!("{} {}{}", id.kind, code(&id.path()), cluster.unwrap_or_default())
}

fn waits(waits: &[WaitKey]) -> String {
    some_of(waits.iter().map(|wait| target_with(wait, code, code)))
}
