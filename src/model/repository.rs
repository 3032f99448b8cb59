//! The clusters that a repository shows.

use std::collections::HashSet;
use std::sync::Arc;

use flux_render::manifest::Id;
use flux_render::{Build, Rendering, Resource};
use itertools::Itertools;
use krm_fn::{Fields, Stream};
use rayon::prelude::*;

use super::annotations::WaveOnOtherKind;
use super::cluster::Cluster;
use super::limits::{Forbidden, Limits};
use super::object::{Maker, Object};
use super::resource_set::SetWaits;
use super::source_lines::point_into_file;

pub(crate) fn clusters_of(rendering: &Rendering, wave_keys: &[String]) -> Vec<Cluster> {
    let new = |rendered| Cluster { rendered: Some(rendered), ..Cluster::default() };
    let mut clusters = rendering.clusters.iter().cloned().map(new).collect_vec();
    for (cluster, builds) in rendering.builds.iter().into_group_map_by(|build| build.cluster) {
        add_made(&mut clusters[cluster.0], &builds);
    }
    let objects =
        rendering.builds.par_iter().map(|build| objects_among(&build.resources, wave_keys));
    let (objects, ()) = rayon::join(
        || objects.collect::<Vec<_>>(),
        || {
            rendering
                .builds
                .iter()
                .for_each(|own| add_resources(&mut clusters[own.cluster.0], own, wave_keys))
        },
    );
    let mut home = 0;
    for (build, objects) in rendering.builds.iter().zip(objects) {
        // A bootstrap folder comes before all that it leads to.
        if build.via.is_empty() {
            home = build.cluster.0;
        } else if build.is_sent_from_home() {
            clusters[home].sent.extend(build.resources.iter().cloned());
        }
        let cluster = &mut clusters[build.cluster.0];
        // A parent in another cluster is no part of this one's order.
        let parent = build.owner().filter(|_| !build.is_remote);
        for object in objects {
            cluster.objects.push(Object {
                parent: parent.cloned(),
                build: Some(build.id),
                ..object
            });
        }
    }
    if clusters.iter().any(Cluster::is_a_guess) {
        let names = Arc::new(all_names(rendering, &clusters));
        clusters.iter_mut().for_each(|cluster| cluster.may_also_have = Arc::clone(&names));
    }
    clusters
}

fn add_resources(cluster: &mut Cluster, build: &Build, wave_keys: &[String]) {
    for resource in &build.resources {
        cluster.controllers.learn(resource.item(), &resource.site);
        let misplaced = WaveOnOtherKind::of(resource.item(), wave_keys, || resource.site.clone());
        cluster.waves_on_other_kinds.extend(misplaced);
    }
    cluster.resources.extend(build.resources.iter().cloned());
}

/// What ResourceSets, charts and a cloud's extension make.
fn add_made(cluster: &mut Cluster, builds: &[&Build]) {
    let sets = builds.iter().flat_map(|build| &build.sets).collect_vec();
    for build in builds {
        let mut add = |resources: &[Arc<Resource>], maker: Maker| {
            cluster.made.extend(resources.iter().cloned());
            cluster.objects.extend(objects_among(resources, &[]).into_iter().map(|object| {
                Object {
                    parent: build.owner().filter(|_| !build.is_remote).cloned(),
                    made_by: Some(maker.clone()),
                    limits: Limits { forbidden: Forbidden::All, ..Limits::default() },
                    ..object
                }
            }));
        };
        for set in &build.sets {
            add(&set.made, Maker::ResourceSet(cluster.sets.len()));
            cluster.sets.push(SetWaits::of(set, &sets));
        }
        for resource in &build.implied {
            let maker = resource.applier.clone().map_or(Maker::Extension, Maker::Release);
            add(std::slice::from_ref(resource), maker);
        }
    }
}

/// The HelmReleases and Kustomizations of all clusters, and of the files that none of them reaches.
fn all_names(rendering: &Rendering, clusters: &[Cluster]) -> HashSet<Id> {
    let texts = rendering.unreached_files().filter_map(|file| file.text().ok());
    let streams = texts.filter_map(|text| Stream::parse(text, &Fields::of_items(&[])).ok());
    let unreached =
        streams.flat_map(|own| own.items().into_iter().filter_map(Id::of).collect_vec());
    clusters
        .iter()
        .flat_map(|own| &own.objects)
        .map(|own| own.id.clone())
        .chain(unreached)
        .collect()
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
