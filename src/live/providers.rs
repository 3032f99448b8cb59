//! Who should have provided a missing thing: by the repository, or else by the known charts.

use std::collections::{HashMap, HashSet};

use flux_render::manifest::{ReleaseSpec, spec_of};
use itertools::Itertools;
use krm_fn::Node;

use super::subject::Subject;
use crate::model::{Id, Kind, Object, Requirement};
use crate::needs::{chart_name, groups_of_chart};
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
    fn providers_of(&self, thing: &Requirement) -> Vec<&Id> {
        let whole = thing.whole();
        let (mut chain, mut seen) = (vec![thing, &whole], HashSet::from([thing]));
        let mut providers = Vec::new();
        for position in 0.. {
            let Some(&link) = chain.get(position) else { break };
            providers.extend(self.providers.get(link).into_iter().flatten());
            chain.extend(self.wants.get(link).into_iter().flatten().filter(|own| seen.insert(own)));
        }
        providers
    }
}

/// What the objects of a live cluster provide.
#[derive(Default)]
pub(super) struct Providers<'a> {
    /// By the lines of `provides`.
    stated: HashMap<&'a Requirement, Vec<&'a Id>>,
    /// By the known charts.
    of_groups: HashMap<Requirement, Vec<&'a Id>>,
    /// In each namespace, how the name of a release's Service may start: as its own, or its chart's.
    of_services: HashMap<String, Vec<(String, &'a Id)>>,
}

impl<'a> Providers<'a> {
    /// `items` has an item for each manifest, and `urls` the URL of each source that was read.
    pub(super) fn among(
        order: &Order<'a>,
        items: &[Node<'_>],
        urls: &HashMap<Subject, String>,
    ) -> Self {
        let mut all = Self::default();
        for (Object { id, .. }, item) in order.cluster.objects.iter().zip(items) {
            let provides = order.config.spec.provides.iter();
            for line in provides.filter(|(selector, _)| selector.matches(id)).flat_map(|own| &own.1)
            {
                all.stated.entry(&line.requirement).or_default().push(id);
            }
            if id.kind != Kind::HelmRelease {
                continue;
            }
            let spec: ReleaseSpec = spec_of(*item);
            let source = spec.source().cloned().unwrap_or_default().seen_from(&id.namespace);
            let url = urls.get(&Subject::from(&source)).map(String::as_str);
            let chart = chart_name(spec.chart.spec.chart.as_deref(), url, &source.name);
            for group in groups_of_chart(&chart).unique() {
                all.of_groups.entry(group).or_default().push(id);
            }
            let (name, namespace) = spec.helm_names(id);
            let starts = [name, chart].into_iter().filter(|own| !own.is_empty());
            all.of_services.entry(namespace).or_default().extend(starts.map(|own| (own, id)));
        }
        all
    }

    /// The likeliest is first.
    pub(super) fn of(&self, thing: &Requirement, repository: &Repository) -> Vec<Id> {
        let whole = thing.whole();
        let stated = [thing, &whole].into_iter().filter_map(|own| self.stated.get(own)).flatten();
        let known = stated.copied().chain(repository.providers_of(thing)).collect_vec();
        let found = match thing {
            _ if !known.is_empty() => known,
            Requirement::Object { namespace, name, .. } if thing.is_a("Service") => {
                let starts = self.of_services.get(namespace).into_iter().flatten();
                let fitting = starts.filter(|(start, _)| name.starts_with(start));
                fitting
                    .max_set_by_key(|(start, _)| start.len())
                    .into_iter()
                    .map(|own| own.1)
                    .collect()
            }
            _ => self.of_groups.get(&whole).cloned().unwrap_or_default(),
        };
        found.into_iter().unique().cloned().collect()
    }
}
