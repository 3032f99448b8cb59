//! Something that is deleted while other objects need it: to work, or to be deleted cleanly.

use flux_render::manifest::{CommonSpec, Header, KustomizationSpec, spec_of};
use indexmap::IndexMap;

use super::{about, is_accepted, protection};
use crate::model::{Requirement, Resource};
use crate::needs::{Consequence, Need, Verdict};
use crate::removal::{Deletion, Key, Owner, Removal, deletion_needs_provider};
use crate::rules::prelude::*;

/// A provider that is deleted, what it provides, and one of its users.
type Use<'r, 'a> = (&'r Deletion<'a>, String, &'a Resource);

pub(super) fn check<'a>(
    removal: &Removal<'a>,
    before: &Plan<'a>,
    after: &Plan<'a>,
) -> Vec<Finding> {
    let uses = [
        contents_that_stay(removal),
        objects_of_known_charts(removal),
        claims_in_use(removal, after),
        needs_that_stay(removal, before, after),
    ];
    // A release that goes on under another name has a finding of its own.
    let renamed = removal.renamed().map(|(old, _)| old.id).collect_vec();
    let is_renamed =
        |own: &Deletion<'_>| own.resource.id.as_ref().is_some_and(|id| renamed.contains(&id));
    let uses = uses.into_iter().flatten().filter(|(provider, ..)| !is_renamed(provider));
    let still_in_use =
        deleted_while_in_use(removal, uses.chain(dependents_that_stay(removal, after)));
    [still_in_use, deleted_with_its_users(removal, before)].concat()
}

/// The deletions of objects of a kind that the new revision does not have.
fn gone<'r, 'a>(
    removal: &'r Removal<'a>,
    kind: &'r str,
) -> impl Iterator<Item = (&'r Key<'a>, &'r Deletion<'a>)> {
    removal.deleted.iter().filter(move |(key, deletion)| {
        key.header.kind == kind
            && deletion.container.is_none()
            && !removal.after.by_key.contains_key(*key)
    })
}

/// Objects that stay in Git while their Namespace or CRD is deleted. Kubernetes deletes them too,
/// whoever brings that back.
fn contents_that_stay<'r, 'a>(removal: &'r Removal<'a>) -> Vec<Use<'r, 'a>> {
    let (after, mut uses) = (&removal.after, Vec::new());
    for (_, deletion) in gone(removal, "Namespace").chain(gone(removal, "CustomResourceDefinition"))
    {
        let contents = after.contents(deletion.resource).into_iter();
        uses.extend(contents.map(|(_, user)| (deletion, "it".to_owned(), user)));
    }
    // What was not read is where its owner puts it.
    for (key, deletion) in gone(removal, "Namespace") {
        let releases = after.releases.values().filter(|release| {
            [&release.namespace, &release.storage_namespace]
                .iter()
                .any(|own| *own == key.header.name)
        });
        let kustomizations = after.by_key.values().map(|copies| copies[0].1).filter(|own| {
            matches!(Owner::declared_by(own), Some(owner @ Owner::Kustomization(_)) if after.applied_by(&owner).is_none())
                && spec_of::<KustomizationSpec>(own.item()).target_namespace == key.header.name
        });
        let users = releases.map(|release| release.manifest).chain(kustomizations);
        let users = users.filter(|user| user.works_on() == *key.cluster);
        uses.extend(users.map(|user| (deletion, "it".to_owned(), user)));
    }
    uses
}

/// The same for CRDs that no render shows, and that a known chart has among its templates.
fn objects_of_known_charts<'r, 'a>(removal: &'r Removal<'a>) -> Vec<Use<'r, 'a>> {
    let mut uses = Vec::new();
    for (id, release) in &removal.before.releases {
        let Some(deletion) = removal.end_of(release.manifest) else { continue };
        if removal.before.applied_by(&Owner::from(*id)).is_some() || release.may_keep_objects() {
            continue;
        }
        let users = removal.after.by_key.iter().filter(|(key, _)| {
            *key.cluster == release.cluster && release.templates_crd_of(key.header) == Some(true)
        });
        uses.extend(users.map(|(_, copies)| (deletion, "its CRDs".to_owned(), copies[0].1)));
    }
    uses
}

