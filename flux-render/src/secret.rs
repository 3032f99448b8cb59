//! Telling where the value of a Secret may stand, so that it gets a stand-in and is never quoted.
//!
//! This searches the text and does not parse it, since the text may be broken or a patch in a string.

use std::sync::LazyLock;

use krm_fn::{Fields, Node, Source, Stream};
use regex::Regex;

/// Whether some document in `text` may hold the plain value of a Secret.
pub fn may_hold_secret(text: &str) -> bool {
    text.split("\n---").any(|document| looks_secret(document) && !is_encrypted(document))
}

fn looks_secret(document: &str) -> bool {
    static SIGNS: LazyLock<[Regex; 6]> = LazyLock::new(|| {
        [
            r#"stringdata["'\\]*\s*:|/stringdata"#,
            r#"((?-u:\b)|\\n)data["'\\]*\s*:"#,
            r#"path[\s:"'\\]+/data(?-u:\b)"#,
            r#"kind[\s:"'\\]+secret(?-u:\b)"#,
            "secretgenerator",
            "literal|=",
        ]
        .map(|sign| Regex::new(&format!("(?i){sign}")).expect("the pattern is valid"))
    });
    let [string_data, data, patches_data, secret, generator, literals] =
        SIGNS.each_ref().map(|sign| move || sign.is_match(document));
    let is_of_unknown_kind = || !document.contains("kind");
    string_data()
        || generator() && literals()
        || secret() && (data() || patches_data())
        || is_of_unknown_kind() && (patches_data() || data() && document.contains("metadata"))
}

/// Whether it is a Secret whose every value SOPS has encrypted.
fn is_encrypted(document: &str) -> bool {
    let is_ciphertext = |value: Node<'_>| value.text().is_none_or(|text| text.starts_with("ENC["));
    let holds_no_value = |field: Node<'_>| {
        let mut values = field.entries().into_iter().map(|(_, value)| value);
        is_ciphertext(field)
            && !field.is_sequence()
            && values.all(|value| value.is_null() || value.text().is_some() && is_ciphertext(value))
    };
    let is_sealed = |item: Node<'_>| {
        item.text_at(&["kind"]) == Some("Secret")
            && item.get("sops").is_some()
            && ["data", "stringData"].iter().filter_map(|field| item.get(field)).all(holds_no_value)
    };
    let stream = Stream::parse(Source::new("", document), &Fields::all());
    stream.is_ok_and(|stream| stream.items().into_iter().all(is_sealed))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn broken_and_embedded_secrets_count_and_references_to_one_do_not() {
        for text in [
            "kind: Secret\ndata:\n  a: *b",
            "kind: ConfigMap\n---\nstringData: {a: b",
            "metadata: {name: a}\ndata: {a: b}",
            r#"{"kind": "Secret", "data": {"a": "b"}}"#,
            r#"patch: "kind: Secret\ndata: {a: b}""#,
            "- {op: add, path: /data/a, value: b}",
            "secretGenerator: [{literals: [a=b]}]",
            "secretGenerator: [{files: [a=b]}]",
            "kind: Secret\nstringData: {a: 'ENC[x]', b: c}\nsops: {}",
        ] {
            assert!(may_hold_secret(text), "{text}");
        }
        for text in [
            "kind: ConfigMap\nmetadata: {}\ndata: {a: b}",
            "kind: ExternalSecret\nspec: {data: []}",
            "kind: HelmRelease\nmetadata: {}\nspec: {valuesFrom: [{kind: Secret}]}",
            "secretGenerator: [{envs: [a.env]}]",
            "kind: Secret\nstringData: {a: 'ENC[x]'}\nsops: {}",
        ] {
            assert!(!may_hold_secret(text), "{text}");
        }
    }
}
