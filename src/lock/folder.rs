//! One build folder: the lists that its objects should have, and the patches that give them.

use std::collections::HashMap;

use itertools::Itertools;
use krm_fn::Value;

use super::lists::{Speller, resolved_list};
use super::patches::{self, Field, Hits, Inseparable, PROBE, Patch, Subject};
use super::proof::{self, Mismatch};
use super::{Locker, cannot_lock};
use crate::error::{Error, Result};
use crate::flux::ManifestId;
use crate::plan::{NodeId, Plan};
use crate::repo::{Build, BuildId, Manifest, Output, path};

pub(super) type Outputs = HashMap<BuildId, Output>;

pub(super) struct Folder<'a> {
    pub(super) path: &'a str,
    pub(super) builds: Vec<&'a Build>,
    /// The objects of all its builds, in order.
    members: Vec<Member<'a>>,
    /// One for each member, like `health_checks`.
    depends_on: Vec<Subject>,
    health_checks: Vec<Subject>,
    hits: Hits,
}

#[derive(Clone, Copy)]
pub(super) struct Member<'a> {
    pub(super) build: &'a Build,
    pub(super) plan: &'a Plan<'a>,
    pub(super) id: ManifestId,
    pub(super) manifest: &'a Manifest,
}

impl Member<'_> {
    pub(super) fn node(&self) -> NodeId {
        self.plan.node_of(self.id)
    }
}

impl<'a> Folder<'a> {
    /// `inherited` holds the outputs of builds that a lock in one of their bases has changed.
    pub(super) fn new(
        locker: &Locker<'a>,
        path: &'a str,
        builds: Vec<&'a Build>,
        inherited: &Outputs,
    ) -> Result<Self> {
        let (mut members, mut depends_on, mut health_checks) = (Vec::new(), Vec::new(), Vec::new());
        for &build in &builds {
            let plan = build.cluster.of(locker.plans);
            let speller = Speller::new(plan, build, build.cluster.of(&locker.guessed));
            let changed = inherited.get(&build.id).into_iter().flat_map(|it| &it.manifests);
            let changed: HashMap<_, _> = changed.map(|it| (&it.raw_id, &**it)).collect();
            for (id, manifest) in build.manifests() {
                let current = changed.get(&manifest.raw_id).unwrap_or(&manifest);
                let member = Member { build, plan, id, manifest };
                depends_on.push(speller.depends_on(&member, current)?);
                health_checks.push(speller.health_checks(&member, current)?);
                members.push(member);
            }
        }
        let hits = patches::direct_hits(depends_on.iter().map(|subject| &subject.id));
        for copies in hits.values() {
            agree_on_a_spelling(&mut depends_on, &members, copies);
        }
        Ok(Self { path, builds, members, depends_on, health_checks, hits })
    }

    pub(super) fn patches(&self) -> Result<Vec<Patch>> {
        let mut patches = Vec::new();
        for (field, subjects) in
            [(Field::DependsOn, &self.depends_on), (Field::HealthChecks, &self.health_checks)]
        {
            let solved = patches::solve(field, subjects, &self.hits);
            patches.extend(solved.map_err(|pair| self.inseparable(subjects, pair))?);
        }
        let mut hit = patches.iter().flat_map(|it| &it.targets).flat_map(|it| &self.hits[it]);
        match hit.find_map(|member| proof::unseen_harm(self.members[*member].manifest)) {
            Some(harm) => Err(harm.into()),
            None => Ok(patches),
        }
    }

    fn inseparable(&self, subjects: &[Subject], Inseparable(one, other): Inseparable) -> Error {
        let describe = |place: usize| {
            let Member { build, manifest, .. } = self.members[place];
            let owner = build.job.owner.iter().map(|owner| format!(" by {owner}")).join("");
            let list = subjects[place].wanted.as_ref().map_or("no list".into(), Value::to_flow);
            let cluster = path::show(&build.entry);
            format!("{}, built{owner} for {cluster}, needs {list}", manifest.object.id)
        };
        let message = format!(
            "objects from {} need different lists, and a patch cannot tell them apart\n{}\n{}",
            path::show(self.path),
            describe(one),
            describe(other),
        );
        let help = "give each build an overlay folder of its own and each object a name of its own, or give them the same wave and entries";
        cannot_lock(message, help).on(&self.members[one].manifest.object).into()
    }

    /// Checks the outputs of its builds under a lock.
    pub(super) fn prove(&self, outputs: &Outputs) -> Result<(), Box<Mismatch>> {
        let mut rebuilt = Vec::new();
        for build in &self.builds {
            rebuilt.extend(proof::same_objects(build, &outputs[&build.id])?);
        }
        for (place, (member, after)) in self.members.iter().zip(rebuilt).enumerate() {
            proof::as_planned(member, &self.depends_on[place], &self.health_checks[place], after)?;
        }
        Ok(())
    }

    /// Patches that make each object show which targets match it.
    pub(super) fn probes(&self) -> Vec<Patch> {
        let probe = |(number, target)| Patch {
            targets: vec![target],
            field: Field::Probe(number),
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
        let probed = self.builds.iter().flat_map(|build| &outputs[&build.id].manifests);
        for (place, manifest) in probed.enumerate().take(self.members.len()) {
            let marks = manifest.resource.raw_text.lines().filter_map(|it| it.strip_prefix(PROBE));
            let numbers = marks.filter_map(|mark| mark.split_once(':')?.0.parse::<usize>().ok());
            for target in numbers.filter_map(|number| targets.get(number)) {
                self.hits.entry(target.clone()).or_default().push(place);
            }
        }
    }
}

/// Builds can spell one list in different ways, and a patch has room for one spelling.
fn agree_on_a_spelling(subjects: &mut [Subject], members: &[Member<'_>], copies: &[usize]) {
    let changes = copies.iter().any(|copy| subjects[*copy].wanted != subjects[*copy].current);
    if !changes || copies.iter().map(|copy| &subjects[*copy].wanted).all_equal() {
        return;
    }
    let mut resolved =
        copies.iter().map(|copy| resolved_list(members[*copy].plan, members[*copy].id));
    if let Ok(list) = resolved.all_equal_value() {
        copies.iter().for_each(|copy| subjects[*copy].wanted = Some(list.clone()));
    }
}
