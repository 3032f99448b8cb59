//! What Kubernetes serves before anything is applied.

/// All that kube-apiserver can serve. A tool test compares the list with its own.
const KUBERNETES: &str = include_str!("built-in-groups.txt");

pub(crate) fn has_group(group: &str) -> bool {
    // No CRD can have a group without a dot.
    !group.contains('.') || KUBERNETES.lines().any(|known| known == group)
}

/// kustomize gives a namespace to every kind that it does not know, and the API server then drops
/// it. Where no CRD is at hand, the name has to tell.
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
