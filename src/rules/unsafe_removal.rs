//! A change that makes Flux delete what is meant to stay, or delete in an order that hangs.
//! Deleting something on purpose is not a finding.

use flux_render::manifest::Header;
use indexmap::IndexMap;

use super::prelude::*;
use crate::model::{Requirement, Resource, ignores};
use crate::needs::{Consequence, Need, Verdict};
use crate::removal::{Deletion, Key, Removal, deletion_needs_provider};

/// Deleting one of these also deletes data or other objects.
const COSTLY_TO_DELETE: [&str; 4] =
    ["Namespace", "PersistentVolumeClaim", "CustomResourceDefinition", "HelmRelease"];

/// `before` and `after` are the plans of the bootstrap folder's own cluster.
pub(crate) fn check<'a>(
    removal: &Removal<'a>,
    before: &Plan<'a>,
    after: &Plan<'a>,
) -> Vec<Finding> {
    let still_in_use = contents_that_stay(removal).chain(needs_that_stay(removal, before, after));
    let findings = [
        moved_and_pruned(removal),
        deleted_while_in_use(removal, still_in_use),
        deleted_with_its_users(removal, before),
    ];
    findings
        .into_iter()
        .flatten()
        .map(|finding| finding.in_cluster(after.order.cluster.name()))
        .collect()
}

fn moved_and_pruned(removal: &Removal<'_>) -> Vec<Finding> {
    let mut by_cause = IndexMap::<_, Vec<_>>::new();
    // If a Kustomization is deleted with its namespace, the finding on the namespace covers it.
    let loses_its_namespace = |id: &Id| {
        let namespace = removal.after.manifest(id).map(|manifest| Key::of(manifest).namespace());
        namespace.is_some_and(|namespace| removal.deleted.contains_key(&namespace))
    };
    let costly = removal.deleted.iter().filter(|(key, deletion)| {
        COSTLY_TO_DELETE.contains(&key.header.kind)
            && !deletion.with.is_some_and(loses_its_namespace)
    });
    for (key, deletion) in costly {
        if let Some([(owner, kept), ..]) = removal.after.by_key.get(key).map(Vec::as_slice) {
            let annotated = [Some(*kept), removal.after.manifest(owner)];
            if !is_accepted(removal, deletion, annotated.into_iter().flatten()) {
                by_cause.entry((&deletion.pruner, deletion.with)).or_default().push((owner, *kept));
            }
        }
    }
    let findings = by_cause.into_iter().map(|((pruner, with), kept)| {
        let owners = some_of(kept.iter().map(|(owner, _)| owner.path()).unique());
        let (cause, first, last) = match with {
            Some(gone) => (
                format!("{gone} is deleted, so Flux can delete"),
                format!("`deletionPolicy: Orphan` on {}", gone.path()),
                "",
            ),
            None => (
                format!("{pruner} can prune"),
                "the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` on each object"
                    .into(),
                "; then remove the annotation",
            ),
        };
        let (objects, names) =
            (count(kept.len(), "object"), kept.iter().map(|(_, resource)| resource));
        let message = format!("{cause} {objects} that {owners} should keep\n{}", some_of(names));
        let help =
            format!("first commit {first}, and let Flux apply that; then make this change{last}");
        let (owner, resource) = kept[0];
        let site = &removal.after.manifest(owner).unwrap_or(resource).site;
        about(owner, Finding::new(Code::UnsafeRemoval, message, help).at(site))
    });
    findings.collect()
}

/// A provider that is deleted, what it provides, and one of its users.
type Use<'r, 'a> = (&'r Deletion<'a>, String, &'a Resource);

/// Objects that stay in Git while their Namespace or CRD is deleted. Kubernetes deletes them too.
fn contents_that_stay<'r, 'a>(removal: &'r Removal<'a>) -> impl Iterator<Item = Use<'r, 'a>> {
    let gone =
        removal.deleted.values().filter(|deletion| removal.end_of(deletion.resource).is_some());
    let definitions: IndexMap<_, _> = gone
        .filter(|deletion| deletion.resource.header().kind == "CustomResourceDefinition")
        .filter_map(|deletion| {
            let text = |path| deletion.resource.item().at(&["spec"])?.text_at(path);
            Some((
                (&deletion.resource.destination, text(&["group"])?, text(&["names", "kind"])?),
                deletion,
            ))
        })
        .collect();
    removal.after.by_key.iter().flat_map(move |(key, copies)| {
        let (Header { group, kind, namespace, .. }, user) = (key.header, copies[0].1);
        let installs_into = user
            .item()
            .text_at(&["spec", "targetNamespace"])
            .filter(|_| kind == "HelmRelease" && user.works_on() == user.destination);
        let namespaces =
            [namespace].into_iter().chain(installs_into).dedup().filter_map(move |name| {
                let deletion = removal.deleted.get(&Key::of_namespace(key.cluster, name))?;
                Some((removal.end_of(deletion.resource)?, "it".to_owned(), user))
            });
        namespaces.chain(
            definitions
                .get(&(key.cluster, group, kind))
                .map(|deletion| (*deletion, "it".to_owned(), user)),
        )
    })
}

/// Needs that stay while all of their providers are deleted. There are none if a new unread part
/// may be the new provider.
fn needs_that_stay<'r, 'a>(
    removal: &'r Removal<'a>,
    before: &Plan<'a>,
    after: &Plan<'a>,
) -> Vec<Use<'r, 'a>> {
    let lost: IndexMap<_, _> = before
        .needs
        .iter()
        .filter_map(|need| {
            Some(((&need.cluster, &need.requirement), deleted_provider(removal, need)?))
        })
        .collect();
    let is_new_chart = |part: &UnreadPart| {
        part.is_a_chart()
            && part.applier.as_ref().is_some_and(|id| before.order.nodes.find_present(id).is_none())
    };
    if removal.has_any_new_unread_part()
        || after.order.cluster.unread_parts().iter().any(is_new_chart)
    {
        return Vec::new();
    }
    let counts = |need: &&Need<'_>| match &need.requirement {
        _ if !matches!(need.verdict, Verdict::Unknown | Verdict::Misplaced(_))
            || need.doubt.is_some() =>
        {
            false
        }
        // An uninstall leaves the namespace that it made.
        Requirement::Namespace(_) => false,
        // From now on, a chart or an operator may make a pod's Secret, ConfigMap or account.
        Requirement::Object { kind, .. } if need.consequence == Consequence::Delay => {
            !["Secret", "ConfigMap", "ServiceAccount"].contains(&kind.as_str())
        }
        _ => true,
    };
    let mut uses = Vec::new();
    for need in after.needs.iter().filter(counts) {
        let Some(deletion) = lost.get(&(&need.cluster, &need.requirement)) else { continue };
        uses.extend(need.resources.iter().map(|user| (*deletion, need.describe(), *user)));
    }
    uses
}

