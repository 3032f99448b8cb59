//! Finding the objects that the config names.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::graph::NodeId;
use super::nodes::Nodes;
use crate::config::{Config, Selector};
use crate::model::{Id, Kind};

type Name = (Kind, Arc<str>);

#[derive(Debug)]
pub(crate) struct Members<'a> {
    /// The names that are accounted for.
    pub(crate) found: HashSet<&'a Id>,
    /// The names that fit several objects, each with those.
    pub(crate) ambiguous: Vec<(&'a Selector, Vec<Id>)>,
    /// Most configs name nothing, so it is filled when first asked for.
    by_name: Option<HashMap<Name, Vec<NodeId>>>,
    external: HashMap<Name, Vec<&'a Id>>,
}

fn name_of(id: &Id) -> Name {
    (id.kind, Arc::clone(&id.name))
}

impl<'a> Members<'a> {
    pub(super) fn new(config: &'a Config, nodes: &Nodes<'a>) -> Self {
        let external = config.external(nodes.cluster).map(|id| (name_of(id), id)).into_group_map();
        Self { found: HashSet::new(), ambiguous: Vec::new(), by_name: None, external }
    }

    /// The node of a member or root. One is added for an absent object that is taken to exist.
    pub(super) fn find(&mut self, selector: &'a Selector, nodes: &mut Nodes<'_>) -> Option<NodeId> {
        let id = &selector.id;
        let present = match id.namespace() {
            Some(_) => nodes.find_present(id).into_iter().collect(),
            None => {
                let all = nodes.objects().map(|(node, object)| (name_of(&object.id), node));
                let by_name = self.by_name.get_or_insert_with(|| all.into_group_map());
                by_name.get(&name_of(id)).cloned().unwrap_or_default()
            }
        };
        let fits = |external: &&&Id| external.namespace().is_none() || selector.matches(external);
        let external: Vec<_> =
            self.external.get(&name_of(id)).into_iter().flatten().filter(fits).unique().collect();
        let mut candidates: Vec<_> = present.iter().map(|node| nodes.id(*node).clone()).collect();
        if candidates.is_empty() && id.namespace().is_none() {
            candidates.extend(external.iter().map(|external| (**external).clone()));
        }
        if !present.is_empty() || !external.is_empty() {
            self.found.insert(id);
        }
        if candidates.len() > 1 {
            self.ambiguous.push((selector, candidates));
            return None;
        }
        let assumed = nodes.cluster.is_stream() || selector.from_env || !external.is_empty();
        if present.is_empty() && !assumed {
            return None;
        }
        let node = nodes.name(candidates.pop().unwrap_or_else(|| id.clone()));
        nodes[node].assumed |= assumed;
        Some(node)
    }
}
