//! The clusters that a repository shows.

use std::sync::Arc;

use flux_render::{Build, Rendering, Resource};
use itertools::Itertools;

use super::annotations::WaveOnOtherKind;
use super::cluster::Cluster;
use super::limits::{Forbidden, Limits};
use super::object::Object;
use super::resource_set::SetWaits;
use super::source_lines::point_into_file;

pub(crate) fn clusters_of(rendering: &Rendering, wave_keys: &[String]) -> Vec<Cluster> {
    let new = |rendered| Cluster { rendered: Some(rendered), ..Cluster::default() };
    let mut clusters = rendering.clusters.iter().cloned().map(new).collect_vec();
    for (cluster, builds) in rendering.builds.iter().into_group_map_by(|build| build.cluster) {
        add_sets(&mut clusters[cluster.0], &builds);
    }
    let mut home = 0;
    for build in &rendering.builds {
        // A bootstrap folder comes before all that it leads to.
        if build.via.is_empty() {
            home = build.cluster.0;
        } else if build.is_sent_from_home() {
            clusters[home].sent.extend(build.resources.iter().cloned());
        }
        let cluster = &mut clusters[build.cluster.0];
        for resource in &build.resources {
            cluster.controllers.learn(resource.item(), &resource.site);
            cluster.waves_on_other_kinds.extend(WaveOnOtherKind::of(
                resource.item(),
                wave_keys,
                || resource.site.clone(),
            ));
        }
        cluster.resources.extend(build.resources.iter().cloned());
        // A parent in another cluster is no part of this one's order.
        let parent = build.owner().filter(|_| !build.is_remote);
        for object in objects_among(&build.resources, wave_keys) {
            cluster.objects.push(Object {
                parent: parent.cloned(),
                build: Some(build.id),
                ..object
            });
        }
    }
    clusters
}

fn add_sets(cluster: &mut Cluster, builds: &[&Build]) {
    let all = builds.iter().flat_map(|build| &build.sets).collect_vec();
    for build in builds {
        for set in &build.sets {
            for object in objects_among(&set.made, &[]) {
                cluster.objects.push(Object {
                    parent: build.owner().filter(|_| !build.is_remote).cloned(),
                    made_by: Some(cluster.sets.len()),
                    limits: Limits { forbidden: Forbidden::All, ..Limits::default() },
                    ..object
                });
            }
            cluster.made.extend(set.made.iter().cloned());
            cluster.sets.push(SetWaits::of(set, &all));
        }
    }
}

/// The HelmReleases and Kustomizations of one build.
fn objects_among(resources: &[Arc<Resource>], wave_keys: &[String]) -> Vec<Object> {
    let mut objects = Vec::new();
    for resource in resources.iter().filter(|resource| resource.id.is_some()) {
        let read = |item| Object::read(item, wave_keys);
        let Some((raw, mut object)) = read(resource.raw_item()).zip(read(resource.item())) else {
            continue;
        };
        // Substitution turns a wave of "${N}" into a bare number, which the API server rejects.
        if object.annotations.waves.len() > raw.annotations.waves.len() {
            object.flaws = raw.flaws.clone();
        }
        object.sites_mut().for_each(|site| *site = resource.site.clone());
        if let Some(item) = resource.origin.as_ref().map(|origin| origin.item())
            && let Some(written) = read(item)
        {
            point_into_file(&mut object, &raw, item, written);
        }
        objects.push(Object { resource: Some(Arc::clone(resource)), ..object });
    }
    objects
}
