//! Working out every lock. An overlay inherits the lock of its base and may have to undo it, so
//! bases go first.

use std::collections::{BTreeMap, HashSet};

use flux_render::{Build, Changes, Snapshot, path};
use itertools::Itertools;

use super::files::in_safe_order;
use super::folder::{Folder, Outputs};
use super::locker::{Locker, collect_all, refuse};
use super::spelling::Members;
use crate::edit::{Deviation, FileChange, Mismatch, TEMPORARY_PREFIX};
use crate::error::Result;
use crate::finding::Finding;
use crate::rules::{Evidence, cannot_lock};
use crate::write::{Draft, Placer, Unfit, Wanted};

type BuildsByFolder<'a> = BTreeMap<&'a str, Vec<&'a Build>>;

impl<'a> Placer<'a> for Locker<'a> {
    fn refusals(&self, evidence: &Evidence<'_>) -> Vec<Finding> {
        cannot_lock::for_unread_parts(evidence)
    }

    fn changing(&mut self, draft: &Draft<'a>, wanted: &Wanted) -> Vec<usize> {
        let (texts, plans) = (draft.texts.iter().zip(&wanted.lines), wanted.plans.all());
        let changing = texts.positions(|(text, lines)| {
            let mut copies = text.copies.iter();
            (!self.adds_no_lock || copies.clone().any(|copy| copy.as_written.locked.is_some()))
                && (!lines.waits.is_empty()
                    || copies.any(|copy| plans[copy.cluster].order.changes(copy.manifest)))
        });
        changing.collect()
    }

    fn place(&mut self, draft: &Draft<'a>, wanted: &Wanted) -> Result<Result<Changes, Unfit>> {
        let changing = self.changing(draft, wanted).into_iter();
        let copies = changing.flat_map(|text| &draft.texts[text].copies);
        let changing: HashSet<_> = copies.filter_map(|copy| copy.as_written.build).collect();
        let mut pending = BuildsByFolder::new();
        for build in &self.rendering.builds {
            match &build.folder {
                Some(folder) => pending.entry(folder).or_default().push(build),
                None if changing.contains(&build.id) => {
                    return Err(cannot_lock::pieced_together(build).into());
                }
                None => {}
            }
        }
        let (members, mut files) = (Members::new(draft, wanted), Changes::new());
        while !pending.is_empty() {
            let locked: HashSet<_> = files.keys().map(|file| path::parent(file)).collect();
            let inherits = |build: &&Build| {
                build.footprint.folders.iter().any(|used| locked.contains(&**used))
            };
            let mut level = take_bases(&mut pending);
            level.retain(|_, builds| {
                builds.iter().any(|own| inherits(own) || changing.contains(&own.id))
            });
            if level.is_empty() {
                continue;
            }
            let base = Snapshot::new(self.rendering.snapshot.tree.with(&files));
            let overlays = level.values().flatten().copied().filter(inherits).collect();
            let inherited = self.rebuild(overlays, &base)?;
            let folders = level
                .into_iter()
                .map(|(path, builds)| Folder::new(path, builds, &members, &inherited));
            let mut folders = folders.collect_vec();
            self.probe(&mut folders, &base)?;
            let locks = folders.iter().map(|folder| self.files(folder, &base, &folder.patches()?));
            files.extend(collect_all(locks)?.into_iter().flatten());
        }
        Ok(Ok(files))
    }

    fn blame(&mut self, _: &Draft<'a>, mismatches: Vec<Mismatch<'a>>) -> Result<Unfit> {
        // An overlay has the wrong lists wherever its base has.
        let wrong_lists =
            mismatches.iter().filter(|own| matches!(own.deviation, Deviation::Waits(_)));
        let folders = wrong_lists.filter_map(|own| own.build.folder.as_deref());
        if folders.filter(|folder| self.probed.insert(folder)).count() == 0 {
            let first_of_each = mismatches.iter().unique_by(|own| &own.build.folder);
            refuse(first_of_each.map(cannot_lock::unproven).collect())?;
        }
        Ok(Unfit::new())
    }
}

impl<'a> Locker<'a> {
    /// What has to change on disk so that it has these locks, in a safe order.
    pub(crate) fn changes(&self, locks: Changes) -> Result<Vec<FileChange>> {
        let ours = self.folders_to_update()?;
        let mut files = self.on_disk.removal.clone();
        files.retain(|file, _| {
            ours.contains(path::parent(file)) || path::name(file).starts_with(TEMPORARY_PREFIX)
        });
        files.extend(locks);
        let changes = in_safe_order(self.work_tree.tree(), files);
        self.refuse_unsafe_files(&changes).map(|()| changes)
    }

    fn probe(&self, folders: &mut [Folder<'_>], base: &Snapshot) -> Result<()> {
        let mut folders =
            folders.iter_mut().filter(|own| self.probed.contains(own.path)).collect_vec();
        let probes = collect_all(folders.iter().map(|own| self.files(own, base, &own.probes())))?;
        let builds = folders.iter().flat_map(|folder| folder.builds.iter().copied()).collect();
        let with_probes = base.tree.with(&probes.into_iter().flatten().collect());
        let outputs = self.rebuild(builds, &Snapshot::new(with_probes))?;
        folders.iter_mut().for_each(|folder| folder.learn_hits(&outputs));
        Ok(())
    }

    fn rebuild(&self, builds: Vec<&Build>, snapshot: &Snapshot) -> Result<Outputs> {
        let outcomes = builds.iter().zip(self.rendering.rebuild(&builds, snapshot)?);
        let outputs = collect_all(outcomes.map(|(&build, outcome)| {
            let deviation = |failure: flux_render::Failure| Deviation::Failure(failure.cause);
            let refusal =
                |deviation| cannot_lock::unproven(&Mismatch { build, object: None, deviation });
            Ok((build.id, outcome.map_err(deviation).map_err(refusal)?))
        }));
        Ok(outputs?.into_iter().collect())
    }
}

/// Takes out the folders that build on no other of `pending`. If all do, it takes the first.
fn take_bases<'a>(pending: &mut BuildsByFolder<'a>) -> BuildsByFolder<'a> {
    let is_a_base = |(folder, builds): &(&&str, &Vec<&Build>)| {
        let mut used = builds.iter().flat_map(|build| &build.footprint.folders);
        !used.any(|base| base != *folder && pending.contains_key(base.as_str()))
    };
    let mut bases = pending.iter().filter(is_a_base).map(|(folder, _)| *folder).collect_vec();
    if bases.is_empty() {
        bases.extend(pending.keys().next());
    }
    bases.into_iter().filter_map(|folder| pending.remove_entry(folder)).collect()
}
