//! All that a rule can go by.

use flux_render::{ClusterName, Rendering};

use crate::config::Config;
use crate::finding::{Finding, Hold, MissingWait};
use crate::model::{Id, Object, UnreadPart};
use crate::order::{Order, Reason, WantedWait};
use crate::plan::Plan;

#[derive(Clone, Copy)]
pub(crate) struct Evidence<'a> {
    pub(crate) config: &'a Config,
    /// In the order of the rendering's clusters.
    pub(crate) plans: &'a [Plan<'a>],
    /// A stream has none.
    pub(crate) rendering: Option<&'a Rendering>,
    /// The waits that waves and needs call for, by cluster. It is set when `plans` are what Flux gets.
    pub(crate) wanted: &'a [(ClusterName, Vec<WantedWait>)],
}

impl<'a> Evidence<'a> {
    pub(crate) fn new(
        config: &'a Config,
        plans: &'a [Plan<'a>],
        rendering: Option<&'a Rendering>,
    ) -> Self {
        Self { config, plans, rendering, wanted: &[] }
    }

    /// The wanted waits that an order lacks, among those that have such a reason.
    pub(super) fn missing(
        self,
        order: &Order<'_>,
        counts: impl Fn(&Reason) -> bool,
    ) -> Vec<MissingWait> {
        let missing = self.wanted_in(order).filter(|own| counts(&own.reason) && !order.gives(own));
        missing.map(WantedWait::as_missing).collect()
    }

    pub(super) fn wanted_in(self, order: &Order<'_>) -> impl Iterator<Item = &'a WantedWait> {
        let own = self.wanted.iter().filter(|(cluster, _)| Some(cluster) == order.cluster.name());
        own.flat_map(|(_, all)| all)
    }

    pub(super) fn orders(self) -> impl Iterator<Item = &'a Order<'a>> + Clone {
        self.plans.iter().map(|plan| &plan.order)
    }

    pub(super) fn objects(self) -> impl Iterator<Item = &'a Object> + Clone {
        self.orders().flat_map(|order| &order.cluster.objects)
    }

    /// Runs a rule on each cluster.
    pub(super) fn each_plan<F>(self, rule: impl Fn(&'a Plan<'a>) -> F) -> Vec<Finding>
    where
        F: IntoIterator<Item = Finding>,
    {
        let of = |plan: &'a Plan<'a>| {
            rule(plan).into_iter().map(|mut finding| {
                finding.held_objects = finding
                    .holds
                    .iter()
                    .map(|own| objects_behind(own, &plan.order))
                    .max()
                    .unwrap_or(0);
                finding.in_cluster(plan.order.cluster.name())
            })
        };
        self.plans.iter().flat_map(of).collect()
    }

    pub(super) fn each<F>(self, rule: impl Fn(&'a Order<'a>) -> F) -> Vec<Finding>
    where
        F: IntoIterator<Item = Finding>,
    {
        self.each_plan(|plan| rule(&plan.order))
    }

    pub(super) fn applier_of(self, part: &UnreadPart, order: &'a Order<'a>) -> Option<&'a Object> {
        self.object_behind(part.applier.as_ref()?, order)
    }

    /// What applies a part of `order`. With a `kubeConfig` it lives in another cluster.
    pub(super) fn object_behind(self, id: &Id, order: &'a Order<'a>) -> Option<&'a Object> {
        let bootstrap = |order: &'a Order<'a>| order.cluster.name().map(|name| &name.bootstrap);
        let related = self.orders().filter(|other| bootstrap(other) == bootstrap(order));
        [order].into_iter().chain(related).find_map(|home| home.object(home.nodes.find(id)?))
    }
}

fn objects_behind(hold: &Hold, order: &Order<'_>) -> usize {
    let behind = match hold {
        Hold::Start(id) => order.nodes.find(id).map(|node| order.graph.blocked_by_no_start(node)),
        Hold::Ready(id) => order.nodes.find(id).map(|node| order.graph.blocks(node)),
        Hold::Everything => Some(order.nodes.len()),
    };
    behind.unwrap_or(0) + 1
}
