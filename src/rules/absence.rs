//! Why a name finds nothing, and how sure that is.

use std::collections::{HashMap, HashSet};

use super::prelude::*;
use crate::model::Dependency;

/// A name that hand-written entries use and that finds nothing, with all of those entries.
pub(super) struct DeadEnd<'a> {
    pub(super) absence: Absence<'a>,
    message: String,
    severity: Severity,
    entries: Vec<(&'a Object, &'a Dependency)>,
}

pub(super) fn dead_ends<'a>(order: &'a Order<'a>) -> Vec<DeadEnd<'a>> {
    let is_absent = |node: NodeId| order.object(node).is_none() && !order.nodes[node].assumed;
    if !order.nodes.all().any(is_absent) {
        return Vec::new();
    }
    let search = NameSearch::new(order);
    let dead_end = |(node, entries): (NodeId, Vec<(&'a Object, &'a Dependency)>)| {
        let (target, seeker) = (order.id(node), &entries[0].0.id);
        let absence = search.absence(seeker, target)?;
        let fault = search.describe(&absence, target);
        let mut message = format!("{seeker} depends on {}, which {fault}", target.path());
        let others = some_of(entries.iter().map(|(object, _)| object.id.path()).dedup().skip(1));
        if !others.is_empty() {
            message += &format!("\nalso named by {others}");
        }
        message += &search.doubt(target.kind);
        Some(DeadEnd {
            severity: search.severity(&absence, target.kind),
            absence,
            message,
            entries,
        })
    };
    let entries = order.all_entries().filter(|(_, _, wait)| is_absent(wait.to));
    let written = entries
        .filter_map(|(_, object, wait)| Some((wait.to, (object, wait.written_entry(object)?))));
    written
        .into_group_map()
        .into_iter()
        .sorted_by_key(|(node, _)| *node)
        .filter_map(dead_end)
        .collect()
}

impl DeadEnd<'_> {
    pub(super) fn finding(self, code: Code, help: impl Into<String>) -> Finding {
        let parts =
            self.entries.iter().map(|(object, entry)| format!("{} {}", object.id, entry.target));
        let (object, entry) = self.entries[0];
        let finding = Finding::new(code, self.message, help).severity(self.severity);
        finding.on(object).at(&entry.site).made_of(parts).preexisting(true)
    }
}

/// The objects of a cluster, arranged to look for what an absent name could mean.
pub(super) struct NameSearch<'a> {
    order: &'a Order<'a>,
    external: HashSet<&'a Id>,
    by_name: HashMap<(Kind, &'a str), &'a Id>,
    by_neighbourhood: HashMap<Neighbourhood, Vec<&'a Id>>,
    unresolved: Vec<&'a Id>,
}

/// What a slip of the finger leaves alone: the kind, the namespace and the digits of the name.
type Neighbourhood = (Kind, String, String);

