//! The cluster that a stream of manifests shows.

use std::sync::Arc;

use flux_render::manifest::{Id, Kind};
use flux_render::{Error, Site};
use krm_fn::{Fields, Node, Stream};
use rayon::prelude::*;

use super::annotations::WaveOnOtherKind;
use super::cluster::Cluster;
use super::object::Object;

/// All that syncwaves reads of an item.
pub(crate) fn fields() -> Fields {
    Fields::of_items(&[
        "data",
        "spec.cluster",
        "spec.dependsOn",
        "spec.distribution",
        "spec.healthCheckExprs",
        "spec.healthChecks",
        "spec.ignore",
        "spec.install.disableWait",
        "spec.interval",
        "spec.kubeConfig",
        "spec.kustomize",
        "spec.patches",
        "spec.resources",
        "spec.retryInterval",
        "spec.sourceRef",
        "spec.suspend",
        "spec.timeout",
        "spec.upgrade.disableWait",
        "spec.values.helmController",
        "spec.values.instance",
        "spec.values.kustomizeController",
        "spec.wait",
    ])
}

/// The cluster, and the item of each of its objects.
pub(crate) fn read_stream<'a>(
    stream: &'a Stream,
    wave_keys: &[String],
) -> Result<(Cluster, Vec<Node<'a>>), Error> {
    let mut items = stream.items();
    let is_no_object =
        |item: &&Node<'_>| !item.is_mapping() || item.text_at(&["kind"]) == Some("ResourceList");
    if let Some(item) = items.iter().find(is_no_object) {
        return Err(Error::Input {
            message: format!(
                "{} holds something that is not a Kubernetes object",
                stream.source().name()
            ),
            help: "pass manifests: YAML documents, JSON, a List or a ResourceList".into(),
            site: Site::of(*item).guarded(),
        });
    }
    let mut cluster = Cluster::default();
    items.iter().for_each(|item| cluster.controllers.learn(*item, &Site::of(*item)));
    let misplaced =
        |item: &Node<'_>| WaveOnOtherKind::of(*item, wave_keys, || Site::of(*item).guarded());
    cluster.waves_on_other_kinds = items.iter().filter_map(misplaced).collect();
    items.retain(|item| match Kind::of_item(*item) {
        Some(kind) if Id::of(*item).is_none() => {
            let site = Site::of(*item).copied_from(item.origin().map(Into::into));
            cluster.nameless.push((kind, site));
            false
        }
        kind => kind.is_some(),
    });
    let read = |item: &Node<'a>| {
        let mut object = Object::read(*item, wave_keys).expect("it has an id");
        if let Some(file) = item.origin().map(Arc::<str>::from) {
            for site in object.sites_mut() {
                *site = std::mem::take(site).copied_from(Some(Arc::clone(&file)));
            }
        }
        object
    };
    cluster.objects = items.par_iter().with_min_len(256).map(read).collect();
    Ok((cluster, items))
}
