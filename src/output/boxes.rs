//! What a picture of a plan shows. A wave is one box, and so are objects that stand in the same
//! relation to all others, which keeps N x M entries to one arrow.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::iter::repeat;
use std::sync::Arc;

use indexmap::IndexMap;
use itertools::Itertools;

use super::terminal::printable;
use crate::model::{Id, Kind};
use crate::order::Reason;
use crate::view::{ObjectView, PlanView, WaitView};
use crate::words::count;

const LINE_WIDTH: usize = 44;
const MAX_LINES: usize = 12;

pub(super) struct Picture {
    pub(super) cluster: Option<Arc<str>>,
    pub(super) boxes: Vec<Frame>,
    /// From the box that goes first to the one that follows, and whether only hand-written entries say so.
    pub(super) arrows: BTreeMap<(usize, usize), bool>,
}

pub(super) struct Frame {
    pub(super) kind: Kind,
    pub(super) lines: Vec<String>,
}

#[derive(PartialEq, Eq, Hash)]
enum FrameKey<'a> {
    Roots,
    Wave(&'a str, i64),
    /// Its dependencies and its dependents.
    Alike(BTreeSet<Id>, Vec<usize>),
    Absent(Id),
}

pub(super) fn pictures(plan: &PlanView, reverse: bool) -> Vec<Picture> {
    let of_cluster = |name: &Option<Arc<str>>| {
        let objects = plan.objects.iter().filter(|object| object.cluster == *name).collect_vec();
        picture(name.clone(), &objects, reverse)
    };
    plan.clusters.iter().map(|cluster| of_cluster(&cluster.name)).collect()
}

fn picture(cluster: Option<Arc<str>>, objects: &[&ObjectView], reverse: bool) -> Picture {
    let targets = objects.iter().map(|object| object.targets().map(|(id, _)| id));
    let mut dependents =
        targets.zip(0..).flat_map(|(ids, at)| ids.zip(repeat(at))).into_group_map();
    let (mut members, mut box_of) = (IndexMap::<_, Vec<&ObjectView>>::new(), HashMap::new());
    for object in objects {
        let key = match (&object.group, object.wave) {
            _ if object.root => FrameKey::Roots,
            (Some(group), Some(wave)) => FrameKey::Wave(group, wave),
            _ => FrameKey::Alike(
                object.targets().map(|(id, _)| id).collect(),
                dependents.remove(&object.id).unwrap_or_default(),
            ),
        };
        let slot = members.entry((object.id.kind, key));
        box_of.insert(object.id.clone(), slot.index());
        slot.or_default().push(object);
    }

    let mut arrows = BTreeMap::new();
    for object in objects {
        let own = box_of[&object.id];
        let follows_a_wave = object.depends_on.iter().any(|wait| wait.reason == Some(Reason::Wave));
        let is_implied = |wait: &WaitView| follows_a_wave && wait.reason == Some(Reason::Root);
        for (id, target) in object.targets().filter(|(_, wait)| !is_implied(wait)) {
            let first = *box_of.entry(id).or_insert_with_key(|id| {
                members.insert_full((id.kind, FrameKey::Absent(id.clone())), Vec::new()).0
            });
            if first != own {
                let arrow = if reverse { (own, first) } else { (first, own) };
                *arrows.entry(arrow).or_insert(true) &= target.reason == Some(Reason::HandWritten);
            }
        }
    }
    let boxes = members
        .iter()
        .map(|((kind, key), objects)| Frame { kind: *kind, lines: label(*kind, key, objects) })
        .collect();
    Picture { cluster, boxes, arrows }
}

fn label(kind: Kind, key: &FrameKey<'_>, objects: &[&ObjectView]) -> Vec<String> {
    let kinds =
        if objects.len() == 1 { kind.to_string() } else { count(objects.len(), kind.name()) };
    let title = match key {
        FrameKey::Roots => format!("roots ({kinds})"),
        FrameKey::Wave(group, wave) => format!("{}: wave {wave} ({kinds})", printable(group)),
        FrameKey::Alike(dependencies, dependents)
            if dependencies.is_empty() && dependents.is_empty() =>
        {
            return vec![format!("{kinds} in no order")];
        }
        FrameKey::Alike(..) => kinds,
        FrameKey::Absent(id) => return vec![format!("{kind} (not shown)"), printable(&id.path())],
    };
    let mut lines: Vec<String> = Vec::new();
    let sorted = objects.iter().sorted_by_key(|object| (!object.blocking, &object.id.name));
    for (shown, object) in sorted.enumerate() {
        let name = printable(&object.id.name);
        let name = if object.blocking { name } else { format!("({name})") };
        let is_full = lines.len() == MAX_LINES;
        match lines.last_mut().filter(|line| line.len() + name.len() < LINE_WIDTH) {
            Some(line) => line.extend([", ", &name]),
            None if is_full => {
                lines.push(format!("and {} more", objects.len() - shown));
                break;
            }
            None => lines.push(name),
        }
    }
    [title].into_iter().chain(lines).collect()
}
