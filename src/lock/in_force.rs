//! Telling which of an object's waits come from the locks on disk, and why they were written.

use std::collections::HashMap;

use flux_render::Rendering;

use super::format::lock::Notes;
use super::on_disk::LockFiles;
use crate::model::{Cluster, Field, Id, Key, Locked, Mark, Object, OurWait, Reason, Setting};

/// `unlocked` are the clusters of `rendering`, and `applied` the same as Flux gets them. In both,
/// each object that a lock reaches learns what that gives it.
pub(crate) fn note_what_locks_give(
    on_disk: &LockFiles,
    rendering: &Rendering,
    unlocked: &mut [Cluster],
    applied: &mut [Cluster],
) {
    let notes: HashMap<_, _> = on_disk
        .locks
        .iter()
        .map(|(folder, lock)| {
            (folder, lock.text().map(|own| Notes::of(own.text())).unwrap_or_default())
        })
        .collect();
    let mut with_locks = HashMap::new();
    for cluster in applied {
        let name = cluster.name().cloned();
        let objects = cluster.objects.iter_mut();
        with_locks
            .extend(objects.map(|own| ((name.clone(), own.parent.clone(), own.id.clone()), own)));
    }
    for build in &rendering.builds {
        let locks: Vec<_> =
            build.footprint.folders.iter().filter_map(|own| notes.get(own)).collect();
        let cluster = &mut unlocked[build.cluster.0];
        let (name, manifests) = (cluster.name().cloned(), cluster.manifests_of(build.id));
        let manifests: Vec<_> =
            manifests.map(|(manifest, _)| manifest).filter(|_| !locks.is_empty()).collect();
        for manifest in manifests {
            let object = &mut cluster.objects[manifest.0];
            let applied =
                with_locks.remove(&(name.clone(), object.parent.clone(), object.id.clone()));
            let locked = applied.map(|applied| compare(object, applied, &locks));
            object.locked = Some(Box::new(locked.unwrap_or_default()));
        }
    }
}

/// Marks what `applied` has beyond `unlocked`, and gives that.
fn compare(unlocked: &Object, applied: &mut Object, locks: &[&Notes]) -> Locked {
    let (mut locked, resource) = (Locked::default(), applied.resource.clone());
    let mut note = |field: Field, position: usize, target: &Id| {
        let list =
            resource.as_ref().and_then(|own| own.raw_item().at(&["spec", field.key().name()]));
        let name = list.and_then(|list| list.items().nth(position)?.text_at(&["name"]));
        let noted = name
            .and_then(|name| locks.iter().find_map(|own| own.mark(unlocked, field, name, target)));
        let mark = noted.unwrap_or(Mark { reason: Reason::Wave, flags: Vec::new() });
        locked.waits.push(OurWait {
            field,
            target: target.clone(),
            mark: mark.clone(),
            position: None,
        });
        (Some(mark), None)
    };
    for (position, own) in applied.depends_on.iter_mut().enumerate() {
        if unlocked.depends_on.iter().all(|written| written.target != own.target) {
            (own.mark, own.position) = note(Field::DependsOn, position, &own.target);
        }
    }
    if let Some((before, after)) =
        unlocked.kustomization.as_ref().zip(applied.kustomization.as_mut())
    {
        // A lock adds its health checks at the end.
        for (position, own) in
            after.health_checks.iter_mut().enumerate().skip(before.health_checks.len())
        {
            if let Some(target) = own.check.target() {
                (own.mark, own.position) = note(Field::HealthChecks, position, &target);
            }
        }
        after
            .our_settings
            .extend((after.written_timeout != before.written_timeout).then_some(Key::Timeout));
        locked.sets_retry_interval =
            before.retry_interval == Setting::Unset && after.retry_interval != Setting::Unset;
    }
    applied.locked = Some(Box::default());
    locked
}
