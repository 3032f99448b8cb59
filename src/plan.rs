//! The plan of each cluster: its order, and the verdict on each of its needs.

use std::ops::Deref;
use std::sync::Arc;

use rayon::prelude::*;
use self_cell::self_cell;

use crate::config::{Config, CrossKind, Gate, Needs};
use crate::model::Cluster;
use crate::needs::{self, Inventory, Need};
use crate::order::agreement::Agreement;
use crate::order::maker::{PossibleProviders, WaitMaker};
use crate::order::{Order, WantedWait, awaiting, bridges, upgrades, workers};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) order: Order<'a>,
    pub(crate) needs: Vec<Need<'a>>,
    pub(crate) providers: PossibleProviders,
}

type Inventories<'a> = Vec<Inventory<'a>>;
type PlanOfEach<'a> = Vec<Plan<'a>>;

self_cell!(
    /// Clusters with what their resources need and provide, which no wait changes. That takes most
    /// of the time of a plan, so all plans of a run share it.
    pub(crate) struct Clusters {
        owner: Vec<Cluster>,
        #[covariant]
        dependent: Inventories,
    }
);

self_cell!(
    /// Plans that own what they were made from.
    pub(crate) struct Plans {
        owner: (Config, Option<Vec<Cluster>>, Arc<Clusters>),
        #[covariant]
        dependent: PlanOfEach,
    }
);

impl Clusters {
    pub(crate) fn of(clusters: Vec<Cluster>) -> Arc<Self> {
        Arc::new(Self::new(clusters, |all| all.par_iter().map(Inventory::of).collect()))
    }

    pub(crate) fn inventories(&self) -> &[Inventory<'_>] {
        self.borrow_dependent()
    }

    /// The order that they have as they stand. Objects have their waves, and no waits for them.
    pub(crate) fn as_written<'a>(&'a self, config: &'a Config) -> Vec<Plan<'a>> {
        let with_inventories = self.par_iter().zip(self.borrow_dependent());
        with_inventories.map(|(own, all)| Plan::new(Order::as_written(config, own), all)).collect()
    }

    /// The same for a question that no need bears on.
    pub(crate) fn without_needs<'a>(&'a self, config: &'a Config) -> Vec<Plan<'a>> {
        self.iter()
            .map(|own| Plan::new(Order::as_written(config, own), &Inventory::default()))
            .collect()
    }

    /// The order that the config asks for. `edited` are these clusters, with other waits or limits.
    pub(crate) fn plan(self: &Arc<Self>, config: &Config, edited: Option<Vec<Cluster>>) -> Plans {
        Plans::new((config.clone(), edited, Arc::clone(self)), |(config, edited, read)| {
            plan_with(config, edited.as_deref().unwrap_or(read), read.borrow_dependent())
        })
    }
}

impl Deref for Clusters {
    type Target = [Cluster];

    fn deref(&self) -> &[Cluster] {
        self.borrow_owner()
    }
}

impl Plans {
    pub(crate) fn config(&self) -> &Config {
        &self.borrow_owner().0
    }

    pub(crate) fn all(&self) -> &[Plan<'_>] {
        self.borrow_dependent()
    }
}

/// The order that the config asks for.
pub(crate) fn plan<'a>(config: &'a Config, clusters: &'a [Cluster]) -> Vec<Plan<'a>> {
    plan_with(config, clusters, &clusters.iter().map(Inventory::of).collect::<Vec<_>>())
}

/// Clusters are planned apart, and again until all copies of a manifest have the same waits. An
/// agreement only grows, by one pair of objects or more, so that comes to an end.
fn plan_with<'a>(
    config: &'a Config,
    clusters: &'a [Cluster],
    inventories: &[Inventory<'a>],
) -> Vec<Plan<'a>> {
    let mut agreement = Agreement::default();
    loop {
        let with_inventories = clusters.par_iter().zip(inventories);
        let mut plans: Vec<_> =
            with_inventories.map(|(own, all)| Plan::new(Order::new(config, own), all)).collect();
        let mut next = agreement.clone();
        // The other waits go through the Kustomization that applies an object, which a stream lacks.
        for plan in plans.iter_mut().filter(|plan| !plan.order.cluster.is_stream()) {
            plan.add_waits(&agreement, &mut next);
        }
        if next == agreement {
            return plans;
        }
        agreement = next;
    }
}

impl<'a> Plan<'a> {
    fn new(order: Order<'a>, inventory: &Inventory<'a>) -> Self {
        let (needs, providers) = needs::needs_of(inventory, &order);
        Self { order, needs, providers }
    }

    pub(crate) fn maker<'p>(&'p self, agreement: &'p Agreement) -> WaitMaker<'p, 'a> {
        let hazards = needs::hazards(&self.needs, &self.providers, &self.order);
        WaitMaker::new(&self.order, agreement, hazards)
    }

    /// See [`Order::merge`].
    pub(crate) fn merge(&mut self, wanted: &[WantedWait]) {
        self.order.merge(wanted);
        if !wanted.is_empty() {
            needs::judge(&mut self.needs, &self.order);
        }
    }

    fn add_waits(&mut self, agreement: &Agreement, next: &mut Agreement) {
        let (spec, mut maker) = (&self.order.config.spec, self.maker(agreement));
        maker.keep_locked();
        maker.keep_agreement(next);
        if self.order.config.needs() == Needs::Order {
            awaiting::add(&mut maker);
        }
        if spec.cross_kind == CrossKind::Bridge {
            bridges::add(&mut maker);
        }
        if spec.gate == Some(Gate::Commit) {
            upgrades::add(&mut maker);
        }
        if self.order.config.needs() == Needs::Order {
            needs::put_providers_first(&self.needs, &mut maker);
        }
        workers::add(&mut maker);

        let (waits, refusals) = maker.finish(next);
        let order = &mut self.order;
        order.refusals = refusals;
        if !waits.is_empty() {
            waits.into_iter().for_each(|(from, wait)| order.add(from, wait));
            let timeout = |node| Some((node, agreement.timeout(order, node, next)?));
            order.timeouts = order.nodes.all().filter_map(timeout).collect();
            needs::judge(&mut self.needs, order);
        }
    }
}
