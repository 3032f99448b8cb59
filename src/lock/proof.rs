//! Checking a rebuilt folder: the lists are the plan's, and nothing else has changed.

use std::sync::{Arc, LazyLock};

use flux_render::{Build, path};
use itertools::Itertools;
use krm_fn::{Node, Value};
use regex::Regex;

use super::patches::FieldChange;
use super::spelling::Member;
use crate::edit::{Difference, counterparts, difference, value_of};
use crate::finding::Finding;
use crate::model::{Id, Object, Resource, Site, WrittenCheck};
use crate::rules::cannot_lock::cannot_lock;

const QUOTE_IT: &str = "put that value in quotes: a patch sends the object through JSON";

/// How a build with its lock differs from the order.
pub(super) enum Mismatch {
    /// A patch hit the wrong object, or missed; other patches may do better.
    WrongList(Finding),
    SideEffect(Finding),
}

/// The objects of `build` as `after` has them, if the lock has changed no other object.
pub(super) fn same_objects<'a>(
    build: &Build,
    after: &'a [Arc<Resource>],
) -> Result<Vec<&'a Resource>, Box<Mismatch>> {
    let pairs = counterparts(&build.resources, after);
    pairs.map(|pairs| pairs.into_iter().map(|(_, after)| &**after).collect()).ok_or_else(|| {
        let folder = path::show(build.folder.as_deref().unwrap_or_default());
        let message = format!("a lock would change other objects in the build of {folder}");
        let help = "look for a replacement or a patch that reads `spec.dependsOn`";
        Mismatch::SideEffect(cannot_lock(message, help)).into()
    })
}

pub(super) fn as_planned(
    member: &Member<'_>,
    [depends_on, health_checks, timeout]: [&FieldChange; 3],
    after: &Resource,
) -> Result<(), Box<Mismatch>> {
    let Member { order, manifest, object, resource: before, .. } = *member;
    if before.raw_text() == after.raw_text() && !order.rewrites(manifest) {
        return Ok(());
    }
    let rebuilt = Object::read(after.item(), &[]).expect("it is the counterpart of an object");
    let (mut old, mut new) = (value_of(before), value_of(after));
    take(&mut old, "dependsOn");
    let has_key = take(&mut new, "dependsOn").is_some();

    let planned = order.list(manifest).iter();
    let planned =
        planned.map(|wait| (order.target(&object.id, wait), wait.ready_expr(object))).collect_vec();
    let found = rebuilt.depends_on.iter();
    let found =
        found.map(|entry| (entry.target.clone(), entry.ready_expr.as_deref())).collect_vec();
    if found != planned || has_key != depends_on.wanted.is_some() {
        let show = |list: &[(Id, _)]| list.iter().map(|(id, _)| id.path()).join(", ");
        let (found, planned) = (show(&found), show(&planned));
        let message =
            format!("a lock would give {} the list [{found}], not [{planned}]", object.id);
        let help = "a `nameReference` configuration may rename the entries once more, or the source may leave the lock out";
        return Err(Mismatch::WrongList(cannot_lock(message, help).on(object)).into());
    }
    take(&mut old, "healthChecks");
    let has_key = take(&mut new, "healthChecks").is_some();
    let added = member.added_health_checks().map(|check| {
        let release = order.id(check.to);
        [release.kind.group(), release.kind.name(), &release.namespace, &release.name]
    });
    if !checks_of(object).chain(added).eq(checks_of(&rebuilt))
        || has_key != health_checks.wanted.is_some()
    {
        let message = format!("a lock would give {} other `healthChecks` than planned", object.id);
        let help = "add the health check by hand; `syncwaves why` names it";
        return Err(Mismatch::WrongList(cannot_lock(message, help).on(object)).into());
    }
    take(&mut old, "timeout");
    if take(&mut new, "timeout").as_ref().and_then(Value::text)
        != timeout.wanted.as_ref().and_then(Value::text)
    {
        let message = format!("a lock would give {} another `timeout` than planned", object.id);
        let help = "set the `timeout` by hand; `syncwaves why` names it";
        return Err(Mismatch::WrongList(cannot_lock(message, help).on(object)).into());
    }

    if let Some(Difference { path, before, after }) = difference(&old, &new) {
        let field = path.trim_start_matches('.');
        let mut message = format!("a lock would change `{field}` of {}", object.id);
        if !object.resource.as_ref().is_some_and(|own| own.has_secret_variables()) {
            message += &format!(" from {before} to {after}");
        }
        let refusal = cannot_lock(message, QUOTE_IT);
        return Err(Mismatch::SideEffect(refusal.on(object)).into());
    }
    Ok(())
}

/// All that Flux reads of each health check.
fn checks_of(object: &Object) -> impl Iterator<Item = [&str; 4]> {
    let checks = object.kustomization.iter().flat_map(|spec| &spec.health_checks);
    checks.map(|WrittenCheck { check, .. }| {
        [check.group(), &check.kind, &check.namespace, &check.name.value]
    })
}

fn take(manifest: &mut Value, field: &str) -> Option<Value> {
    manifest.get_mut("spec")?.remove(field)
}

/// What a patch would harm under Flux, though kustomize's output does not show it.
pub(super) fn unseen_harm(&Member { object, resource, .. }: &Member<'_>) -> Option<Finding> {
    let written = resource.origin.as_ref().map(|origin| origin.item());
    let labels = written.and_then(|item| item.at(&["metadata", "labels"])).map(Node::entries);
    for (_, value) in labels.unwrap_or_default() {
        let text = value.text().unwrap_or_default();
        if value.is_plain() && changes_in_json(text) {
            let message = format!("a lock would change the label value `{text}` of {}", object.id);
            return Some(cannot_lock(message, QUOTE_IT).on(object).at(&Site::of(value)));
        }
    }
    let sops = resource.item().get("sops")?;
    let encrypted = sops.text_at(&["encrypted_regex"]).and_then(|pattern| Regex::new(pattern).ok());
    let covers_list = encrypted.is_none_or(|pattern| {
        ["spec", "dependsOn", "healthChecks", "timeout", "name", "namespace"]
            .iter()
            .any(|key| pattern.is_match(key))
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
