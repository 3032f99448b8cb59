//! Waves for one connected part of today's dependencies.
//!
//! A member depends, directly or not, on every blocking member of all earlier waves. The aim is few
//! such pairs. Each member starts in the earliest wave that keeps today's order, and moves to
//! another wave that keeps it while that lowers the count. The number of waves never grows.

use itertools::Itertools;

const MAX_PASSES: usize = 8;

/// The wave of each member. `dependencies[n]` lists what member `n` depends on, all numbered below
/// `n`. A member is blocking if anything depends on it.
pub(super) fn waves(dependencies: &[Vec<usize>]) -> Vec<usize> {
    let mut layers = Layers::earliest(dependencies);
    for _ in 0..MAX_PASSES {
        let moved = (0..dependencies.len()).rev().filter(|member| layers.improve(*member)).count();
        if moved == 0 {
            break;
        }
    }
    layers.wave
}

struct Layers<'a> {
    dependencies: &'a [Vec<usize>],
    dependents: Vec<Vec<usize>>,
    wave: Vec<usize>,
    /// For each wave: how many members it has, and how many of them block.
    sizes: Vec<(usize, usize)>,
}

impl<'a> Layers<'a> {
    fn earliest(dependencies: &'a [Vec<usize>]) -> Self {
        let mut layers = Self {
            dependencies,
            dependents: vec![Vec::new(); dependencies.len()],
            wave: Vec::new(),
            sizes: Vec::new(),
        };
        for (member, targets) in dependencies.iter().enumerate() {
            targets.iter().for_each(|target| layers.dependents[*target].push(member));
            layers.wave.push(layers.first_possible(member));
        }
        layers.sizes.resize(layers.wave.iter().max().map_or(0, |last| last + 1), (0, 0));
        for member in 0..dependencies.len() {
            let blocks = layers.blocks(member);
            let size = &mut layers.sizes[layers.wave[member]];
            *size = (size.0 + 1, size.1 + usize::from(blocks));
        }
        layers
    }

    fn blocks(&self, member: usize) -> bool {
        !self.dependents[member].is_empty()
    }

    fn first_possible(&self, member: usize) -> usize {
        self.dependencies[member].iter().map(|target| self.wave[*target] + 1).max().unwrap_or(0)
    }

    /// How many dependencies the waves make, counting indirect ones.
    fn cost(&self) -> usize {
        let blocking_before = self
            .sizes
            .iter()
            .scan(0, |before, (_, blocking)| Some(std::mem::replace(before, *before + blocking)));
        blocking_before.zip(&self.sizes).map(|(before, (members, _))| before * members).sum()
    }

    /// Moves a blocking member to its best wave, and says whether it moved.
    fn improve(&mut self, member: usize) -> bool {
        let limit = |&dependent: &usize| {
            if self.blocks(dependent) { self.wave[dependent] } else { self.sizes.len() - 1 }
        };
        let Some(limit) = self.dependents[member].iter().map(limit).min() else { return false };
        let (current, choices) =
            (self.wave[member], (self.first_possible(member)..limit).collect_vec());
        if choices.len() < 2 {
            return false;
        }
        let cost = |wave: &usize| {
            self.move_with_leaves(member, *wave);
            (self.cost(), *wave != current)
        };
        let best = choices.into_iter().min_by_key(cost).unwrap_or(current);
        self.move_with_leaves(member, best);
        best != current
    }

    /// Its non-blocking dependents move too, each to the earliest wave that it can have.
    fn move_with_leaves(&mut self, member: usize, wave: usize) {
        self.put(member, wave);
        for leaf in self.dependents[member]
            .iter()
            .copied()
            .filter(|dependent| !self.blocks(*dependent))
            .collect_vec()
        {
            self.put(leaf, self.first_possible(leaf));
        }
    }

    fn put(&mut self, member: usize, wave: usize) {
        let (old, blocks) =
            (std::mem::replace(&mut self.wave[member], wave), usize::from(self.blocks(member)));
        self.sizes[old] = (self.sizes[old].0 - 1, self.sizes[old].1 - blocks);
        self.sizes[wave] = (self.sizes[wave].0 + 1, self.sizes[wave].1 + blocks);
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_member_that_only_the_last_wave_needs_goes_late() {
        // 2, 3 and 4 need 0; 5 needs 1 and 2. In wave 0, member 1 would hold up all four.
        assert_eq!(
            super::waves(&[vec![], vec![], vec![0], vec![0], vec![0], vec![1, 2]]),
            [0, 1, 1, 1, 1, 2]
        );
    }
}
