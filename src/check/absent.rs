//! Why a name finds nothing, and how sure that is.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use crate::config::Config;
use crate::finding::Severity;
use crate::flux::{Extent, Id, Kind};
use crate::plan::Plan;
use crate::words::some_of;

/// The objects of a cluster, arranged to look for what an absent name could mean.
pub(super) struct Search<'a> {
    plan: &'a Plan<'a>,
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

impl<'a> Search<'a> {
    pub(super) fn new(config: &'a Config, plan: &'a Plan<'a>) -> Self {
        let ids = || plan.objects().map(|(_, object)| &object.id);
        Self {
            plan,
            external: config.external(plan.cluster).collect(),
            by_name: ids().map(|id| ((id.kind, &*id.name), id)).collect(),
            by_neighbourhood: ids().into_group_map_by(|id| neighbourhood(id)),
            unresolved: ids().filter(|id| id.is_unresolved()).collect(),
        }
    }

    /// Why `seeker` does not find `target`. None if that exists, or is taken to.
    pub(super) fn absence(&self, seeker: &Id, target: &Id) -> Option<Absence<'a>> {
        let nodes = &self.plan.nodes;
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
    pub(super) fn severity(&self, absence: &Absence<'_>) -> Severity {
        let cluster = self.plan.cluster;
        let is_certain = match (absence, cluster.extent) {
            (Absence::Variable, _) => false,
            (Absence::OtherKind, Extent::Stream) => true,
            (Absence::Misspelt(_), Extent::Partial) => cluster.unread_resource_sets.is_empty(),
            _ => cluster.is_read_whole(),
        };
        if is_certain { Severity::Error } else { Severity::Warning }
    }

    /// The words that follow "which".
    pub(super) fn describe(&self, absence: &Absence<'_>, target: &Id) -> String {
        match absence {
            Absence::Variable => "cannot be found while a variable has no value".into(),
            Absence::OtherKind => format!("exists only as a {}", target.kind.other()),
            _ if self.plan.cluster.is_read_whole() => "does not exist".into(),
            _ => "is not in what was read".into(),
        }
    }

    /// A last line for the message, where a ResourceSet may make what is absent.
    pub(super) fn unread_resource_sets(&self) -> String {
        match &self.plan.cluster.unread_resource_sets[..] {
            [] => String::new(),
            sets => {
                format!(
                    "\nit may come from a ResourceSet that could not be read: {}",
                    some_of(sets)
                )
            }
        }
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
