//! The real binary with Flux's source-controller and kustomize-controller running.
//! `scripts/test-with-controllers` builds them and runs this.

#[path = "../support/mod.rs"]
mod support;

mod artifact;
mod changes;
mod gates;
mod needs;
mod never_worse;
mod pod_needs;
mod random_clusters;
mod rebuild;
mod removals;
mod status;
mod status_wait;
mod waves;
