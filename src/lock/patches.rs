//! Choosing the patches for one folder.
//!
//! A target matches an object's original or current name and namespace, so it can hit bystanders.
//! The last patch to hit an object decides its list, so patches are chosen from the last to the first.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use krm_fn::Value;

use crate::flux::Id;

/// A `dependsOn` before substitution. `None` is no such key.
pub(super) type List = Option<Value>;

/// An object of one of the folder's builds.
#[derive(Debug)]
pub(super) struct Subject {
    /// Its id as patches see it.
    pub(super) id: Id,
    /// Its list without a lock in this folder.
    pub(super) current: List,
    pub(super) wanted: List,
}

/// Sets one field of objects that share a kind and a namespace.
#[derive(Debug)]
pub(super) struct Patch {
    pub(super) targets: Vec<Id>,
    pub(super) field: String,
    pub(super) value: List,
}

/// For each target, the subjects that it matches.
pub(super) type Hits = BTreeMap<Id, Vec<usize>>;

/// The hits where no object was renamed or moved.
pub(super) fn direct_hits(subjects: &[Subject]) -> Hits {
    subjects
        .iter()
        .enumerate()
        .map(|(index, subject)| (subject.id.clone(), index))
        .into_group_map()
        .into_iter()
        .collect()
}

/// The patches in order, or two subjects that need different lists and that no target tells apart.
pub(super) fn solve(subjects: &[Subject], hits: &Hits) -> Result<Vec<Patch>, (usize, usize)> {
    let mut settled = vec![false; subjects.len()];
    let mut rounds = Vec::new();
    loop {
        let open =
            |hit: &[usize]| hit.iter().copied().filter(|subject| !settled[*subject]).collect_vec();
        let agree = |open: &[usize]| {
            open.iter().map(|subject| &subjects[*subject].wanted).all_equal_value().is_ok()
        };
        let round = hits
            .iter()
            .map(|(target, hit)| (target, open(hit)))
            .filter(|(_, open)| agree(open))
            .collect_vec();
        if round.is_empty() {
            break;
        }
        round.iter().flat_map(|(_, open)| open).for_each(|subject| settled[*subject] = true);
        rounds.push(round);
    }

    let mut lists = subjects.iter().map(|subject| &subject.current).collect_vec();
    let mut patches = Vec::new();
    for round in rounds.into_iter().rev() {
        // Each patch costs kustomize a pass over the build, so a wave shares one.
        let mut shared = IndexMap::<_, Vec<_>>::new();
        for (target, decided) in round {
            let wanted = &subjects[decided[0]].wanted;
            if decided.iter().any(|subject| lists[*subject] != wanted) {
                hits[target].iter().for_each(|subject| lists[*subject] = wanted);
                shared
                    .entry((target.kind, &target.namespace, wanted))
                    .or_default()
                    .push(target.clone());
            }
        }
        patches.extend(shared.into_iter().map(|((.., value), targets)| Patch {
            targets,
            field: "/spec/dependsOn".into(),
            value: value.clone(),
        }));
    }

    let Some(wrong) =
        (0..subjects.len()).find(|subject| *lists[*subject] != subjects[*subject].wanted)
    else {
        return Ok(patches);
    };
    let mut neighbours = hits.values().filter(|hit| hit.contains(&wrong)).flatten().copied();
    Err((
        wrong,
        neighbours.find(|other| subjects[*other].wanted != subjects[wrong].wanted).unwrap_or(wrong),
    ))
}
