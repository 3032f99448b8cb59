//! Dependencies that go in a loop. They are searched for by themselves, since a deadlock can hide one.

use super::loops::{self, generated_targets};
use super::prelude::*;
use crate::model::Cluster;
use crate::order::graph::loops::LoopStep;

const REMOVE_ONE: &str = "remove one of these dependencies";

pub(super) fn check(order: &Order<'_>) -> Vec<Finding> {
    let finding = |steps: &Vec<LoopStep>| {
        let help = match generated_targets(steps)[..] {
            [] => REMOVE_ONE,
            _ => {
                "remove a hand-written dependency, or move an object to a wave that agrees with it"
            }
        };
        loops::finding(order, steps, Code::Cycle, help)
    };
    certain(order).iter().map(finding).collect()
}

/// The loops that no hand-written `readyExpr` can break.
pub(super) fn certain(order: &Order<'_>) -> Vec<Vec<LoopStep>> {
    order.cycles(|wait| order.condition(wait) != Condition::Custom)
}

/// The loops that run through several guessed clusters. Those folders may be one cluster, and if they
/// are not, these objects wait for ever all the same.
pub(super) fn between_guesses(evidence: &Evidence<'_>) -> Vec<Finding> {
    let guesses = evidence
        .orders()
        .filter(|order| order.cluster.is_a_guess() && order.cluster.is_bootstrapped());
    if guesses.clone().nth(1).is_none() {
        return Vec::new();
    }
    // Copies that differ belong to different clusters, and could make up a loop that neither has.
    let copies =
        guesses.clone().flat_map(|order| &order.cluster.objects).into_group_map_by(|own| &own.id);
    let agreed = copies.into_values().filter(|all| {
        all.iter().map(|own| own.depends_on.iter().map(|own| &own.target).collect_vec()).all_equal()
    });
    let objects = agreed
        .map(|all| Object { made_by: None, ..all[0].clone() })
        .sorted_by_key(|own| own.id.clone())
        .collect();
    let joined = Cluster { objects, ..Cluster::default() };
    let order = Order::as_written(evidence.config, &joined);
    let is_in_one = |steps: &Vec<LoopStep>| {
        guesses.clone().any(|own| {
            steps.iter().all(|step| own.nodes.find_present(order.id(step.from)).is_some())
        })
    };
    let loops = certain(&order).into_iter().filter(|steps| !is_in_one(steps));
    loops.map(|steps| loops::finding(&order, &steps, Code::Cycle, REMOVE_ONE)).collect()
}
