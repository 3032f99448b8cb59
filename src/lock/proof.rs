//! Checking a rebuilt folder: the lists are the plan's, and nothing else has changed.

use std::sync::LazyLock;

use itertools::{Itertools, izip};
use regex::Regex;

use super::cannot_lock;
use super::patches::Subject;
use crate::finding::Finding;
use crate::flux::Id;
use crate::flux::ManifestId;
use crate::plan::Plan;
use crate::repo::{Build, Manifest, Output, difference};

const QUOTE_IT: &str = "put that value in quotes: a patch sends the object through JSON";

pub(super) enum Disproof {
    /// A patch hit the wrong object, or missed; other patches may do better.
    WrongList(Finding),
    Other(Finding),
}

pub(super) fn prove(
    build: &Build,
    plan: &Plan<'_>,
    subjects: &[Subject],
    after: &Output,
) -> Result<(), Box<Disproof>> {
    let Some(pairs) = build.output.pair_with(after) else {
        let folder = build.output.folder.as_deref().unwrap_or_default();
        let help = "look for a replacement or a patch that reads `spec.dependsOn`";
        return Err(Disproof::Other(cannot_lock(
            format!("a lock would change other objects in the build of {folder}"),
            help,
        ))
        .into());
    };
    for (copy, subject, (before, after)) in
        izip!(build.copies.clone().map(ManifestId), subjects, pairs)
    {
        let object = &before.object;
        if before.raw_text == after.raw_text && !plan.changes(copy) {
            continue;
        }
        let [(old, _), (new, new_list)] = [before, after].map(|manifest| {
            let mut value = manifest.value();
            let list = value.get_mut("spec").and_then(|spec| spec.remove("dependsOn"));
            (value, list)
        });
        let expected = plan
            .list(copy)
            .iter()
            .map(|edge| (plan.target(&object.id, *edge), edge.ready_expr(object)));
        let found = after
            .object
            .depends_on
            .iter()
            .map(|entry| (entry.target.clone(), entry.ready_expr.as_deref()));
        if !expected.clone().eq(found.clone()) || new_list.is_some() != subject.wanted.is_some() {
            let show = |list: Vec<(Id, _)>| list.iter().map(|(id, _)| id.path()).join(", ");
            let message = format!(
                "a lock would give {} the list [{}], not [{}]",
                object.id,
                show(found.collect()),
                show(expected.collect())
            );
            let help = "a `nameReference` configuration may rename the entries once more, or the source may leave the lock out";
            return Err(Disproof::WrongList(cannot_lock(message, help).on(object)).into());
        }
        if let Some((path, old, new)) = difference(&old, &new) {
            let message = format!(
                "a lock would change `{}` of {} from {old} to {new}",
                path.trim_start_matches('.'),
                object.id
            );
            return Err(Disproof::Other(cannot_lock(message, QUOTE_IT).on(object)).into());
        }
    }
    Ok(())
}

/// What a patch would harm under Flux, though kustomize's output does not show it.
pub(super) fn unseen_harm(manifest: &Manifest) -> Option<Finding> {
    let object = &manifest.object;
    let mut labels = manifest.origin.iter().flat_map(|origin| &origin.plain_labels);
    if let Some((text, site)) = labels.find(|(text, _)| changes_in_json(text)) {
        let message = format!("a lock would change the label value `{text}` of {}", object.id);
        return Some(cannot_lock(message, QUOTE_IT).on(object).at(site));
    }
    let sops = manifest.raw_text.contains("\nsops:").then(|| manifest.value().remove("sops"))??;
    let encrypted =
        sops.get("encrypted_regex").and_then(|pattern| Regex::new(pattern.text()?).ok());
    let covers_list = encrypted.is_none_or(|pattern| {
        ["spec", "dependsOn", "name", "namespace"].iter().any(|key| pattern.is_match(key))
    });
    covers_list.then(|| {
        let message = format!(
            "SOPS encrypts the `dependsOn` of {}, so Flux could not decrypt it with a lock",
            object.id
        );
        cannot_lock(message, "narrow its `encrypted_regex` to the secret values").on(object)
    })
}

/// Whether an unquoted scalar is spelled otherwise after a round trip through JSON.
fn changes_in_json(text: &str) -> bool {
    static RESPELLED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r"^(|True|TRUE|False|FALSE|[-+]?0[xXoObB][0-9a-fA-F_]+|\d{4}-\d\d?-\d\d?([Tt ].*)?)$",
        )
        .expect("the pattern is valid")
    });
    let is_numeric =
        text.trim_start_matches(['-', '+', '.']).starts_with(|first: char| first.is_ascii_digit());
    let number =
        text.replace('_', "").parse::<f64>().ok().filter(|number| is_numeric && number.is_finite());
    RESPELLED.is_match(text) || number.is_some_and(|number| number.to_string() != text)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_values_that_json_respells_count() {
        for text in [
            "1.10",
            "010",
            "1e3",
            "1_000",
            "0x1F",
            "True",
            "",
            "2024-01-01",
            "1.0",
            "9007199254740993",
        ] {
            assert!(super::changes_in_json(text), "{text}");
        }
        for text in ["1.1", "10", "true", "yes", "1.2.3", "web", "inf", "3rd", "2024-01-01-b"] {
            assert!(!super::changes_in_json(text), "{text}");
        }
    }
}
