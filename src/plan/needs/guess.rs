//! Whether a name looks like that of an API group's provider. A guess never makes an entry.

use crate::needs::names_of_charts_with;

/// Parts of a group's name that say nothing of who made it.
const COMMON_LABELS: [&str; 19] = [
    "addons",
    "api",
    "apiextensions",
    "apps",
    "batch",
    "cloud",
    "config",
    "core",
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
/// What a name can add to that of its product and still be its operator.
const ROLES: [&str; 8] =
    ["operator", "controller", "manager", "crds", "crd", "helm", "chart", "system"];
const MIN_LETTERS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Likeness {
    /// The name has more words, as `shop-backups` has for `backups.example.com`.
    Part,
    Same,
}

pub(super) fn likeness(group: &str, name: &str) -> Option<Likeness> {
    let words: Vec<_> = name.split(|next: char| !next.is_ascii_alphanumeric()).collect();
    let product: String = words.iter().copied().filter(|word| !ROLES.contains(word)).collect();
    let of_label = |label: &str| {
        let label: String = label.split('-').filter(|word| !ROLES.contains(word)).collect();
        let is_a_run_of_words =
            (1..=3).any(|length| words.windows(length).any(|run| run.concat() == label));
        match () {
            _ if label.len() < MIN_LETTERS => None,
            _ if product == label => Some(Likeness::Same),
            _ => is_a_run_of_words.then_some(Likeness::Part),
        }
    };
    let without_ending = group.rsplit_once('.').map_or(group, |(labels, _)| labels);
    without_ending.split('.').filter(|it| !COMMON_LABELS.contains(it)).filter_map(of_label).max()
}

/// For names and URLs of what was not read.
pub(super) fn is_hinted_at(group: &str, hint: &str) -> bool {
    likeness(group, hint).is_some() || names_of_charts_with(group).any(|chart| hint.contains(chart))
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
        ] {
            assert_eq!(likeness(group, name), expected, "{group} {name}");
        }
    }
}
