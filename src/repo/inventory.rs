//! Handing all that a cluster applies to the inference of needs.

use super::build::LeftOut;
use super::operator::{Sync, Templated};
use super::walk::{Step, Walk};
use crate::flux::{Controllers, Id, Inventory, SourceRef, Thing, Unread};
use crate::needs::{self, Applied};

/// For the cluster that is bootstrapped. What its Kustomizations apply elsewhere is left out.
pub(super) fn of(
    walk: &Walk,
    own_source: &SourceRef,
    sync: Option<&Sync>,
    controllers: &Controllers,
) -> Inventory {
    let (mut objects, mut unread) = (Vec::new(), Vec::new());
    for step in walk.steps.iter().filter(|step| step.cluster().is_home()) {
        let parent = parent_in(step);
        let mut not_read = |hint: String| unread.push(Unread { parent: parent.cloned(), hint });
        for left_out in &step.footprint.left_out {
            match left_out {
                LeftOut::Remote { url, .. } => not_read(url.clone()),
                LeftOut::Unseen { folder, .. } => not_read(folder.clone()),
                LeftOut::Symlink(_) => {}
            }
        }
        let Ok(output) = &step.result else {
            not_read(step.job.target.folder.clone());
            continue;
        };
        for resource in &output.resources {
            let (item, site) = (resource.item(), &resource.site);
            if !Templated::all_of(item).is_empty() {
                not_read(String::new());
            }
            objects.push(Applied { item, site, parent });
        }
    }
    for (request, _) in walk.unfollowed.iter().filter(|(it, _)| it.destination().is_home()) {
        let object = &request.manifest.object;
        let source = object.source.as_ref().map_or("", |source| &source.name);
        unread.push(Unread {
            parent: Some(object.id.clone()),
            hint: format!("{} {source}", object.id.name),
        });
    }

    let resources = needs::infer(&objects, controllers);
    let SourceRef { kind, namespace, name } = own_source;
    let mut preinstalled =
        vec![Thing::object(kind, namespace, name), Thing::Namespace(namespace.clone())];
    preinstalled.extend(needs::standard_namespaces());
    preinstalled
        .extend(sync.map(|_| Thing::Api { group: "fluxcd.controlplane.io".into(), kind: None }));
    // Flux could not have built the bootstrap folder without what its Kustomization names.
    let own = resources.iter().filter(|it| it.id.is_some() && it.id == walk.steps[0].job.owner);
    preinstalled.extend(own.flat_map(|it| &it.needs).map(|need| need.thing.clone()));
    Inventory { resources, unread, preinstalled }
}

fn parent_in(step: &Step) -> Option<&Id> {
    step.request.as_ref().map(|request| &request.manifest.object.id)
}
