//! Why no wait could be made, in words.

use super::prelude::*;
use crate::order::Obstacle;

/// The node to blame, the cause and the way out.
pub(super) fn explain(order: &Order<'_>, obstacle: Obstacle) -> (NodeId, String, &'static str) {
    let about =
        |node: NodeId, cause: &str, help| (node, format!("{} {cause}", order.id(node)), help);
    match obstacle {
        Obstacle::NoStandIn(node) => about(
            node,
            "has no single Kustomization to stand in for it",
            "apply the release from one Kustomization of its own, outside the bootstrap folder",
        ),
        Obstacle::DoesNotWait(node) => about(
            node,
            "does not wait for the releases that it applies",
            "set `wait: true` on it, or list them in its `healthChecks`",
        ),
        Obstacle::Root(node) => about(
            node,
            "is a root, and roots are left alone",
            "apply the release from another Kustomization",
        ),
        Obstacle::Deadlock(from, to) if from == to => about(
            from,
            "would have to wait for itself",
            "give what it applies in different waves a Kustomization each",
        ),
        Obstacle::Deadlock(from, to) => about(
            from,
            &format!("cannot wait for {}, which waits for it", order.id(to).path()),
            "give what they apply in different waves a Kustomization each, or remove the dependency between them",
        ),
        Obstacle::NotEverywhere(node) => about(
            node,
            "is missing from a cluster that shares the dependent's folder",
            "give each cluster an overlay of its own to build",
        ),
        Obstacle::NotForItsTwin(node) => about(
            node,
            "shares its manifest and its patch with an object of another build, which cannot have the same wait",
            "give each build an overlay of its own",
        ),
        Obstacle::Unnamed(node) => {
            about(node, "has a variable in its name", "give its value with --var KEY=VALUE")
        }
        Obstacle::OtherSource(from, to) => about(
            from,
            &format!(
                "has another source than {}, so Flux does not match their commits",
                order.id(to).path()
            ),
            "build both from one source",
        ),
        Obstacle::OwnExpression(from, to) => about(
            from,
            &format!(
                "has a `readyExpr` for {}, which replaces the test for the commit",
                order.id(to).path()
            ),
            "remove that `readyExpr`",
        ),
        Obstacle::Suspended(node) => about(
            node,
            "is suspended, or lies under a suspended Kustomization",
            "resume that one, or make the member non-blocking",
        ),
    }
}
