//! What adopting waves would change.

use itertools::Itertools;

use super::terminal::printable;
use crate::adopt::Adoption;
use crate::model::{Condition, Dependency, Object};
use crate::order::{NodeId, Order, Reason};
use crate::words::count;

/// Above this number of new dependencies, the report says "many".
const MAX_COUNTED: usize = 50;

pub(crate) fn describe(adoption: &Adoption, before: &[&Order<'_>], after: &[&Order<'_>]) -> String {
    let groups = adoption.places.values().into_group_map_by(|place| &place.group);
    let waves = adoption.places.values().map(|place| (&place.group, place.wave)).unique().count();
    let mut out = vec![format!(
        "{} in {} of {}:",
        count(adoption.places.len(), "object"),
        count(waves, "wave"),
        count(groups.len(), "group")
    )];
    for (group, places) in groups.into_iter().sorted_by_key(|(group, _)| *group) {
        let sizes =
            places.iter().counts_by(|place| place.wave).into_iter().sorted().map(|(_, size)| size);
        out.push(format!("  {}: {}", printable(group), sizes.format(" > ")));
    }

    let needless =
        after.iter().flat_map(|order| needless_dependencies(order)).unique().collect_vec();
    list(&mut out, "Hand-written dependencies that the waves make unnecessary", needless);
    let added =
        before.iter().zip(after).flat_map(|(before, after)| added_dependencies(before, after));
    list(&mut out, "Objects that gain dependencies", added.unique().collect());
    let left = adoption.left.iter().map(|(id, reason)| format!("{id}: {reason}"));
    list(&mut out, "Objects that get no wave", left.collect());
    let by_hand = adoption.by_hand.iter().map(|(id, reason)| format!("{id}: {reason}")).collect();
    list(
        &mut out,
        "Objects that no wave can depend on, so hand-written dependencies on them stay",
        by_hand,
    );

    let [old, new] = [before, after].map(Figures::of);
    let added = new.dependencies.saturating_sub(old.dependencies);
    out.push(format!("\nDependencies added, counting indirect ones: {added}"));
    out.push(format!("Objects in the longest chain: {} before, {} after", old.depth, new.depth));
    let (old, new) = (old.most_blocked, new.most_blocked);
    out.push(format!("Most objects that one failure blocks: {old} before, {new} after"));
    out.join("\n")
}

fn list(out: &mut Vec<String>, title: &str, lines: Vec<String>) {
    out.extend((!lines.is_empty()).then(|| format!("\n{title} ({}):", lines.len())));
    out.extend(lines.iter().map(|line| format!("  {}", printable(line))));
}

struct Figures {
    dependencies: usize,
    depth: u64,
    most_blocked: usize,
}

impl Figures {
    fn of(orders: &[&Order<'_>]) -> Self {
        let of =
            |order: &&Order<'_>| order.objects().map(|(node, _)| order.blocks(node)).collect_vec();
        let blocked = orders.iter().flat_map(of);
        let depth = orders.iter().map(|order| order.depth()).max().unwrap_or(0);
        Self {
            dependencies: blocked.clone().sum(),
            depth,
            most_blocked: blocked.max().unwrap_or(0),
        }
    }
}

fn needless_dependencies(order: &Order<'_>) -> Vec<String> {
    let generated = order.dependency_graph(|wait| {
        wait.reason != Reason::HandWritten && wait.condition != Condition::Custom
    });
    let written = order.objects().flat_map(|(node, object)| {
        object.depends_on.iter().map(move |dependency| (node, object, dependency))
    });
    let needless = written.filter(|(node, _, dependency)| {
        dependency.condition() != Condition::Custom
            && order
                .nodes
                .find(&dependency.target)
                .is_some_and(|target| generated.orders(*node, target))
    });
    let site = |dependency: &Dependency| {
        dependency.site.describe().map(|site| format!(" ({site})")).unwrap_or_default()
    };
    needless
        .map(|(_, object, dependency)| {
            format!("{} -> {}{}", object.id, dependency.target.path(), site(dependency))
        })
        .collect()
}

/// An object has the same `NodeId` in both orders.
fn added_dependencies(before: &Order<'_>, after: &Order<'_>) -> Vec<String> {
    let gained = |(node, object): (NodeId, &Object)| {
        let is_new = |to: &NodeId| after.object(*to).is_some() && !before.graph.orders(node, *to);
        let targets = after.dependencies(node).map(|(_, wait)| wait.to).filter(is_new).unique();
        let targets = targets.take(MAX_COUNTED + 1).collect_vec();
        let path = |to: &NodeId| after.id(*to).path();
        let shown = targets.iter().take(3).map(path).join(", ");
        let names = match targets.len() {
            0..=3 => shown,
            4..=MAX_COUNTED => format!("{shown} and {} more", targets.len() - 3),
            _ => format!("{shown} and many more"),
        };
        (!names.is_empty()).then(|| format!("{} -> {names}", object.id))
    };
    after.objects().filter_map(gained).collect()
}
