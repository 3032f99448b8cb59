//! A plan as one page that loads nothing. This gives it the data and all its sentences, and
//! `page.js` draws them, as text only.

use std::collections::HashMap;
use std::io::{self, Write};

use indexmap::IndexSet;
use itertools::Itertools;
use serde::Serialize;

use super::terminal::printable;
use super::why::{self, Neighbours};
use super::{diff, table};
use crate::finding::{Finding, Severity};
use crate::model::{Id, Kind};
use crate::needs::Verdict;
use crate::view::diff::Change;
use crate::view::{ClusterView, Handover, ObjectView, PlanView};

/// What a page shows beside its plan.
#[derive(Default)]
pub(crate) struct Marks<'a> {
    pub(crate) findings: &'a [Finding],
    pub(crate) changes: &'a [Change],
    pub(crate) handovers: &'a [Handover],
}

/// A place in [`Page::texts`]. Most sentences come many times.
type Text = usize;

#[derive(Default, Serialize)]
struct Page {
    texts: IndexSet<String>,
    clusters: Vec<Cluster>,
}

/// Its objects refer to each other by their places in its list.
#[derive(Serialize)]
struct Cluster {
    name: Text,
    summary: Text,
    objects: Vec<Object>,
    chain: Vec<usize>,
    findings: Vec<Note>,
    /// What a change takes away.
    removed: Vec<Text>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Object {
    kind: Kind,
    name: Text,
    namespace: Text,
    depth: u64,
    place: Text,
    site: Text,
    failure: Text,
    parents: Vec<usize>,
    /// Each with its reason.
    depends_on: Vec<(usize, Text)>,
    checks: Vec<(usize, Text)>,
    /// The targets that are not on the page, each with its reason.
    not_shown: Vec<(Text, Text)>,
    /// Each with its provider, and whether nothing puts that first.
    needs: Vec<(Text, Text, bool)>,
    changes: Vec<Text>,
}

#[derive(Serialize)]
struct Note {
    severity: Severity,
    code: String,
    message: Text,
    help: Text,
    object: Option<usize>,
}

pub(crate) fn write(out: &mut dyn Write, plan: &PlanView, marks: &Marks<'_>) -> io::Result<()> {
    let mut page = Page::default();
    page.clusters =
        plan.clusters.iter().map(|cluster| page.cluster(plan, cluster, marks)).collect();
    // Without `<`, no text can end its element.
    let data = serde_json::to_string(&page)?.replace('<', "\\u003c");
    let (head, tail) =
        include_str!("page.html").split_once("</body>").expect("the page has a body");
    let head = head
        .replace("</head>", concat!("<style>\n", include_str!("page.css"), "</style>\n</head>"));
    let script = include_str!("page.js");
    write!(
        out,
        "{head}<script id=\"plan\" type=\"application/json\">{data}</script>\n<script>\n{script}</script>\n</body>{tail}"
    )
}

impl Page {
    fn text(&mut self, text: impl AsRef<str>) -> Text {
        self.texts.insert_full(text.as_ref().lines().map(printable).join("\n")).0
    }

    fn cluster(&mut self, plan: &PlanView, cluster: &ClusterView, marks: &Marks<'_>) -> Cluster {
        let views =
            plan.objects.iter().filter(|object| object.cluster == cluster.name).collect_vec();
        let places: HashMap<_, _> = views.iter().map(|object| &object.id).zip(0..).collect();
        let near = Neighbours::of(plan, &cluster.name);
        let mut objects = views.iter().map(|view| self.object(view, &near, &places)).collect_vec();

        let handovers = marks.handovers.iter().filter(|own| own.from.cluster == cluster.name);
        let mut removed = handovers
            .map(|own| self.text(diff::handover(own, &own.from.id.to_string())))
            .collect_vec();
        for change in marks.changes.iter().filter(|own| own.subject.cluster == cluster.name) {
            let Some(place) = places.get(&change.subject.id) else {
                removed.push(self.text(format!("{} is removed", change.subject.id)));
                continue;
            };
            let moved = change.was.as_ref().map_or("is new".into(), |was| format!("was {was}"));
            let lines = (change.was != change.is)
                .then_some(moved)
                .into_iter()
                .chain(diff::changed_waits(change));
            objects[*place].changes = lines.map(|line| self.text(line)).collect();
        }
        let is_its = |finding: &&Finding| {
            finding
                .cluster
                .as_ref()
                .is_none_or(|own| Some(&*own.to_string()) == cluster.name.as_deref())
        };
        Cluster {
            name: self.text(cluster.name.as_deref().unwrap_or("plan")),
            summary: self.text(table::summary(cluster, &views)),
            chain: cluster.longest_chain.iter().filter_map(|id| places.get(id).copied()).collect(),
            findings: marks
                .findings
                .iter()
                .filter(is_its)
                .map(|finding| self.note(finding, &places))
                .collect(),
            objects,
            removed,
        }
    }

    fn note(&mut self, finding: &Finding, places: &HashMap<&Id, usize>) -> Note {
        Note {
            severity: finding.severity,
            code: finding.code.to_string(),
            message: self.text(&finding.message),
            help: self.text(&finding.help),
            object: finding.object.as_ref().and_then(|id| places.get(id).copied()),
        }
    }

    fn object(
        &mut self,
        view: &ObjectView,
        near: &Neighbours<'_>,
        places: &HashMap<&Id, usize>,
    ) -> Object {
        let mut not_shown = Vec::new();
        let dependencies =
            view.targets().map(|(id, wait)| (near.reason(view, &id, wait), id)).collect_vec();
        let checks = view.checked().map(|(id, check)| (why::how_checked(check), id)).collect_vec();
        let [depends_on, checks] = [dependencies, checks].map(|waits| {
            let mut shown = Vec::new();
            for (reason, id) in waits {
                match near.find(&id).and_then(|target| places.get(&target.id)) {
                    Some(place) => shown.push((*place, self.text(reason))),
                    None => not_shown.push((self.text(id.to_string()), self.text(reason))),
                }
            }
            shown
        });
        let needs = view.needs.iter().map(|need| {
            let is_open = !need.verdict.is_met() && need.verdict != Verdict::Unknown;
            (self.text(why::chain(need)), self.text(why::provider(need)), is_open)
        });
        Object {
            needs: needs.unique().collect(),
            kind: view.id.kind,
            name: self.text(&view.id.name),
            namespace: self.text(&view.id.namespace),
            depth: view.depth,
            place: self.text(why::place(view)),
            site: self.text(view.site.describe().unwrap_or_default()),
            failure: self.text(why::failure(view)),
            parents: view.parents.iter().filter_map(|id| places.get(id).copied()).collect(),
            changes: Vec::new(),
            depends_on,
            checks,
            not_shown,
        }
    }
}
