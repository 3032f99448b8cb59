//! The fields that a HelmRelease and a Kustomization both have. Text that is not set is empty.

use super::read::{Spanned, specs};

specs! {
    pub struct CommonSpec {
        pub depends_on: Vec<Spanned<DependencyRef>>,
        pub suspend: bool,
        pub interval: String,
        pub timeout: String,
        pub service_account_name: String,
        /// With one, it applies and checks objects in another cluster.
        pub kube_config: Option<KubeConfig>,
    }

    /// An item of `dependsOn`. Only those of a ResourceSet have `kind` and `ready`.
    pub struct DependencyRef {
        pub kind: String,
        pub ready: bool,
        pub name: Spanned<String>,
        pub namespace: String,
        pub ready_expr: Option<String>,
    }

    pub struct KubeConfig {
        pub secret_ref: LocalRef,
        pub config_map_ref: LocalRef,
    }

    /// An object in the same namespace.
    pub struct LocalRef {
        pub name: String,
        pub key: String,
    }

    /// An item of `substituteFrom` or of `valuesFrom`.
    pub struct SettingsRef {
        pub kind: String,
        pub name: String,
        pub optional: bool,
        pub values_key: Option<String>,
        pub target_path: Option<String>,
        pub literal: bool,
    }
}
