//! Any edit that is not refused changes that field alone, as libyaml reads it.
#![no_main]

use krm_fn::{Commented, Editor, Fields, LineEdit, ListItem, Source, Stream, Value};
use serde_yaml::Value as Yaml;

fn read(text: &str) -> Option<Yaml> {
    // libyaml counts a later byte order mark as a column, which no other parser does.
    let text = text.strip_prefix('\u{feff}').unwrap_or(text);
    serde_yaml::from_str(text).ok().filter(|_| !text.contains('\u{feff}'))
}

/// Our own reading, to leave out text on which the two parsers disagree before any edit.
fn read_ours(text: &str) -> Option<Yaml> {
    let stream = Stream::parse(Source::new("input", text), &Fields::all()).ok()?;
    read(&Value::copy_of(stream.documents().next()?).ok()?.to_string())
}

fn parse(text: &str) -> Option<Stream> {
    Stream::parse(Source::new("input", text), &Fields::of_items(&["spec.dependsOn"])).ok()
}

/// `None` if the edit is refused.
fn with_lines(text: &str, remove: Vec<usize>, append: &[&str]) -> Option<String> {
    let stream = parse(text)?;
    let item = |name: &&str| Commented { value: (*name).into(), comment: "why".into() };
    let append = append.iter().map(item).collect();
    let edit = LineEdit::Items { remove, append, key_comment: "new".into() };
    let mut editor = Editor::new(&stream);
    editor.edit_lines(stream.documents().next()?, &["spec"], &[("dependsOn", edit)]).ok()?;
    Some(editor.to_string())
}

/// A commented item is known by its comment, and goes from a list in brackets without a trace.
fn edit_lines(text: &str, before: Option<&Yaml>, count: usize, in_brackets: bool) {
    const NEW: &str = "f(a, 'b')[0] # c";
    let appended = with_lines(text, Vec::new(), &[NEW]);
    let replaced = with_lines(text, (0..count).step_by(2).collect(), &[NEW]);
    let Some(before) = before else { return };
    for (edited, first, step) in [(&appended, 0, 1), (&replaced, 1, 2)] {
        let Some(edited) = edited else { continue };
        let kept = (first..count).step_by(step).map(|at| before["spec"]["dependsOn"][at].clone());
        let mut expected = before.clone();
        expected["spec"]["dependsOn"] = kept.chain([NEW.into()]).collect();
        assert_eq!(read(edited), Some(expected), "{text:?} became {edited:?}");
        let stream = parse(edited).unwrap_or_else(|| panic!("{text:?} became {edited:?}"));
        let list = stream.documents().next().and_then(|item| item.at(&["spec", "dependsOn"]));
        let comment = list.and_then(|list| list.items().last()?.comment());
        assert_eq!(comment, Some("why"), "{text:?} became {edited:?}");
    }
    if let Some(appended) = appended.filter(|_| in_brackets) {
        assert_eq!(with_lines(&appended, vec![count], &[]).as_deref(), Some(text));
    }
}

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Some(stream) = parse(text) else { return };
    let Some(item) = stream.documents().next() else { return };
    let list = item.at(&["spec", "dependsOn"]);
    let count = list.map_or(0, |list| list.items().count());
    let before = read(text).filter(|before| Some(before) == read_ours(text).as_ref());
    edit_lines(text, before.as_ref(), count, list.is_some_and(|list| list.is_flow()));
    let reversed_with_new = (0..count).rev().map(Some).chain([None]).collect();
    for order in
        [vec![], vec![None], reversed_with_new, (0..count.saturating_sub(1)).map(Some).collect()]
    {
        let items =
            order.iter().map(|kept| kept.map_or(ListItem::New("on".into()), ListItem::Kept));
        let mut editor = Editor::new(&stream);
        if editor.set_list(item, &["spec", "dependsOn"], items.collect()).is_err() {
            continue;
        }
        let edited = editor.to_string();
        let Some(mut expected) = before.clone() else { continue };
        let old = expected["spec"]["dependsOn"].clone();
        expected["spec"]["dependsOn"] =
            order.iter().map(|kept| kept.map_or("on".into(), |at| old[at].clone())).collect();
        assert_eq!(read(&edited), Some(expected), "{text:?} became {edited:?}");
    }
});
