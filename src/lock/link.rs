//! The line in a kustomization file that brings the lock in, added so that removing it restores every byte.

use flux_render::parse_yaml;
use itertools::Itertools;
use krm_fn::{EditError, Editor, Fields, ListItem, Node, Source, Stream, Value};

use super::format::LOCK_NAME;
use crate::error::{Error, Result};
use crate::model::Site;
use crate::rules::cannot_lock::cannot_lock;

const KEY: &str = "transformers";
/// This spelling records that the key stood there with no value, so it stays when the lock goes.
const INTO_EMPTY_KEY: &str = "./syncwaves.lock";

/// The key as the file spells it: kustomize takes any letter case, and reads only one of two.
fn key_in(top: Node<'_>) -> [&str; 1] {
    let mut keys = top.entries().into_iter().filter_map(|(key, _)| key.text());
    [keys.find(|key| key.eq_ignore_ascii_case(KEY)).unwrap_or(KEY)]
}

fn is_link(item: Node<'_>) -> bool {
    matches!(item.text(), Some(LOCK_NAME | INTO_EMPTY_KEY))
}

/// Whether the lock is the last transformer, as it has to be.
pub(super) fn is_linked_last(source: Source) -> bool {
    let Ok(stream) = Stream::parse(source, &Fields::all()) else { return false };
    let list = stream.documents().next().and_then(|top| top.at(&key_in(top)));
    let mut from_link = list.into_iter().flat_map(Node::items).skip_while(|item| !is_link(*item));
    from_link.next().is_some() && from_link.next().is_none()
}

pub(super) fn link(source: Source) -> Result<String> {
    let (name, before) = (source.name().to_owned(), source.text().to_owned());
    let stream = parse_yaml(source, &Fields::all())?;
    let refusal = |fault: &str, help: &str, place: Option<Node<'_>>| {
        let finding = cannot_lock(format!("cannot list the lock in {name}: {fault}"), help);
        Err(finding.at(&place.map_or_else(|| Site::in_file(&name), Site::of)).into())
    };
    let Some(top) = stream.documents().next() else {
        return refusal("it is empty", "add `resources: []` to it", None);
    };
    if let signature @ Some(_) = top.get("sops") {
        return refusal("SOPS has signed it", "keep its secrets in a file of their own", signature);
    }
    let old = top.at(&key_in(top));
    let item = if old.is_some_and(Node::is_null) { INTO_EMPTY_KEY } else { LOCK_NAME };
    let kept = (0..old.map_or(0, |list| list.items().count())).map(ListItem::Kept);
    let mut editor = Editor::new(&stream);
    editor
        .set_list(top, &key_in(top), kept.chain([ListItem::New(item.into())]).collect())
        .map_err(|error| refused(&stream, error))?;
    let after = editor.to_string();
    if unlink(Source::new(&name, &after))? != before {
        let help = "write `transformers` as a plain list, or remove the key";
        return refusal("`unlock` could not restore the file exactly", help, old);
    }
    Ok(after)
}

pub(super) fn unlink(source: Source) -> Result<String> {
    let stream = parse_yaml(source, &Fields::all())?;
    let mut editor = Editor::new(&stream);
    if let Some((top, list)) =
        stream.documents().next().and_then(|top| Some((top, top.at(&key_in(top))?)))
        && let Some(link) = list.items().find(|item| is_link(*item))
    {
        let others =
            list.items().positions(|item| !is_link(item)).map(ListItem::Kept).collect_vec();
        let text = stream.source().text();
        // We add a key to a block mapping as a block list, and to a flow mapping right after its brace.
        let key_is_ours = match text[top.span()].strip_prefix('{') {
            Some(rest) => rest.trim_start_matches('"').starts_with(KEY),
            None => !text[list.span()].starts_with('['),
        };
        let outcome = match others[..] {
            [] if link.text() == Some(INTO_EMPTY_KEY) => {
                editor.set(top, &key_in(top), Value::Plain(String::new()))
            }
            [] if key_is_ours => editor.remove(top, &key_in(top)),
            _ => editor.set_list(top, &key_in(top), others),
        };
        outcome.map_err(|error| refused(&stream, error))?;
    }
    Ok(editor.to_string())
}

fn refused(stream: &Stream, error: EditError) -> Error {
    let message = format!("cannot edit {}: {error}", stream.source().name());
    cannot_lock(message, error.help).at(&Site::new(stream.source(), error.span)).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unlink_restores_every_byte() {
        for text in [
            "resources:\n- a.yaml\n",
            "resources:\r\n    - a.yaml # c\r\n# end\r\n",
            "\u{feff}resources: [a.yaml]",
            "transformers: []\nresources: [a]\n",
            "transformers: [ t.yaml ]\n",
            "Transformers:\n- t.yaml\n",
            "transformers:\n  # - off.yaml\nresources: [a]\n",
            "resources: [a]\ntransformers: # none",
            "transformers:\n- |-\n  kind: X\n\n# c\nresources: [a]\n",
            "patches:\n- patch: |-\n    kind: X",
            "{\"resources\": [\"a\"]}",
            "{\n  \"resources\": [\"a\"],\n  \"transformers\": []\n}\n",
            "---\nresources:\n  - a\n...\n",
        ] {
            let linked =
                link(Source::new("test", text)).unwrap_or_else(|error| panic!("{text:?}: {error}"));
            assert!(is_linked_last(Source::new("test", &linked)), "{linked:?}");
            assert_eq!(unlink(Source::new("test", linked)).unwrap(), text);
        }
    }
}
