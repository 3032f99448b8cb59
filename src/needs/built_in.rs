//! The API groups and kinds that Kubernetes has before anything is applied.

use std::sync::LazyLock;

/// The API groups of kube-apiserver. A test compares this list with a running server.
const KUBERNETES: &str = include_str!("built-in-groups.txt");

pub(crate) fn has_group(group: &str) -> bool {
    static GROUPS: LazyLock<Vec<&str>> = LazyLock::new(|| KUBERNETES.lines().collect());
    // No CRD can have a group without a dot.
    !group.contains('.') || GROUPS.contains(&group)
}

/// Whether a kind of Kubernetes or of Flux is known to have a namespace.
pub(crate) fn has_a_namespace(group: &str, kind: &str) -> bool {
    let kinds = match group {
        "" => {
            "ConfigMap LimitRange PersistentVolumeClaim Pod ResourceQuota Secret Service ServiceAccount"
        }
        "networking.k8s.io" => "Ingress NetworkPolicy",
        "policy" => "PodDisruptionBudget",
        "rbac.authorization.k8s.io" => "Role RoleBinding",
        _ => {
            return ["apps", "autoscaling", "batch"].contains(&group)
                || group.ends_with(".toolkit.fluxcd.io");
        }
    };
    kinds.split(' ').any(|known| known == kind)
}

/// Guesses the scope of a kind from its name, for when its CRD is not at hand. The manifest is no
/// help: kustomize gives a namespace to every kind that it does not know.
pub(crate) fn seems_cluster_wide(kind: &str) -> bool {
    let endings = [
        "Class",
        "ResourceDefinition",
        "WebhookConfiguration",
        "APIService",
        "PersistentVolume",
        "CSIDriver",
    ];
    kind == "Namespace"
        || kind.contains("Cluster") && !kind.ends_with("Cluster")
        || endings.iter().any(|ending| kind.ends_with(ending))
}
