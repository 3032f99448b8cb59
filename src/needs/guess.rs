//! Guessing the provider of an API group from names. A guess never adds a dependency.

use foldhash::HashMap;
use itertools::Itertools;

/// Parts of an API group's name that do not identify a product.
const COMMON_LABELS: &[&str] = &[
    "addons",
    "api",
    "apiextensions",
    "apps",
    "batch",
    "cloud",
    "config",
    "core",
    "gateway",
    "github",
    "k8s",
    "kubernetes",
    "monitoring",
    "networking",
    "operator",
    "policy",
    "security",
    "sigs",
    "storage",
    "x-k8s",
];

/// Words that are ignored in a name, so that `backups-operator` counts as `backups`.
const ROLES: [&str; 8] =
    ["operator", "controller", "manager", "crds", "crd", "helm", "chart", "system"];
const MIN_LETTERS: usize = 4;
/// How many words of a name may make up one label.
const MAX_WORDS: usize = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// The name has more words, as `shop-backups` has for `backups.example.com`.
    Part,
    Same,
}

/// Values stored by name, and looked up by an API group that resembles the name.
#[derive(Debug, Clone, Default)]
pub(super) struct ByName<T>(HashMap<String, Vec<(Likeness, T)>>);

impl<T: Copy> ByName<T> {
    pub(super) fn insert(&mut self, name: &str, value: T) {
        let words = name.split(|next: char| !next.is_ascii_alphanumeric()).collect_vec();
        self.0.entry(without_roles(&words)).or_default().push((Likeness::Same, value));
        for run in (1..=MAX_WORDS).flat_map(|length| words.windows(length)) {
            self.0.entry(run.concat()).or_default().push((Likeness::Part, value));
        }
    }

    /// The same value can be returned more than once.
    pub(super) fn like(&self, group: &str) -> impl Iterator<Item = (Likeness, T)> {
        product_labels(group).into_iter().filter_map(|label| self.0.get(&label)).flatten().copied()
    }
}

/// Whether the name of a chart suggests that it provides storage.
pub(super) fn sounds_like_storage(chart: &str) -> bool {
    chart.split('-').any(|word| ["csi", "provisioner", "storage", "ceph", "nfs"].contains(&word))
}

pub(super) fn sounds_like_a_provider(chart: &str) -> bool {
    chart.split('-').any(|word| ["operator", "controller", "crds", "crd"].contains(&word))
}

fn product_labels(group: &str) -> Vec<String> {
    let without_ending = group.rsplit_once('.').map_or(group, |(labels, _)| labels);
    let mut labels = without_ending.split('.').collect_vec();
    let is_common = |label: &&str| COMMON_LABELS.contains(label);
    if labels.iter().all(is_common) {
        // As in `gateway.networking.k8s.io`.
        labels.truncate(1);
    } else {
        labels.retain(|label| !is_common(label));
    }
    let products = labels.iter().map(|label| without_roles(&label.split('-').collect_vec()));
    products.filter(|product| product.len() >= MIN_LETTERS).collect()
}

fn without_roles(words: &[&str]) -> String {
    words.iter().copied().filter(|word| !ROLES.contains(word)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_alike_by_whole_words() {
        for (group, name, expected) in [
            ("backups.example.com", "backups-operator", Some(Likeness::Same)),
            ("db.acme-labs.io", "acme-labs", Some(Likeness::Same)),
            ("backups.example.com", "shop-backups", Some(Likeness::Part)),
            ("backups.example.com", "nobackups", None),
            ("monitoring.example.com", "monitoring", None),
            ("a.example.cloud", "cloud", None),
            ("gateway.networking.k8s.io", "gateway-api", Some(Likeness::Part)),
            ("gateway.acme.example", "gateway-api", None),
        ] {
            let mut names = ByName::default();
            names.insert(name, ());
            assert_eq!(
                names.like(group).map(|(likeness, ())| likeness).max(),
                expected,
                "{group} {name}"
            );
        }
    }
}
