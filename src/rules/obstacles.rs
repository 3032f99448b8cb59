//! Why a dependency or a health check could not be added, in words.

use super::prelude::*;
use crate::order::{Blamed, Obstacle};

/// The cause, and the way out.
pub(super) fn explain(order: &Order<'_>, (obstacle, blamed): Blamed) -> (String, &'static str) {
    let path = |other| order.id(other).path();
    let (cause, help) = match obstacle {
        Obstacle::NoStandIn => (
            "is not applied by exactly one Kustomization, which could wait in its place",
            "apply the release from one Kustomization of its own, outside the bootstrap folder",
        ),
        Obstacle::DoesNotWait => (
            "does not wait for the releases that it applies",
            "set `wait: true` on it, or list them in its `healthChecks`",
        ),
        Obstacle::Root => {
            ("is a root, and roots are left alone", "apply the release from another Kustomization")
        }
        Obstacle::WaitsForItself => (
            "would have to wait for itself",
            "split it, so that each wave has a Kustomization of its own",
        ),
        Obstacle::Deadlock(other) => (
            &*format!("cannot wait for {}, which waits for it", path(other)),
            "split them so that each wave has a Kustomization of its own, or remove the dependency between them",
        ),
        Obstacle::IgnoresHealthChecks(release) => (
            &*format!(
                "has `wait: true`, which does not reach {}, and under which Flux ignores health checks",
                path(release)
            ),
            "set `wait: true` on the ResourceSet that makes the release",
        ),
        Obstacle::NotForEveryCopy => (
            "shares its manifest with an object of another build, which cannot have the same dependency",
            "give each build an overlay of its own, and add the dependency there by a patch or with `syncwaves lock`",
        ),
        Obstacle::Forbidden => {
            ("has a manifest that syncwaves cannot edit", "add it by hand, or use `syncwaves lock`")
        }
        Obstacle::ShortTimeout(release) => (
            &*format!(
                "has a `timeout` that could end a health check before {} is installed",
                path(release)
            ),
            "raise that `timeout` to the release's own, or remove it",
        ),
        Obstacle::SlowRetry(release) => (
            &*format!(
                "would not repeat a failed health check for long, while {} is retried without end",
                path(release)
            ),
            "set its `retryInterval` to a minute or two",
        ),
        Obstacle::Suspended => (
            "is suspended, or lies under a suspended Kustomization",
            "resume that one, or make the member non-blocking",
        ),
        Obstacle::NonBlocking => {
            ("is marked non-blocking", "remove `sync-wave-blocking` once others may wait for it")
        }
        Obstacle::UnreadChart(release) => (
            &*format!(
                "is a provider, and would wait for {}, whose chart was not read and may need it",
                path(release)
            ),
            "pass --charts to read it, or move the object with the need to a Kustomization that provides nothing, one commit after annotating it with `kustomize.toolkit.fluxcd.io/prune: disabled`",
        ),
        Obstacle::Unnamed => ("has a variable in its name", "give its value with --var KEY=VALUE"),
        Obstacle::OtherSource(other) => (
            &*format!(
                "has another source than {}, so Flux does not match their commits",
                path(other)
            ),
            "build both from one source",
        ),
        Obstacle::OwnExpression(other) => (
            &*format!(
                "has a `readyExpr` for {}, which replaces the test for the commit",
                path(other)
            ),
            "remove that `readyExpr`",
        ),
    };
    (format!("{} {cause}", order.id(blamed)), help)
}
