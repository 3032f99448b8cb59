//! Which needs a dependency meets.

use std::collections::HashMap;

use itertools::Itertools;

use super::need::Need;
use crate::model::Requirement;
use crate::order::{Event, NodeId, Order};

/// The needs of a cluster that a dependency could bear on.
pub(crate) struct NeedsMet<'p, 'a> {
    order: &'p Order<'a>,
    /// For each object, its own and those of all that it applies.
    below: HashMap<NodeId, Vec<&'p Need<'a>>>,
    /// Each event that waits, with one that it needs and does not get through its parents anyway.
    pairs: Vec<(Event, Event)>,
}

impl<'p, 'a> NeedsMet<'p, 'a> {
    pub(crate) fn among(needs: &'p [Need<'a>], order: &'p Order<'a>) -> Self {
        let (mut below, mut pairs) = (HashMap::<_, Vec<_>>::new(), Vec::new());
        for (need, blocked) in needs.iter().filter_map(|need| Some((need, need.blocked?))) {
            let line = order.nodes.ancestors(blocked.node()).chain([blocked.node()]).collect_vec();
            line.iter().for_each(|node| below.entry(*node).or_default().push(need));
            let is_apart =
                |event: &Event| !matches!(event, Event::Start(node) if line.contains(node));
            pairs.extend(need.all_events().filter(is_apart).map(|provider| (blocked, provider)));
        }
        Self { order, below, pairs: pairs.into_iter().sorted().dedup().collect() }
    }

    /// The needs of an object, and of all that it applies.
    pub(crate) fn at_or_below(&self, node: NodeId) -> impl Iterator<Item = &'p Need<'a>> {
        self.below.get(&node).into_iter().flatten().copied()
    }

    /// What `from` needs of `to` or of what that applies, or failing that of what `to` waits for.
    pub(crate) fn by(&self, from: NodeId, to: NodeId) -> Vec<Requirement> {
        let nodes = &self.order.nodes;
        let those = |provides: &dyn Fn(Event) -> bool| {
            let met = self.at_or_below(from).filter(|need| need.all_events().any(provides));
            met.map(|need| need.requirement.whole()).sorted().dedup().collect_vec()
        };
        let is_in = |top, node| nodes.ancestors(node).chain([node]).contains(&top);
        match those(&|event| {
            is_in(to, event.node()) && !is_in(from, event.node()) && !is_in(event.node(), from)
        }) {
            none if none.is_empty() => those(&|event| self.leads_to(from, to, event)),
            direct => direct,
        }
    }

    /// Whether anything that waits for `from` gets a provider through its dependency on `to`.
    pub(crate) fn is_relied_on(&self, from: NodeId, to: NodeId) -> bool {
        self.pairs.iter().any(|&(blocked, provider)| {
            self.leads_to(from, to, provider) && self.order.graph.waits(blocked, Event::Start(from))
        })
    }

    fn leads_to(&self, from: NodeId, to: NodeId, provider: Event) -> bool {
        let Order { graph, nodes, .. } = self.order;
        graph.waits(Event::Ready(to), provider)
            && nodes[from].parent.is_none_or(|parent| !graph.waits(Event::Start(parent), provider))
    }
}
