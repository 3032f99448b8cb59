//! The plan of each cluster: its order, with all waits that the config asks for, and the verdict on
//! each of its needs.

use crate::config::{Config, CrossKind, Gate, Needs};
use crate::model::Cluster;
use crate::needs::{self, Inventory, Need};
use crate::order::agreement::Agreement;
use crate::order::maker::WaitMaker;
use crate::order::{Order, bridges, upgrades};

#[derive(Debug)]
pub(crate) struct Plan<'a> {
    pub(crate) order: Order<'a>,
    pub(crate) needs: Vec<Need<'a>>,
}

/// Clusters are planned apart, and again until twins have the same waits.
pub(crate) fn plan<'a>(config: &'a Config, clusters: &'a [Cluster]) -> Vec<Plan<'a>> {
    let inventories: Vec<_> = clusters.iter().map(Inventory::of).collect();
    let mut agreement = Agreement::default();
    loop {
        let mut next = agreement.clone();
        let each = clusters.iter().zip(&inventories);
        let plans = each.map(|(cluster, inventory)| {
            Plan::new(Order::new(config, cluster), inventory, &agreement, &mut next)
        });
        let plans = plans.collect();
        if next == agreement {
            return plans;
        }
        agreement = next;
    }
}

impl<'a> Plan<'a> {
    fn new(
        mut order: Order<'a>,
        inventory: &Inventory<'a>,
        agreement: &Agreement,
        next: &mut Agreement,
    ) -> Self {
        let spec = &order.config.spec;
        let mut needs = needs::judged(inventory, &order);
        let [bridges, upgrades, provides] = [
            spec.cross_kind == CrossKind::Bridge,
            spec.gate == Gate::Commit,
            spec.needs == Needs::Order,
        ];
        // All three go through the Kustomization that applies an object, which takes a repository.
        if (bridges || upgrades || provides) && !order.cluster.is_stream() {
            let mut maker = WaitMaker::new(&order, agreement, needs::open_waits(&needs, &order));
            maker.keep_agreement(next);
            if bridges {
                bridges::add(&mut maker);
            }
            if upgrades {
                upgrades::add(&mut maker);
            }
            if provides {
                needs::put_providers_first(&needs, &mut maker);
            }
            let waits;
            (waits, order.refusals) = maker.finish(next);
            waits.into_iter().for_each(|(from, wait)| order.add(from, wait));
            needs::judge(&mut needs, &order);
        }
        Self { order, needs }
    }
}
