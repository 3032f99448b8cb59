//! Who provides each thing in one cluster, and at which event.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::guess;
use crate::config::Config;
use crate::flux::{Id, Phase, Resource, Thing};
use crate::graph::{Event, NodeId};
use crate::plan::Plan;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Provider<'a> {
    /// None is the bootstrap, which comes before every event.
    pub(crate) event: Option<Event>,
    pub(crate) resource: &'a Resource,
}

pub(super) struct Providers<'p, 'a> {
    plan: &'p Plan<'a>,
    preinstalled: HashSet<&'p Thing>,
    known: HashMap<&'p Thing, Vec<Provider<'a>>>,
    /// Charts that may install a group, depending on what is not known.
    possible: HashMap<&'p Thing, Vec<Provider<'a>>>,
    /// For each API group that was asked about, what has a name like it.
    alike: HashMap<String, Vec<Provider<'a>>>,
    /// By kind and name.
    objects: HashMap<[&'a str; 2], &'a Thing>,
    objects_by_id: HashMap<&'a Id, &'a Resource>,
    /// When each part that was not read is applied.
    pub(super) unread: Vec<Option<Event>>,
}

impl<'p, 'a> Providers<'p, 'a> {
    pub(super) fn new(config: &'p Config, plan: &'p Plan<'a>) -> Self {
        let inventory = &*plan.cluster.inventory;
        let stated = config.spec.preinstalled.iter().map(|line| &line.thing);
        let with_id = inventory.resources.iter().filter_map(|it| Some((it.id.as_ref()?, it)));
        let mut all = Self {
            plan,
            preinstalled: inventory.preinstalled.iter().chain(stated).collect(),
            known: HashMap::new(),
            possible: HashMap::new(),
            alike: HashMap::new(),
            objects: HashMap::new(),
            objects_by_id: with_id.collect(),
            unread: inventory
                .unread
                .iter()
                .map(|it| event(plan, &it.parent, Event::Start))
                .collect(),
        };
        for resource in &inventory.resources {
            for provision in &resource.provides {
                let event = match provision.phase {
                    Phase::Apply => event(plan, &resource.parent, Event::Start),
                    Phase::Reconcile => event(plan, &resource.id, Event::Ready),
                };
                let list = if provision.is_guess { &mut all.possible } else { &mut all.known };
                list.entry(&provision.thing).or_default().push(Provider { event, resource });
            }
            for (selector, lines) in &config.spec.provides {
                if resource.id.as_ref().is_some_and(|id| selector.matches(id)) {
                    let provider = once_ready(plan, resource);
                    lines
                        .iter()
                        .for_each(|it| all.known.entry(&it.thing).or_default().push(provider));
                }
            }
        }
        let provided = inventory.resources.iter().flat_map(|it| &it.provides).map(|it| &it.thing);
        for thing in provided.chain(&inventory.preinstalled) {
            if let Thing::Object { kind, name, .. } = thing {
                all.objects.entry([kind, name]).or_insert(thing);
            }
        }
        all
    }

    pub(super) fn is_preinstalled(&self, thing: &Thing) -> bool {
        self.preinstalled.contains(thing) || self.preinstalled.contains(&thing.whole())
    }

    /// Those that are known to provide a thing, and those that are guessed to.
    pub(super) fn of(&mut self, thing: &Thing) -> (Vec<Provider<'a>>, Vec<Provider<'a>>) {
        let whole = thing.whole();
        let find = |lists: &HashMap<&Thing, Vec<Provider<'a>>>| {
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

    fn with_a_name_like(&self, group: &str) -> Vec<Provider<'a>> {
        let inventory = &*self.plan.cluster.inventory;
        let mut alike = Vec::new();
        for release in &inventory.resources {
            if let (Some(chart), Some(id)) = (&release.unknown_chart, &release.id)
                && let Some(likeness) =
                    guess::likeness(group, chart).max(guess::likeness(group, &id.name))
            {
                alike.push((likeness, once_ready(self.plan, release)));
            }
        }
        for unread in inventory.unread.iter().filter(|it| guess::is_hinted_at(group, &it.hint)) {
            if let Some(&resource) =
                unread.parent.as_ref().and_then(|id| self.objects_by_id.get(id))
            {
                let event = event(self.plan, &unread.parent, Event::Start);
                alike.push((guess::Likeness::Same, Provider { event, resource }));
            }
        }
        alike.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
        alike.into_iter().map(|(_, provider)| provider).collect()
    }

    pub(super) fn namesake_of(&self, thing: &Thing) -> Option<&'a Thing> {
        let Thing::Object { kind, name, .. } = thing else { return None };
        self.objects.get(&[kind.as_str(), name.as_str()]).copied()
    }
}

fn event(plan: &Plan<'_>, id: &Option<Id>, which: fn(NodeId) -> Event) -> Option<Event> {
    plan.nodes.find(id.as_ref()?).map(which)
}

fn once_ready<'a>(plan: &Plan<'a>, resource: &'a Resource) -> Provider<'a> {
    Provider { event: event(plan, &resource.id, Event::Ready), resource }
}
