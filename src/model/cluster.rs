//! The objects that are planned together, and what else is known of their cluster.

use std::collections::HashSet;
use std::ops::Index;
use std::sync::Arc;

use flux_render::manifest::{Id, Kind};
use flux_render::{
    BuildId, ClusterName, EarlyRelease, RenderedChart, RenderedCluster, Resource, Sign, Site,
    UnreadPart,
};

use super::annotations::WaveOnOtherKind;
use super::controllers::Controllers;
use super::object::Object;
use super::resource_set::SetWaits;

#[derive(Debug, Clone, Default)]
pub(crate) struct Cluster {
    /// Those that no build holds come first, and then those of each build in turn.
    pub(crate) objects: Vec<Object>,
    /// The manifests that would be objects if they had a name.
    pub(crate) nameless: Vec<(Kind, Site)>,
    /// The manifests of other kinds that have a wave.
    pub(crate) waves_on_other_kinds: Vec<WaveOnOtherKind>,
    pub(crate) controllers: Controllers,
    /// A stream shows none of these.
    pub(crate) rendered: Option<RenderedCluster>,
    pub(crate) resources: Vec<Arc<Resource>>,
    pub(crate) sets: Vec<SetWaits>,
    /// What its ResourceSets make, and the Flux objects that its charts do.
    pub(crate) made: Vec<Arc<Resource>>,
    /// What its Kustomizations apply to other clusters, through `kubeConfig`.
    pub(crate) sent: Vec<Arc<Resource>>,
    /// If it is a guess, any object of the repository may belong to it too.
    pub(crate) may_also_have: Arc<HashSet<Id>>,
}

/// A manifest, by its place in [`Cluster::objects`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct ManifestId(pub(crate) usize);

impl Cluster {
    pub(crate) fn name(&self) -> Option<&ClusterName> {
        Some(&self.rendered.as_ref()?.name)
    }

    /// Whether only some of its manifests were given, and no repository.
    pub(crate) fn is_stream(&self) -> bool {
        self.rendered.is_none()
    }

    /// Not a stream, and not behind a `kubeConfig`.
    pub(crate) fn is_bootstrapped(&self) -> bool {
        self.rendered.as_ref().is_some_and(|rendered| rendered.source.is_some())
    }

    /// Whether neither the user nor a manifest has named it.
    pub(crate) fn is_a_guess(&self) -> bool {
        self.rendered.as_ref().is_some_and(|rendered| rendered.sign != Sign::Named)
    }

    pub(crate) fn early_releases(&self) -> &[EarlyRelease] {
        self.rendered.as_ref().map_or(&[], |rendered| &rendered.early_releases)
    }

    pub(crate) fn unread_parts(&self) -> &[UnreadPart] {
        self.rendered.as_ref().map_or(&[], |rendered| &rendered.unread_parts)
    }

    pub(crate) fn charts(&self) -> &[RenderedChart] {
        self.rendered.as_ref().map_or(&[], |rendered| &rendered.charts)
    }

    pub(crate) fn has_downloaded_charts(&self) -> bool {
        self.charts().iter().any(|chart| chart.is_downloaded)
    }

    /// The releases whose charts were rendered with all of their values.
    pub(crate) fn fully_rendered(&self) -> impl Iterator<Item = &Id> {
        self.charts().iter().filter(|chart| !chart.is_a_guess).flat_map(|chart| &chart.release.id)
    }

    pub(crate) fn operator_made(&self) -> &[Id] {
        self.rendered.as_ref().map_or(&[], |rendered| &rendered.operator_made)
    }

    /// Whether an object of `kind` that was not seen does not exist.
    pub(crate) fn shows_every(&self, kind: Kind) -> bool {
        !self.is_stream() && !self.unread_parts().iter().any(|part| part.may_hide(kind))
    }

    pub(crate) fn manifests(&self) -> impl Iterator<Item = (ManifestId, &Object)> {
        self.objects.iter().enumerate().map(|(index, object)| (ManifestId(index), object))
    }

    pub(crate) fn manifests_of(
        &self,
        build: BuildId,
    ) -> impl Iterator<Item = (ManifestId, &Object)> {
        let first = self.objects.partition_point(|object| object.build < Some(build));
        let manifests = (first..).map(ManifestId).zip(&self.objects[first..]);
        manifests.take_while(move |(_, object)| object.build == Some(build))
    }
}

impl Index<ManifestId> for Cluster {
    type Output = Object;

    fn index(&self, manifest: ManifestId) -> &Object {
        &self.objects[manifest.0]
    }
}
