//! What a picture of a plan shows. Objects with the same dependencies, dependents and parent share
//! a box. So N x M dependencies become one arrow, and an arrow holds for every object in its box.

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

/// If several kinds of arrow join two boxes, the one listed last here is drawn.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Arrow {
    HandWritten,
    Generated,
    /// Flux gets it only once `fix` or `lock` has run.
    Unwritten,
    /// The Kustomizations of the first box apply the objects of the second.
    Applies,
}

pub(super) struct Frame {
    pub(super) kind: Kind,
    pub(super) lines: Vec<String>,
}

/// All that the objects of one box have in common.
#[derive(PartialEq, Eq, Hash)]
struct BoxKey<'a> {
    kind: Kind,
    place: Place<'a>,
    dependencies: BTreeSet<Id>,
    /// Without the next wave, which depends on every blocking member.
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

/// `maxParallel` is not drawn, since it orders within a wave. A dependency on a root is not drawn
/// where the wave before implies it.
fn drawn_dependencies(object: &ObjectView) -> impl Iterator<Item = (Id, &WaitView)> {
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
        .map(|(key, objects)| Frame { kind: key.kind, lines: label(key, objects) })
        .collect_vec();
    let mut arrows = BTreeMap::new();
    for (own, (key, objects)) in members.iter().enumerate() {
        let dependencies =
            objects.iter().flat_map(|object| drawn_dependencies(object)).map(|(id, wait)| {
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
                    } else if wait.unwritten {
                        Arrow::Unwritten
                    } else {
                        Arrow::Generated
                    },
                )
            });
        for (first, arrow) in dependencies
            .chain(key.parent_box.map(|parent| (parent, Arrow::Applies)))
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
) -> (IndexMap<BoxKey<'a>, Vec<&'a ObjectView>>, HashMap<Id, usize>) {
    let is_on_one_object =
        |(_, wait): &(Id, &WaitView)| !matches!(wait.reason, Some(Reason::Wave | Reason::Root));
    let targets = objects
        .iter()
        .map(|object| drawn_dependencies(object).filter(is_on_one_object).map(|(id, _)| id));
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
        let slot = members.entry(BoxKey {
            kind: object.id.kind,
            place: match object.group_and_wave() {
                _ if object.root => Place::Roots,
                Some((group, wave)) => Place::Wave(group, wave),
                None => Place::None,
            },
            dependencies: drawn_dependencies(object).map(|(id, _)| id).collect(),
            dependents: dependents.remove(&object.id).unwrap_or_default(),
            parent_box: object.parents.first().and_then(|parent| box_of.get(parent).copied()),
            applies: children.get(&object.id).into_iter().flatten().copied().collect(),
        });
        box_of.insert(object.id.clone(), slot.index());
        slot.or_default().push(*object);
    }
    (members, box_of)
}

fn label(key: &BoxKey<'_>, objects: &[&ObjectView]) -> Vec<String> {
    let kinds = if objects.len() == 1 {
        key.kind.to_string()
    } else {
        count(objects.len(), key.kind.name())
    };
    let is_unordered = key.dependencies.is_empty()
        && key.dependents.is_empty()
        && key.applies.is_empty()
        && key.parent_box.is_none();
    let title = match key.place {
        Place::Roots => format!("roots ({kinds})"),
        Place::Wave(group, wave) => format!("{}: wave {wave} ({kinds})", printable(group)),
        Place::None if is_unordered => return vec![format!("{kinds} in no order")],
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
