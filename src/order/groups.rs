//! Which groups come after which.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use crate::config::Config;

#[derive(Debug)]
pub(crate) struct Groups {
    after: HashMap<String, Vec<String>>,
    /// A group ranks above all that it comes after.
    rank: HashMap<String, usize>,
    /// The groups whose `after` goes in a loop, and is left out. Each loop is sorted by name.
    pub(crate) loops: Vec<Vec<String>>,
}

impl Groups {
    pub(crate) fn new(config: &Config) -> Self {
        let pairs = || {
            config
                .spec
                .groups
                .iter()
                .flat_map(|group| group.after.iter().map(move |after| (&group.name, after)))
        };
        let mut graph = DiGraph::<&String, ()>::new();
        let mut index = HashMap::new();
        for (later, earlier) in pairs() {
            let [later, earlier] = [later, earlier]
                .map(|name| *index.entry(name).or_insert_with(|| graph.add_node(name)));
            graph.add_edge(later, earlier, ());
        }
        let mut after =
            pairs().map(|(later, earlier)| (later.clone(), earlier.clone())).into_group_map();
        let (mut rank, mut loops) = (HashMap::new(), Vec::new());
        for (position, component) in kosaraju_scc(&graph).into_iter().enumerate() {
            let names: Vec<_> = component.iter().map(|node| graph[*node]).sorted().collect();
            if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
                loops.push(names.iter().copied().cloned().collect());
                names.iter().for_each(|name| drop(after.remove(*name)));
            }
            rank.extend(names.into_iter().map(|name| (name.clone(), position + 1)));
        }
        Self { after, rank, loops }
    }

    pub(super) fn rank(&self, group: &str) -> usize {
        self.rank.get(group).copied().unwrap_or(0)
    }

    /// The `after` relation, less the steps that lead to no group with members, and with a group
    /// that only passes on to one other replaced by that. A long chain then costs no long walks.
    pub(super) fn among(&self, has_members: impl Fn(&str) -> bool) -> After {
        let mut short = HashMap::<String, Vec<String>>::new();
        for (group, after) in self.after.iter().sorted_by_key(|(group, _)| self.rank(group)) {
            let step = |earlier: &String| match short.get(earlier).map_or(&[][..], Vec::as_slice) {
                [] if !has_members(earlier) => None,
                [only] if !has_members(earlier) => Some(only.clone()),
                _ => Some(earlier.clone()),
            };
            let steps = after.iter().filter_map(step).collect();
            short.insert(group.clone(), steps);
        }
        After(short)
    }
}

/// For each group, those that it comes right after.
#[derive(Debug, Default)]
pub(super) struct After(HashMap<String, Vec<String>>);

impl After {
    /// The groups that `group` comes after, each once. It goes on past those that `passes` lets it.
    pub(super) fn walk_back<'a>(
        &'a self,
        group: &str,
        mut passes: impl FnMut(&str) -> bool,
    ) -> impl Iterator<Item = &'a str> {
        let after = |group: &str| self.0.get(group).into_iter().flatten();
        let (mut pending, mut seen) = (after(group).collect_vec(), HashSet::new());
        std::iter::from_fn(move || {
            let earlier = std::iter::from_fn(|| pending.pop()).find(|next| seen.insert(*next))?;
            if passes(earlier) {
                pending.extend(after(earlier));
            }
            Some(earlier.as_str())
        })
    }
}
