//! `missing-dependency` and `wrong-kind`: hand-written entries that name nothing.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::config::Config;
use crate::finding::{Code, Finding, Severity};
use crate::flux::{Extent, Id};
use crate::plan::{NodeId, Plan};
use crate::words::some_of;

pub(super) fn missing(config: &Config, plan: &Plan<'_>) -> Vec<Finding> {
    let external: HashSet<_> = config.external(plan.cluster).collect();
    let is_absent = |node: NodeId| plan.object(node).is_none() && !plan.nodes[node].assumed;
    let entries = plan.all_edges().filter(|(_, _, edge)| is_absent(edge.to));
    let entries = entries
        .filter_map(|(_, object, edge)| Some((edge.to, (object, edge.written_entry(object)?))));
    let by_target = entries.into_group_map();
    if by_target.is_empty() {
        return Vec::new();
    }
    let namesakes: HashMap<_, _> =
        plan.objects().map(|(_, object)| ((object.id.kind, &object.id.name), &object.id)).collect();
    let unresolved =
        plan.objects().map(|(_, object)| &object.id).filter(|id| id.is_unresolved()).collect_vec();

    let mut findings = Vec::new();
    for (node, entries) in by_target.into_iter().sorted_by_key(|(node, _)| *node) {
        let (target, (object, entry)) = (plan.id(node), entries[0]);
        if external.contains(target) || external.contains(&target.in_namespace("")) {
            continue;
        }
        let other_kind = Id { kind: target.kind.other(), ..target.clone() };
        let is_other_kind = plan.nodes.find_present(&other_kind).is_some();
        let could_be = |id: &&Id| {
            id.kind == target.kind
                && could_become(&id.name, &target.name)
                && could_become(&id.namespace, &target.namespace)
        };
        let is_variable = target.is_unresolved() || unresolved.iter().any(could_be);
        let (extent, is_whole) = (plan.cluster.extent, plan.cluster.is_read_whole());

        let (code, fault, help) = if is_variable {
            (
                Code::MissingDependency,
                "cannot be found while a variable has no value".into(),
                "give its value with --var KEY=VALUE".into(),
            )
        } else if is_other_kind {
            let help = "Flux depends only on its own kind: name one of those, or use waves with `crossKind: bridge`";
            (Code::WrongKind, format!("exists only as a {}", other_kind.kind), help.into())
        } else {
            let fault = if is_whole { "does not exist" } else { "is not in what was read" };
            let help = match namesakes.get(&(target.kind, &target.name)) {
                Some(namesake) => format!("did you mean {}? An entry for another namespace needs `namespace`", namesake.path()),
                None => "correct or remove the entry, or list the target under `external`: Flux waits for it for ever".into(),
            };
            (Code::MissingDependency, fault.to_owned(), help)
        };
        let is_certain = !is_variable && (is_whole || extent == Extent::Stream && is_other_kind);
        let others =
            entries.iter().map(|(object, _)| object.id.path()).dedup().skip(1).collect_vec();
        let others = if others.is_empty() {
            String::new()
        } else {
            format!("\nalso named by {}", some_of(others))
        };
        let unread = match &plan.cluster.unread_resource_sets[..] {
            [] => String::new(),
            sets => format!(
                "\nit may come from a ResourceSet that could not be read: {}",
                some_of(sets)
            ),
        };
        let message =
            format!("{} depends on {}, which {fault}{others}{unread}", object.id, target.path());
        let severity = if is_certain { Severity::Error } else { Severity::Warning };
        findings.push(
            Finding::new(code, message, help)
                .severity(severity)
                .on(object)
                .at(&entry.site)
                .preexisting(true),
        );
    }
    findings
}

/// Whether some values for the variables in `template` would give `text`.
fn could_become(template: &str, text: &str) -> bool {
    match (template.split_once("${"), template.rsplit_once('}')) {
        (Some((head, _)), Some((_, tail))) => text.starts_with(head) && text.ends_with(tail),
        _ => template == text,
    }
}
