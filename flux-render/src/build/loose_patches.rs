//! A patch with no `target` fails the build if its object is absent, as one from a remote base is
//! when that was left out. With a target, it may match nothing.

use krm_fn::{Fields, Node, Source, Stream, Value};

use super::builder::Input;
use crate::manifest::Header;
use crate::path;

/// Gives each strategic merge patch of `input` the target that it implies.
pub(crate) fn with_loose_patches(input: &Input) -> Input {
    let mut loose = input.clone();
    for (file, text) in input.texts().filter(|(file, _)| input.is_kustomization(file)) {
        let Some(mut kustomization) = documents(text, |own| Value::copy_of(own).ok()).pop() else {
            continue;
        };
        let content = |name: &str| {
            let bytes = input.files.get(&path::join(path::parent(file), name)?)?;
            str::from_utf8(bytes).ok()
        };
        let mut patches = Vec::new();
        for patch in kustomization.remove("patchesStrategicMerge").iter().flat_map(Value::items) {
            let written = patch.text().unwrap_or_default();
            patches.extend(documents(content(written).unwrap_or(written), with_target));
        }
        for patch in kustomization.remove("patches").iter().flat_map(Value::items) {
            let field = |key| patch.get(key).and_then(Value::text);
            match field("patch").or_else(|| content(field("path")?)) {
                Some(text) if patch.get("target").is_none() => {
                    patches.extend(documents(text, with_target))
                }
                _ => patches.push(patch.clone()),
            }
        }
        if !patches.is_empty() {
            kustomization.insert("patches", Value::List(patches));
            loose.files.insert(file.to_owned(), kustomization.to_string().into_bytes().into());
        }
    }
    loose
}

fn with_target(patch: Node<'_>) -> Option<Value> {
    let Header { kind, namespace, name, .. } = Header::of(patch);
    let fields = [("kind", kind), ("namespace", namespace), ("name", name)].into_iter();
    let target = fields.filter(|(_, text)| !text.is_empty());
    let target = Value::map(target.map(|(key, text)| (key, regex::escape(text).into())));
    Some(Value::map([
        ("patch", Value::copy_of(patch).ok()?.to_string().into()),
        ("target", target),
    ]))
}

fn documents(text: &str, read: impl Fn(Node<'_>) -> Option<Value>) -> Vec<Value> {
    let stream = Stream::parse(Source::new("", text), &Fields::all());
    stream.iter().flat_map(Stream::documents).filter_map(read).collect()
}
