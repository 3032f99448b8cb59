//! One reading of a cluster.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

use flux_render::manifest::{Header, SourceSpec, spec_of};
use indexmap::IndexMap;
use krm_fn::Stream;
use serde::Serialize;

use super::causes::{self, Cause};
use super::providers::{Providers, Repository};
use super::state::State;
use super::subject::Subject;
use super::timeline::Phase;
use super::waiting::Waiting;
use crate::config::Config;
use crate::error::Result;
use crate::model::{self, Kind};
use crate::order::Order;

pub(super) const SOURCE_GROUP: &str = "source.toolkit.fluxcd.io";

pub(crate) struct Reading {
    pub(crate) rows: Vec<Row>,
    /// The one that holds up most is first.
    pub(crate) causes: Vec<Cause>,
    /// Each object and source is ready, or is suspended and holds up nothing.
    pub(crate) is_done: bool,
    pub(super) phases: Vec<(Subject, Phase)>,
}

/// The objects of one kind in one wave.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Row {
    pub(crate) is_root: bool,
    pub(crate) group: Option<String>,
    pub(crate) wave: Option<i64>,
    pub(crate) kind: Kind,
    pub(crate) objects: usize,
    pub(crate) not_ready: Vec<String>,
}

impl Reading {
    /// Building the repository is slow, so it is asked for only where the answer could matter.
    pub(crate) fn of<'r>(
        stream: &Stream,
        config: &Config,
        repository: impl Fn() -> &'r Repository,
    ) -> Result<Self> {
        let (cluster, items) = model::read_stream(stream, &config.wave_keys())?;
        let order = Order::as_written(config, &cluster);

        let (mut sources, mut urls) = (IndexMap::new(), HashMap::new());
        for item in stream.items() {
            let Header { group, kind, namespace, name } = Header::of(item);
            if group == SOURCE_GROUP {
                let subject = Subject::new(kind, namespace, name);
                urls.insert(subject.clone(), spec_of::<SourceSpec>(item).url);
                sources.insert(subject, State::of(item));
            }
        }
        let mut states: Vec<_> = items.iter().copied().map(State::of).collect();
        for state in &mut states {
            let source = state.source.as_ref().and_then(|source| sources.get(source));
            state.compare_with_revision(source.and_then(|own| own.artifact_revision.as_deref()));
        }

        let providers = LazyCell::new(|| Providers::among(&order, &items, &urls));
        let providers_of = |thing: &_| providers.of(thing, repository());
        let waiting = Waiting::of(&order, &states, &sources, &repository, providers_of);
        let causes = causes::of(&waiting);
        let is_done = !states.is_empty() && causes.iter().all(Cause::is_at_rest);
        Ok(Self { rows: rows(&order, &states), is_done, causes, phases: waiting.phases() })
    }

    /// How many objects are ready, and how many there are.
    pub(crate) fn progress(&self) -> (usize, usize) {
        let all: usize = self.rows.iter().map(|row| row.objects).sum();
        (all - self.rows.iter().map(|row| row.not_ready.len()).sum::<usize>(), all)
    }
}

fn rows(order: &Order<'_>, states: &[State]) -> Vec<Row> {
    let mut rows = BTreeMap::new();
    for (node, object) in order.objects() {
        let (node, kind) = (&order.nodes[node], object.id.kind);
        let place = node.place.as_ref().map(|place| (&place.group, place.wave));
        let row = rows.entry((!node.root, place.is_none(), place, kind)).or_insert_with(|| Row {
            is_root: node.root,
            group: place.map(|(group, _)| group.to_string()),
            wave: place.map(|(_, wave)| wave),
            kind,
            objects: 0,
            not_ready: Vec::new(),
        });
        row.objects += 1;
        row.not_ready.extend((!states[node.manifests[0].0].is_ready).then(|| object.id.path()));
    }
    rows.into_values().collect()
}
