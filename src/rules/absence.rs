//! Why a name finds nothing, and how sure that is.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::prelude::*;
use crate::model::{Dependency, could_become};

/// Why a name finds nothing.
pub(super) struct Miss<'a> {
    pub(super) absence: Absence<'a>,
    /// The words that follow "which".
    pub(super) cause: String,
    /// A last line for the message, where a ResourceSet may make what is absent.
    pub(super) doubt: String,
    /// An error, unless the object is likely to be in an unread part.
    pub(super) severity: Severity,
}

/// A finding for each hand-written dependency on an absent object, if `help` gives advice for it.
pub(super) fn dead_ends(
    order: &Order<'_>,
    code: Code,
    help: impl Fn(Absence<'_>) -> Option<String>,
) -> Vec<Finding> {
    let mut by_target = BTreeMap::<_, Vec<_>>::new();
    for (manifest, object) in
        order.cluster.manifests().filter(|(_, own)| !own.depends_on.is_empty())
    {
        for wait in order.list(manifest).own().filter(|wait| order.object(wait.to).is_none()) {
            let dependency =
                wait.written_dependency(object).filter(|_| !order.nodes[wait.to].assumed);
            dependency.into_iter().for_each(|dependency| {
                by_target.entry(wait.to).or_default().push((object, dependency))
            });
        }
    }
    let search = LazyCell::new(|| NameSearch::new(order));
    let finding = |(node, mut dependencies): (NodeId, Vec<(&Object, &Dependency)>)| {
        dependencies.sort_by_key(|(object, _)| &object.id);
        let (target, (object, dependency)) = (order.id(node), dependencies[0]);
        let Miss { absence, cause, doubt, severity } = search.miss(&object.id, target)?;
        let mut message = format!("{} depends on {}, which {cause}", object.id, target.path());
        let others =
            some_of(dependencies.iter().map(|(object, _)| object.id.path()).dedup().skip(1));
        if !others.is_empty() {
            message += &format!("\nalso named by {others}");
        }
        let parts = dependencies.iter().map(|(object, _)| format!("{} {target}", object.id));
        let finding = Finding::new(code, message + &doubt, help(absence)?).severity(severity);
        let dependents = dependencies.iter().map(|(object, _)| &object.id);
        let finding = finding.stopping(dependents.clone().cloned().map(Hold::Start));
        Some(finding.on(object).at(&dependency.site).made_of(parts).involving(dependents))
    };
    by_target.into_iter().filter_map(finding).collect()
}

/// The objects of a cluster, arranged to look for what an absent name could mean.
pub(super) struct NameSearch<'a> {
    order: &'a Order<'a>,
    external: HashSet<&'a Id>,
    by_name: HashMap<(Kind, &'a str), &'a Id>,
    by_neighbourhood: HashMap<Neighbourhood, Vec<&'a Id>>,
    unresolved: Vec<&'a Id>,
}

/// What a typing mistake does not change: the kind, the namespace and the digits of the name.
type Neighbourhood = (Kind, String, String);

pub(super) enum Absence<'a> {
    /// It may well be there once a variable has its value.
    Variable,
    /// Only the other kind has that name.
    OtherKind,
    /// This object, in the same namespace, differs by one typing mistake.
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

    fn absence(&self, seeker: &Id, target: &Id) -> Option<Absence<'a>> {
        let nodes = &self.order.nodes;
        let exists = |id: &Id| {
            let node = nodes.find(id).map(|node| &nodes[node]);
            self.external.contains(id)
                || self.order.cluster.may_also_have.contains(id)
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

    /// None if `target` exists, or is taken to.
    pub(super) fn miss(&self, seeker: &Id, target: &Id) -> Option<Miss<'a>> {
        let (cluster, absence) = (self.order.cluster, self.absence(seeker, target)?);
        // A template often makes names that are alike, so a similar name is no sign of a typing mistake.
        let unread_parts = cluster.unread_parts().iter().filter(|part| part.may_hide(target.kind));
        let sets = unread_parts.filter_map(|part| match &part.unread {
            Unread::Template { resource_set, has_names: false, .. } => Some(resource_set),
            _ => None,
        });
        let mut doubt = some_of(sets.unique());
        if !doubt.is_empty() {
            doubt.insert_str(0, "\nit may come from a ResourceSet that could not be read: ");
        }
        let (cause, is_certain) = match absence {
            Absence::Variable => ("cannot be found while a variable has no value", false),
            Absence::OtherKind => {
                (&*format!("exists only as a {}", target.kind.other()), doubt.is_empty())
            }
            _ if cluster.shows_every(target.kind) => ("does not exist", true),
            Absence::Misspelt(_) => (
                "is not among the manifests that were read",
                !cluster.is_stream() && doubt.is_empty(),
            ),
            _ => ("is not among the manifests that were read", false),
        };
        let severity = if is_certain { Severity::Error } else { Severity::Warning };
        Some(Miss { absence, cause: cause.to_owned(), doubt, severity })
    }
}

fn neighbourhood(id: &Id) -> Neighbourhood {
    (id.kind, id.namespace.to_string(), id.name.chars().filter(char::is_ascii_digit).collect())
}

/// Whether one name is a misspelling of the other. Short words tell siblings apart: `db-eu`, `db-us`.
pub(super) fn is_slip(written: &str, known: &str) -> bool {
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
