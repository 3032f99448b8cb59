//! The hash that kustomize appends to the name of a generated Secret or ConfigMap.

use std::collections::BTreeMap;

use krm_fn::{Node, Stream};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// With its dash. `object` holds one manifest, and any other kind has none.
pub(super) fn hash_suffix(object: &Stream) -> Option<String> {
    let item = object.documents().next()?;
    let texts = |field: Node<'_>| {
        let entries = field.entries().into_iter();
        let texts =
            entries.map(|(key, value)| (key.text().unwrap_or(""), value.text().unwrap_or("")));
        json!(texts.collect::<BTreeMap<_, _>>())
    };
    let kind = item.text_at(&["kind"])?;
    // kustomize means to hash the name too, but always finds it empty.
    let data = item.get("data").map_or(json!(""), texts);
    let mut hashed = BTreeMap::from([("kind", json!(kind)), ("name", json!("")), ("data", data)]);
    let further = match kind {
        "Secret" => {
            hashed.insert("type", Value::from(item.text_at(&["type"]).unwrap_or_default()));
            "stringData"
        }
        "ConfigMap" => "binaryData",
        _ => return None,
    };
    hashed.extend(item.get(further).map(|field| (further, texts(field))));
    // Go escapes these in JSON.
    let json = "<>&\u{2028}\u{2029}".chars().fold(json!(hashed).to_string(), |json, sign| {
        json.replace(sign, &format!("\\u{:04x}", u32::from(sign)))
    });
    // It leaves out vowels, and the digits that look like them.
    let spelled = |digit| "013ae".find(digit).map_or(digit, |at| char::from(b"ghkmt"[at]));
    let hash = format!("{:x}", Sha256::digest(json));
    Some(format!("-{}", hash.chars().take(10).map(spelled).collect::<String>()))
}
