//! The numbers that stand for objects in a plan and its graph.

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

impl From<usize> for NodeId {
    fn from(index: usize) -> Self {
        Self::new(index)
    }
}

impl From<NodeId> for usize {
    fn from(node: NodeId) -> Self {
        node.index()
    }
}

/// One value for each node.
pub(crate) type PerNode<T> = typed_index_collections::TiVec<NodeId, T>;
