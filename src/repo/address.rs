//! Telling apart the clusters that one bootstrap folder reaches through `kubeConfig`.

use itertools::Itertools;

use super::{Manifest, path};

/// The kubeconfigs that lead to a cluster. The one that is bootstrapped has none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Address(Vec<KubeConfig>);

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
struct KubeConfig {
    /// `namespace/name` of the Secret or the ConfigMap.
    path: String,
    /// What tells it from others of that name.
    detail: String,
}

impl Address {
    pub(super) fn is_home(&self) -> bool {
        self.0.is_empty()
    }

    /// The cluster that a Kustomization in this one applies to.
    pub(super) fn reached_by(&self, kustomization: &Manifest) -> Self {
        let text = |reference, field| {
            kustomization.resource.item().text_at(&["spec", "kubeConfig", reference, field])
        };
        let (name, detail) = match (text("secretRef", "name"), text("configMapRef", "name")) {
            (Some(name), _) => {
                // Without a key, the controller looks for these two.
                let key =
                    text("secretRef", "key").filter(|key| !["value", "value.yaml"].contains(key));
                (name, key.map(|key| format!("/{key}")).unwrap_or_default())
            }
            (None, Some(name)) => (name, " (ConfigMap)".to_owned()),
            (None, None) => return self.clone(),
        };
        let path = format!("{}/{name}", kustomization.object.id.namespace);
        Self(self.0.iter().cloned().chain([KubeConfig { path, detail }]).collect())
    }

    /// `DIR#namespace/secret`, with more only where that would fit another of `all` too.
    pub(super) fn name(&self, entry: &str, all: &[Self]) -> String {
        let entry = path::show(entry);
        let Some(last) = self.0.last() else { return entry.to_owned() };
        let namesakes =
            all.iter().filter(|other| other.0.last().is_some_and(|it| it.path == last.path));
        if namesakes.count() == 1 {
            return format!("{entry}#{}", last.path);
        }
        format!("{entry}#{}", self.0.iter().map(|it| format!("{}{}", it.path, it.detail)).join("#"))
    }
}
