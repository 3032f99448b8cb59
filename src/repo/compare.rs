//! Proving an edit: a build before it and after it may differ only where it should.

use krm_fn::{Fields, Source, Stream, Value};

use super::{Manifest, Output};
use crate::flux;

impl Manifest {
    /// The whole object before substitution.
    pub(crate) fn value(&self) -> Value {
        let stream = Stream::parse(Source::new("manifest", &self.raw_text), &Fields::all());
        let value = stream.ok().and_then(|stream| Value::copy_of(stream.documents().next()?).ok());
        let mut value = value.expect("it has been parsed before, and kustomize writes no aliases");
        if let Some(Value::Map(annotations)) =
            value.get_mut("metadata").and_then(|metadata| metadata.get_mut("annotations"))
        {
            // We ask kustomize for the origin ourselves, and it quotes the rest only where it must.
            annotations.retain(|(key, _)| key != "config.kubernetes.io/origin");
            annotations
                .iter_mut()
                .for_each(|(_, value)| *value = value.text().unwrap_or_default().into());
        }
        value
    }
}

impl Output {
    /// Each manifest with its twin in `after`, if both have the same ones and all else is the same.
    pub(crate) fn pair_with<'a>(
        &'a self,
        after: &'a Self,
    ) -> Option<Vec<(&'a Manifest, &'a Manifest)>> {
        let by_id = |output: &'a Self| {
            output
                .manifests
                .iter()
                .map(|manifest| (&manifest.raw_id, manifest))
                .collect::<std::collections::HashMap<_, _>>()
        };
        let twins = by_id(after);
        let pairs = self
            .manifests
            .iter()
            .map(|manifest| Some((manifest, *twins.get(&manifest.raw_id)?)))
            .collect::<Option<Vec<_>>>()?;
        (pairs.len() == after.manifests.len() && self.other_items() == after.other_items())
            .then_some(pairs)
    }

    fn other_items(&self) -> Vec<&str> {
        let others = self.stream.items().into_iter().filter(|item| flux::kind_of(*item).is_none());
        let mut texts: Vec<_> =
            others.map(|item| &self.stream.source().text()[item.span()]).collect();
        texts.sort_unstable();
        texts
    }
}

/// The first place where two values differ: its path, and what each has there.
pub(crate) fn difference(before: &Value, after: &Value) -> Option<(String, String, String)> {
    let inside = |step: String, a: Option<&Value>, b: Option<&Value>| match (a, b) {
        (Some(a), Some(b)) => difference(a, b).map(|(path, a, b)| (step + &path, a, b)),
        _ => Some((
            step,
            a.map_or("nothing".into(), Value::to_flow),
            b.map_or("nothing".into(), Value::to_flow),
        )),
    };
    match (before, after) {
        _ if before == after => None,
        (Value::Map(a), Value::Map(b)) => a
            .iter()
            .chain(b)
            .find_map(|(key, _)| inside(format!(".{key}"), before.get(key), after.get(key))),
        (Value::List(a), Value::List(b)) => {
            (0..a.len().max(b.len())).find_map(|at| inside(format!("[{at}]"), a.get(at), b.get(at)))
        }
        _ => Some((String::new(), before.to_flow(), after.to_flow())),
    }
}
