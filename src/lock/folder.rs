//! One build folder: the lists that its objects should have, and the patches that give them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use flux_render::{Build, BuildId, path};
use itertools::Itertools;
use krm_fn::Value;

use super::harm;
use super::patches::{self, FieldChange, Hits, Inseparable, PROBE, Patch, Patched};
use super::spelling::{Member, Members};
use crate::error::{Error, Result};
use crate::model::{Key, Resource};
use crate::rules::cannot_lock::cannot_lock;

pub(super) type Outputs = HashMap<BuildId, Vec<Arc<Resource>>>;

pub(super) struct Folder<'a> {
    pub(super) path: &'a str,
    pub(super) builds: Vec<&'a Build>,
    /// The objects of all its builds, in order.
    members: Vec<Member<'a>>,
    /// For each of [`Key::ALL`], one for each member.
    changes: [Vec<FieldChange>; 4],
    hits: Hits,
}

impl<'a> Folder<'a> {
    /// `inherited` holds the outputs of builds that a lock in one of their bases has changed.
    pub(super) fn new(
        path: &'a str,
        builds: Vec<&'a Build>,
        all: &Members<'a>,
        inherited: &Outputs,
    ) -> Self {
        let (mut members, mut changes) = (Vec::new(), <[Vec<_>; 4]>::default());
        for &build in &builds {
            let changed = inherited.get(&build.id).into_iter().flatten();
            let changed: HashMap<_, _> =
                changed.map(|resource| (&resource.raw_id, &**resource)).collect();
            for member in all.of(build) {
                let current = changed.get(&member.resource.raw_id).unwrap_or(&member.resource);
                for (key, changes) in Key::ALL.into_iter().zip(&mut changes) {
                    changes.push(member.change(key, current));
                }
                members.push(member);
            }
        }
        let [depends_on, ..] = &mut changes;
        let hits = patches::direct_hits(depends_on.iter().map(|subject| &subject.id));
        for copies in hits.values() {
            agree_on_a_spelling(depends_on, &members, copies);
        }
        let mut folder = Self { path, builds, members, changes, hits };
        folder.share_targets_among_tenants();
        folder
    }

    /// Every build runs every patch. So where builds put one manifest into a namespace each, the
    /// copies that need the same have one target, which names no namespace.
    fn share_targets_among_tenants(&mut self) {
        let id = |place: &usize| self.members[*place].object.raw_id();
        let by_name = (0..self.members.len()).into_group_map_by(|place| id(place).in_namespace(""));
        for (any_namespace, copies) in by_name {
            let wanted = |place: &usize| self.changes.each_ref().map(|field| &field[*place].wanted);
            let alike = copies.iter().copied().into_group_map_by(wanted).into_values();
            let most =
                alike.max_by_key(|alike| (alike.len(), Reverse(alike[0]))).unwrap_or_default();
            let is_one_in_each =
                copies.iter().map(|copy| self.members[*copy].build.id).all_unique();
            if is_one_in_each && !most.iter().map(id).all_equal() {
                let is_served =
                    |hit: &Vec<usize>| hit.iter().all(|place| most.binary_search(place).is_ok());
                for target in most.iter().map(id) {
                    if self.hits.get(target).is_some_and(is_served) {
                        self.hits.remove(target);
                    }
                }
                self.hits.insert(any_namespace, copies);
            }
        }
    }

    pub(super) fn patches(&self) -> Result<Vec<Patch>> {
        let mut patches = Vec::new();
        for (key, subjects) in Key::ALL.into_iter().zip(&self.changes) {
            let solved = patches::solve(Patched::Field(key), subjects, &self.hits);
            patches.extend(solved.map_err(|pair| self.inseparable(subjects, pair))?);
        }
        let mut hit =
            patches.iter().flat_map(|patch| &patch.targets).flat_map(|target| &self.hits[target]);
        match hit.find_map(|member| harm::to(&self.members[*member])) {
            Some(harm) => Err(harm.into()),
            None => Ok(patches),
        }
    }

    fn inseparable(&self, subjects: &[FieldChange], Inseparable(one, other): Inseparable) -> Error {
        let describe = |place: usize| {
            let Member { build, object, .. } = self.members[place];
            let owner = build.owner().iter().map(|owner| format!(" by {owner}")).join("");
            let list = subjects[place].wanted.as_ref().map_or("no list".into(), Value::to_flow);
            let cluster = path::show(&build.bootstrap);
            format!("{}, built{owner} for {cluster}, needs {list}", object.id)
        };
        let message = format!(
            "objects from {} need different lists, and a patch cannot tell them apart\n{}\n{}",
            path::show(self.path),
            describe(one),
            describe(other),
        );
        let help = "give each build an overlay folder of its own and each object a name of its own, or give them the same wave and dependencies";
        cannot_lock(message, help).on(self.members[one].object).into()
    }

    /// Patches that make each object show which targets match it.
    pub(super) fn probes(&self) -> Vec<Patch> {
        let probe = |(number, target)| Patch {
            targets: vec![target],
            field: Patched::Probe(number),
            value: Some(Value::List(Vec::new())),
            notes: Vec::new(),
            round: 0,
        };
        self.hits.keys().cloned().enumerate().map(probe).collect()
    }

    /// `outputs` are its builds under its probes.
    pub(super) fn learn_hits(&mut self, outputs: &Outputs) {
        let targets = self.hits.keys().cloned().collect_vec();
        self.hits.values_mut().for_each(Vec::clear);
        let probed = self
            .builds
            .iter()
            .flat_map(|build| &outputs[&build.id])
            .filter(|resource| resource.id.is_some());
        for (place, resource) in probed.enumerate().take(self.members.len()) {
            let marks = resource.raw_text().lines().filter_map(|line| line.strip_prefix(PROBE));
            let numbers = marks.filter_map(|mark| mark.split_once(':')?.0.parse::<usize>().ok());
            for target in numbers.filter_map(|number| targets.get(number)) {
                self.hits.entry(target.clone()).or_default().push(place);
            }
        }
    }
}

/// Builds can spell one list in different ways, and a patch has room for one spelling.
fn agree_on_a_spelling(subjects: &mut [FieldChange], members: &[Member<'_>], copies: &[usize]) {
    let changes = copies.iter().any(|copy| subjects[*copy].wanted != subjects[*copy].current);
    if !changes || copies.iter().map(|copy| &subjects[*copy].wanted).all_equal() {
        return;
    }
    let mut resolved = copies.iter().map(|copy| members[*copy].resolved_dependencies());
    if let Ok(list) = resolved.all_equal_value() {
        copies.iter().for_each(|copy| subjects[*copy].wanted = Some(list.clone()));
    }
}
