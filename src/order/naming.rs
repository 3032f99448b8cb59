//! How a file or a patch names the target of a wait. One text can serve several objects, and mean
//! another target to each.

use flux_render::variables_in;

use super::Order;
use super::graph::NodeId;
use crate::model::{Field, Id, Object};

impl Order<'_> {
    /// A dependency leaves out a namespace that it shares. A target in the same build keeps the
    /// variables in its name, since the dependency gets the same values.
    pub(crate) fn name_for(&self, object: &Object, field: Field, to: NodeId) -> Id {
        let (own, target) = match self.neighbour(object, to) {
            Some(neighbour) => (object.raw_id(), neighbour.raw_id()),
            None => (&object.id, self.id(to)),
        };
        if field == Field::DependsOn && own.namespace == target.namespace {
            target.in_namespace("")
        } else {
            target.clone()
        }
    }

    /// The target in the build of `object`, if that is where it is and substitution reaches both.
    pub(crate) fn neighbour(&self, object: &Object, to: NodeId) -> Option<&Object> {
        let mut copies = self.nodes.manifests(to);
        copies.find(|target| target.build == object.build).filter(|_| object.allows_substitution())
    }

    /// The variables that the id of a node rests on, and whose values are not known.
    pub(crate) fn unknown_variables(&self, node: NodeId) -> Vec<String> {
        match self.object(node) {
            Some(object) => object.unknown_variables(),
            None => variables_in(&self.id(node).path()).map(str::to_owned).collect(),
        }
    }

    /// What `name` means in the manifest of `object`, if that exists.
    pub(crate) fn named_by(&self, object: &Object, name: &Id) -> Option<NodeId> {
        let beside = |own: &Id| name.in_namespace(name.namespace().unwrap_or(&own.namespace));
        let target = if name.is_unresolved() {
            let build = object.build.filter(|_| object.allows_substitution())?;
            let (template, mut neighbours) =
                (beside(object.raw_id()), self.cluster.manifests_of(build));
            neighbours.find(|(_, neighbour)| *neighbour.raw_id() == template)?.1.id.clone()
        } else {
            beside(&object.id)
        };
        let exists = |node: &NodeId| self.object(*node).is_some() || self.nodes[*node].assumed;
        self.nodes.meant_by(&object.id, &target).filter(exists)
    }
}
