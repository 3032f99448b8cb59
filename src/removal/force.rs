//! Under `force`, Flux deletes an object whose change the API server refuses, and makes it anew.

use flux_render::manifest::Skip;
use krm_fn::{Node, Value};

use super::owners::{Owner, Owners};
use super::release::leaves;
use crate::model::Resource;

/// For each kind that can hold data, the immutable fields of its `spec`. The cluster fills in those
/// of the second list, so spelling one out, or leaving it out, may change nothing.
const IMMUTABLE: [(&str, &str, &str); 4] = [
    (
        "PersistentVolumeClaim",
        "accessModes selector",
        "storageClassName volumeName volumeMode dataSource dataSourceRef",
    ),
    ("PersistentVolume", "csi nfs hostPath local iscsi nodeAffinity", "volumeMode"),
    ("StatefulSet", "selector serviceName volumeClaimTemplates", "podManagementPolicy"),
    ("CustomResourceDefinition", "scope", ""),
];

impl Owners<'_> {
    /// `manifests` are the old and the new one: a mark counts on the object in the cluster too.
    pub(super) fn forces(&self, owner: &Owner, manifests: [&Resource; 2]) -> bool {
        let is_on = |own: &Resource| own.item().at(&["spec", "force"]).is_some_and(Node::is_true);
        let is_marked =
            |key| manifests.iter().any(|own| self.is_marked(owner, own, (key, "enabled")));
        match owner {
            Owner::Kustomization(_) => {
                self.manifest(owner).is_some_and(is_on)
                    || is_marked("kustomize.toolkit.fluxcd.io/force")
            }
            Owner::ResourceSet(_) => is_marked("fluxcd.controlplane.io/force"),
            Owner::Release(_) => false,
        }
    }
}

/// The field whose change the API server refuses.
pub(super) fn refused_field(old: &Resource, new: &Resource) -> Option<&'static str> {
    let kind = old.header().kind;
    let (_, fixed, defaulted) = IMMUTABLE.into_iter().find(|own| own.0 == kind)?;
    if Skip::of(new.item()).is_some() {
        return None;
    }
    let differs = |field: &str, has_default: bool| {
        let [old, new] = [old, new].map(|own| {
            let value = own.item().at(&["spec", field]).filter(|node| !node.is_null());
            value.and_then(|node| Value::copy_of(node).ok()).map(|value| leaves(&value))
        });
        let is_known =
            [&old, &new].into_iter().flatten().flatten().all(|own| !own.1.contains("${"));
        is_known && old != new && !(has_default && (old.is_none() || new.is_none()))
    };
    let sizes = [old, new]
        .map(|own| bytes(own.item().text_at(&["spec", "resources", "requests", "storage"])?));
    let shrinks = matches!(sizes, [Some(old), Some(new)] if new < old);
    (fixed.split_whitespace().find(|field| differs(field, false)))
        .or_else(|| defaulted.split_whitespace().find(|field| differs(field, true)))
        .or(shrinks.then_some("resources.requests.storage"))
}

/// A quantity such as `5Gi` or `500M`.
fn bytes(quantity: &str) -> Option<f64> {
    let (number, base) = quantity.strip_suffix('i').map_or((quantity, 1000.0), |own| (own, 1024.0));
    let mut units = (1..).zip(["kK", "M", "G", "T", "P", "E"]);
    let unit = units.find(|(_, letters)| number.ends_with(|last| letters.contains(last)));
    let Some((power, _)) = unit else { return number.parse().ok() };
    Some(number[..number.len() - 1].parse::<f64>().ok()? * f64::powi(base, power))
}
