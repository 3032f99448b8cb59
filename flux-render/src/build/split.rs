//! Giving each manifest a file of its own, so that kustomize says exactly where an object came from.
//!
//! kustomize names only the file of an object, and prefixes and patches can change all else that
//! would tell the manifests of one file apart.

use std::collections::HashMap;

use krm_fn::{Fields, Node, Source, Stream, Value};

use super::builder::{Built, Input};
use super::references::rewrite;
use crate::path;

/// A part is named after its file, with this and its position.
const PART: &str = ".manifest-";

/// An input in which the files that hold several manifests are split.
pub(super) struct Split {
    pub(super) input: Input,
    /// How many manifests each file of resources holds.
    counts: HashMap<String, usize>,
}

impl Split {
    pub(super) fn of(whole: &Input) -> Self {
        let mut split = Self { input: whole.clone(), counts: HashMap::new() };
        for (file, text) in whole.texts().filter(|(file, _)| whole.is_kustomization(file)) {
            let stream = Stream::parse(Source::new(file, text), &Fields::all()).ok();
            let top = stream.as_ref().and_then(|stream| stream.documents().next());
            let Some(Ok(Value::Map(mut fields))) = top.map(Value::copy_of) else { continue };
            let mut has_parts = false;
            for (_, list) in fields.iter_mut().filter(|(key, _)| is_a_list_of_resources(key)) {
                let mut references = Vec::new();
                rewrite(list, &[], &mut |reference| {
                    match split.add_parts(path::parent(file), reference) {
                        count @ 2.. => {
                            references.extend((0..count).map(|at| part(reference, at).into()));
                            has_parts = true;
                        }
                        _ => references.push(reference.into()),
                    }
                    None
                });
                *list = Value::List(references);
            }
            if has_parts {
                let text = Value::Map(fields).to_string();
                split.input.files.insert(file.to_owned(), text.into_bytes().into());
            }
        }
        split
    }

    /// Whether any file was split.
    pub(super) fn has_parts(&self) -> bool {
        self.counts.values().any(|count| *count > 1)
    }

    /// Turns the origin that kustomize gave into a file of the whole input, and a position in it.
    pub(super) fn locate(&self, object: &mut Built) {
        let Some(origin) = &object.origin else { return };
        let count = |origin| self.counts.get(&path::join(&self.input.folder, origin)?).copied();
        if count(origin) == Some(1) {
            object.position = Some(0);
        } else if let Some((file, position)) = origin.rsplit_once(PART)
            && count(file).is_some()
        {
            (object.origin, object.position) = (Some(file.to_owned()), position.parse().ok());
        }
    }

    /// Says how many manifests `reference` holds. A folder, or a file that cannot be split, has none.
    fn add_parts(&mut self, folder: &str, reference: &str) -> usize {
        let Some(file) = path::join(folder, reference) else { return 0 };
        if let Some(count) = self.counts.get(&file) {
            return *count;
        }
        let text = self.input.files.get(&file).and_then(|bytes| str::from_utf8(bytes).ok());
        let Some(manifests) = text.and_then(manifests_in) else { return 0 };
        let count = manifests.len();
        for (position, text) in manifests.into_iter().enumerate().filter(|_| count > 1) {
            self.input.files.insert(part(&file, position), text.into_bytes().into());
        }
        self.counts.insert(file, count);
        count
    }
}

fn is_a_list_of_resources(key: &str) -> bool {
    ["resources", "bases"].iter().any(|field| key.eq_ignore_ascii_case(field))
}

fn part(file: &str, position: usize) -> String {
    format!("{file}{PART}{position}")
}

/// The text of each, in the order of [`Stream::items`].
fn manifests_in(text: &str) -> Option<Vec<String>> {
    let stream = Stream::parse(Source::new("", text), &Fields::all()).ok()?;
    let documents: HashMap<_, _> = stream.documents().map(|own| (own.span(), own)).collect();
    let text_of = |item: Node<'_>| {
        let span = item.span();
        if !documents.contains_key(&span) {
            let items = Value::List(vec![Value::copy_of(item).ok()?]);
            let list = [("apiVersion", "v1".into()), ("kind", "List".into()), ("items", items)];
            return Some(Value::map(list).to_string());
        }
        // kustomize cuts a file at the same places.
        let start = text[..span.start].rfind("\n---").map_or(0, |at| at + 1);
        let end = text[span.start..].find("\n---").map_or(text.len(), |at| span.start + at + 1);
        Some(text[start..end].to_owned())
    };
    stream.items().into_iter().map(text_of).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_manifest_gets_a_file_and_is_found_again() {
        let files = [
            ("a/kustomization.yaml", "resources: [./../two.yaml, ./one.yaml, ./../base]"),
            ("a/one.yaml", "kind: A\n"),
            ("two.yaml", "# head\n---\nkind: B\n---\n---\n{kind: List, items: [{kind: C}]}\n"),
        ];
        let files = files.map(|(file, text)| (file.to_owned(), text.as_bytes().into())).into();
        let split = Split::of(&Input { folder: "a".into(), files, ..Input::default() });
        let texts: HashMap<_, _> = split.input.texts().collect();
        assert_eq!(texts["two.yaml.manifest-0"], "---\nkind: B\n");
        assert!(texts["two.yaml.manifest-1"].ends_with("items:\n  - kind: C\n"));
        assert_eq!(texts["a/kustomization.yaml"].matches("- ").count(), 4);
        for (said, file, position) in [
            ("../two.yaml.manifest-1", "../two.yaml", Some(1)),
            ("one.yaml", "one.yaml", Some(0)),
            ("../two.yaml", "../two.yaml", None),
        ] {
            let mut object = Built { origin: Some(said.into()), position: None, text: "".into() };
            split.locate(&mut object);
            assert_eq!((object.origin.as_deref(), object.position), (Some(file), position));
        }
    }
}
