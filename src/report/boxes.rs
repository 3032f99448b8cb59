//! What a picture of a plan shows. A wave is one box, and so are objects that stand in the same
//! relation to all others, which keeps N x M entries to one arrow.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::printable;
use super::saved::{Entry, SavedPlan};
use crate::flux::{Id, Kind};
use crate::plan::Reason;
use crate::words::count;

const LINE_WIDTH: usize = 44;
const MAX_LINES: usize = 12;

pub(super) struct Picture {
    pub(super) cluster: Option<Arc<str>>,
    pub(super) boxes: Vec<Box>,
    /// From the box that goes first to the one that follows, and whether only hand-written entries say so.
    pub(super) arrows: BTreeMap<(usize, usize), bool>,
}

pub(super) struct Box {
    pub(super) kind: Kind,
    pub(super) lines: Vec<String>,
}

#[derive(PartialEq, Eq, Hash)]
enum Key<'a> {
    Roots,
    Wave(&'a str, i64),
    /// Its dependencies and its dependents.
    Alike(BTreeSet<Id>, Vec<usize>),
    Absent(Id),
}

pub(super) fn pictures(plan: &SavedPlan, reverse: bool) -> Vec<Picture> {
    let of_cluster = |name: &Option<Arc<str>>| {
        let entries = plan.objects.iter().filter(|entry| entry.cluster == *name).collect_vec();
        let mut picture = picture(name.clone(), &entries);
        if reverse {
            picture.arrows = picture
                .arrows
                .into_iter()
                .map(|((first, then), by_hand)| ((then, first), by_hand))
                .collect();
        }
        picture
    };
    plan.clusters.iter().map(|cluster| of_cluster(&cluster.name)).collect()
}

fn picture(cluster: Option<Arc<str>>, entries: &[&Entry]) -> Picture {
    let mut dependents = entries
        .iter()
        .enumerate()
        .flat_map(|(position, entry)| entry.targets().map(move |(id, _)| (id, position)))
        .into_group_map();
    let (mut members, mut box_of) = (IndexMap::<_, Vec<&Entry>>::new(), HashMap::new());
    for entry in entries {
        let key = match (&entry.group, entry.wave) {
            _ if entry.root => Key::Roots,
            (Some(group), Some(wave)) => Key::Wave(group, wave),
            _ => Key::Alike(
                entry.targets().map(|(id, _)| id).collect(),
                dependents.remove(&entry.id()).unwrap_or_default(),
            ),
        };
        let slot = members.entry((entry.kind, key));
        box_of.insert(entry.id(), slot.index());
        slot.or_default().push(entry);
    }

    let mut arrows = BTreeMap::new();
    for entry in entries {
        let (own, follows_a_wave) = (
            box_of[&entry.id()],
            entry.depends_on.iter().any(|target| target.reason == Some(Reason::Wave)),
        );
        for (id, target) in entry
            .targets()
            .filter(|(_, target)| !(follows_a_wave && target.reason == Some(Reason::Root)))
        {
            let first = *box_of.entry(id).or_insert_with_key(|id| {
                members.insert_full((id.kind, Key::Absent(id.clone())), Vec::new()).0
            });
            if first != own {
                *arrows.entry((first, own)).or_insert(true) &=
                    target.reason == Some(Reason::HandWritten);
            }
        }
    }
    let boxes = members
        .iter()
        .map(|((kind, key), entries)| Box { kind: *kind, lines: label(*kind, key, entries) })
        .collect();
    Picture { cluster, boxes, arrows }
}

fn label(kind: Kind, key: &Key<'_>, entries: &[&Entry]) -> Vec<String> {
    let kinds =
        if entries.len() == 1 { kind.to_string() } else { count(entries.len(), kind.name()) };
    let title = match key {
        Key::Roots => format!("roots ({kinds})"),
        Key::Wave(group, wave) => format!("{}: wave {wave} ({kinds})", printable(group)),
        Key::Alike(dependencies, dependents)
            if dependencies.is_empty() && dependents.is_empty() =>
        {
            return vec![format!("{kinds} in no order")];
        }
        Key::Alike(..) => kinds,
        Key::Absent(id) => return vec![format!("{kind} (not shown)"), printable(&id.path())],
    };
    let mut lines: Vec<String> = Vec::new();
    for (shown, entry) in
        entries.iter().sorted_by_key(|entry| (!entry.blocking, &entry.name)).enumerate()
    {
        let name = printable(&if entry.blocking {
            entry.name.to_string()
        } else {
            format!("({})", entry.name)
        });
        let is_full = lines.len() == MAX_LINES;
        match lines.last_mut().filter(|line| line.len() + name.len() < LINE_WIDTH) {
            Some(line) => line.extend([", ", &name]),
            None if is_full => {
                lines.push(format!("and {} more", entries.len() - shown));
                break;
            }
            None => lines.push(name),
        }
    }
    [title].into_iter().chain(lines).collect()
}
