//! Any edit that is not refused changes that field alone, as libyaml reads it.
#![no_main]

use krm_fn::{Editor, Fields, ListItem, Source, Stream, Value};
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

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(stream) =
        Stream::parse(Source::new("input", text), &Fields::of_items(&["spec.dependsOn"]))
    else {
        return;
    };
    let Some(item) = stream.documents().next() else { return };
    let count = item.at(&["spec", "dependsOn"]).map_or(0, |list| list.items().count());
    let before = read(text).filter(|before| Some(before) == read_ours(text).as_ref());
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
