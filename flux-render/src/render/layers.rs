//! The Kustomizations that a cloud's Flux extension makes for the layers of a cluster.

use std::sync::Arc;

use itertools::Itertools;
use krm_fn::Value;
use serde_json::json;

use super::resource::Resource;
use crate::artifact::{Bootstrap, FLUX_SYSTEM, Layer};
use crate::manifest::{Kind, SourceRef};

pub(super) fn source_of(bootstrap: &Bootstrap) -> SourceRef {
    let name = if bootstrap.source.is_empty() { FLUX_SYSTEM } else { &bootstrap.source };
    SourceRef::new("GitRepository", FLUX_SYSTEM, name)
}

/// They are named as Azure names them, after the source and the layer.
pub(super) fn kustomizations_of(bootstrap: &Bootstrap) -> Vec<Arc<Resource>> {
    let source = source_of(bootstrap).name;
    let is_here = |name: &&String| bootstrap.layers.iter().any(|layer| layer.name == **name);
    let kustomization = |Layer { name, path, depends_on, skips_wait }: &Layer| {
        let earlier = depends_on.iter().filter(is_here);
        let manifest = json!({
            "apiVersion": format!("{}/v1", Kind::Kustomization.group()),
            "kind": Kind::Kustomization.name(),
            "metadata": {"name": format!("{source}-{name}"), "namespace": FLUX_SYSTEM},
            "spec": {
                "path": path,
                "sourceRef": {"kind": "GitRepository", "name": source},
                "wait": !skips_wait,
                "dependsOn": earlier.map(|own| json!({"name": format!("{source}-{own}")})).collect_vec(),
            },
        });
        Resource::from_outside(&Value::from(manifest).to_string(), &bootstrap.site).map(Arc::new)
    };
    bootstrap.layers.iter().filter_map(kustomization).collect()
}
