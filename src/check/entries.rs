//! What the waves do to the lists: entries that go, entries that may miss, lists that grow long.

use std::cell::LazyCell;
use std::collections::BTreeMap;

use itertools::Itertools;

use crate::finding::{Code, Finding};
use crate::flux::Condition;
use crate::plan::{Node, NodeId, Place, Plan, Reason};
use crate::words::{count, some_of};

const WIDE: usize = 100;

/// The hand-written entries that go, and whose order the waves do not imply.
pub(crate) fn dropped(plan: &Plan<'_>) -> Vec<Finding> {
    // Someone else's `readyExpr` replaces the test for Ready, so an order does not carry through its entry.
    let order = LazyCell::new(|| plan.dependency_model(|edge| edge.condition != Condition::Custom));
    let mut findings = Vec::new();
    for (node, _) in plan.objects() {
        for &manifest in &plan.nodes[node].manifests {
            let object = &plan.cluster[manifest];
            for (entry, target) in plan.dropped(manifest) {
                // What an absent member depends on is written elsewhere, by the same waves.
                let through_absent = || {
                    plan.list(manifest).iter().any(|edge| plan.object(edge.to).is_none())
                        && plan.earlier(node, object.id.kind).contains(&target)
                };
                let (lost, remedy) = match entry.condition() {
                    Condition::Custom => {
                        (", and its `readyExpr` is lost", "put the target in the wave right before")
                    }
                    _ if order.orders(node, target) || through_absent() => continue,
                    _ => ("", "put the target in an earlier wave"),
                };
                let message =
                    format!("{} no longer waits for {}{lost}", object.id, entry.target.path());
                let help = format!("{remedy}, set `existing: keep`, or remove the entry");
                findings.push(
                    Finding::new(Code::DroppedDependency, message, help).on(object).at(&entry.site),
                );
            }
        }
    }
    findings
}

pub(super) fn duplicates(plan: &Plan<'_>) -> Vec<Finding> {
    let repeated = plan.nodes.iter().filter(|(_, node)| node.manifests.len() > 1);
    let finding = |(id, node): (_, &Node)| {
        let copies = node.manifests.iter().map(|&manifest| &plan.cluster[manifest]).collect_vec();
        let places = copies.iter().take(10).filter_map(|manifest| {
            let parent = manifest
                .parent
                .as_ref()
                .map(|parent| format!(", applied by {parent}"))
                .unwrap_or_default();
            Some(format!("\n{}{parent}", manifest.site.describe()?))
        });
        let message = format!("{id} is defined {} times{}", copies.len(), places.format(""));
        let help = "keep one: copies that differ overwrite each other in the cluster";
        Finding::new(Code::DuplicateObject, message, help).on(copies[1]).preexisting(true)
    };
    repeated.map(finding).collect()
}

pub(super) fn unknown_namespaces(plan: &Plan<'_>) -> Vec<Finding> {
    let mut others = BTreeMap::new();
    for (node, _, edge) in
        plan.all_edges().filter(|(_, _, edge)| edge.reason != Reason::HandWritten)
    {
        match (plan.id(node).namespace(), plan.id(edge.to).namespace()) {
            (None, Some(_)) => others.entry(node).or_insert(edge.to),
            (Some(_), None) => others.entry(edge.to).or_insert(node),
            _ => continue,
        };
    }
    let finding = |(bare, other)| {
        let object = plan.object(bare)?;
        let message = format!(
            "{} has no namespace, but is ordered against {}, so the entry may miss",
            object.id,
            plan.id(other).path()
        );
        let help = "set its namespace, or run syncwaves after the overlay that does";
        Some(Finding::new(Code::UnknownNamespace, message, help).on(object))
    };
    others.into_iter().filter_map(finding).collect()
}

pub(super) fn wide_waves(plan: &Plan<'_>) -> Vec<Finding> {
    let length = |node: NodeId| plan.list(plan.nodes[node].manifests[0]).len();
    let wide = plan.objects().filter(|(node, _)| length(*node) > WIDE);
    let placed =
        wide.filter_map(|(node, object)| Some((node, object, plan.nodes[node].place.as_ref()?)));
    let finding = |(node, object, place): (NodeId, _, &Place)| {
        let message = format!(
            "each member of wave {} in group `{}` gets {} entries",
            place.wave,
            place.group,
            length(node)
        );
        let help = "each entry is one request on every reconcile: split the wave before into groups, or make members non-blocking";
        Finding::new(Code::WideWave, message, help).on(object)
    };
    placed
        .unique_by(|(_, object, place)| (object.id.kind, &place.group, place.wave))
        .map(finding)
        .collect()
}

pub(super) fn lost_to_shared_folders(plan: &Plan<'_>) -> Vec<Finding> {
    let pairs = plan.objects().flat_map(|(node, _)| {
        plan.out_of_sight(node).into_iter().map(move |member| (member, node))
    });
    let lost = pairs.filter(|(member, node)| !plan.model.orders(*node, *member)).into_group_map();
    let finding = |(member, nodes): (NodeId, Vec<NodeId>)| {
        let message = format!(
            "{} cannot wait for {}, which another cluster that shares the folder lacks\n{}",
            count(nodes.len(), "object"),
            plan.id(member),
            some_of(nodes.iter().map(|node| plan.id(*node).path())),
        );
        let help = "give each cluster an overlay of its own to build, make the member non-blocking, or ignore `shared-folder`";
        Some(
            Finding::new(Code::SharedFolder, message, help)
                .on(plan.object(member)?)
                .awaiting([plan.id(member).clone()]),
        )
    };
    lost.into_iter().sorted().filter_map(finding).collect()
}
