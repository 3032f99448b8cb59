//! Looking up what one resource names among the others of its cluster.

use foldhash::{HashMap, HashSet};

use super::resource::Resource;
use crate::artifact::Artifact;
use crate::manifest::{Header, SourceRef};

/// The resources of one cluster, by kind, namespace and name.
#[derive(Debug, Default)]
pub struct Neighbours<'a> {
    by_name: HashMap<[&'a str; 3], &'a Resource>,
    names: HashSet<&'a str>,
    pub(super) artifacts: Option<&'a HashMap<SourceRef, Artifact>>,
}

impl<'a> Neighbours<'a> {
    /// Of two with the same name, the later counts.
    pub fn among(resources: impl IntoIterator<Item = &'a Resource>) -> Self {
        let by_name = resources.into_iter().map(|resource| {
            let Header { kind, namespace, name, .. } = resource.header();
            ([kind, namespace, name], resource)
        });
        let by_name: HashMap<_, _> = by_name.collect();
        let names = by_name.keys().flat_map(|[_, namespace, name]| [*namespace, *name]).collect();
        Self { by_name, names, artifacts: None }
    }

    /// Whether any of them has this name or namespace.
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Finds an object of any kind, not only a source.
    pub fn find(&self, SourceRef { kind, namespace, name }: &SourceRef) -> Option<&'a Resource> {
        let by_name: &HashMap<[&str; 3], &'a Resource> = &self.by_name;
        by_name.get(&[kind.as_str(), namespace, name]).copied()
    }

    /// The artifact of a chart's source, if that source is this repository.
    pub(crate) fn artifact_of(&self, source: &SourceRef) -> Option<&'a Artifact> {
        self.artifacts?.get(source)
    }
}
