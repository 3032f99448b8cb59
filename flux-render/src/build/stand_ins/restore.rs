//! Putting the values back into built objects, written as kustomize would have printed them.

use krm_fn::{Fields, Node, Source, Stream, Value};

use super::generated_names::hash_suffix;
use super::splices::{Splices, whole_span};
use super::vault::Vault;
use crate::build::builder::Built;

pub(super) fn values_in(mut objects: Vec<Built>, vault: &Vault) -> Vec<Built> {
    let mut suffixes = Vec::new();
    for object in objects.iter_mut().filter(|_| !vault.is_empty()) {
        let Some(before) = Vault::has_stand_in(&object.text).then(|| parse(&object.text)).flatten()
        else {
            continue;
        };
        let mut splices = Splices::default();
        before.documents().for_each(|top| restore(top, false, vault, &mut splices));
        object.text = splices.applied_to(&object.text).into();
        if let Some(old) = hash_suffix(&before).filter(|old| object.text.contains(old)) {
            suffixes
                .extend(parse(&object.text).as_ref().and_then(hash_suffix).map(|new| (old, new)));
        }
    }
    // A generator has named its object after the stand-ins, and others refer to it by that name.
    for (old, new) in suffixes {
        for object in objects.iter_mut().filter(|object| object.text.contains(&old)) {
            object.text = object.text.replace(&old, &new).into();
        }
    }
    objects
}

fn parse(text: &str) -> Option<Stream> {
    Stream::parse(Source::new("", text), &Fields::all()).ok()
}

fn restore(node: Node<'_>, is_key: bool, vault: &Vault, splices: &mut Splices) {
    if let Some(text) = node.text().filter(|text| Vault::has_stand_in(text)) {
        let (value, was_plain) = vault.restore(text);
        let block = (!is_key).then(|| as_block(&value, node)).flatten();
        // Flux substitutes in the printed text, where quotes would change what a variable may hold.
        let is_plain = (was_plain || value.contains("${")) && can_be_plain(&value);
        let on_one_line = || if is_plain { value.clone() } else { Value::from(&*value).to_flow() };
        splices.add(node, block.unwrap_or_else(on_one_line));
    }
    node.items().for_each(|item| restore(item, false, vault, splices));
    for (key, value) in node.entries() {
        restore(key, true, vault, splices);
        restore(value, false, vault, splices);
    }
}

fn can_be_plain(text: &str) -> bool {
    parse(&format!("a: {text}")).is_some_and(|stream| {
        let value = stream.documents().next().and_then(|top| top.get("a"));
        value.is_some_and(|value| value.is_plain() && value.text() == Some(text))
    })
}

/// A text of several lines as a literal block, to stand in the place of `node`.
fn as_block(text: &str, node: Node<'_>) -> Option<String> {
    let is_printable = |next: char| {
        ['\n', '\t'].contains(&next)
            || !next.is_control() && !"\u{2028}\u{2029}\u{feff}".contains(next)
    };
    if !text.contains('\n') || text.trim().is_empty() || !text.chars().all(is_printable) {
        return None;
    }
    let (source, start) = (node.stream().source(), whole_span(node).start);
    let before = &source.text()[source.line_at(start).1.start..start];
    // The block belongs to the key on this line, or else to the last dash.
    let parent = match before.trim_start_matches([' ', '-']) {
        "" => before.rfind('-')?,
        key => before.len() - key.len(),
    };
    let (lines, keeps) = text.strip_suffix('\n').map_or((text, '-'), |lines| (lines, '+'));
    let indent = " ".repeat(parent + 2);
    Some(format!("|2{keeps}\n{indent}{}", lines.replace('\n', &format!("\n{indent}"))))
}
