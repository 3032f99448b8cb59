//! A release that is meant to go on, and is uninstalled or loses its claim.

use flux_render::manifest::Header;

use super::{about, accepts, first_commit, is_accepted, protection};
use crate::removal::{Key, Owner, Release, Removal, Target};
use crate::rules::prelude::*;

pub(super) fn check(removal: &Removal<'_>) -> Vec<Finding> {
    let retargeted = removal.retargeted().filter_map(|(old, new, target)| {
        let what = match target {
            Target::Namespace => "namespace",
            Target::Name => "release name",
            Target::StorageNamespace => "storage namespace",
            Target::Chart => "chart",
        };
        let (from, to) = (old.target(target), new.target(target));
        let fault =
            format!("{} is uninstalled, since its {what} changes from {from} to {to}", old.id);
        let help = match target {
            Target::Chart => "to upgrade it instead, add `upgrade.chartNameChangeStrategy: \
                              InPlaceUpdate`, which needs helm-controller 1.6"
                .into(),
            _ => format!("to keep the release, set {}", fields_to_stay(old, new)),
        };
        uninstall(removal, old, new, fault, help)
    });
    let renamed = removal.renamed().filter_map(|(old, new)| {
        let deletion = removal.emptying(&Owner::from(old.id))?;
        if is_accepted(removal, deletion, []) {
            return None;
        }
        let fault = format!(
            "{} is deleted, which uninstalls the release that {} should keep",
            old.id,
            new.id.path()
        );
        let fields = fields_to_stay(old, new);
        let fields = if fields.is_empty() {
            fields
        } else {
            format!(", with {fields} on {}", new.id.path())
        };
        let help = first_commit(&format!("`suspend: true` on {}", old.id.path()), &fields);
        uninstall(removal, old, new, fault, help)
    });
    retargeted
        .chain(renamed)
        .chain(replaced_claims(removal))
        .chain(crds_switched_off(removal))
        .collect()
}

/// None if the uninstall is known to delete nothing that could hold data.
fn uninstall<'a>(
    removal: &Removal<'a>,
    old: &Release<'a>,
    new: &Release<'a>,
    fault: String,
    help: String,
) -> Option<Finding> {
    let applier =
        removal.after.parent(&Owner::from(new.id)).and_then(|own| removal.after.manifest(own));
    if accepts(applier.into_iter().chain([old.manifest, new.manifest])) {
        return None;
    }
    let lost = removal.before.lost_by_uninstalling(old.id);
    let detail = match &lost {
        Some(lost) if lost.is_empty() => return None,
        Some(lost) => format!("that deletes {}", some_of(lost)),
        None => "that deletes any claims and CRDs among the templates of its chart, which was not \
                 read; --charts reads it"
            .into(),
    };
    let help = format!(
        "{help}; if it may start afresh, annotate it with `sync-wave-ignore: unsafe-removal`"
    );
    let finding = about(removal, &Owner::from(new.id), format!("{fault}\n{detail}"), help);
    Some(finding.involving(lost.into_iter().flatten()))
}

/// The fields with which the HelmRelease of `new` names the release `old`.
fn fields_to_stay(old: &Release<'_>, new: &Release<'_>) -> String {
    let fields = [
        ("releaseName", Target::Name),
        ("targetNamespace", Target::Namespace),
        ("storageNamespace", Target::StorageNamespace),
    ];
    // A `targetNamespace` becomes part of the default name.
    let is_needed = |target: Target| {
        old.target(target) != new.target(target)
            || target == Target::Name && old.namespace != new.namespace
    };
    let needed = fields.into_iter().filter(|(_, target)| is_needed(*target));
    needed.map(|(field, target)| format!("`{field}: {}`", old.target(target))).join(" and ")
}

/// Without a render, the values tell that a chart no longer makes the claim that it goes on using.
fn replaced_claims(removal: &Removal<'_>) -> Vec<Finding> {
    let finding = |new: &Release<'_>| {
        let (owner, old) = (Owner::from(new.id), removal.before.releases.get(new.id)?);
        let has_a_manifest = |name: &str| {
            let header = Header {
                group: "",
                kind: "PersistentVolumeClaim",
                namespace: &old.namespace,
                name,
            };
            removal.before.by_key.contains_key(&Key { cluster: &old.cluster, header })
        };
        if removal.before.applied_by(&owner).is_some() || accepts([new.manifest]) {
            return None;
        }
        let mut claims = new.existing_claims();
        let (keys, _) =
            claims.find(|(keys, name)| old.asks_for_claim(keys, name) && !has_a_manifest(name))?;
        let message = format!(
            "the upgrade of {owner} deletes the claim that its chart has made, and that `{}` now \
             names as an existing one\nthat is what its values suggest; --charts reads the chart",
            keys.join(".")
        );
        Some(about(
            removal,
            &owner,
            message,
            first_commit(&protection(removal, &owner, "the claim"), ""),
        ))
    };
    removal.after.releases.values().filter_map(finding).collect()
}

/// Without a render, the table of known charts tells which values take CRDs out of a release.
fn crds_switched_off(removal: &Removal<'_>) -> Vec<Finding> {
    let finding = |new: &Release<'_>| {
        let (owner, old) = (Owner::from(new.id), removal.before.releases.get(new.id)?);
        if removal.before.applied_by(&owner).is_some()
            || old.may_keep_objects()
            || accepts([new.manifest])
        {
            return None;
        }
        let users = removal.after.by_key.iter().filter(|(key, _)| {
            old.templates_crd_of(key.header) == Some(true)
                && new.templates_crd_of(key.header) == Some(false)
                && *key.cluster == old.cluster
        });
        let users = Some(users.map(|(_, copies)| copies[0].1).collect_vec())
            .filter(|all| !all.is_empty())?;
        let message = format!(
            "the values of {owner} turn off its CRDs, so its upgrade can delete them with {}\n{}\n\
             its chart may tell Helm to keep them, but was not read; --charts reads it",
            count(users.len(), "object"),
            some_of(&users)
        );
        let help = first_commit(&protection(removal, &owner, "the CRDs"), "");
        Some(about(removal, &owner, message, help).involving(users))
    };
    removal.after.releases.values().filter_map(finding).collect()
}
