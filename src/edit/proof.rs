//! Proving a change: each build that it reaches runs again, and may differ only where it should.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use flux_render::{Build, Changes, Rendering, Resource, Snapshot, path};
use itertools::Itertools;

use super::compare::Difference;
use crate::error::Result;
use crate::model::Key;

pub(crate) struct Mismatch<'a> {
    pub(crate) build: &'a Build,
    /// None if the fault is one of the build as a whole.
    pub(crate) object: Option<&'a Resource>,
    pub(crate) deviation: Deviation,
}

pub(crate) enum Deviation {
    /// The build fails, with this cause.
    Failure(String),
    /// Objects come or go, or one of another kind changes.
    OtherObjects,
    /// This field does not end up as wanted.
    Waits(Key),
    /// Some other value of the object changes.
    Value(Difference),
}

/// `judge` is given each HelmRelease and Kustomization as it was and as it would be. Those that the
/// files do not reach are judged too: a patch may have undone an edit that a file has already.
pub(crate) fn prove<'a>(
    rendering: &'a Rendering,
    files: &Changes,
    judge: impl Fn(&Build, &Resource, &Resource) -> Result<(), Deviation>,
) -> Result<Vec<Mismatch<'a>>> {
    let tree = &rendering.snapshot.tree;
    let gaining_a_file = files.keys().filter(|file| tree.file(file).is_none());
    let gaining_a_file = gaining_a_file.map(|file| path::parent(file)).collect::<HashSet<_>>();
    let is_reached = |build: &&Build| {
        build.footprint.files.iter().any(|file| files.contains_key(file))
            || build.footprint.folders.iter().any(|folder| gaining_a_file.contains(&**folder))
    };
    let (reached, others): (Vec<_>, Vec<_>) = rendering.builds.iter().partition(is_reached);
    let rebuilt = match reached[..] {
        [] => Vec::new(),
        _ => rendering.rebuild(&reached, &Snapshot::new(tree.with(files)))?,
    };
    let unchanged = others.into_iter().map(|build| (build, Ok(build.resources.clone())));

    let mut mismatches = Vec::new();
    for (build, after) in reached.into_iter().zip(rebuilt).chain(unchanged) {
        let pairs = match &after {
            Ok(after) => counterparts(&build.resources, after).ok_or(Deviation::OtherObjects),
            Err(failure) => Err(Deviation::Failure(failure.cause.clone())),
        };
        match pairs {
            Ok(pairs) => mismatches.extend(pairs.into_iter().filter_map(|(before, after)| {
                let deviation = judge(build, before, after).err()?;
                Some(Mismatch { build, object: Some(before), deviation })
            })),
            Err(deviation) => mismatches.push(Mismatch { build, object: None, deviation }),
        }
    }
    Ok(mismatches)
}

/// The HelmReleases and Kustomizations of a build, each as it was and as it is, if both builds have
/// the same ones and all else is the same.
fn counterparts<'b, 'a>(
    before: &'b [Arc<Resource>],
    after: &'a [Arc<Resource>],
) -> Option<Vec<(&'b Resource, &'a Resource)>> {
    fn others(build: &[Arc<Resource>]) -> Vec<&str> {
        let others = build.iter().filter(|resource| resource.id.is_none());
        others.map(|resource| resource.raw_text()).sorted_unstable().collect()
    }
    if before.len() != after.len() || others(before) != others(after) {
        return None;
    }
    let by_id: HashMap<_, _> = after.iter().map(|resource| (&resource.raw_id, resource)).collect();
    let objects = before.iter().filter(|resource| resource.id.is_some());
    objects.map(|resource| Some((&**resource, &***by_id.get(&resource.raw_id)?))).collect()
}
