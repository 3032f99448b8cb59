//! What flux-operator creates from a FluxInstance.

use krm_fn::Node;
use serde::Deserialize;

use super::id::{Header, Id, Kind};
use super::read::{read, spec_of};
use super::release::ReleaseSpec;
use super::source::SourceRef;
use super::spec::CommonSpec;

/// The `sync` of a FluxInstance. It makes a source and a Kustomization of one name.
#[derive(Debug, Clone)]
pub(crate) struct InstanceSync {
    pub(crate) source: SourceRef,
    pub(crate) url: String,
    pub(crate) reference: String,
    pub(crate) path: String,
    /// The name of a Secret, or empty.
    pub(crate) login: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SyncSpec {
    kind: String,
    name: String,
    url: String,
    r#ref: String,
    pull_secret: String,
    path: String,
}

pub(super) fn is_operators(item: Node<'_>, kind: &str) -> bool {
    let header = Header::of(item);
    (header.group, header.kind) == ("fluxcd.controlplane.io", kind)
}

fn or<'a>(text: &'a str, default: &'a str) -> &'a str {
    if text.is_empty() { default } else { text }
}

impl InstanceSync {
    /// One that is complete, for the cluster that `item` is applied to.
    pub(crate) fn of(item: Node<'_>) -> Option<Self> {
        // With a `kubeConfig`, a release installs the Flux of another cluster.
        Self::written_in(item).filter(|sync| {
            !sync.url.is_empty() && spec_of::<CommonSpec>(item).kube_config.is_none()
        })
    }

    /// Of a FluxInstance, of a release of its chart, or of a file of values for that chart.
    pub(crate) fn written_in(item: Node<'_>) -> Option<Self> {
        let sync = if is_operators(item, "FluxInstance") {
            item.at(&["spec", "sync"])
        } else {
            item.at(&["spec", "values"]).unwrap_or(item).at(&["instance", "sync"])
        }?;
        let (sync, release): (SyncSpec, ReleaseSpec) = (read(Some(sync)), spec_of(item));
        let namespace =
            or(&release.target_namespace, or(Header::of(item).namespace, "flux-system"));
        let (kind, name) = (or(&sync.kind, "GitRepository"), or(&sync.name, namespace));
        Some(Self {
            source: SourceRef::new(kind, namespace, name),
            reference: or(&sync.r#ref, "refs/heads/main").to_owned(),
            url: sync.url,
            path: sync.path,
            login: sync.pull_secret,
        })
    }

    pub(crate) fn kustomization(&self) -> Id {
        Id::new(Kind::Kustomization, &self.source.namespace, &self.source.name)
    }
}
