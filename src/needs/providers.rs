//! Who provides each requirement in one cluster, and at which event.

use std::cmp::Reverse;

use flux_render::Destination;
use foldhash::HashMap;
use itertools::Itertools;

use super::charts::names_of_charts_with;
use super::guess::{ByName, Likeness, sounds_like_a_provider, sounds_like_storage};
use super::inventory::{Basis, Inventory, Moment, Provision};
use super::need::{Candidates, Need, Provider};
use super::preinstalled::Preinstalled;
use super::stage::Stage;
use crate::model::{Requirement, Resource, Unread, UnreadPart};
use crate::order::maker::PossibleProviders;
use crate::order::{Event, NodeId, Nodes, Order};

/// How many steps of an indirect need are followed. Real ones have fewer than half as many.
const MAX_CHAIN: usize = 12;

pub(super) struct Providers<'p, 'a> {
    preinstalled: &'p Preinstalled<'a>,
    by_requirement: HashMap<(Destination, &'p Requirement, Basis), Vec<Provider<'a>>>,
    /// For each requirement, what every known provider of it needs in order to work.
    wants: HashMap<(Destination, &'p Requirement), Vec<&'p Requirement>>,
    /// The releases whose charts are not known, by their names and those of their charts.
    releases: ByName<Provider<'a>>,
    /// The Kustomizations with an unread part, by the names and URLs that hint at what it holds.
    hinted: ByName<Provider<'a>>,
    hints: Vec<(String, Provider<'a>)>,
    /// For each API group that was asked about, the providers with a similar name.
    alike: HashMap<String, Vec<(Likeness, Provider<'a>)>>,
    /// The objects that are provided in this cluster, by kind and name.
    objects: HashMap<[&'p str; 2], (&'p Requirement, Option<Event>)>,
}

impl Provider<'_> {
    pub(super) fn in_unread_part(part: &UnreadPart, nodes: &Nodes<'_>) -> Self {
        let event = part.applier.as_ref().and_then(|id| nodes.find(id)).map(Event::Start);
        // A ResourceSet makes its objects only once its own build has been applied.
        Self {
            event,
            resource: None,
            serves_at_once: !matches!(part.unread, Unread::Template { .. }),
            stage: Stage::Rest,
        }
    }
}

impl Moment<'_> {
    /// `None` is the bootstrap.
    pub(super) fn event(self, nodes: &Nodes<'_>) -> Option<Event> {
        match self {
            Self::Bootstrap => None,
            Self::Start(id) => nodes.find(id).map(Event::Start),
            Self::Ready(id) => nodes.find(id).map(Event::Ready),
        }
    }
}

impl<'p, 'a> Providers<'p, 'a> {
    pub(super) fn new(
        preinstalled: &'p Preinstalled<'a>,
        inventory: &'p Inventory<'a>,
        order: &'p Order<'a>,
    ) -> Self {
        let (spec, nodes) = (&order.config.spec, &order.nodes);
        let (by_requirement, wants, releases, hinted, hints, alike, objects) = Default::default();
        let mut all =
            Self { preinstalled, by_requirement, wants, releases, hinted, hints, alike, objects };
        let once_ready = |object: &'a Resource| Provider {
            event: object.id.as_ref().and_then(|id| Moment::Ready(id).event(nodes)),
            resource: Some(object),
            ..Provider::default()
        };
        for Provision { resource, requirement, cluster, moment, basis, stage, wants } in
            &inventory.provisions
        {
            let provider = Provider {
                event: moment.event(nodes),
                resource: Some(resource),
                serves_at_once: *stage < Stage::Rest,
                stage: *stage,
            };
            all.add((cluster.clone(), requirement, *basis), provider, wants);
        }
        for resource in order.cluster.resources.iter().chain(&order.cluster.made) {
            let Some(id) = &resource.id else { continue };
            let stated = spec.provides.iter().filter(|(selector, _)| selector.matches(id));
            for line in stated.flat_map(|(_, lines)| lines) {
                all.add(
                    (resource.works_on(), &line.requirement, Basis::Known),
                    once_ready(resource),
                    &[],
                );
            }
        }
        for (release, chart) in
            inventory.unknown_charts.iter().filter(|(release, _)| release.works_on().is_home())
        {
            all.releases.insert(chart, once_ready(release));
            all.releases.insert(release.header().name, once_ready(release));
        }
        for part in order.cluster.unread_parts() {
            let provider = Provider::in_unread_part(part, nodes);
            let hint = match (&part.applier, &part.unread) {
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
        let at_home = inventory.provisions.iter().filter(|provision| provision.cluster.is_home());
        let provided =
            at_home.map(|provision| (&provision.requirement, provision.moment.event(nodes)));
        for (requirement, event) in provided.chain(inventory.built_in.iter().map(|own| (own, None)))
        {
            if let Requirement::Object { kind, name, .. } = requirement {
                all.objects.entry([kind, name]).or_insert((requirement, event));
            }
        }
        all
    }

    fn add(
        &mut self,
        key: (Destination, &'p Requirement, Basis),
        provider: Provider<'a>,
        wants: &'p [Requirement],
    ) {
        if key.2 == Basis::Known {
            let shared = self.wants.entry((key.0.clone(), key.1));
            shared
                .and_modify(|shared| shared.retain(|wanted| wants.contains(wanted)))
                .or_insert(wants.iter().collect());
        }
        self.by_requirement.entry(key).or_default().push(provider);
    }

    /// `first` and all that it needs indirectly, each with the steps that lead to it.
    pub(super) fn chain_from(
        &self,
        cluster: &Destination,
        first: &'p Requirement,
    ) -> Vec<(&'p Requirement, Vec<&'p Requirement>)> {
        let (mut chain, mut next) = (vec![(first, Vec::new())], 0);
        while let Some((link, mut through)) = chain.get(next).cloned().filter(|_| next < MAX_CHAIN)
        {
            through.push(link);
            let wants = self
                .wants
                .get(&(cluster.clone(), link))
                .filter(|_| !self.preinstalled.has(cluster, link));
            for wanted in wants.into_iter().flatten() {
                if !chain.iter().any(|(known, _)| known == wanted) {
                    chain.push((wanted, through.clone()));
                }
            }
            next += 1;
        }
        chain
    }

    pub(super) fn of(
        &mut self,
        cluster: &Destination,
        requirement: &Requirement,
        blocked: Option<Event>,
        nodes: &Nodes<'_>,
    ) -> Candidates<'a> {
        let whole = requirement.whole();
        // A suspended provider is no problem for an object that is suspended too.
        let is_suspended = |event: Option<Event>| {
            event.is_some_and(|event| nodes.suspended_at_or_above(event.node()).is_some())
        };
        let runs = |provider: &Provider<'_>| !is_suspended(provider.event) || is_suspended(blocked);
        let patterns = requirement.patterns();
        let find = |basis| {
            let under = |key| self.by_requirement.get(&(cluster.clone(), key, basis));
            let mut found =
                [requirement, &whole].into_iter().dedup().filter_map(under).collect_vec();
            if found.is_empty() {
                found.extend(patterns.iter().filter_map(under));
            }
            let all = found.into_iter().flatten().copied();
            all.unique_by(|provider| (provider.event, provider.serves_at_once)).collect_vec()
        };
        let mut known = find(Basis::Known);
        if known.is_empty() {
            known = find(Basis::Forked);
        }
        if self.preinstalled.has(cluster, requirement) {
            return Candidates {
                is_preinstalled: true,
                taking_over: known,
                ..Candidates::default()
            };
        }
        let known = known.into_iter().filter(|_| !self.is_made_from_itself(cluster, requirement));
        let (known, suspended): (Vec<_>, Vec<_>) = known.partition(runs);
        let (checking, mut guessed, mut namesake) =
            (find(Basis::Checked), find(Basis::Guessed), None);
        match requirement {
            _ if !cluster.is_home() => {}
            Requirement::Api { group, .. } => {
                // If a provider is known, a release whose name only contains the group's is
                // usually a user of the group.
                let least = if known.is_empty() { Likeness::Part } else { Likeness::Same };
                let alike = self.with_a_name_like(group).iter().filter(|(like, _)| *like >= least);
                guessed.extend(alike.map(|(_, provider)| provider));
            }
            Requirement::Object { kind, name, .. } => {
                namesake = self
                    .objects
                    .get(&[kind.as_str(), name])
                    .map(|&(own, event)| (own.clone(), event));
            }
            _ => {}
        }
        guessed.retain(runs);
        Candidates { known, suspended, checking, guessed, namesake, ..Candidates::default() }
    }

    /// As the login of a secret store is, where an ExternalSecret takes it from that store.
    fn is_made_from_itself(&self, cluster: &Destination, secret: &Requirement) -> bool {
        let wants = |own: &Requirement| self.wants.get(&(cluster.clone(), own)).cloned();
        let stores = secret.is_a("Secret").then(|| wants(secret)).flatten();
        stores.into_iter().flatten().filter_map(wants).flatten().contains(secret)
    }

    /// The likeliest is first.
    fn with_a_name_like(&mut self, group: &str) -> &[(Likeness, Provider<'a>)] {
        self.alike.entry(group.to_owned()).or_insert_with(|| {
            let mut unread_parts =
                self.hinted.like(group).map(|(_, provider)| provider).collect_vec();
            for chart in names_of_charts_with(group) {
                let hinted = self.hints.iter().filter(|(hint, _)| hint.contains(chart));
                unread_parts.extend(hinted.map(|(_, provider)| provider));
            }
            let unread_parts = unread_parts.into_iter().map(|provider| (Likeness::Same, provider));
            let alike = self
                .releases
                .like(group)
                .chain(unread_parts)
                .sorted_by_key(|(like, _)| Reverse(*like));
            alike.unique_by(|(_, provider)| provider.event).collect()
        })
    }
}

/// The objects that may provide what an unread chart needs.
pub(super) fn possible_providers(
    there: &Preinstalled<'_>,
    inventory: &Inventory<'_>,
    needs: &[Need<'_>],
    order: &Order<'_>,
) -> PossibleProviders {
    let (spec, nodes) = (&order.config.spec, &order.nodes);
    let of = |counts: &dyn Fn(&Requirement) -> bool,
              sounds_like_one: fn(&str) -> bool|
     -> Vec<NodeId> {
        let is_new = |provided: &Requirement| {
            counts(provided) && !there.has(&Destination::default(), provided)
        };
        let known = inventory.provisions.iter();
        let known = known.filter(|made| made.basis != Basis::Checked && is_new(&made.requirement));
        let known = known.filter_map(|made| made.moment.object());
        let alike = inventory.unknown_charts.iter().filter(|(_, chart)| sounds_like_one(chart));
        let alike = alike.flat_map(|(release, _)| &release.id);
        let guessed = needs.iter().filter(|need| is_new(&need.requirement)).filter_map(Need::guess);
        let stated = order.objects().filter(|(_, object)| {
            let mut lines =
                spec.provides.iter().filter(|(selector, _)| selector.matches(&object.id));
            lines.any(|(_, lines)| lines.iter().any(|line| is_new(&line.requirement)))
        });
        let found =
            known.chain(alike).filter_map(|id| nodes.find(id)).chain(guessed.map(Event::node));
        found.chain(stated.map(|(node, _)| node)).sorted().dedup().collect()
    };
    let only_of = |&(id, groups): &(_, &[Requirement])| {
        let counts = |provided: &Requirement| groups.contains(&provided.whole());
        Some((nodes.find(id)?, of(&counts, sounds_like_a_provider)))
    };
    PossibleProviders {
        of_apis_for: inventory.uses_at_most.iter().filter_map(only_of).collect(),
        of_apis: of(
            &|provided| matches!(provided, Requirement::Api { .. }),
            sounds_like_a_provider,
        ),
        for_pods: of(&serves_the_whole_cluster, sounds_like_storage),
        without_pods: inventory.without_pods.iter().filter_map(|id| nodes.find(id)).collect(),
    }
}

/// Such as a storage class, a driver, a ClusterSecretStore, a ClusterIssuer or an operator.
fn serves_the_whole_cluster(provided: &Requirement) -> bool {
    match provided {
        Requirement::Object { namespace, .. } => namespace.is_empty(),
        other => matches!(other, Requirement::Operator(_)),
    }
}
