//! Folders that are built more than once. One lock serves every build, so it may name only what
//! all of their clusters have, and gives the same to all objects that one patch hits.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use flux_render::manifest::Id;
use flux_render::{Build, ClusterId};
use itertools::Itertools;

use super::cluster::Cluster;
use super::object::Twins;

pub(super) fn mark_folders(builds: &[Build], clusters: &mut [Cluster]) {
    let by_folder = builds.iter().filter_map(|build| Some((build.folder.as_deref()?, build)));
    let mut known = HashMap::new();
    for (folder, builds) in by_folder.into_group_map() {
        mark_twins(folder.into(), &builds, clusters);
        let sharing = builds.iter().map(|build| build.cluster).sorted().dedup().collect_vec();
        if sharing.len() > 1 {
            let common = known.entry(sharing).or_insert_with_key(|ids| in_all(ids, clusters));
            mark_what_all_have(common, &builds, clusters);
        }
    }
}

fn mark_twins(folder: Arc<str>, builds: &[&Build], clusters: &mut [Cluster]) {
    let copies = builds.iter().flat_map(|build| raw_ids(build)).counts();
    for build in builds {
        let cluster = &mut clusters[build.cluster.0];
        let twins = cluster.manifests_of(build.id).filter(|(_, twin)| copies[twin.raw_id()] > 1);
        for twin in twins.map(|(manifest, _)| manifest).collect_vec() {
            let twin = &mut cluster.objects[twin.0];
            twin.twins = Some(Twins::InFolder(Arc::clone(&folder), twin.raw_id().clone()));
        }
    }
}

fn mark_what_all_have(common: &Arc<HashSet<Id>>, builds: &[&Build], clusters: &mut [Cluster]) {
    let names = builds.iter().flat_map(|build| raw_ids(build).map(|id| &id.name).unique()).counts();
    for build in builds {
        let (cluster, mut usable) = (&mut clusters[build.cluster.0], Arc::clone(common));
        // A neighbour whose name holds a variable is written as that template.
        for (_, neighbour) in cluster.manifests_of(build.id) {
            if names[&neighbour.raw_id().name] == builds.len() && !usable.contains(&neighbour.id) {
                Arc::make_mut(&mut usable).insert(neighbour.id.clone());
            }
        }
        for own in cluster.manifests_of(build.id).map(|(manifest, _)| manifest).collect_vec() {
            cluster.objects[own.0].in_every_cluster = Some(Arc::clone(&usable));
        }
    }
}

fn raw_ids(build: &Build) -> impl Iterator<Item = &Id> {
    build.resources.iter().flat_map(|resource| &resource.raw_id)
}

fn in_all(sharing: &[ClusterId], clusters: &[Cluster]) -> Arc<HashSet<Id>> {
    let ids = |cluster: &ClusterId| -> HashSet<_> {
        clusters[cluster.0].objects.iter().map(|object| object.id.clone()).collect()
    };
    Arc::new(sharing.iter().map(ids).reduce(|all, own| &all & &own).unwrap_or_default())
}
