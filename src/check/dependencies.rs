//! `missing-dependency` and `wrong-kind`: hand-written entries that name nothing.

use std::cell::LazyCell;

use itertools::Itertools;

use super::absent::{Absence, Search};
use crate::config::Config;
use crate::finding::{Code, Finding};
use crate::plan::{NodeId, Plan};
use crate::words::some_of;

pub(super) fn missing(config: &Config, plan: &Plan<'_>) -> Vec<Finding> {
    let is_absent = |node: NodeId| plan.object(node).is_none() && !plan.nodes[node].assumed;
    let by_target = plan
        .all_edges()
        .filter(|(_, _, edge)| is_absent(edge.to))
        .filter_map(|(_, object, edge)| Some((edge.to, (object, edge.written_entry(object)?))))
        .into_group_map();

    let search = LazyCell::new(|| Search::new(config, plan));
    let mut findings = Vec::new();
    for (node, entries) in by_target.into_iter().sorted_by_key(|(node, _)| *node) {
        let (target, (object, entry)) = (plan.id(node), entries[0]);
        let Some(absence) = search.absence(&object.id, target) else { continue };
        let fault = search.describe(&absence, target);
        let mut message = format!("{} depends on {}, which {fault}", object.id, target.path());
        let others = some_of(entries.iter().map(|(object, _)| object.id.path()).dedup().skip(1));
        if !others.is_empty() {
            message += &format!("\nalso named by {others}");
        }
        message += &search.unread_resource_sets();
        let code = match absence {
            Absence::OtherKind => Code::WrongKind,
            _ => Code::MissingDependency,
        };
        let finding =
            Finding::new(code, message, help(&absence)).severity(search.severity(&absence));
        let parts = entries.iter().map(|(object, _)| format!("{} {target}", object.id));
        findings.push(finding.on(object).at(&entry.site).made_of(parts).preexisting(true));
    }
    findings
}

fn help(absence: &Absence<'_>) -> String {
    match absence {
        Absence::Variable => "give its value with --var KEY=VALUE".into(),
        Absence::OtherKind => "Flux depends only on its own kind: name one of those, or use waves with `crossKind: bridge`".into(),
        Absence::Misspelt(meant) => format!("did you mean {}? If not, list the target under `external`", meant.path()),
        Absence::Elsewhere(namesake) => format!("did you mean {}? An entry for another namespace needs `namespace`", namesake.path()),
        Absence::Unknown => "correct or remove the entry, or list the target under `external`: Flux waits for it for ever".into(),
    }
}
