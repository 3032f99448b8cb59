//! One object on the page, with all that `why` says of it.

use std::collections::HashMap;

use itertools::Itertools;
use serde::Serialize;

use super::texts::{Text, Texts};
use crate::model::{Id, Kind};
use crate::needs::Verdict;
use crate::order::Reason;
use crate::order::graph::Outage;
use crate::output::why::{self, Neighbours};
use crate::view::ObjectView;

/// Where each object is in its cluster's list. That is how the page refers to one.
pub(super) type Places<'a> = HashMap<&'a Id, usize>;

#[derive(Serialize)]
pub(super) struct Object {
    kind: Kind,
    name: Text,
    namespace: Text,
    /// An object that the change removes has none.
    why: Option<Why>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Why {
    depth: u64,
    place: Text,
    site: Text,
    failure: Text,
    blocks: usize,
    blocks_at_install: Option<usize>,
    outage: Runs,
    outage_at_install: Runs,
    parents: Vec<usize>,
    starts_after: Vec<Wait>,
    skipped_waves: Vec<Text>,
    /// Each with its provider, and whether nothing puts that first.
    needs: Vec<(Text, Text, bool)>,
    earliest_waves: Vec<Text>,
    ready_after: Vec<Wait>,
    timeout: Option<Text>,
}

/// The object's own number, and the start and the end of each run of an [`Outage`].
type Runs = (usize, Vec<(usize, usize)>);

/// With its reason.
type Wait = (Target, Text);

#[derive(Clone, PartialEq, Eq, Hash, Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Target {
    Place(usize),
    NotOnThePage { name: Text, is_absent: bool },
}

impl Object {
    pub(super) fn of(id: &Id, why: Option<Why>, texts: &mut Texts) -> Self {
        Self { kind: id.kind, name: texts.add(&id.name), namespace: texts.add(&id.namespace), why }
    }
}

/// Explains the objects of one cluster.
pub(super) struct Explainer<'a> {
    near: Neighbours<'a>,
    places: &'a Places<'a>,
    /// What each release follows through a dependency between Kustomizations, and the reason.
    bridges: HashMap<Id, Vec<(Id, String)>>,
}

impl<'a> Explainer<'a> {
    pub(super) fn new(near: Neighbours<'a>, views: &[&ObjectView], places: &'a Places<'a>) -> Self {
        let mut bridges = HashMap::<_, Vec<_>>::new();
        for view in views {
            for (target, wait) in view.targets() {
                if let Some(Reason::Bridge(pair)) = &wait.reason {
                    let followed = (pair[1].clone(), near.reason(view, &target, wait));
                    bridges.entry(pair[0].clone()).or_default().push(followed);
                }
            }
        }
        Self { near, places, bridges }
    }

    pub(super) fn explain(&self, view: &ObjectView, texts: &mut Texts) -> Why {
        let dependencies =
            view.targets().map(|(id, wait)| (id.clone(), self.near.reason(view, &id, wait)));
        let bridged = self.bridges.get(&view.id).into_iter().flatten().cloned();
        let (parents, hidden_parents): (Vec<_>, Vec<_>) =
            view.parents.iter().partition(|id| self.places.contains_key(id));
        let hidden_parents = hidden_parents.into_iter().map(|id| (id.clone(), "applies it".into()));
        let checks = view.checked().map(|(id, check)| (id, why::how_checked(check)));
        let needs = view.needs.iter().map(|need| {
            let is_open = !need.verdict.is_met() && need.verdict != Verdict::Unknown;
            (texts.add(why::chain(need)), texts.add(why::provider(need)), is_open)
        });
        Why {
            needs: needs.unique().collect(),
            depth: view.depth,
            place: texts.add(why::place(view)),
            site: texts.add(view.site.describe().unwrap_or_default()),
            failure: texts.add(why::failure(view)),
            blocks: view.blocks,
            blocks_at_install: view.blocks_at_install,
            outage: runs(&view.outage),
            outage_at_install: runs(&view.outage_at_install),
            parents: parents.into_iter().map(|id| self.places[id]).collect(),
            starts_after: self.waits(hidden_parents.chain(dependencies).chain(bridged), texts),
            skipped_waves: texts.add_all(self.near.skipped_waves(view)),
            earliest_waves: texts.add_all(why::earliest_waves(&view.needs)),
            ready_after: self.waits(checks, texts),
            timeout: why::timeout(view).map(|sentence| texts.add(sentence)),
        }
    }

    fn waits(&self, waits: impl Iterator<Item = (Id, String)>, texts: &mut Texts) -> Vec<Wait> {
        let wait = |(id, reason)| (self.target(&id, texts), texts.add(reason));
        waits.map(wait).unique().collect()
    }

    fn target(&self, id: &Id, texts: &mut Texts) -> Target {
        let is_absent = self.near.is_absent(id);
        match self.near.find(id).and_then(|target| self.places.get(&target.id)) {
            Some(place) if !is_absent => Target::Place(*place),
            _ => Target::NotOnThePage { name: texts.add(self.near.name(id)), is_absent },
        }
    }
}

fn runs(Outage { number, runs }: &Outage) -> Runs {
    (*number, runs.iter().map(|run| (run.start, run.end)).collect())
}
