//! One build folder: the lists that its objects should have, and the files that give them.

use std::collections::HashMap;

use itertools::{Itertools, izip};
use krm_fn::Value;

use super::file::{self, LOCK_NAME};
use super::lists::{list_of, resolved_list, wanted_lists};
use super::patches::{self, Hits, Patch, Subject};
use super::proof::Disproof;
use super::{Locker, cannot_lock, link, proof};
use crate::error::{Error, Result};
use crate::finding::Site;
use crate::flux::ManifestId;
use crate::repo::{Build, Changes, Manifest, Output, Tree, path};

const PROBE: &str = "syncwaves-hit-";

pub(super) struct Folder<'a> {
    pub(super) path: &'a str,
    pub(super) builds: Vec<usize>,
    /// The objects of all its builds, in order.
    subjects: Vec<Subject>,
    manifests: Vec<(&'a Build, &'a Manifest)>,
    hits: Hits,
}

impl<'a> Folder<'a> {
    /// `inherited` holds the outputs of builds that a lock in one of their bases has changed.
    pub(super) fn new(
        locker: &Locker<'a>,
        path: &'a str,
        builds: Vec<usize>,
        inherited: &HashMap<usize, Output>,
    ) -> Result<Self> {
        let (mut subjects, mut manifests, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        for index in &builds {
            let build = &locker.repository.builds[*index];
            let changed: HashMap<_, _> = inherited
                .get(index)
                .iter()
                .flat_map(|output| &output.manifests)
                .map(|manifest| (&manifest.raw_id, manifest))
                .collect();
            let wanted = wanted_lists(&locker.plans[build.cluster], build)?;
            for (copy, manifest, wanted) in
                izip!(build.copies.clone().map(ManifestId), &build.output.manifests, wanted)
            {
                let current = list_of(changed.get(&manifest.raw_id).unwrap_or(&manifest));
                subjects.push(Subject { id: manifest.raw_id.clone(), current, wanted });
                manifests.push((build, manifest));
                copies.push((&locker.plans[build.cluster], copy));
            }
        }
        let hits = patches::direct_hits(&subjects);
        for twins in hits.values() {
            agree_on_a_spelling(&mut subjects, twins, |twin| {
                resolved_list(copies[twin].0, copies[twin].1)
            });
        }
        Ok(Self { path, builds, hits, subjects, manifests })
    }

    /// Checks the outputs of its builds under a lock.
    pub(super) fn prove(
        &self,
        locker: &Locker<'_>,
        outputs: &HashMap<usize, Output>,
    ) -> Result<(), Box<Disproof>> {
        let mut subjects = &self.subjects[..];
        self.builds.iter().try_for_each(|index| {
            let build = &locker.repository.builds[*index];
            let own = subjects.split_off(..build.copies.len()).unwrap_or_default();
            proof::prove(build, &locker.plans[build.cluster], own, &outputs[index])
        })
    }

    pub(super) fn solve(&self) -> Result<Vec<Patch>> {
        let patches = patches::solve(&self.subjects, &self.hits)
            .map_err(|(one, other)| self.inseparable(one, other))?;
        let mut hit =
            patches.iter().flat_map(|patch| &patch.targets).flat_map(|target| &self.hits[target]);
        hit.find_map(|subject| proof::unseen_harm(self.manifests[*subject].1))
            .map_or(Ok(patches), |harm| Err(harm.into()))
    }

    fn inseparable(&self, one: usize, other: usize) -> Error {
        let describe = |subject: usize| {
            let (build, manifest) = self.manifests[subject];
            let owner =
                build.job.owner.as_ref().map(|owner| format!(" by {owner}")).unwrap_or_default();
            let list =
                self.subjects[subject].wanted.as_ref().map_or("no list".into(), Value::to_flow);
            format!(
                "{}, built{owner} for {}, needs {list}",
                manifest.object.id,
                path::show(&build.entry)
            )
        };
        let message = format!(
            "objects from {} need different lists, and a patch cannot tell them apart\n{}\n{}",
            path::show(self.path),
            describe(one),
            describe(other),
        );
        let help = "give each build an overlay folder of its own and each object a name of its own, or give them the same wave and entries";
        cannot_lock(message, help).on(&self.manifests[one].1.object).into()
    }

    /// Patches that make each object show which targets match it.
    pub(super) fn probes(&self) -> Vec<Patch> {
        let probe = |(number, target): (usize, _)| Patch {
            targets: vec![target],
            field: format!("/{PROBE}{number}"),
            value: Some("hit".into()),
        };
        self.hits.keys().cloned().enumerate().map(probe).collect()
    }

    /// `outputs` are this folder's builds under its probes.
    pub(super) fn learn_hits(&mut self, outputs: &[Output]) {
        let targets = self.hits.keys().cloned().collect_vec();
        self.hits.values_mut().for_each(Vec::clear);
        for (subject, manifest) in outputs
            .iter()
            .flat_map(|output| &output.manifests)
            .enumerate()
            .take(self.subjects.len())
        {
            let numbers = manifest.raw_text.lines().filter_map(|line| {
                line.strip_prefix(PROBE)?.split_once(':')?.0.parse::<usize>().ok()
            });
            for target in numbers.filter_map(|number| targets.get(number)) {
                self.hits.entry(target.clone()).or_default().push(subject);
            }
        }
    }

    /// The lock, and the kustomization file that lists it. `tree` has the locks of its bases.
    pub(super) fn files(
        &self,
        locker: &Locker<'_>,
        tree: &Tree,
        patches: &[Patch],
    ) -> Result<Changes> {
        if patches.is_empty() {
            return Ok(Changes::new());
        }
        let lock = path::child(self.path, LOCK_NAME);
        let own = tree.kustomization_in(self.path);
        let kustomization =
            own.clone().unwrap_or_else(|| path::child(self.path, "kustomization.yaml"));
        if let Some(link) = [&lock, &kustomization].into_iter().find(|path| tree.is_link(path)) {
            let finding = cannot_lock(
                format!("{link} is a symlink, so an edit would reach other folders"),
                "replace it with a file",
            );
            return Err(finding.at(&Site::in_file(link)).into());
        }
        let text = match own.and_then(|own| tree.file(&own)) {
            None => file::kustomization_text(self.path, &tree.scan(self.path)),
            Some(unlinked) => match locker
                .on_disk
                .file(&kustomization)
                .map(|file| locker.on_disk.text(file))
                .transpose()?
            {
                // The link stays where the user has moved it.
                Some(source) if link::is_linked_last(krm_fn::Source::new("", source.text())) => {
                    source.text().to_owned()
                }
                _ => link::link(tree.text(unlinked)?)?,
            },
        };
        Ok([
            (lock, Some(file::lock_text(&locker.builds_served(self.path), patches))),
            (kustomization, Some(text)),
        ]
        .into())
    }
}

/// Builds can spell one list in different ways, and a patch has room for one spelling.
fn agree_on_a_spelling(
    subjects: &mut [Subject],
    twins: &[usize],
    resolved: impl Fn(usize) -> Value,
) {
    let is_in_dispute = twins.iter().any(|twin| subjects[*twin].wanted != subjects[*twin].current)
        && !twins.iter().map(|twin| &subjects[*twin].wanted).all_equal();
    if is_in_dispute && let Ok(list) = twins.iter().copied().map(resolved).all_equal_value() {
        twins.iter().for_each(|twin| subjects[*twin].wanted = Some(list.clone()));
    }
}
