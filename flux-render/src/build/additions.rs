//! What a Flux Kustomization adds to the kustomization file of its path.

use std::sync::LazyLock;

use krm_fn::{Fields, Node, Source, Stream, Value};
use regex::Regex;

/// Fields of the Flux Kustomization, and the fields of the file that they overwrite.
const OVERWRITTEN: [(&str, &str); 3] =
    [("targetNamespace", "namespace"), ("namePrefix", "namePrefix"), ("nameSuffix", "nameSuffix")];
/// Fields of the Flux Kustomization that are appended to those of the file. `images` is left out,
/// so a container keeps the image that its manifest names.
const APPENDED: [&str; 4] = ["patches", "components", "patchesStrategicMerge", "patchesJson6902"];

#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Additions {
    overwritten: Vec<(&'static str, Value)>,
    appended: Vec<(&'static str, Vec<Value>)>,
    ignore_missing_components: bool,
}

impl Additions {
    /// `kustomization` comes from kustomize and so has no aliases, which are all that can fail a
    /// copy.
    pub(crate) fn of(kustomization: Node<'_>) -> Self {
        let Some(spec) = kustomization.get("spec") else { return Self::default() };
        let ignores = spec.get("ignoreMissingComponents").is_some_and(Node::is_true);
        let mut additions = Self { ignore_missing_components: ignores, ..Self::default() };
        for (field, key) in OVERWRITTEN {
            let text = spec.text_at(&[field]).filter(|text| !text.is_empty());
            additions.overwritten.extend(text.map(|text| (key, text.into())));
        }
        for field in APPENDED {
            let items = spec.get(field).into_iter().flat_map(Node::items);
            let mut items: Vec<_> = items.flat_map(Value::copy_of).collect();
            // Flux takes these two as YAML, where kustomize wants text.
            for item in &mut items {
                match (field, item.get_mut("patch")) {
                    ("patchesJson6902", Some(operations)) => {
                        *operations = operations.to_string().into()
                    }
                    ("patchesStrategicMerge", _) => *item = item.to_string().into(),
                    ("patches", Some(Value::Text(patch))) => *patch = readable(patch),
                    _ => {}
                }
            }
            additions.appended.extend((!items.is_empty()).then_some((field, items)));
        }
        // Flux sets the annotations of `commonMetadata` on every object, and callers may read them.
        let common =
            spec.at(&["commonMetadata", "annotations"]).filter(|common| common.is_mapping());
        additions.appended.extend(
            common.into_iter().flat_map(Value::copy_of).map(|common| annotating(common, true)),
        );
        additions
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = &str> {
        let lists = self.appended.iter().filter(|(key, _)| *key == "components");
        lists.flat_map(|(_, items)| items).filter_map(Value::text)
    }

    /// Whether any of its text holds `needle`.
    pub(crate) fn mentions(&self, needle: &str) -> bool {
        fn holds(value: &Value, needle: &str) -> bool {
            match value {
                Value::Text(text) | Value::Plain(text) => text.contains(needle),
                Value::List(items) => items.iter().any(|item| holds(item, needle)),
                Value::Map(entries) => entries.iter().any(|(_, value)| holds(value, needle)),
            }
        }
        let overwritten = self.overwritten.iter().map(|(_, value)| value);
        let appended = self.appended.iter().flat_map(|(_, items)| items);
        overwritten.chain(appended).any(|value| holds(value, needle))
    }

    /// Plugin configs are often marked local-config, which would drop them from a build of their own.
    pub(super) fn keeping_local_config() -> Self {
        let unmarked = Value::map([("config.kubernetes.io/local-config", "false".into())]);
        Self { appended: vec![annotating(unmarked, false)], ..Self::default() }
    }

    pub(super) fn apply(&self, kustomization: &mut Value, exists: impl Fn(&str) -> bool) {
        for (key, value) in &self.overwritten {
            kustomization.insert(key, value.clone());
        }
        for (key, items) in &self.appended {
            let is_skipped = |item: &Value| {
                *key == "components"
                    && self.ignore_missing_components
                    && !item.text().is_some_and(&exists)
            };
            let own = kustomization.get(key).map_or(&[][..], Value::items);
            let all =
                own.iter().chain(items.iter().filter(|item| !is_skipped(item))).cloned().collect();
            kustomization.insert(key, Value::List(all));
        }
    }
}

/// A variable with no known value stays `${NAME}`, and between braces or brackets that is not YAML.
/// Flux has the value, so the patch must not fail here: each such word gets quotes.
fn readable(patch: &str) -> String {
    static WORD: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"([\s\[{,])((?:[\w./-]*\$\{[^}]*\})+[\w./-]*)").expect("the pattern is valid")
    });
    if !patch.contains("${") || Stream::parse(Source::new("", patch), &Fields::all()).is_ok() {
        return patch.to_owned();
    }
    WORD.replace_all(patch, "$1'$2'").into_owned()
}

/// A transformer that sets annotations on every object, or with `create` off only on those that have any.
fn annotating(annotations: Value, create: bool) -> (&'static str, Vec<Value>) {
    let mut config = Value::from(serde_json::json!({
        "apiVersion": "builtin",
        "kind": "AnnotationsTransformer",
        "metadata": {"name": "flux-render"},
        "fieldSpecs": [{"path": "metadata/annotations", "create": create}],
    }));
    config.insert("annotations", annotations);
    ("transformers", vec![config.to_string().into()])
}
