//! The kinds that come back whole from their manifest. Any other kind may hold data.

use flux_render::manifest::Header;

use crate::model::Resource;
use crate::needs::is_built_in;

/// The kinds of Kubernetes itself that hold data, or other objects.
const HOLD_DATA: [&str; 4] =
    ["Namespace", "PersistentVolumeClaim", "PersistentVolume", "CustomResourceDefinition"];

/// Custom resources that only configure something, by group. `*` is every kind of the group.
const SETTINGS: [(&str, &str); 23] = [
    ("autoscaling.k8s.io", "*"),
    ("bitnami.com", "SealedSecret"),
    ("cert-manager.io", "*"),
    ("cilium.io", "CiliumNetworkPolicy CiliumClusterwideNetworkPolicy"),
    ("external-secrets.io", "ExternalSecret SecretStore ClusterSecretStore"),
    ("externaldns.k8s.io", "*"),
    ("gateway.envoyproxy.io", "*"),
    ("gateway.networking.k8s.io", "HTTPRoute GRPCRoute TCPRoute TLSRoute UDPRoute ReferenceGrant"),
    ("grafana.integreatly.org", "GrafanaDashboard GrafanaDatasource"),
    ("image.toolkit.fluxcd.io", "*"),
    ("k8s.cni.cncf.io", "*"),
    ("keda.sh", "*"),
    ("kyverno.io", "ClusterPolicy Policy"),
    ("monitoring.coreos.com", "ServiceMonitor PodMonitor Probe ScrapeConfig PrometheusRule"),
    ("monitoring.coreos.com", "AlertmanagerConfig"),
    ("networking.istio.io", "*"),
    ("notification.toolkit.fluxcd.io", "*"),
    ("security.istio.io", "*"),
    ("snapshot.storage.k8s.io", "VolumeSnapshotClass"),
    ("source.extensions.fluxcd.io", "*"),
    ("source.toolkit.fluxcd.io", "*"),
    ("traefik.containo.us", "*"),
    ("traefik.io", "*"),
];

/// Whether nothing is lost if it is deleted and then applied again. A Kustomization or a
/// ResourceSet is, since what it deletes is judged by itself.
pub(crate) fn is_harmless(resource: &Resource) -> bool {
    let Header { group, kind, .. } = resource.header();
    match (group, kind) {
        // The render of a chart does not keep the policy.
        ("apps", "StatefulSet") => {
            let policy = ["spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted"];
            resource.summary().is_none() && resource.item().text_at(&policy) != Some("Delete")
        }
        ("kustomize.toolkit.fluxcd.io", _) | ("fluxcd.controlplane.io", "ResourceSet") => true,
        _ if is_built_in(group) => !HOLD_DATA.contains(&kind),
        _ => SETTINGS.iter().any(|(own, kinds)| {
            *own == group && kinds.split(' ').any(|own| own == "*" || own == kind)
        }),
    }
}
