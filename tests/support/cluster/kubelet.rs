//! Stands in for the nodes: no pod runs, and a Deployment's image says what becomes of it.

use std::sync::Arc;

use serde_json::json;

use super::Live;
use super::watch::{Change, Watch};
use crate::support::api_server::ApiServer;

/// Its rollout fails for good.
pub(crate) const BROKEN: &str = "broken";
/// It is not ready until the test calls `Scenario::finish_rollout`.
pub(crate) const SLOW: &str = "slow";
/// It turns ready at once, as does any other image.
pub(crate) const WORKING: &str = "working";

pub(super) fn start(api: &Arc<ApiServer>) -> Watch {
    let server = Arc::clone(api);
    Watch::start(api, "/apis/apps/v1/deployments", move |change| {
        let Change::Stored(deployment) = change else { return };
        if deployment.is_observed() {
            return;
        }
        match deployment.text("/spec/template/spec/containers/0/image") {
            SLOW => {}
            image => end_rollout(&server, &deployment, image != BROKEN),
        }
    })
}

pub(super) fn end_rollout(api: &ApiServer, deployment: &Live, succeeds: bool) {
    let (status, reason) = match succeeds {
        true => ("True", "NewReplicaSetAvailable"),
        false => ("False", "ProgressDeadlineExceeded"),
    };
    let patch = json!({"status": {
        "observedGeneration": deployment.at("/metadata/generation"),
        "replicas": 1,
        "updatedReplicas": 1,
        "readyReplicas": u8::from(succeeds),
        "availableReplicas": u8::from(succeeds),
        "conditions": [
            {"type": "Available", "status": status},
            {"type": "Progressing", "status": status, "reason": reason},
        ],
    }});
    let line = format!(
        "kubectl patch deployment {} --namespace {} --subresource status --type merge --patch {patch}",
        deployment.name(),
        deployment.namespace()
    );
    let patched = api.pipe(&line, "");
    // It may have been pruned in the meantime.
    assert!(patched.code == 0 || patched.stderr.contains("NotFound"), "{patched:?}");
}
