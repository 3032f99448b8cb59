//! Edges that exist, and still do not give the order that they seem to.

use std::collections::BTreeMap;

use itertools::Itertools;

use crate::finding::{Code, Finding};
use crate::flux::{Kind, Object, Readiness};
use crate::graph::PerNode;
use crate::plan::{NodeId, Plan, Reason};
use crate::words::{count, duration, some_of};

pub(super) fn never_applied(plan: &Plan<'_>) -> Vec<Finding> {
    if !plan.objects().any(|(_, object)| object.suspended) {
        return Vec::new();
    }
    let generated = plan.all_edges().filter(|(_, _, edge)| edge.written.is_none());
    let held = generated
        .filter_map(|(node, _, edge)| Some((plan.suspended_above(edge.to, node)?, edge.to)))
        .into_group_map();
    let finding = |(parent, targets): (NodeId, Vec<NodeId>)| {
        let targets = targets
            .into_iter()
            .sorted()
            .dedup()
            .map(|target| plan.id(target).clone())
            .collect_vec();
        let message = format!(
            "a wave would wait for {}, which the suspended {} never applies",
            some_of(&targets),
            plan.id(parent)
        );
        let help = "make what it holds non-blocking, take that out of the waves, or resume the Kustomization";
        Some(
            Finding::new(Code::NeverApplied, message, help)
                .on(plan.object(parent)?)
                .awaiting(targets),
        )
    };
    held.into_iter().sorted().filter_map(finding).collect()
}

pub(super) fn cross_source(plan: &Plan<'_>) -> Vec<Finding> {
    let generated = plan.all_edges().filter(|(_, object, edge)| {
        object.id.kind == Kind::Kustomization && edge.reason != Reason::HandWritten
    });
    let mut first_of_pair = BTreeMap::new();
    for (_, object, edge) in generated {
        let Some(target) = plan.object(edge.to) else { continue };
        if let (Some(own), Some(other)) = (&object.source, &target.source)
            && own != other
        {
            first_of_pair.entry((own.min(other), own.max(other))).or_insert((object, target));
        }
    }
    // Many sources would give a warning for each pair of them, for one cause.
    let Some(((one, other), (object, target))) = first_of_pair.first_key_value() else {
        return Vec::new();
    };
    let more = match first_of_pair.len() - 1 {
        0 => String::new(),
        more => format!(", and so on for {} of sources", count(more, "more pair")),
    };
    let message = format!(
        "waves span several sources, so they order the first install but not each commit\n{} waits for {} across {one} and {other}{more}",
        object.id,
        target.id.path(),
    );
    vec![
        Finding::new(
            Code::CrossSource,
            message,
            "use one source for them, or ignore `cross-source` if the install order is enough",
        )
        .on(*object),
    ]
}

/// `suspended` and `not-awaited`: one warning for each dependency, however many wait for it.
pub(super) fn weak_dependencies(plan: &Plan<'_>) -> Vec<Finding> {
    let releases = plan.objects().filter(|(_, object)| object.id.kind == Kind::HelmRelease);
    let releases_of = releases
        .flat_map(|(node, _)| {
            plan.nodes.appliers(node).into_iter().map(move |parent| (parent, node))
        })
        .into_group_map();
    let is_early = |node: NodeId| {
        plan.object(node).is_some_and(|object| object.readiness == Readiness::Applied)
            && (plan.id(node).kind == Kind::HelmRelease || releases_of.contains_key(&node))
    };
    let is_weak: PerNode<_> = plan
        .nodes
        .all()
        .map(|node| is_early(node) || plan.object(node).is_some_and(|object| object.suspended))
        .collect();
    let edges = plan.all_edges().filter(|(_, _, edge)| is_weak[edge.to]);
    let dependents = edges.map(|(node, _, edge)| (edge.to, (node, edge.reason))).into_group_map();

    let mut findings = Vec::new();
    for (node, dependents) in dependents.into_iter().sorted_by_key(|(node, _)| *node) {
        let Some(object) = plan.object(node) else { continue };
        let preexisting = dependents.iter().all(|(_, reason)| *reason == Reason::HandWritten);
        let dependents =
            dependents.into_iter().map(|(dependent, _)| dependent).dedup().collect_vec();
        let names = |nodes: &[NodeId]| some_of(nodes.iter().map(|node| plan.id(*node).path()));
        if object.suspended {
            let blocked = count(plan.model.blocks(node), "object");
            let message = format!(
                "{} is suspended, and can block {blocked}\nneeded by {}",
                object.id,
                names(&dependents)
            );
            let help = "resume it or stop depending on it: one that is created suspended never turns Ready";
            findings.push(
                Finding::new(Code::Suspended, message, help).on(object).preexisting(preexisting),
            );
        }
        // A parent cannot wait for a child that depends on it.
        let outsiders = dependents
            .into_iter()
            .filter(|dependent| !plan.ancestors(*dependent).contains(&node))
            .collect_vec();
        if is_early(node) && !outsiders.is_empty() {
            let (workloads, help) = match releases_of.get(&node) {
                Some(releases) => (
                    format!("its releases are ({})", names(releases)),
                    "set `wait: true` on it, or list them in `healthChecks`",
                ),
                None => (
                    "its workloads are".to_owned(),
                    "remove `disableWait` from `install` and `upgrade`",
                ),
            };
            let message = format!(
                "{} turns Ready before {workloads}\nneeded by {}",
                object.id,
                names(&outsiders)
            );
            findings.push(
                Finding::new(Code::NotAwaited, message, help).on(object).preexisting(preexisting),
            );
        }
    }
    findings
}

pub(super) fn short_timeouts(plan: &Plan<'_>) -> Vec<Finding> {
    let delays =
        plan.model.chains(|node| plan.cluster.controllers.poll_seconds(plan.id(node).kind));
    let has_new_edges = plan.all_edges().any(|(_, _, edge)| edge.written.is_none());
    let finding = |(node, object): (NodeId, &Object)| {
        let (Readiness::Children { timeout } | Readiness::Checks { timeout, .. }) =
            object.readiness
        else {
            return None;
        };
        let delay =
            delays[node].ready.checked_sub(delays[node].start).filter(|delay| *delay > timeout)?;
        let message = format!(
            "{} times out after {}, but polling alone can delay what it waits for by {}",
            object.id,
            duration(timeout),
            duration(delay),
        );
        let help = "raise its `timeout`, or lower `--requeue-dependency` on the controllers";
        Some(Finding::new(Code::ShortTimeout, message, help).on(object).preexisting(!has_new_edges))
    };
    plan.objects().filter_map(finding).collect()
}
