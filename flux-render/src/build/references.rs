//! Every field from which kustomize loads a file, a folder or a URL.

use std::sync::LazyLock;

use krm_fn::Value;
use regex::Regex;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Reference {
    File,
    /// `key=file` or `file`.
    KeyedFile,
    FileOrFolder,
    /// A file, or the YAML itself.
    FileOrInline,
    /// The config of a transformer, generator or validator: a file, a folder or the YAML itself.
    Plugin,
}

/// Fields as dotted paths, separated by spaces, with what each refers to. Any step of a path may be
/// a list. Dropping a reference drops its whole list item.
pub(super) type Table = &'static [(&'static str, Reference)];

pub(super) const IN_KUSTOMIZATION: Table = &[
    ("resources bases components", Reference::FileOrFolder),
    ("crds configurations openapi.path patches.path patchesJson6902.path", Reference::File),
    ("patchesStrategicMerge", Reference::FileOrInline),
    ("configMapGenerator.files secretGenerator.files", Reference::KeyedFile),
    ("configMapGenerator.envs configMapGenerator.env", Reference::File),
    ("secretGenerator.envs secretGenerator.env replacements.path", Reference::File),
    ("generators transformers validators", Reference::Plugin),
];

/// The fields of all built-in plugins. kustomize is never allowed to run any other.
pub(super) const IN_PLUGIN: Table = &[
    ("path envs env replacements.path targetFilePath", Reference::File),
    ("paths", Reference::FileOrInline),
    ("files", Reference::KeyedFile),
];

/// Lets `replace` rewrite or drop each reference at `path`, and says whether `value` itself stays.
pub(super) fn rewrite(
    value: &mut Value,
    path: &[&str],
    replace: &mut impl FnMut(&str) -> Option<String>,
) -> bool {
    match (&mut *value, path) {
        (Value::List(items), _) => items.retain_mut(|item| rewrite(item, path, replace)),
        (Value::Map(entries), [key, rest @ ..]) => {
            let fields = entries.iter_mut().filter(|(name, _)| is_field(name, key));
            let mut stays = true;
            for (_, inner) in fields {
                if !rewrite(inner, rest, replace) {
                    *inner = Value::Plain("null".into());
                    stays = false;
                }
            }
            return stays;
        }
        (Value::Plain(text), []) if text == "null" => {}
        (Value::Plain(text) | Value::Text(text), []) if !text.is_empty() => match replace(text) {
            Some(text) => *value = Value::Text(text),
            None => return false,
        },
        _ => {}
    }
    true
}

/// Go matches field names in any case, by Unicode's rules.
pub(super) fn is_field(written: &str, field: &str) -> bool {
    written.eq_ignore_ascii_case(field)
        || !written.is_ascii() && written.to_uppercase().to_lowercase().eq_ignore_ascii_case(field)
}

/// Whether kustomize would download it or clone it.
pub(super) fn is_remote(reference: &str) -> bool {
    static REMOTE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i)^([a-z][a-z0-9+.-]*://|git::|[a-z][a-z0-9-]*@|github\.com[/:])")
            .expect("the pattern is valid")
    });
    REMOTE.is_match(reference)
}

/// A URL without the user and the password that it may hold.
pub(crate) fn without_login(url: &str) -> String {
    static LOGIN: LazyLock<Regex> =
        LazyLock::new(|| Regex::new("(?i)(https?://)[^/]*@").expect("the pattern is valid"));
    LOGIN.replace(url, "$1").into_owned()
}
