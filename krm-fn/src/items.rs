//! The resources in any form that a runner sends: a YAML stream, JSON, a `List` or a `ResourceList`.

use std::collections::HashSet;

use crate::node::Node;
use crate::stream::Stream;

impl Stream {
    /// The resources: each document, with every kind of list opened.
    pub fn items(&self) -> Vec<Node<'_>> {
        let mut pending: Vec<_> = self.documents().collect();
        pending.reverse();
        let mut opened = HashSet::new();
        let mut items = Vec::new();
        while let Some(node) = pending.pop() {
            let is_list = node.text_at(&["kind"]).is_some_and(|kind| kind.ends_with("List"));
            match node.get("items").filter(|list| is_list && (list.is_sequence() || list.is_null()))
            {
                // Aliases could repeat a list without bound.
                Some(list) if !opened.insert(list.resolved().index) => {}
                Some(list) => {
                    let first = pending.len();
                    pending.extend(list.items());
                    pending[first..].reverse();
                }
                None => items.push(node),
            }
        }
        items
    }

    /// The `ResourceList`, if that is what the input is.
    pub fn resource_list(&self) -> Option<Node<'_>> {
        let mut documents = self.documents();
        let only = documents.next().filter(|_| documents.next().is_none())?;
        (only.text_at(&["kind"]) == Some("ResourceList")).then_some(only)
    }

    /// Whether the runner prints `results` itself. kpt does, and kustomize never does.
    pub fn runner_shows_results(&self) -> bool {
        // Only kpt records the indentation, and an item has an id only while a runner holds it.
        let marks = ["internal.config.kubernetes.io/seqindent", "internal.config.kubernetes.io/id"];
        let is_marked = |item: Node<'_>| marks.iter().all(|key| item.annotation(key).is_some());
        let items = self.resource_list().and_then(|list| list.get("items"));
        items.is_some_and(|items| items.items().any(is_marked))
    }

    /// The `functionConfig` of the `ResourceList`.
    pub fn function_config(&self) -> Option<Node<'_>> {
        self.resource_list()?.get("functionConfig").filter(|config| !config.is_null())
    }
}
