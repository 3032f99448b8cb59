//! What a patch would break under Flux, though kustomize's output does not show it.

use std::sync::LazyLock;

use krm_fn::Node;
use regex::Regex;

use super::spelling::Member;
use crate::finding::Finding;
use crate::model::{Key, Site};
use crate::rules::cannot_lock::{QUOTE_IT, cannot_lock};

pub(super) fn to(&Member { object, resource, .. }: &Member<'_>) -> Option<Finding> {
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
        let mut keys = Key::ALL.map(Key::name).into_iter().chain(["spec", "name", "namespace"]);
        keys.any(|key| pattern.is_match(key))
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
