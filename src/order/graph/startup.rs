//! How a new cluster comes up, and what does not when something is taken away.

use std::collections::{HashMap, HashSet, VecDeque};

use petgraph::graph::NodeIndex;

use super::Graph;
use super::event::{EVENTS_PER_OBJECT, Event, exists, is_ready, object_of, starts};
use super::node::NodeId;

/// An event of the graph, or anything else that is waited for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Point(usize);

#[derive(Default)]
struct PointData {
    /// Each is ended by any one of its points.
    waits: Vec<Vec<Point>>,
    /// Each point that waits for it, with the number of that wait.
    awaited_by: Vec<(Point, usize)>,
    is_withheld: bool,
    has_happened: bool,
    /// The last point that it had to wait for.
    after: Option<Point>,
}

pub(crate) struct Startup {
    objects: usize,
    points: Vec<PointData>,
    /// The points in the order in which they happened in [`Self::run`].
    history: Vec<Point>,
}

impl From<Event> for Point {
    fn from(event: Event) -> Self {
        Self(event.index().index())
    }
}

impl Startup {
    /// It comes with the point at which the bootstrap folder is applied. Nothing exists before that.
    pub(crate) fn of(graph: &Graph) -> (Self, Point) {
        let points = graph.events.node_indices().map(|_| PointData::default()).collect();
        let mut startup = Self { objects: graph.objects, points, history: Vec::new() };
        for edge in graph.events.raw_edges() {
            startup.wait(Point(edge.source().index()), vec![Point(edge.target().index())]);
        }
        let bootstrap = startup.new_point();
        for object in (0..graph.objects).map(NodeId::new) {
            startup.wait(Point(exists(object).index()), vec![bootstrap]);
        }
        (startup, bootstrap)
    }

    pub(crate) fn new_point(&mut self) -> Point {
        self.points.push(PointData::default());
        Point(self.points.len() - 1)
    }

    /// A new point with the waits that `model` has so far.
    pub(crate) fn new_point_like(&mut self, model: Point) -> Point {
        let point = self.new_point();
        self.points[model.0].waits.clone().into_iter().for_each(|any_of| self.wait(point, any_of));
        point
    }

    pub(crate) fn wait(&mut self, waiting: Point, any_of: Vec<Point>) {
        let number = self.points[waiting.0].waits.len();
        any_of.iter().for_each(|own| self.points[own.0].awaited_by.push((waiting, number)));
        self.points[waiting.0].waits.push(any_of);
    }

    /// Works out anew what happens.
    pub(crate) fn run(&mut self) {
        self.history = self.settle(&Vec::from_iter((0..self.points.len()).map(Point)));
    }

    pub(crate) fn has_happened(&self, point: Point) -> bool {
        self.points[point.0].has_happened
    }

    /// Keeps `point` from happening, and gives all that is lost with it.
    pub(crate) fn withhold(&mut self, point: Point) -> Vec<Point> {
        self.points[point.0].is_withheld = true;
        let mut in_doubt = self.behind(&[point], true);
        self.settle(&in_doubt);
        in_doubt.retain(|own| !self.has_happened(*own));
        in_doubt
    }

    /// Undoes the last [`Self::withhold`], which gave `lost`.
    pub(crate) fn give_back(&mut self, point: Point, lost: &[Point]) {
        self.points[point.0].is_withheld = false;
        lost.iter().for_each(|own| self.points[own.0].has_happened = true);
    }

    /// `first` and all that waits for them, among the points that have or have not happened.
    pub(crate) fn behind(&self, first: &[Point], has_happened: bool) -> Vec<Point> {
        let (mut pending, mut seen, mut all) = (first.to_vec(), HashSet::new(), Vec::new());
        while let Some(point) = pending.pop() {
            if self.has_happened(point) == has_happened && seen.insert(point) {
                pending.extend(self.points[point.0].awaited_by.iter().map(|(waiting, _)| waiting));
                all.push(point);
            }
        }
        all
    }

    /// The objects whose turning ready is among `points`.
    pub(crate) fn objects_among(&self, points: &[Point]) -> Vec<NodeId> {
        points.iter().filter_map(|point| self.object_at(*point, is_ready)).collect()
    }

    /// The objects that start one after the other on the way to the last event of [`Self::run`].
    pub(crate) fn longest_chain(&self) -> Vec<NodeId> {
        let way =
            std::iter::successors(self.history.last().copied(), |own| self.points[own.0].after);
        let mut chain: Vec<_> = way.filter_map(|point| self.object_at(point, starts)).collect();
        chain.reverse();
        chain
    }

    fn object_at(&self, point: Point, event: fn(NodeId) -> NodeIndex) -> Option<NodeId> {
        let object = object_of(NodeIndex::new(point.0));
        (point.0 < EVENTS_PER_OBJECT * self.objects && event(object).index() == point.0)
            .then_some(object)
    }

    /// Works out which of the points `in_doubt` happen, and in which order. Only a start takes time.
    fn settle(&mut self, in_doubt: &[Point]) -> Vec<Point> {
        in_doubt.iter().for_each(|own| self.points[own.0].has_happened = false);
        let mut open_waits = HashMap::new();
        let (mut queue, mut history) = (VecDeque::new(), Vec::new());
        for &point in in_doubt.iter().filter(|own| !self.points[own.0].is_withheld) {
            let is_open = |any_of: &&Vec<Point>| !any_of.iter().any(|own| self.has_happened(*own));
            let waits = self.points[point.0].waits.iter().enumerate();
            let open: HashSet<_> =
                waits.filter(|(_, own)| is_open(own)).map(|(at, _)| at).collect();
            queue.extend(open.is_empty().then_some((point, None)));
            open_waits.insert(point, open);
        }
        while let Some((point, after)) = queue.pop_front() {
            (self.points[point.0].has_happened, self.points[point.0].after) = (true, after);
            history.push(point);
            for &(waiting, number) in &self.points[point.0].awaited_by {
                if open_waits
                    .get_mut(&waiting)
                    .is_some_and(|open| open.remove(&number) && open.is_empty())
                {
                    match self.object_at(waiting, starts) {
                        Some(_) => queue.push_back((waiting, Some(point))),
                        None => queue.push_front((waiting, Some(point))),
                    }
                }
            }
        }
        history
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_provider_that_needs_its_user_is_no_second_way() {
        let [user, provider, other] = [0, 1, 2].map(NodeId::new);
        let (mut startup, _) = Startup::of(&Graph::new(3));
        let supply = startup.new_point();
        startup.wait(Event::Start(user).into(), vec![supply, Event::Ready(provider).into()]);
        startup.wait(Event::Start(provider).into(), vec![Event::Ready(user).into()]);
        startup.wait(Event::Start(other).into(), vec![supply, Event::Start(other).into()]);
        startup.run();
        assert_eq!(startup.longest_chain(), [user, provider]);

        let lost = startup.withhold(supply);
        assert_eq!(startup.objects_among(&lost).len(), 3);
        startup.give_back(supply, &lost);
        let lost = startup.withhold(Event::Start(provider).into());
        assert_eq!(startup.objects_among(&lost), [provider]);
    }
}
