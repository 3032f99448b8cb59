//! The plan of each cluster: its order, with all waits that the config asks for, and the verdict on
//! each of its needs.

use crate::config::{Config, CrossKind, Gate, Needs, Route};
use crate::model::Cluster;
use crate::needs::{self, Inventory, Need};
use crate::order::agreement::Agreement;
use crate::order::maker::{PossibleProviders, WaitMaker};
use crate::order::{Order, bridges, upgrades, workers};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) order: Order<'a>,
    pub(crate) needs: Vec<Need<'a>>,
    pub(crate) providers: PossibleProviders,
}

/// Clusters are planned apart, and again until twins have the same waits.
pub(crate) fn plan<'a>(config: &'a Config, clusters: &'a [Cluster]) -> Vec<Plan<'a>> {
    let inventories: Vec<_> = clusters.iter().map(Inventory::of).collect();
    let mut agreement = Agreement::default();
    loop {
        let mut next = agreement.clone();
        let plans = clusters.iter().zip(&inventories).map(|(cluster, inventory)| {
            let mut plan = Plan::of_waves(Order::new(config, cluster), inventory);
            // The other waits go through the Kustomization that applies an object, which a stream lacks.
            if !cluster.is_stream() {
                plan.add_waits(&agreement, &mut next);
            }
            plan
        });
        let plans = plans.collect();
        if next == agreement {
            return plans;
        }
        agreement = next;
    }
}

/// What Flux gets from a repository without locks. Unless `fix` has written to it, the function may
/// yet give it the waves, but no other wait.
pub(crate) fn plan_unwritten<'a>(config: &'a Config, clusters: &'a [Cluster]) -> Vec<Plan<'a>> {
    let without_waits = |(cluster, meant): (&'a Cluster, Plan<'a>)| {
        let order = match config.route {
            Route::Lists if meant.order.made.is_empty() => return meant,
            Route::Lists => Order::new(config, cluster),
            Route::Fix { .. } | Route::AfterFix => Order::as_written(config, cluster),
        };
        let mut plan = Plan::of_waves(order, &Inventory::of(cluster));
        (plan.order.refusals, plan.order.unwritten) = (meant.order.refusals, meant.order.made);
        plan
    };
    clusters.iter().zip(plan(config, clusters)).map(without_waits).collect()
}

/// The manifests as they are, for a question that no need bears on. Needs take most of the time.
pub(crate) fn without_needs<'a>(config: &'a Config, clusters: &'a [Cluster]) -> Vec<Plan<'a>> {
    let plan = |cluster| Plan::of_waves(Order::as_written(config, cluster), &Inventory::default());
    clusters.iter().map(plan).collect()
}

impl<'a> Plan<'a> {
    fn of_waves(order: Order<'a>, inventory: &Inventory<'a>) -> Self {
        let needs = needs::judged(inventory, &order);
        Self { providers: needs::possible_providers(inventory, &needs, &order), order, needs }
    }

    pub(crate) fn maker<'p>(&'p self, agreement: &'p Agreement) -> WaitMaker<'p, 'a> {
        let hazards = needs::hazards(&self.needs, &self.providers, &self.order);
        WaitMaker::new(&self.order, agreement, hazards)
    }

    fn add_waits(&mut self, agreement: &Agreement, next: &mut Agreement) {
        let (spec, mut maker) = (&self.order.config.spec, self.maker(agreement));
        maker.keep_agreement(next);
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
