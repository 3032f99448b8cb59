//! The unordered needs that no retry meets, since they wait for each other.

use std::collections::HashMap;

use itertools::Itertools;

use super::need::{Need, Provider};
use super::stage::Stage;
use crate::order::Event;
use crate::order::graph::Graph;

/// Their positions in order, among the needs that `count`.
pub(super) fn in_a_loop(
    needs: &[Need<'_>],
    graph: &Graph,
    counts: impl Fn(&Need<'_>) -> bool,
) -> Vec<usize> {
    let mut open =
        needs.iter().positions(|need| counts(need) && need.choice().is_some()).collect_vec();
    while !open.is_empty() {
        let choices = open.iter().filter_map(|at| needs[*at].choice()).collect_vec();
        let looping = open.iter().zip(graph.loops_through(&choices));
        let looping = looping.filter_map(|(at, is_in)| is_in.then_some(*at)).collect_vec();

        let mut answers = HashMap::new();
        let mut comes_early = |provider: &Provider<'_>| match (provider.event, provider.stage) {
            (Some(event @ Event::Start(_)), stage) if stage < Stage::Rest => {
                *answers.entry((event, stage)).or_insert_with(|| {
                    is_reached(event, stage, open.iter().map(|at| &needs[*at]), graph)
                })
            }
            _ => false,
        };
        let met = looping.iter().filter(|at| needs[**at].providers.iter().any(&mut comes_early));
        let met = met.collect_vec();
        if met.is_empty() {
            return looping;
        }
        open.retain(|at| !met.contains(&at));
    }
    Vec::new()
}

/// Whether a Kustomization gets through one stage of its build. What later stages lack is no obstacle.
fn is_reached<'n>(
    start: Event,
    stage: Stage,
    open: impl Iterator<Item = &'n Need<'n>>,
    graph: &Graph,
) -> bool {
    let counts = |need: &&Need<'_>| need.blocked != Some(start) || need.candidates.stage <= stage;
    let choices = open.filter(counts).filter_map(Need::choice).collect_vec();
    graph.schedule(&choices).step_of(start).is_some()
}
