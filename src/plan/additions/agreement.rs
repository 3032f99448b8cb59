//! One lock serves every cluster that builds a folder, so all of them have to make the same
//! additions to its objects: what one needs the others get too, unless one of them cannot.

use std::collections::{BTreeMap, BTreeSet};

use super::{Adder, Addition, Purpose};
use crate::flux::Id;
use crate::plan::Plan;

#[derive(Default)]
pub(in crate::plan) struct Agreement {
    wanted: BTreeMap<Addition<Id>, Purpose>,
    ruled_out: BTreeSet<Addition<Id>>,
}

/// An addition in terms that hold for every cluster, if it is to an object in a shared folder.
fn shared(plan: &Plan<'_>, Addition { field, from, to }: Addition) -> Option<Addition<Id>> {
    let by_id = || Addition { field, from: plan.id(from).clone(), to: plan.id(to).clone() };
    plan.nodes.is_in_shared_folder(from).then(by_id)
}

impl Agreement {
    /// Takes in what each cluster has added, and says whether they have to be planned again.
    pub(in crate::plan) fn learn_from(&mut self, plans: &[Plan<'_>]) -> bool {
        let known = (self.wanted.len(), self.ruled_out.len());
        for plan in plans {
            self.ruled_out.extend(plan.additions.refused.iter().cloned());
            for (addition, purpose) in &plan.additions.made {
                if let Some(addition) = shared(plan, *addition) {
                    self.wanted.entry(addition).or_insert_with(|| purpose.clone());
                }
            }
        }
        known != (self.wanted.len(), self.ruled_out.len())
    }

    pub(super) fn asks_for(&self, plan: &Plan<'_>, addition: Addition) -> bool {
        shared(plan, addition).is_some_and(|it| self.wanted.contains_key(&it))
    }

    pub(super) fn rules_out(&self, plan: &Plan<'_>, addition: Addition) -> bool {
        shared(plan, addition).is_some_and(|it| self.ruled_out.contains(&it))
    }
}

impl Adder<'_, '_> {
    pub(super) fn add_what_was_agreed(&mut self) {
        let nodes = &self.plan.nodes;
        for (wanted, purpose) in &self.agreement.wanted {
            let from = nodes.find(&wanted.from).filter(|from| nodes.is_in_shared_folder(*from));
            let Some(from) = from else { continue };
            let addition =
                nodes.find(&wanted.to).map(|to| Addition { field: wanted.field, from, to });
            if addition.is_none_or(|addition| self.add(&[addition], purpose).is_err()) {
                self.additions.refused.push(wanted.clone());
            }
        }
    }
}
