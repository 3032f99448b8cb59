//! What the examples render, held against a real API server.

use crate::flux::{example, render};
use crate::runners::rendered_examples;
pub(crate) use crate::support::api_server::ApiServer;
pub(crate) use crate::support::daemon::{Daemon, eventually};
use crate::support::documents;

#[test]
fn the_api_server_accepts_the_examples() {
    let server = ApiServer::start();
    server.install_flux_crds();
    for namespace in ["flux-system", "platform", "web", "staging", "operators"] {
        server.pipe(&format!("kubectl create namespace {namespace}"), "").ok();
    }
    let (two_clusters, bridge) = (example("two-clusters"), example("bridge"));
    bridge.run("syncwaves lock").ok();
    let filtered = example("env-lock").shell("syncwaves --config syncwaves.env <release.yaml").ok();
    let others = [
        render(&two_clusters, "clusters/production"),
        render(&bridge, "cluster"),
        example("oci-pipeline").read("cluster.yaml"),
        filtered,
    ];
    let apply = |manifests: &str| {
        server
            .pipe("kubectl apply --server-side --dry-run=server --validate=strict -f -", manifests)
    };
    for manifests in rendered_examples().iter().chain(&others) {
        assert_eq!(apply(manifests).ok().lines().count(), documents(manifests).len());
    }
    assert_ne!(
        apply(&example("env-lock").read("release.yaml")).code,
        0,
        "a bare number is no annotation"
    );
}