/// Claims that a pod or the values of a release still name. Whatever makes one anew, it is empty.
fn claims_in_use<'r, 'a>(removal: &'r Removal<'a>, after: &Plan<'a>) -> Vec<Use<'r, 'a>> {
    let mut uses = Vec::new();
    for (Key { cluster, header }, deletion) in gone(removal, "PersistentVolumeClaim") {
        let Header { kind, namespace, name, .. } = *header;
        let claim = Requirement::object(kind, namespace, name);
        let needs =
            after.needs.iter().filter(|own| own.requirement == claim && own.cluster == **cluster);
        let releases = removal.after.releases.values().filter(|release| {
            (&release.cluster, &*release.namespace) == (*cluster, namespace)
                && removal.after.applied_by(&Owner::from(release.id)).is_none()
                && release.existing_claims().any(|(_, own)| own == name)
        });
        let users = needs.flat_map(|need| need.resources.iter().copied());
        let users = users.chain(releases.map(|release| release.manifest));
        uses.extend(users.map(|user| (deletion, "it".to_owned(), user)));
    }
    uses
}

/// Objects that depend on one that is deleted. Where all was read, that is a `missing-dependency`.
fn dependents_that_stay<'r, 'a>(removal: &'r Removal<'a>, after: &Plan<'a>) -> Vec<Use<'r, 'a>> {
    let (cluster, mut uses) = (after.order.cluster, Vec::new());
    if removal.has_any_new_unread_part() {
        return uses;
    }
    for kind in Kind::ALL.into_iter().filter(|kind| !cluster.shows_every(*kind)) {
        for (key, deletion) in gone(removal, kind.name()) {
            let depends = |user: &&Resource| {
                let dependencies = spec_of::<CommonSpec>(user.item()).depends_on;
                dependencies.iter().map(|own| &own.value).any(|own| {
                    let namespace = Some(&*own.namespace).filter(|own| !own.is_empty());
                    (namespace.unwrap_or(user.header().namespace), &*own.name.value)
                        == (key.header.namespace, key.header.name)
                })
            };
            let alike = removal.after.by_key.iter().filter(|(own, _)| {
                own.cluster == key.cluster && own.header.kind == key.header.kind
            });
            let users = alike.map(|(_, copies)| copies[0].1).filter(depends);
            uses.extend(users.map(|user| (deletion, "it under `dependsOn`".to_owned(), user)));
        }
    }
    uses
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
        // `claims_in_use` has those.
        Requirement::Object { kind, .. } if kind == "PersistentVolumeClaim" => false,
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
    let finding = |uses: Vec<Use<'_, 'a>>| {
        let help = format!(
            "delete or change the objects that need it in an earlier commit; or, to leave it in the \
             cluster, first commit {}",
            protection(removal, &uses[0].0.owner, "it")
        );
        by_provider(removal, &uses, "while it is still in use", help).at(&uses[0].2.site)
    };
    grouped(removal, uses).into_iter().map(finding).collect()
}

fn deleted_with_its_users<'a>(removal: &Removal<'a>, before: &Plan<'a>) -> Vec<Finding> {
    let mut uses = Vec::new();
    for need in &before.needs {
        let Some(provider) = deleted_provider(removal, need) else { continue };
        let is_deleted_too = |user: &&&'a Resource| {
            removal.end_of(user).is_some_and(|deletion| {
                !std::ptr::eq(deletion, provider)
                    && !removal.after.by_key.contains_key(&Key::of(user))
            })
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
            removal,
            &uses,
            "in the same commit as objects that cannot be deleted cleanly without it",
            help.into(),
        )
        .at(&site)
    };
    grouped(removal, uses.into_iter()).into_iter().map(finding).collect()
}

fn deleted_provider<'r, 'a>(removal: &'r Removal<'a>, need: &Need<'a>) -> Option<&'r Deletion<'a>> {
    let ends: Option<Vec<_>> =
        need.known_providers().map(|provider| removal.end_of(provider)).collect();
    // The finding on a Namespace covers what is in it.
    let ends = ends.filter(|ends| ends.iter().all(|end| end.container.is_none()));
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

fn by_provider(removal: &Removal<'_>, uses: &[Use<'_, '_>], when: &str, help: String) -> Finding {
    let (Deletion { resource, owner, .. }, what, _) = &uses[0];
    let users = uses.iter().map(|(.., user)| *user).unique_by(ToString::to_string).collect_vec();
    let verb = if users.len() == 1 { "needs" } else { "need" };
    let by =
        if matches!(owner, Owner::Release(_)) { format!(" by {owner}") } else { String::new() };
    let message = format!("{resource} is deleted{by} {when}\n{} {verb} {what}", some_of(&users));
    let subject = Owner::declared_by(resource);
    about(removal, subject.as_ref().unwrap_or(owner), message, help).involving(users)
}
