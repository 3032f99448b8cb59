//! Folders that several clusters build. One lock serves them all, so it may name only what all of
//! them have.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use itertools::Itertools;

use super::{Build, ClusterId};
use crate::flux::{Cluster, Id};

/// Sets `in_every_cluster` on the objects of such folders.
pub(super) fn mark_folders(builds: &[Build], clusters: &mut [Cluster]) {
    let with_folder =
        builds.iter().filter_map(|build| Some((build.output.folder.as_ref()?, build)));
    let mut known = HashMap::new();
    for builds in with_folder.into_group_map().values() {
        let sharing = builds.iter().map(|build| build.cluster).sorted().dedup().collect_vec();
        if sharing.len() < 2 {
            continue;
        }
        let common = known.entry(sharing).or_insert_with_key(|it| in_all(it, clusters));
        let names = names_in_all(builds);
        for build in builds {
            // A neighbour whose name holds a variable is written as that template.
            let mut usable = Arc::clone(common);
            for (_, neighbour) in build.manifests() {
                let id = &neighbour.object.id;
                if names.contains(&*neighbour.raw_id.name) && !usable.contains(id) {
                    Arc::make_mut(&mut usable).insert(id.clone());
                }
            }
            for (manifest, _) in build.manifests() {
                let object = &mut build.cluster.of_mut(clusters).objects[manifest.0];
                object.in_every_cluster = Some(Arc::clone(&usable));
            }
        }
    }
}

fn in_all(sharing: &[ClusterId], clusters: &[Cluster]) -> Arc<HashSet<Id>> {
    let ids = |cluster: &ClusterId| -> HashSet<_> {
        cluster.of(clusters).objects.iter().map(|object| object.id.clone()).collect()
    };
    Arc::new(sharing.iter().map(ids).reduce(|all, own| &all & &own).unwrap_or_default())
}

/// The names, before substitution, that each of the builds has.
fn names_in_all<'a>(builds: &[&'a Build]) -> HashSet<&'a str> {
    let names = |build: &&'a Build| -> HashSet<_> {
        build.manifests().map(|(_, manifest)| &*manifest.raw_id.name).collect()
    };
    builds.iter().map(names).reduce(|all, own| &all & &own).unwrap_or_default()
}
