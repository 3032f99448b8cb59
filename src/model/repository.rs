//! The clusters that a repository shows.

use std::collections::HashMap;
use std::mem::discriminant;
use std::sync::Arc;

use flux_render::{Rendering, Resource, Site};
use itertools::Itertools;

use super::cluster::Cluster;
use super::object::Object;
use super::shared;

pub(crate) fn clusters_of(rendering: &Rendering, wave_keys: &[String]) -> Vec<Cluster> {
    let new = |rendered| Cluster { rendered: Some(rendered), ..Cluster::default() };
    let mut clusters = rendering.clusters.iter().cloned().map(new).collect_vec();
    for build in &rendering.builds {
        let cluster = &mut clusters[build.cluster.0];
        for resource in &build.resources {
            cluster.controllers.learn(resource.item(), &resource.site);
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
    shared::mark_folders(&rendering.builds, &mut clusters);
    clusters
}

/// The HelmReleases and Kustomizations of one build.
pub(crate) fn objects_among(resources: &[Arc<Resource>], wave_keys: &[String]) -> Vec<Object> {
    let mut objects = Vec::new();
    for resource in resources.iter().filter(|resource| resource.id.is_some()) {
        let read = |item| Object::read(item, wave_keys);
        let Some((raw, mut object)) = read(resource.raw_item()).zip(read(resource.item())) else {
            continue;
        };
        // Substitution turns a wave of "${N}" into a bare number, which the API server rejects.
        if object.marks.waves.len() > raw.marks.waves.len() {
            object.flaws = raw.flaws.clone();
        }
        object.sites_mut().for_each(|site| *site = resource.site.clone());
        if let Some(written) = resource.origin.as_ref().and_then(|origin| read(origin.item())) {
            point_into_file(&mut object, &raw, written);
        }
        objects.push(Object { resource: Some(Arc::clone(resource)), ..object });
    }
    objects
}

/// Gives each part of `object` its line in the file that it was `written` in. What a patch added
/// keeps the line of the object's name. `raw` is the object before substitution.
fn point_into_file(object: &mut Object, raw: &Object, mut written: Object) {
    let point =
        |site: &mut Site, to: Option<&Site>| to.into_iter().for_each(|to| *site = to.clone());
    let entries = written.depends_on.iter().into_group_map_by(|entry| &entry.target.name);
    for (entry, raw) in object.depends_on.iter_mut().zip(&raw.depends_on) {
        let namesakes = entries.get(&raw.target.name).into_iter().flatten();
        let nearest = namesakes.min_by_key(|written| written.target != raw.target);
        point(&mut entry.site, nearest.map(|written| &written.site));
    }
    for (wave, site) in &mut object.marks.waves {
        let same = written.marks.waves.iter().find(|(written, _)| written == wave);
        point(site, same.map(|(_, site)| site));
    }
    if let Some((_, site)) = &mut object.marks.group {
        point(site, written.marks.group.as_ref().map(|(_, site)| site));
    }
    for (flaw, site) in &mut object.flaws {
        let mut flaws = written.flaws.iter();
        if let Some(same) = flaws.position(|(other, _)| discriminant(other) == discriminant(flaw)) {
            *site = written.flaws.remove(same).1;
        }
    }
    if let (Some(spec), Some(written)) = (&mut object.kustomization, &written.kustomization) {
        let checks = written.health_checks.iter();
        let checks: HashMap<_, _> =
            checks.map(|(check, site)| ((&check.kind, &check.name.value), site)).collect();
        for (check, site) in &mut spec.health_checks {
            point(site, checks.get(&(&check.kind, &check.name.value)).copied());
        }
        for (rule, written) in spec.ignores_lists_of.iter_mut().zip(&written.ignores_lists_of) {
            rule.1 = written.1.clone();
        }
    }
}
