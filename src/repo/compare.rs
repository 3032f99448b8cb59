//! Proving an edit: a build before it and after it may differ only where it should.

use std::collections::HashMap;

use itertools::Itertools;
use krm_fn::{Fields, Source, Stream, Value};

use super::{Manifest, Output};
use crate::flux;

/// The first place where two values differ, and what each has there.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Difference {
    pub(crate) path: String,
    pub(crate) before: String,
    pub(crate) after: String,
}

impl Manifest {
    /// The whole object before substitution.
    pub(crate) fn value(&self) -> Value {
        let source = Source::new("manifest", &*self.resource.raw_text);
        let stream = Stream::parse(source, &Fields::all()).ok();
        let value = stream.and_then(|stream| Value::copy_of(stream.documents().next()?).ok());
        let mut value = value.expect("it has been parsed before, and kustomize writes no aliases");
        let annotations = value.get_mut("metadata").and_then(|it| it.get_mut("annotations"));
        if let Some(Value::Map(annotations)) = annotations {
            // They are all text, which kustomize quotes only where it must.
            for (_, value) in annotations {
                *value = value.text().unwrap_or_default().into();
            }
        }
        value
    }
}

impl Output {
    /// Its manifests as `after` has them, if both have the same ones and all else is the same.
    pub(crate) fn counterparts_in<'a>(&self, after: &'a Self) -> Option<Vec<&'a Manifest>> {
        if self.manifests.len() != after.manifests.len() || self.others() != after.others() {
            return None;
        }
        let by_id: HashMap<_, _> = after.manifests.iter().map(|it| (&it.raw_id, &**it)).collect();
        self.manifests.iter().map(|manifest| by_id.get(&manifest.raw_id).copied()).collect()
    }

    fn others(&self) -> Vec<&str> {
        let others = self.resources.iter().filter(|it| flux::kind_of(it.item()).is_none());
        others.map(|resource| &*resource.raw_text).sorted_unstable().collect()
    }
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
            difference(&before.into(), &after.into()).map(|it| [it.path, it.before, it.after])
        };
        assert_eq!(of(json!({"a": 1, "b": 2}), json!({"b": 2, "a": 1})), None);
        assert_eq!(of(json!({"a": [1, 2]}), json!({"a": [1]})).unwrap(), [".a[1]", "2", "nothing"]);
    }
}
