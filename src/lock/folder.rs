//! One build folder: the lists that its objects should have, and the files that give them.

use std::collections::HashMap;

use itertools::Itertools;
use krm_fn::Value;

use super::file::{self, LOCK_NAME};
use super::patches::{self, Hits, List, Patch, Subject};
use super::{Locker, cannot_lock, link, proof};
use crate::error::{Error, Result};
use crate::finding::Site;
use crate::flux::entry_for;
use crate::plan::Edge;
use crate::repo::{Build, Changes, Manifest, Output, Tree, path};

const PROBE: &str = "syncwaves-hit-";

pub(super) struct Folder<'a> {
    pub(super) path: &'a str,
    pub(super) builds: Vec<usize>,
    /// The objects of all its builds, in order.
    subjects: Vec<Subject>,
    manifests: Vec<(&'a Build, &'a Manifest)>,
    pub(super) hits: Hits,
}

fn list_of(manifest: &Manifest) -> List {
    manifest.value().remove("spec")?.remove("dependsOn")
}

impl<'a> Folder<'a> {
    /// `inherited` holds the outputs of builds that a lock in one of their bases has changed.
    pub(super) fn new(
        locker: &Locker<'a>,
        path: &'a str,
        builds: Vec<usize>,
        inherited: &HashMap<usize, Output>,
    ) -> Result<Self> {
        let (mut subjects, mut manifests) = (Vec::new(), Vec::new());
        for index in &builds {
            let build = &locker.repository.builds[*index];
            let changed: HashMap<_, _> = inherited
                .get(index)
                .iter()
                .flat_map(|output| &output.manifests)
                .map(|manifest| (&manifest.raw_id, manifest))
                .collect();
            let wanted = wanted_lists(locker, build)?;
            for (manifest, wanted) in build.output.manifests.iter().zip(wanted) {
                let current = list_of(changed.get(&manifest.raw_id).unwrap_or(&manifest));
                subjects.push(Subject { id: manifest.raw_id.clone(), current, wanted });
                manifests.push((build, manifest));
            }
        }
        Ok(Self { path, builds, hits: patches::direct_hits(&subjects), subjects, manifests })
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

/// The list of each manifest of a build, as a patch has to spell it.
fn wanted_lists(locker: &Locker<'_>, build: &Build) -> Result<Vec<List>> {
    let plan = &locker.plans[build.cluster];
    let neighbours: HashMap<_, _> = build
        .output
        .manifests
        .iter()
        .map(|manifest| (&manifest.object.id, &manifest.raw_id))
        .collect();
    let wanted = |(position, manifest): (usize, &Manifest)| {
        let (copy, object, written) =
            (build.first_copy + position, &manifest.object, list_of(manifest));
        if !plan.changes(copy) {
            return Ok(written);
        }
        let entry = |edge: &Edge| {
            let target = plan.id(edge.to());
            match (
                edge.written().and_then(|position| written.as_ref()?.items().get(position)),
                neighbours.get(target),
            ) {
                (Some(kept), _) => Ok(kept.clone()),
                (None, Some(template)) => Ok(entry_for(&manifest.raw_id, template)),
                // Each build has its own variables, so the dependent's cannot fill in this name.
                (None, None) if target.is_unresolved() => {
                    let message = format!(
                        "{} would depend on {}, from another build, and a variable there has no value",
                        object.id,
                        target.path()
                    );
                    Err(cannot_lock(
                        message,
                        "give its value with --var KEY=VALUE, or under `vars` in `spec.clusters`",
                    )
                    .on(object)
                    .into())
                }
                (None, None) => Ok(entry_for(&object.id, target)),
            }
        };
        Ok(Some(Value::List(plan.lists[copy].iter().map(entry).collect::<Result<_>>()?)))
    };
    build.output.manifests.iter().enumerate().map(wanted).collect()
}
