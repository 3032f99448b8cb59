//! Who should have provided a missing thing: by the repository, or else by the known charts.

use std::collections::{HashMap, HashSet};

use flux_render::manifest::{ReleaseSpec, spec_of};
use itertools::Itertools;
use krm_fn::Node;

use super::lack::Lack;
use super::subject::Subject;
use crate::model::{Id, Kind, Object, Requirement};
use crate::needs::{chart_has_group, chart_name};
use crate::order::Order;
use crate::plan::Clusters;

/// Kustomizations can apply each other in a loop.
const MAX_DEPTH: usize = 256;

/// What a repository knows, and a cluster does not record. It is empty outside a repository.
#[derive(Default)]
pub(crate) struct Repository {
    /// `None` where clusters differ.
    parents: HashMap<Id, Option<Id>>,
    providers: HashMap<Requirement, Vec<Id>>,
    /// What each thing needs in order to work.
    wants: HashMap<Requirement, Vec<Requirement>>,
}

impl Repository {
    pub(crate) fn of(clusters: &Clusters) -> Self {
        let mut all = Self::default();
        for object in clusters.iter().flat_map(|cluster| &cluster.objects) {
            let parent = all.parents.entry(object.id.clone()).or_insert(object.parent.clone());
            parent.take_if(|parent| Some(&*parent) != object.parent.as_ref());
        }
        for (thing, provider, wants) in clusters.inventories().iter().flat_map(|own| own.provided())
        {
            all.providers.entry(thing.clone()).or_default().extend(provider.cloned());
            all.wants.entry(thing.clone()).or_default().extend_from_slice(wants);
        }
        all
    }

    /// The Kustomization that applies an object, the one that applies that, and so on.
    pub(super) fn ancestors(&self, id: &Id) -> impl Iterator<Item = &Id> {
        let parent = |id: &Id| self.parents.get(id)?.as_ref();
        std::iter::successors(parent(id), move |id| parent(id)).take(MAX_DEPTH)
    }

    /// Those of the thing itself, and then those of what it needs, such as its store.
    fn providers_of(&self, thing: &Requirement) -> Vec<Id> {
        let whole = thing.whole();
        let (mut chain, mut seen) = (vec![thing, &whole], HashSet::from([thing]));
        let mut providers = Vec::new();
        for position in 0.. {
            let Some(&link) = chain.get(position) else { break };
            providers.extend(self.providers.get(link).into_iter().flatten().cloned());
            chain.extend(self.wants.get(link).into_iter().flatten().filter(|own| seen.insert(own)));
        }
        providers
    }
}

/// A release of the live cluster.
pub(super) struct Release<'a> {
    id: &'a Id,
    chart: String,
    helm_name: String,
    /// That of its pods.
    namespace: String,
}

impl<'a> Release<'a> {
    /// `items` has an item for each manifest, and `urls` the URL of each source that was read.
    pub(super) fn all(
        order: &Order<'a>,
        items: &[Node<'_>],
        urls: &HashMap<Subject, String>,
    ) -> Vec<Self> {
        let all = order.cluster.objects.iter().zip(items);
        let releases = all.filter(|(object, _)| object.id.kind == Kind::HelmRelease);
        let read = |(object, item): (&'a Object, &Node<'_>)| {
            let spec: ReleaseSpec = spec_of(*item);
            let source = spec.source().cloned().unwrap_or_default().seen_from(&object.id.namespace);
            let url = urls.get(&Subject::from(&source)).map(String::as_str);
            let chart = chart_name(spec.chart.spec.chart.as_deref(), url, &source.name);
            let (helm_name, namespace) = spec.helm_names(&object.id);
            Self { id: &object.id, chart, helm_name, namespace }
        };
        releases.map(read).collect()
    }

    /// How well a thing fits this release. A chart names its Services after the release or itself.
    fn fit(&self, thing: &Requirement) -> Option<usize> {
        match thing {
            Requirement::Api { group, .. } => chart_has_group(&self.chart, group).then_some(0),
            Requirement::Object { namespace, name, .. } if thing.is_a("Service") => {
                let names = [&self.helm_name, &self.chart].into_iter();
                let starts = names.filter(|own| !own.is_empty() && name.starts_with(*own));
                starts.map(String::len).max().filter(|_| *namespace == self.namespace)
            }
            _ => None,
        }
    }
}

/// The likeliest is first.
pub(super) fn of(
    lack: &Lack,
    order: &Order<'_>,
    repository: &Repository,
    releases: &[Release<'_>],
) -> Vec<Id> {
    let Some(thing) = &lack.requirement else { return Vec::new() };
    let is_stated = |id: &&Id| {
        let lines = order.config.spec.provides.iter().filter(|(selector, _)| selector.matches(id));
        lines
            .flat_map(|(_, lines)| lines)
            .any(|own| [thing, &thing.whole()].contains(&&own.requirement))
    };
    let stated = order.objects().map(|(_, object)| &object.id).filter(is_stated).cloned();
    let known = stated.chain(repository.providers_of(thing)).unique().collect_vec();
    if !known.is_empty() {
        return known;
    }
    let fitting = releases.iter().filter_map(|release| Some((release.fit(thing)?, release.id)));
    fitting.max_set_by_key(|(fit, _)| *fit).into_iter().map(|(_, id)| id.clone()).collect()
}
