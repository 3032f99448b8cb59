//! One cluster on the page: its objects, its findings, and what a change does to it.

use std::sync::Arc;

use itertools::Itertools;
use serde::Serialize;

use super::object::{Explainer, Object, Places};
use super::texts::{Text, Texts};
use super::{Contents, rebuild};
use crate::finding::{Finding, Severity};
use crate::output::why::Neighbours;
use crate::output::{diff, table};
use crate::view::diff::{Change, Comparison};

type Name = Option<Arc<str>>;

#[derive(Serialize)]
pub(super) struct Cluster {
    name: Text,
    /// A cluster that the change removes has none.
    summary: Option<Text>,
    objects: Vec<Object>,
    chain: Vec<usize>,
    findings: Vec<Note>,
    rebuild: Vec<rebuild::Part>,
    review: Review,
}

/// A finding.
#[derive(Serialize)]
struct Note {
    severity: Severity,
    code: String,
    message: Text,
    help: Text,
    site: Option<Text>,
    object: Option<usize>,
}

#[derive(Default, Serialize)]
struct Review {
    changes: Vec<(usize, Fate, Text)>,
    blockers: Vec<(usize, Text)>,
    handovers: Vec<Text>,
    findings: Vec<Note>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Fate {
    Added,
    Changed,
    Removed,
}

impl Cluster {
    pub(super) fn of(name: &Name, contents: &Contents<'_>, texts: &mut Texts) -> Self {
        let Contents { plan, findings, rebuilds, comparison } = *contents;
        let cluster = plan.clusters.iter().find(|cluster| cluster.name == *name);
        let views = plan.objects.iter().filter(|object| object.cluster == *name).collect_vec();
        let changes = comparison.iter().flat_map(|own| &own.changes);
        let removed = changes.filter(|own| own.subject.cluster == *name && own.is.is_none());
        let removed = removed.map(|change| &change.subject.id);
        let ids = views.iter().map(|view| &view.id).chain(removed).collect_vec();
        let places: Places<'_> = ids.iter().copied().zip(0..).collect();
        let explainer = Explainer::new(Neighbours::of(plan, name), &views, &places);
        let objects = ids.iter().enumerate().map(|(place, id)| {
            let why = views.get(place).map(|view| explainer.explain(view, texts));
            Object::of(id, why, texts)
        });
        let chain = cluster.iter().flat_map(|cluster| &cluster.longest_chain);
        let report = rebuilds.iter().find(|report| Some(&*report.name) == name.as_deref());
        Self {
            objects: objects.collect(),
            name: texts.add(name.as_deref().unwrap_or("plan")),
            summary: cluster.map(|cluster| texts.add(table::summary(cluster, &views))),
            chain: chain.filter_map(|id| places.get(id).copied()).collect(),
            findings: notes(findings, name, &places, texts),
            rebuild: report.map(|report| rebuild::parts(report, texts)).unwrap_or_default(),
            review: comparison.map(|own| review(own, name, &places, texts)).unwrap_or_default(),
        }
    }
}

fn notes(findings: &[Finding], name: &Name, places: &Places<'_>, texts: &mut Texts) -> Vec<Note> {
    let is_its = |finding: &&Finding| {
        finding.cluster.as_ref().is_none_or(|own| Some(&*own.to_string()) == name.as_deref())
    };
    let note = |finding: &Finding| Note {
        severity: finding.severity,
        code: finding.code.to_string(),
        message: texts.add(&finding.message),
        help: texts.add(&finding.help),
        site: finding.site.describe().map(|site| texts.add(site)),
        object: finding.object.as_ref().and_then(|id| places.get(id).copied()),
    };
    findings.iter().filter(is_its).map(note).collect()
}

fn review(comparison: &Comparison, name: &Name, places: &Places<'_>, texts: &mut Texts) -> Review {
    let changes = comparison.changes.iter().filter(|own| own.subject.cluster == *name);
    let blockers = comparison.blockers.iter().filter(|own| own.subject.cluster == *name);
    let handovers = comparison.handovers.iter().filter(|own| own.from.cluster == *name);
    Review {
        changes: changes
            .map(|own| (places[&own.subject.id], fate(own), texts.add(described(own))))
            .collect(),
        blockers: blockers
            .map(|own| (places[&own.subject.id], texts.add(diff::rise(own))))
            .collect(),
        handovers: texts
            .add_all(handovers.map(|own| diff::handover(own, &own.from.id.to_string()))),
        findings: notes(&comparison.findings, name, places, texts),
    }
}

fn fate(change: &Change) -> Fate {
    match (&change.was, &change.is) {
        (None, _) => Fate::Added,
        (_, None) => Fate::Removed,
        _ => Fate::Changed,
    }
}

fn described(change: &Change) -> String {
    let places = [("was", &change.was), ("is", &change.is)].into_iter();
    let moved = places.filter_map(|(verb, place)| Some(format!("{verb} {}", place.as_ref()?)));
    let moved = (change.was != change.is).then(|| moved.format(", ").to_string());
    moved.into_iter().chain(diff::changed_waits(change)).join("\n")
}
