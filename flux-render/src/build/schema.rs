//! Whether a build needs kustomize's OpenAPI schema, which takes most of its time to load.
//!
//! The schema says how a merge patch joins the lists of Kubernetes' own kinds, and nothing else that
//! a build asks. So an empty one does as well, unless such a patch may be among the files.

use krm_fn::{Fields, Source, Stream, Value};

use super::references::is_field;
use crate::manifest::{Header, Kind};

/// `config` is a kustomization file or the config of a plugin. `read` gives the text of a file.
pub(super) fn is_needed_by<'a>(config: &'a Value, read: impl Fn(&str) -> Option<&'a str>) -> bool {
    let items = |name| field(config, name).map_or(&[][..], Value::items);
    // A PatchTransformer has the fields of an item of `patches`.
    let patches = items("patches").iter().chain([config]).filter_map(|patch| {
        let text = text_of(patch, "patch").or_else(|| read(text_of(patch, "path")?))?;
        Some((text, field(patch, "target")))
    });
    let merges = items("patchesStrategicMerge").iter().chain(items("paths"));
    let merges = merges.chain(field(config, "patches")).filter_map(Value::text);
    let merges = merges.map(|file_or_text| (read(file_or_text).unwrap_or(file_or_text), None));
    field(config, "openapi").is_some()
        || patches.chain(merges).any(|(text, target)| may_merge_into_built_in(text, target))
}

fn may_merge_into_built_in(text: &str, target: Option<&Value>) -> bool {
    let Ok(stream) = Stream::parse(Source::new("patch", text), &Fields::of_items(&[])) else {
        return true;
    };
    // A JSON patch is a list, and merges nothing.
    stream.documents().filter(|patch| !patch.is_sequence()).map(Header::of).any(|own| {
        // A target overrides what the patch says of itself.
        let kind = target.map_or(Some(own.kind), |target| text_of(target, "kind"));
        let group = target.and_then(|target| text_of(target, "group"));
        match group.or((kind == Some(own.kind)).then_some(own.group)) {
            _ if Kind::ALL.iter().any(|flux| kind == Some(flux.name())) => false,
            Some(group) => {
                !group.contains('.') || group.contains(['*', '|']) || group.ends_with("k8s.io")
            }
            None => true,
        }
    })
}

fn field<'a>(mapping: &'a Value, name: &str) -> Option<&'a Value> {
    let Value::Map(entries) = mapping else { return None };
    entries.iter().find(|(key, _)| is_field(key, name)).map(|(_, value)| value)
}

fn text_of<'a>(mapping: &'a Value, name: &str) -> Option<&'a str> {
    field(mapping, name)?.text().filter(|text| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_merge_into_a_built_in_kind_needs_the_schema() {
        let deployment = "{apiVersion: apps/v1, kind: Deployment}";
        let widget = "'{apiVersion: a.example/v1, kind: Widget}'";
        for (config, expected) in [
            ("patches: [{path: file}]".to_owned(), true),
            ("PatchesStrategicMerge: [file]".to_owned(), true),
            ("{kind: PatchStrategicMergeTransformer, paths: [file]}".to_owned(), true),
            ("openapi: {path: own.json}".to_owned(), true),
            (format!("patches: [{{patch: {widget}, target: {{labelSelector: a}}}}]"), true),
            (format!("patches: [{{patch: {widget}, target: {{kind: Job}}}}]"), true),
            (format!("patches: [{{patch: {widget}, target: {{kind: Widget}}}}]"), false),
            (format!("{{kind: PatchTransformer, patch: {widget}}}"), false),
            ("patches: [{path: file, target: {kind: HelmRelease}}]".to_owned(), false),
            (
                "patches: [{patch: '[{op: remove, path: /a}]', target: {kind: Job}}]".to_owned(),
                false,
            ),
        ] {
            let stream = Stream::parse(Source::new("test", &config), &Fields::all()).unwrap();
            let value = Value::copy_of(stream.documents().next().unwrap()).unwrap();
            let read = |name: &str| (name == "file").then_some(deployment);
            assert_eq!(is_needed_by(&value, read), expected, "{config}");
        }
    }
}
