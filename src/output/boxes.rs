//! What a picture of a plan shows. Objects that stand in the same relation to all others are one
//! box, which keeps N x M entries to one arrow, and makes an arrow mean every object in its box.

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
    /// From the box that goes first to the one that follows.
    pub(super) arrows: BTreeMap<(usize, usize), Arrow>,
}

/// Of several between two boxes, the last of these is drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arrow {
    HandWritten,
    Generated,
    /// Each object of the one box is applied by one of the other.
    Applies,
}

pub(super) struct Frame {
    pub(super) kind: Kind,
    pub(super) lines: Vec<String>,
}

/// All that the objects of one box have in common.
#[derive(PartialEq, Eq, Hash)]
struct Likeness<'a> {
    kind: Kind,
    place: Place<'a>,
    dependencies: BTreeSet<Id>,
    /// But for the wave after, which waits for all of it that blocks.
    dependents: Vec<usize>,
    parent_box: Option<usize>,
    applies: BTreeSet<Kind>,
}

#[derive(PartialEq, Eq, Hash)]
enum Place<'a> {
    Roots,
    Wave(&'a str, i64),
    None,
}

pub(super) fn pictures(plan: &PlanView, reverse: bool) -> Vec<Picture> {
    let of_cluster = |name: &Option<Arc<str>>| {
        let objects = plan.objects.iter().filter(|object| object.cluster == *name).collect_vec();
        picture(name.clone(), &objects, reverse)
    };
    plan.clusters.iter().map(|cluster| of_cluster(&cluster.name)).collect()
}

/// Turns lie within a wave, and the wave before follows the roots already.
fn drawn_entries(object: &ObjectView) -> impl Iterator<Item = (Id, &WaitView)> {
    let follows_a_wave = object.depends_on.iter().any(|wait| wait.reason == Some(Reason::Wave));
    object.targets().filter(move |(_, wait)| match wait.reason {
        Some(Reason::MaxParallel) => false,
        Some(Reason::Root) => !follows_a_wave,
        _ => true,
    })
}

fn picture(cluster: Option<Arc<str>>, objects: &[&ObjectView], reverse: bool) -> Picture {
    let (members, mut box_of) = sort_into_boxes(objects);
    let mut boxes = members
        .iter()
        .map(|(alike, objects)| Frame { kind: alike.kind, lines: label(alike, objects) })
        .collect_vec();
    let mut arrows = BTreeMap::new();
    for (own, (alike, objects)) in members.iter().enumerate() {
        let entries = objects.iter().flat_map(|object| drawn_entries(object)).map(|(id, wait)| {
            let first = *box_of.entry(id).or_insert_with_key(|id| {
                boxes.push(Frame {
                    kind: id.kind,
                    lines: vec![format!("{} (not shown)", id.kind), printable(&id.path())],
                });
                boxes.len() - 1
            });
            (
                first,
                if wait.reason == Some(Reason::HandWritten) {
                    Arrow::HandWritten
                } else {
                    Arrow::Generated
                },
            )
        });
        for (first, arrow) in entries
            .chain(alike.parent_box.map(|parent| (parent, Arrow::Applies)))
            .filter(|(first, _)| *first != own)
        {
            let drawn =
                arrows.entry(if reverse { (own, first) } else { (first, own) }).or_insert(arrow);
            *drawn = arrow.max(*drawn);
        }
    }
    Picture { cluster, boxes, arrows }
}

fn sort_into_boxes<'a>(
    objects: &[&'a ObjectView],
) -> (IndexMap<Likeness<'a>, Vec<&'a ObjectView>>, HashMap<Id, usize>) {
    let is_singled_out =
        |(_, wait): &(Id, &WaitView)| !matches!(wait.reason, Some(Reason::Wave | Reason::Root));
    let targets =
        objects.iter().map(|object| drawn_entries(object).filter(is_singled_out).map(|(id, _)| id));
    let mut dependents =
        targets.zip(0..).flat_map(|(ids, at)| ids.zip(repeat(at))).into_group_map();
    let parents: HashMap<_, _> =
        objects.iter().filter_map(|own| Some((&own.id, own.parents.first()?))).collect();
    let children = parents.iter().map(|(child, parent)| (*parent, child.kind)).into_group_map();
    let generation = |id| {
        std::iter::successors(Some(id), |id| parents.get(id).copied()).take(objects.len()).count()
    };

    let (mut members, mut box_of) = (IndexMap::<_, Vec<_>>::new(), HashMap::new());
    for object in objects.iter().sorted_by_cached_key(|object| generation(&object.id)) {
        let slot = members.entry(Likeness {
            kind: object.id.kind,
            place: match object.group_and_wave() {
                _ if object.root => Place::Roots,
                Some((group, wave)) => Place::Wave(group, wave),
                None => Place::None,
            },
            dependencies: drawn_entries(object).map(|(id, _)| id).collect(),
            dependents: dependents.remove(&object.id).unwrap_or_default(),
            parent_box: object.parents.first().and_then(|parent| box_of.get(parent).copied()),
            applies: children.get(&object.id).into_iter().flatten().copied().collect(),
        });
        box_of.insert(object.id.clone(), slot.index());
        slot.or_default().push(*object);
    }
    (members, box_of)
}

fn label(alike: &Likeness<'_>, objects: &[&ObjectView]) -> Vec<String> {
    let kinds = if objects.len() == 1 {
        alike.kind.to_string()
    } else {
        count(objects.len(), alike.kind.name())
    };
    let is_loose = alike.dependencies.is_empty()
        && alike.dependents.is_empty()
        && alike.applies.is_empty()
        && alike.parent_box.is_none();
    let title = match alike.place {
        Place::Roots => format!("roots ({kinds})"),
        Place::Wave(group, wave) => format!("{}: wave {wave} ({kinds})", printable(group)),
        Place::None if is_loose => return vec![format!("{kinds} in no order")],
        Place::None => kinds,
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
