//! Telling apart the clusters that one bootstrap folder reaches through `kubeConfig`.

use std::fmt;

use itertools::Itertools;

use crate::manifest::KubeConfig;
use crate::path;

/// The cluster that objects land in, by the kubeconfigs that lead there from the bootstrapped one.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub struct Destination(Vec<Hop>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct Hop {
    /// `namespace/name` of the Secret or the ConfigMap.
    path: String,
    /// The key or the kind, where those tell it from others of that name.
    detail: String,
}

/// It prints as `DIR`, or as `DIR#namespace/secret` for a cluster behind a `kubeConfig`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct ClusterName {
    /// The bootstrap folder that leads to it.
    pub bootstrap: String,
    hops: Vec<String>,
}

impl Destination {
    /// Whether it is the cluster that is bootstrapped.
    pub fn is_home(&self) -> bool {
        self.0.is_empty()
    }

    /// Whether the bootstrapped cluster reaches it directly, through one `kubeConfig`.
    pub fn is_next_to_home(&self) -> bool {
        self.0.len() == 1
    }

    /// The cluster that an object in this cluster and in `namespace` applies to, given its
    /// `kubeConfig`.
    pub(super) fn through(&self, kube_config: Option<&KubeConfig>, namespace: &str) -> Self {
        let (name, detail) = match kube_config {
            Some(KubeConfig { secret_ref: secret, .. }) if !secret.name.is_empty() => {
                // Without a key, the controller looks for these two.
                let is_default = ["", "value", "value.yaml"].contains(&&*secret.key);
                (&secret.name, if is_default { String::new() } else { format!("/{}", secret.key) })
            }
            Some(KubeConfig { config_map_ref: map, .. }) if !map.name.is_empty() => {
                (&map.name, " (ConfigMap)".to_owned())
            }
            _ => return self.clone(),
        };
        let hop = Hop { path: format!("{namespace}/{name}"), detail };
        Self(self.0.iter().cloned().chain([hop]).collect())
    }

    /// Names it after its last kubeconfig, or after all of them if another of `all` has the same
    /// last one.
    pub(super) fn name(&self, bootstrap: &str, all: &[Self]) -> ClusterName {
        let last = |destination: &Self| destination.0.last().map(|hop| hop.path.clone());
        let hops = match all.iter().filter(|other| last(other) == last(self)).count() {
            1 => Vec::from_iter(last(self)),
            _ => self.0.iter().map(|hop| format!("{}{}", hop.path, hop.detail)).collect(),
        };
        ClusterName { bootstrap: bootstrap.to_owned(), hops }
    }
}

/// It prints as the name of its kubeconfig, and the bootstrapped cluster as nothing.
impl fmt::Display for Destination {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.last().map_or(Ok(()), |hop| formatter.write_str(&hop.path))
    }
}

impl fmt::Display for ClusterName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let hops = self.hops.iter().map(String::as_str);
        [path::show(&self.bootstrap)].into_iter().chain(hops).format("#").fmt(formatter)
    }
}
