//! Stands in for the nodes: no pod runs, and a Deployment's image says what becomes of it.

use std::sync::Arc;

use serde_json::json;

use super::Live;
use super::client::Client;
use super::watch::{Change, Watch};
use crate::support::api_server::ApiServer;

/// Its rollout fails for good.
pub(crate) const BROKEN: &str = "broken";
/// It is not ready until the test calls `Scenario::finish_rollout`.
pub(crate) const SLOW: &str = "slow";
/// It turns ready at once, as does any other image.
pub(crate) const WORKING: &str = "working";

pub(super) fn start(api: &Arc<ApiServer>, client: Arc<Client>) -> Watch {
    Watch::start(api, "/apis/apps/v1/deployments", move |change| {
        let Change::Stored(deployment) = change else { return };
        if deployment.is_observed() {
            return;
        }
        match deployment.text("/spec/template/spec/containers/0/image") {
            SLOW => {}
            image => end_rollout(&client, &deployment, image != BROKEN),
        }
    })
}

pub(super) fn end_rollout(client: &Client, deployment: &Live, succeeds: bool) {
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
    client.patch(&format!("{}/status", deployment.path()), &patch);
}
