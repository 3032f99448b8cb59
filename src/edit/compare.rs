//! Where two states of an object differ.

use krm_fn::Value;

use crate::model::Resource;

/// The first place where two values differ, and what each has there.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    pub(crate) path: String,
    pub(crate) before: String,
    pub(crate) after: String,
}

/// The whole object before substitution.
pub(crate) fn value_of(resource: &Resource) -> Value {
    let mut value = Value::copy_of(resource.raw_item()).expect("kustomize writes no aliases");
    let annotations =
        value.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"));
    if let Some(Value::Map(annotations)) = annotations {
        // They are all text, which kustomize quotes only where it must.
        for (_, value) in annotations {
            *value = value.text().unwrap_or_default().into();
        }
    }
    value
}

pub(crate) fn difference(before: &Value, after: &Value) -> Option<Difference> {
    let show = |value: Option<&Value>| value.map_or("nothing".into(), Value::to_flow);
    let inside =
        |step: String, before: Option<&Value>, after: Option<&Value>| match (before, after) {
            (Some(before), Some(after)) => difference(before, after)
                .map(|inner| Difference { path: step + &inner.path, ..inner }),
            _ => Some(Difference { path: step, before: show(before), after: show(after) }),
        };
    match (before, after) {
        _ if before == after => None,
        (Value::Map(old), Value::Map(new)) => {
            let mut keys = old.iter().chain(new).map(|(key, _)| key);
            keys.find_map(|key| inside(format!(".{key}"), before.get(key), after.get(key)))
        }
        (Value::List(old), Value::List(new)) => {
            let mut positions = 0..old.len().max(new.len());
            positions.find_map(|at| inside(format!("[{at}]"), old.get(at), new.get(at)))
        }
        _ => Some(Difference {
            path: String::new(),
            before: before.to_flow(),
            after: after.to_flow(),
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_order_of_keys_is_no_difference_and_a_missing_item_is() {
        let of = |before: serde_json::Value, after: serde_json::Value| {
            difference(&before.into(), &after.into())
                .map(|found| [found.path, found.before, found.after])
        };
        assert_eq!(of(json!({"a": 1, "b": 2}), json!({"b": 2, "a": 1})), None);
        assert_eq!(of(json!({"a": [1, 2]}), json!({"a": [1]})).unwrap(), [".a[1]", "2", "nothing"]);
    }
}
