//! Finding the objects that the config names.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{NodeId, Nodes};
use crate::config::{Config, Selector};
use crate::finding::{Code, Finding, Severity};
use crate::flux::{Cluster, Extent, Id, Kind};
use crate::words::some_of;

pub(super) struct Members<'a> {
    extent: Extent,
    by_name: HashMap<(Kind, Arc<str>), Vec<NodeId>>,
    external: HashMap<(Kind, Arc<str>), Vec<&'a Id>>,
}

fn name_of(id: &Id) -> (Kind, Arc<str>) {
    (id.kind, Arc::clone(&id.name))
}

impl<'a> Members<'a> {
    pub(super) fn new(config: &'a Config, nodes: &Nodes<'a>) -> Self {
        let by_name = nodes.all().map(|node| (name_of(nodes.id(node)), node)).into_group_map();
        let external = config.external(nodes.cluster).map(|id| (name_of(id), id)).into_group_map();
        Self { extent: nodes.cluster.extent, by_name, external }
    }

    /// The node of a member or root. One is added for an absent object that is taken to exist.
    /// `found` gains the selectors that are accounted for.
    pub(super) fn find(
        &self,
        selector: &Selector,
        nodes: &mut Nodes<'_>,
        found: &mut HashSet<Id>,
        findings: &mut Vec<Finding>,
    ) -> Option<NodeId> {
        let id = &selector.id;
        let present = match id.namespace() {
            Some(_) => nodes.find_present(id).into_iter().collect(),
            None => self.by_name.get(&name_of(id)).cloned().unwrap_or_default(),
        };
        let fits = |external: &&&Id| external.namespace().is_none() || selector.matches(external);
        let external: Vec<_> =
            self.external.get(&name_of(id)).into_iter().flatten().filter(fits).unique().collect();
        let mut candidates: Vec<_> = present.iter().map(|node| nodes.id(*node).clone()).collect();
        if candidates.is_empty() && id.namespace().is_none() {
            candidates.extend(external.iter().map(|external| (**external).clone()));
        }
        if !present.is_empty() || !external.is_empty() {
            found.insert(id.clone());
        }
        if candidates.len() > 1 {
            let message = format!(
                "`{}` could be any of {}",
                selector.text,
                some_of(candidates.iter().map(Id::path))
            );
            let help = format!(
                "add the namespace, as in `{}`",
                Selector::from(&candidates[candidates.len() - 1]).text
            );
            findings.push(Finding::new(Code::AmbiguousMember, message, help).at(&selector.site));
            return None;
        }
        let assumed = self.extent == Extent::Stream || selector.from_env || !external.is_empty();
        if present.is_empty() && !assumed {
            return None;
        }
        let node = nodes.name(candidates.pop().unwrap_or_else(|| id.clone()));
        nodes[node].assumed |= assumed;
        Some(node)
    }
}

/// The members and roots that no cluster has.
pub(super) fn found_nowhere(
    config: &Config,
    clusters: &[Cluster],
    found: &HashSet<Id>,
) -> Vec<Finding> {
    let members =
        config.spec.waves.iter().flat_map(|wave| wave.members.iter().chain(&wave.non_blocking));
    let absent: Vec<_> = config
        .spec
        .roots
        .iter()
        .chain(members)
        .filter(|selector| !found.contains(&selector.id))
        .collect();
    if absent.is_empty() {
        return Vec::new();
    }
    let objects = clusters.iter().flat_map(|cluster| &cluster.objects);
    let namesakes: HashMap<_, _> = objects.map(|object| (&object.id.name, &object.id)).collect();
    let is_stream = clusters.iter().all(|cluster| cluster.extent == Extent::Stream);
    let finding = |selector: &Selector| {
        let id = &selector.id;
        let (severity, message) = match is_stream || selector.from_env {
            true => (
                Severity::Warning,
                format!("{id} is not among the manifests, and is taken to exist elsewhere"),
            ),
            false => (Severity::Error, format!("{id} is in none of the clusters")),
        };
        let help = match namesakes.get(&id.name) {
            Some(namesake) => format!(
                "did you mean `{}`? If not, list it under `external`",
                Selector::from(*namesake).text
            ),
            None => "check the name; if it lives elsewhere, list it under `external`".to_owned(),
        };
        let mut finding =
            Finding::new(Code::UnknownMember, message, help).severity(severity).at(&selector.site);
        finding.object = Some(id.clone());
        finding
    };
    absent.into_iter().unique_by(|selector| &selector.id).map(finding).collect()
}
