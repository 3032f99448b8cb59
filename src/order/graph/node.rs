//! The numbers that stand for objects in a plan and its graph.

use std::ops::{Index, IndexMut};

/// An object of one cluster, however many manifests it has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    pub(crate) fn new(index: usize) -> Self {
        Self(u32::try_from(index).expect("the limit on input keeps the count of objects low"))
    }

    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// One value for each node.
#[derive(Debug, Clone)]
pub(crate) struct PerNode<T>(Vec<T>);

impl<T> PerNode<T> {
    pub(crate) fn filled(nodes: usize, value: T) -> Self
    where
        T: Clone,
    {
        Self(vec![value; nodes])
    }

    pub(crate) fn get(&self, node: NodeId) -> Option<&T> {
        self.0.get(node.index())
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &T> {
        self.0.iter()
    }
}

impl<T> FromIterator<T> for PerNode<T> {
    fn from_iter<I: IntoIterator<Item = T>>(values: I) -> Self {
        Self(values.into_iter().collect())
    }
}

impl<T> Index<NodeId> for PerNode<T> {
    type Output = T;

    fn index(&self, node: NodeId) -> &T {
        &self.0[node.index()]
    }
}

impl<T> IndexMut<NodeId> for PerNode<T> {
    fn index_mut(&mut self, node: NodeId) -> &mut T {
        &mut self.0[node.index()]
    }
}
