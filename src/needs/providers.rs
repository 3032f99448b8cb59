//! Who provides each requirement in one cluster, and at which event.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::charts::names_of_charts_with;
use super::guess::{ByName, Likeness, sounds_like_a_provider};
use super::inventory::{Basis, Inventory, Moment};
use super::need::{Candidates, Need, Provider};
use crate::model::{Gap, Requirement, Resource, Unread};
use crate::order::{Event, NodeId, Nodes, Order};

#[derive(Default)]
pub(super) struct Providers<'p, 'a> {
    preinstalled: HashSet<&'p Requirement>,
    by_requirement: HashMap<(&'p Requirement, Basis), Vec<Provider<'a>>>,
    /// The releases whose charts are not known, by their names and those of their charts.
    releases: ByName<Provider<'a>>,
    /// The Kustomizations with a gap, by the names and URLs that hint at what it holds.
    hinted: ByName<Provider<'a>>,
    hints: Vec<(String, Provider<'a>)>,
    /// For each API group that was asked about, what has a name like it.
    alike: HashMap<String, Vec<(Likeness, Provider<'a>)>>,
    /// By kind and name.
    objects: HashMap<[&'p str; 2], &'p Requirement>,
}

impl Provider<'_> {
    pub(super) fn in_gap(gap: &Gap, nodes: &Nodes<'_>) -> Self {
        let event = gap.applier.as_ref().and_then(|id| nodes.find(id)).map(Event::Start);
        // A ResourceSet makes its objects only once its own build has been applied.
        Self { event, file: None, serves_at_once: !matches!(gap.unread, Unread::Template { .. }) }
    }
}

impl Moment {
    /// None is the bootstrap.
    pub(super) fn event(self, resource: &Resource, nodes: &Nodes<'_>) -> Option<Event> {
        match self {
            Self::Applied | Self::Reconciled => {
                nodes.find(resource.applier.as_ref()?).map(Event::Start)
            }
            Self::Start => nodes.find(resource.id.as_ref()?).map(Event::Start),
            Self::Ready => nodes.find(resource.id.as_ref()?).map(Event::Ready),
        }
    }
}

impl<'p, 'a> Providers<'p, 'a> {
    pub(super) fn new(inventory: &'p Inventory<'a>, order: &'p Order<'a>) -> Self {
        let (spec, nodes) = (&order.config.spec, &order.nodes);
        let stated = spec.preinstalled.iter().map(|line| &line.requirement);
        let preinstalled = inventory.preinstalled.iter().chain(stated).collect();
        let mut all = Self { preinstalled, ..Self::default() };
        let at = |moment: Moment, resource: &'a Resource| Provider {
            event: moment.event(resource, nodes),
            file: resource.site.file(),
            serves_at_once: moment == Moment::Applied,
        };
        for provision in &inventory.provisions {
            let providers = all.by_requirement.entry((&provision.requirement, provision.basis));
            providers.or_default().push(at(provision.moment, provision.resource));
        }
        for resource in &order.cluster.resources {
            let Some(id) = &resource.id else { continue };
            let stated = spec.provides.iter().filter(|(selector, _)| selector.matches(id));
            for line in stated.flat_map(|(_, lines)| lines) {
                let providers = all.by_requirement.entry((&line.requirement, Basis::Known));
                providers.or_default().push(at(Moment::Ready, resource));
            }
        }
        for (release, chart) in &inventory.unknown_charts {
            all.releases.insert(chart, at(Moment::Ready, release));
            all.releases.insert(release.header().name, at(Moment::Ready, release));
        }
        for gap in order.cluster.gaps() {
            let provider = Provider::in_gap(gap, nodes);
            let hint = match (&gap.applier, &gap.unread) {
                (Some(id), Unread::Source(source)) => format!("{} {}", id.name, source.name),
                (Some(_), Unread::RemoteFile { url, .. }) => url.clone(),
                (Some(_), Unread::Build { folder, .. } | Unread::Folder { folder, .. }) => {
                    folder.clone()
                }
                _ => continue,
            };
            all.hinted.insert(&hint, provider);
            all.hints.push((hint, provider));
        }
        let provided = inventory.provisions.iter().map(|provision| &provision.requirement);
        for requirement in provided.chain(&inventory.preinstalled) {
            if let Requirement::Object { kind, name, .. } = requirement {
                all.objects.entry([kind, name]).or_insert(requirement);
            }
        }
        all
    }

    pub(super) fn of(
        &mut self,
        requirement: &Requirement,
        blocked: Option<Event>,
        nodes: &Nodes<'_>,
    ) -> Candidates<'a> {
        let whole = requirement.whole();
        if self.preinstalled.contains(requirement) || self.preinstalled.contains(&whole) {
            return Candidates { is_preinstalled: true, ..Candidates::default() };
        }
        // What does not run itself is none the worse for a provider that does not.
        let is_off = |event: Option<Event>| {
            event.is_some_and(|event| nodes.suspended_at_or_above(event.node()).is_some())
        };
        let runs = |provider: &Provider<'_>| !is_off(provider.event) || is_off(blocked);
        let find = |basis| {
            let keys = [requirement, &whole].into_iter().dedup();
            let all = keys.filter_map(|key| self.by_requirement.get(&(key, basis))).flatten();
            all.copied()
                .unique_by(|provider| (provider.event, provider.serves_at_once))
                .collect_vec()
        };
        let (known, suspended): (Vec<_>, Vec<_>) = find(Basis::Known).into_iter().partition(runs);
        let (checking, mut guessed, mut namesake) =
            (find(Basis::Checked), find(Basis::Guessed), None);
        match requirement {
            Requirement::Api { group, .. } => {
                // Beside a known provider, a name that has more words is mostly one of its users.
                let least = if known.is_empty() { Likeness::Part } else { Likeness::Same };
                let alike = self.with_a_name_like(group).iter().filter(|(like, _)| *like >= least);
                guessed.extend(alike.map(|(_, provider)| provider));
            }
            Requirement::Object { kind, name, .. } => {
                namesake = self.objects.get(&[kind.as_str(), name]).copied().cloned();
            }
            Requirement::Namespace(_) => {}
        }
        guessed.retain(runs);
        Candidates { known, suspended, checking, guessed, namesake, ..Candidates::default() }
    }

    /// The likeliest is first.
    fn with_a_name_like(&mut self, group: &str) -> &[(Likeness, Provider<'a>)] {
        self.alike.entry(group.to_owned()).or_insert_with(|| {
            let mut gaps = self.hinted.like(group).map(|(_, provider)| provider).collect_vec();
            for chart in names_of_charts_with(group) {
                let hinted = self.hints.iter().filter(|(hint, _)| hint.contains(chart));
                gaps.extend(hinted.map(|(_, provider)| provider));
            }
            let gaps = gaps.into_iter().map(|provider| (Likeness::Same, provider));
            let alike =
                self.releases.like(group).chain(gaps).sorted_by_key(|(like, _)| Reverse(*like));
            alike.unique_by(|(_, provider)| provider.event).collect()
        })
    }
}

/// The objects that may bring an API group, whether or not anything that was read needs it.
pub(crate) fn api_providers(
    inventory: &Inventory<'_>,
    needs: &[Need<'_>],
    order: &Order<'_>,
) -> Vec<NodeId> {
    let (spec, nodes) = (&order.config.spec, &order.nodes);
    let is_new_api = |provided: &Requirement| {
        let mut preinstalled = spec.preinstalled.iter().map(|line| &line.requirement);
        matches!(provided, Requirement::Api { .. })
            && !preinstalled.any(|there| there == provided || *there == provided.whole())
    };
    let known = inventory.provisions.iter();
    let known = known.filter(|one| one.basis != Basis::Checked && is_new_api(&one.requirement));
    let known = known.filter_map(|one| one.moment.event(one.resource, nodes));
    let operators =
        inventory.unknown_charts.iter().filter(|(_, chart)| sounds_like_a_provider(chart));
    let operators = operators.filter_map(|(release, _)| Moment::Ready.event(release, nodes));
    let guessed = needs.iter().filter(|need| is_new_api(&need.requirement)).filter_map(Need::guess);
    let stated = order.objects().filter(|(_, object)| {
        let mut lines = spec.provides.iter().filter(|(selector, _)| selector.matches(&object.id));
        lines.any(|(_, lines)| lines.iter().any(|line| is_new_api(&line.requirement)))
    });
    let found = known.chain(operators).chain(guessed).map(Event::node);
    found.chain(stated.map(|(node, _)| node)).sorted().dedup().collect()
}
