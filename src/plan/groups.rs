//! Which groups come after which.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;

use super::Plan;
use crate::config::{Config, DEFAULT_GROUP, Group};
use crate::finding::{Code, Finding, Site};
use crate::words::did_you_mean;

#[derive(Debug)]
pub(super) struct Groups {
    after: HashMap<String, Vec<String>>,
    /// A group ranks above all that it comes after.
    rank: HashMap<String, usize>,
}

impl Groups {
    pub(super) fn new(config: &Config, findings: &mut Vec<Finding>) -> Self {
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
        let mut rank = HashMap::new();
        for (position, component) in kosaraju_scc(&graph).into_iter().enumerate() {
            let names: Vec<_> = component.iter().map(|node| graph[*node]).sorted().collect();
            if component.len() > 1 || graph.contains_edge(component[0], component[0]) {
                let message = format!(
                    "the config is invalid: `after` goes in a circle through {}",
                    names.iter().join(", ")
                );
                let mut links = config
                    .spec
                    .groups
                    .iter()
                    .filter(|group| group.name == *names[0])
                    .flat_map(Group::after_with_sites);
                let site = links
                    .find(|(after, _)| names.contains(after))
                    .map(|(_, site)| site)
                    .unwrap_or_default();
                findings.push(
                    Finding::new(Code::InvalidConfig, message, "remove one `after`").at(&site),
                );
                names.iter().for_each(|name| drop(after.remove(*name)));
            }
            rank.extend(names.into_iter().map(|name| (name.clone(), position + 1)));
        }
        Self { after, rank }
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

/// Names in `after` that neither the config nor any object gives to a group.
pub(super) fn unknown(config: &Config, plans: &[Plan<'_>]) -> Vec<Finding> {
    let spec = &config.spec;
    if spec.groups.is_empty() {
        return Vec::new();
    }
    let declared = spec
        .groups
        .iter()
        .map(|group| &*group.name)
        .chain(spec.waves.iter().filter_map(|wave| wave.group.as_deref()));
    let used = plans
        .iter()
        .flat_map(|plan| plan.nodes.iter())
        .filter_map(|(_, node)| Some(&*node.place.as_ref()?.group));
    let known: HashSet<_> = declared.chain(used).chain([DEFAULT_GROUP]).collect();
    let unknown = spec
        .groups
        .iter()
        .flat_map(Group::after_with_sites)
        .filter(|(name, _)| !known.contains(name.as_str()));
    let finding = |(name, site): (&String, Site)| {
        let help = format!(
            "{} If it has no members here, declare it under `groups`",
            did_you_mean(name, known.iter().sorted())
        );
        Finding::new(
            Code::InvalidConfig,
            format!("the config is invalid: `after` names the unknown group `{name}`"),
            help,
        )
        .at(&site)
    };
    unknown.unique_by(|(name, _)| *name).take(20).map(finding).collect()
}