pub(super) enum Absence<'a> {
    /// It may well be there once a variable has its value.
    Variable,
    /// Only the other kind has that name.
    OtherKind,
    /// This object, in the same namespace, is one slip away.
    Misspelt(&'a Id),
    /// This object has that name in another namespace.
    Elsewhere(&'a Id),
    Unknown,
}

impl<'a> NameSearch<'a> {
    pub(super) fn new(order: &'a Order<'a>) -> Self {
        let ids = || order.objects().map(|(_, object)| &object.id);
        Self {
            order,
            external: order.config.external(order.cluster).collect(),
            by_name: ids().map(|id| ((id.kind, &*id.name), id)).collect(),
            by_neighbourhood: ids().into_group_map_by(|id| neighbourhood(id)),
            unresolved: ids().filter(|id| id.is_unresolved()).collect(),
        }
    }

    /// Why `seeker` does not find `target`. None if that exists, or is taken to.
    pub(super) fn absence(&self, seeker: &Id, target: &Id) -> Option<Absence<'a>> {
        let nodes = &self.order.nodes;
        let exists = |id: &Id| {
            let node = nodes.find(id).map(|node| &nodes[node]);
            self.external.contains(id)
                || node.is_some_and(|node| node.assumed || !node.manifests.is_empty())
        };
        if exists(target) || exists(&target.in_namespace("")) {
            return None;
        }
        let could_be = |id: &&Id| {
            id.kind == target.kind
                && could_become(&id.name, &target.name)
                && could_become(&id.namespace, &target.namespace)
        };
        if target.is_unresolved() || self.unresolved.iter().any(could_be) {
            return Some(Absence::Variable);
        }
        if nodes.find_present(&Id { kind: target.kind.other(), ..target.clone() }).is_some() {
            return Some(Absence::OtherKind);
        }
        if let Some(namesake) = self.by_name.get(&(target.kind, &*target.name)) {
            return Some(Absence::Elsewhere(namesake));
        }
        let mut neighbours =
            self.by_neighbourhood.get(&neighbourhood(target)).into_iter().flatten();
        let meant = neighbours.find(|id| **id != seeker && is_slip(&target.name, &id.name));
        Some(meant.map_or(Absence::Unknown, |meant| Absence::Misspelt(meant)))
    }

    /// An error where the object cannot well lie in what was not read.
    pub(super) fn severity(&self, absence: &Absence<'_>, kind: Kind) -> Severity {
        let cluster = self.order.cluster;
        let is_certain = match absence {
            Absence::Variable => false,
            Absence::OtherKind => self.templates(kind).is_empty(),
            Absence::Misspelt(_) => !cluster.is_stream() && self.templates(kind).is_empty(),
            Absence::Elsewhere(_) | Absence::Unknown => cluster.shows_every(kind),
        };
        if is_certain { Severity::Error } else { Severity::Warning }
    }

    /// The words that follow "which".
    pub(super) fn describe(&self, absence: &Absence<'_>, target: &Id) -> String {
        match absence {
            Absence::Variable => "cannot be found while a variable has no value".into(),
            Absence::OtherKind => format!("exists only as a {}", target.kind.other()),
            _ if self.order.cluster.shows_every(target.kind) => "does not exist".into(),
            _ => "is not in what was read".into(),
        }
    }

    /// A last line for the message, where a ResourceSet may make what is absent.
    pub(super) fn doubt(&self, kind: Kind) -> String {
        match some_of(self.templates(kind)) {
            none if none.is_empty() => none,
            sets => format!("\nit may come from a ResourceSet that could not be read: {sets}"),
        }
    }

    /// The ResourceSets that may make objects of `kind` under any name, and so under a like one.
    fn templates(&self, kind: Kind) -> Vec<&'a String> {
        let gaps = self.order.cluster.gaps().iter().filter(|gap| gap.may_hide(kind));
        let sets = gaps.filter_map(|gap| match &gap.unread {
            Unread::Template { resource_set, has_names: false, .. } => Some(resource_set),
            _ => None,
        });
        sets.unique().collect()
    }
}

fn neighbourhood(id: &Id) -> Neighbourhood {
    (id.kind, id.namespace.to_string(), id.name.chars().filter(char::is_ascii_digit).collect())
}

/// Whether one name is a misspelling of the other. Short words tell siblings apart: `db-eu`, `db-us`.
fn is_slip(written: &str, known: &str) -> bool {
    if written.len().abs_diff(known.len()) > 1 {
        return false;
    }
    let letters = |name: &'_ str| name.replace('-', "");
    if written.matches('-').count() != known.matches('-').count() {
        return letters(written) == letters(known);
    }
    let differing = written.split('-').zip(known.split('-')).filter(|(one, other)| one != other);
    differing.exactly_one().is_ok_and(|(one, other)| {
        one.len().max(other.len()) >= 5 && strsim::osa_distance(one, other) == 1
    })
}

/// Whether some values for the variables in `template` would give `text`.
fn could_become(template: &str, text: &str) -> bool {
    match (template.split_once("${"), template.rsplit_once('}')) {
        (Some((head, _)), Some((_, tail))) => text.starts_with(head) && text.ends_with(tail),
        _ => template == text,
    }
}

#[cfg(test)]
mod tests {
    use super::is_slip;

    #[test]
    fn a_slip_is_not_a_sibling() {
        for written in ["cert-manger", "cert-mnaager", "certmanager", "cert-managers"] {
            assert!(is_slip(written, "cert-manager"), "{written}");
        }
        for (written, known) in [("db-a", "db-b"), ("api", "app"), ("shop-east", "shop-west")] {
            assert!(!is_slip(written, known), "{written}");
        }
    }
}
