//! Who provides each thing in one cluster, and at which event.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::guess::{ByName, Likeness};
use crate::config::Config;
use crate::flux::{Id, Phase, Resource, Thing};
use crate::graph::{Event, NodeId};
use crate::needs::names_of_charts_with;
use crate::plan::Plan;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Provider<'a> {
    /// None is the bootstrap, which comes before every event.
    pub(crate) event: Option<Event>,
    pub(crate) resource: &'a Resource,
}

type ByThing<'p, 'a> = HashMap<&'p Thing, Vec<Provider<'a>>>;

pub(super) struct Providers<'p, 'a> {
    preinstalled: HashSet<&'p Thing>,
    known: ByThing<'p, 'a>,
    /// Charts that may install a group, depending on what is not known.
    possible: ByThing<'p, 'a>,
    /// The releases whose charts are not known.
    releases: ByName<Provider<'a>>,
    /// The Kustomizations that apply what was not read, by the names and URLs of that.
    unread_by_name: ByName<Provider<'a>>,
    hints: Vec<(&'a str, Provider<'a>)>,
    /// For each API group that was asked about, what has a name like it.
    alike: HashMap<String, Vec<Provider<'a>>>,
    /// By kind and name.
    objects: HashMap<[&'a str; 2], &'a Thing>,
    /// When each part that was not read is applied.
    pub(super) unread: Vec<Option<Event>>,
}

impl<'p, 'a: 'p> Providers<'p, 'a> {
    pub(super) fn new(config: &'p Config, plan: &'p Plan<'a>) -> Self {
        let inventory = &*plan.cluster.inventory;
        let stated = config.spec.preinstalled.iter().map(|line| &line.thing);
        let mut all = Self {
            preinstalled: inventory.preinstalled.iter().chain(stated).collect(),
            known: HashMap::new(),
            possible: HashMap::new(),
            releases: ByName::new(),
            unread_by_name: ByName::new(),
            hints: Vec::new(),
            alike: HashMap::new(),
            objects: HashMap::new(),
            unread: Vec::new(),
        };
        for resource in &inventory.resources {
            all.add_provisions(plan, resource);
            all.add_flux_object(config, plan, resource);
        }
        all.add_unread(plan);
        let provided = inventory.resources.iter().flat_map(|it| &it.provides).map(|it| &it.thing);
        for thing in provided.chain(&inventory.preinstalled) {
            if let Thing::Object { kind, name, .. } = thing {
                all.objects.entry([kind, name]).or_insert(thing);
            }
        }
        all
    }

    fn add_provisions(&mut self, plan: &Plan<'a>, resource: &'a Resource) {
        for provision in &resource.provides {
            let event = match provision.phase {
                Phase::Apply => event(plan, &resource.parent, Event::Start),
                Phase::Reconcile => event(plan, &resource.id, Event::Ready),
            };
            let lists = if provision.is_guess { &mut self.possible } else { &mut self.known };
            lists.entry(&provision.thing).or_default().push(Provider { event, resource });
        }
    }

    /// What the config says that it provides, and what its names suggest.
    fn add_flux_object(&mut self, config: &'p Config, plan: &Plan<'a>, resource: &'a Resource) {
        let Some(id) = &resource.id else { return };
        let provider = Provider { event: event(plan, &resource.id, Event::Ready), resource };
        let stated = config.spec.provides.iter().filter(|(selector, _)| selector.matches(id));
        for line in stated.flat_map(|(_, lines)| lines) {
            self.known.entry(&line.thing).or_default().push(provider);
        }
        if let Some(chart) = &resource.unknown_chart {
            self.releases.insert(chart, provider);
            self.releases.insert(&id.name, provider);
        }
    }

    fn add_unread(&mut self, plan: &Plan<'a>) {
        let inventory = &*plan.cluster.inventory;
        let by_id: HashMap<_, _> =
            inventory.resources.iter().filter_map(|it| Some((it.id.as_ref()?, it))).collect();
        for unread in &inventory.unread {
            let event = event(plan, &unread.parent, Event::Start);
            self.unread.push(event);
            if let Some(&resource) = unread.parent.as_ref().and_then(|id| by_id.get(id)) {
                self.unread_by_name.insert(&unread.hint, Provider { event, resource });
                self.hints.push((&unread.hint, Provider { event, resource }));
            }
        }
    }

    pub(super) fn is_preinstalled(&self, thing: &Thing) -> bool {
        self.preinstalled.contains(thing) || self.preinstalled.contains(&thing.whole())
    }

    /// Those that are known to provide a thing, and those that are guessed to.
    pub(super) fn of(&mut self, thing: &Thing) -> (Vec<Provider<'a>>, Vec<Provider<'a>>) {
        let whole = thing.whole();
        let find = |lists: &ByThing<'_, 'a>| {
            let all = [thing, &whole].into_iter().dedup().filter_map(|it| lists.get(it)).flatten();
            all.copied().unique_by(|provider| provider.event).collect_vec()
        };
        let (known, mut guessed) = (find(&self.known), find(&self.possible));
        if let Thing::Api { group, .. } = thing {
            if !self.alike.contains_key(group) {
                self.alike.insert(group.clone(), self.with_a_name_like(group));
            }
            // Beside a known provider, a like name is mostly one of the operator's users.
            let is_for_crds = |it: &&Provider<'_>| {
                it.resource.unknown_chart.is_none() || it.resource.path.contains("crd")
            };
            guessed
                .extend(self.alike[group].iter().filter(|it| known.is_empty() || is_for_crds(it)));
        }
        (known, guessed)
    }

    /// The likeliest is first.
    fn with_a_name_like(&self, group: &str) -> Vec<Provider<'a>> {
        let mut unread = self.unread_by_name.like(group).map(|(_, it)| it).collect_vec();
        for chart in names_of_charts_with(group) {
            unread.extend(self.hints.iter().filter(|(it, _)| it.contains(chart)).map(|it| it.1));
        }
        let unread = unread.into_iter().map(|provider| (Likeness::Same, provider));
        let mut alike = self.releases.like(group).chain(unread).collect_vec();
        alike.sort_by_key(|(likeness, _)| Reverse(*likeness));
        alike.into_iter().map(|(_, provider)| provider).unique_by(|it| it.event).collect()
    }

    pub(super) fn namesake_of(&self, thing: &Thing) -> Option<&'a Thing> {
        let Thing::Object { kind, name, .. } = thing else { return None };
        self.objects.get(&[kind.as_str(), name.as_str()]).copied()
    }
}

fn event(plan: &Plan<'_>, id: &Option<Id>, which: fn(NodeId) -> Event) -> Option<Event> {
    plan.nodes.find(id.as_ref()?).map(which)
}