fn deleted_while_in_use<'r, 'a: 'r>(
    removal: &Removal<'a>,
    uses: impl Iterator<Item = Use<'r, 'a>>,
) -> Vec<Finding> {
    let help = "delete the objects that need it in an earlier commit; or, to leave it in the cluster, first commit the annotation `kustomize.toolkit.fluxcd.io/prune: disabled` on it";
    let finding = |uses: Vec<Use<'_, 'a>>| {
        by_provider(&uses, "while it is still in use", help).at(&uses[0].2.site)
    };
    grouped(removal, uses).into_iter().map(finding).collect()
}

fn deleted_with_its_users<'a>(removal: &Removal<'a>, before: &Plan<'a>) -> Vec<Finding> {
    let mut uses = Vec::new();
    for need in &before.needs {
        let Some(provider) = deleted_provider(removal, need) else { continue };
        let is_deleted_too = |user: &&&'a Resource| {
            removal.end_of(user).is_some_and(|deletion| !std::ptr::eq(deletion, provider))
        };
        let users = need
            .resources
            .iter()
            .filter(is_deleted_too)
            .filter(|user| deletion_needs_provider(removal, need, provider, user));
        uses.extend(users.map(|user| (provider, need.describe(), *user)));
    }
    let help = "delete the objects that need it in one commit, and wait until they are gone; then delete it in the next";
    let finding = |uses: Vec<Use<'_, 'a>>| {
        let site = removal
            .after
            .manifest(&uses[0].0.pruner)
            .map(|manifest| manifest.site.clone())
            .unwrap_or_default();
        by_provider(
            &uses,
            "in the same commit as objects that cannot be deleted cleanly without it",
            help,
        )
        .at(&site)
    };
    grouped(removal, uses.into_iter()).into_iter().map(finding).collect()
}

fn deleted_provider<'r, 'a>(removal: &'r Removal<'a>, need: &Need<'a>) -> Option<&'r Deletion<'a>> {
    let ends: Option<Vec<_>> =
        need.known_providers().map(|provider| removal.end_of(provider)).collect();
    ends?.first().copied()
}

/// The uses of each provider, without those that `sync-wave-ignore` accepts.
fn grouped<'r, 'a: 'r>(
    removal: &Removal<'a>,
    uses: impl Iterator<Item = Use<'r, 'a>>,
) -> Vec<Vec<Use<'r, 'a>>> {
    let mut by_provider = IndexMap::<_, Vec<_>>::new();
    for one in uses.filter(|(provider, _, user)| !is_accepted(removal, provider, [*user])) {
        by_provider.entry(Key::of(one.0.resource)).or_default().push(one);
    }
    by_provider.into_values().collect()
}

fn by_provider(uses: &[Use<'_, '_>], when: &str, help: &str) -> Finding {
    let ((provider, what, _), users) =
        (&uses[0], uses.iter().map(|(.., user)| user.to_string()).unique().collect_vec());
    let verb = if users.len() == 1 { "needs" } else { "need" };
    let message =
        format!("{} is deleted {when}\n{} {verb} {what}", provider.resource, some_of(&users));
    about(
        provider.resource.id.as_ref().unwrap_or(&provider.owner),
        Finding::new(Code::UnsafeRemoval, message, help),
    )
}

fn about(object: &Id, mut finding: Finding) -> Finding {
    finding.object = Some(object.clone());
    finding
}

/// A commit cannot annotate an object that it deletes, so the annotation also counts on the
/// Kustomizations involved, and on `others`.
fn is_accepted<'a>(
    removal: &Removal<'a>,
    deletion: &Deletion<'a>,
    others: impl IntoIterator<Item = &'a Resource>,
) -> bool {
    let old = [Some(&deletion.owner), deletion.with]
        .into_iter()
        .flatten()
        .filter_map(|id| removal.before.manifest(id));
    let mut all = old
        .chain(removal.after.manifest(&deletion.pruner))
        .chain([deletion.resource])
        .chain(others);
    all.any(|resource| ignores(resource.item(), Code::UnsafeRemoval))
}
