//! Edits that cannot all be made give an error, and leave the editor as it was.

use krm_fn::{EditError, Editor, Fields, ListItem, Node, Source, Stream, Value};

type Edit = for<'a> fn(&mut Editor<'a>, Node<'a>) -> Result<(), EditError>;

const TEXT: &str = "a:\n  b: 1\nflow: {x: 1, y: 2}\nempty: {}\nlist:\n- k: 1\n- k: 2\n";

fn parse() -> Stream {
    Stream::parse(Source::new("test", TEXT), &Fields::all()).unwrap()
}

fn with<'a>(stream: &'a Stream, edit: Edit) -> Editor<'a> {
    let mut editor = Editor::new(stream);
    edit(&mut editor, stream.items()[0]).unwrap();
    editor
}

fn set<'a>(editor: &mut Editor<'a>, item: Node<'a>, path: &str) -> Result<(), EditError> {
    editor.set(item, &path.split('.').collect::<Vec<_>>(), "v".into())
}

const IN_FIRST_ITEM: Edit = |e, top| set(e, top.get("list").unwrap().items().next().unwrap(), "z");
const APPEND: Edit = |e, top| {
    e.set_list(
        top,
        &["list"],
        vec![ListItem::Kept(0), ListItem::Kept(1), ListItem::New("v".into())],
    )
};

#[test]
fn the_second_of_two_overlapping_edits_is_refused() {
    let pairs: [(Edit, Edit); 10] = [
        (|e, top| set(e, top, "a.b"), |e, top| set(e, top, "a.b")),
        (|e, top| set(e, top, "new"), |e, top| set(e, top, "new")),
        (|e, top| set(e, top, "new.x"), |e, top| set(e, top, "new.y")),
        (|e, top| set(e, top, "a"), |e, top| set(e, top, "a.b")),
        (|e, top| set(e, top, "a"), |e, top| set(e, top, "a.new")),
        (|e, top| set(e, top, "empty.x"), |e, top| set(e, top, "empty.y")),
        (|e, top| e.remove(top, &["a"]), |e, top| e.quote(top, &["a", "b"])),
        (|e, top| e.remove(top, &["flow", "x"]), |e, top| e.remove(top, &["flow", "y"])),
        (|e, top| e.set_list(top, &["list"], vec![ListItem::Kept(1)]), IN_FIRST_ITEM),
        (APPEND, APPEND),
    ];
    let stream = parse();
    for (first, second) in pairs.into_iter().flat_map(|(a, b)| [(a, b), (b, a)]) {
        let mut editor = with(&stream, first);
        let once = editor.to_string();
        assert!(second(&mut editor, stream.items()[0]).is_err(), "{once} became {editor}");
        assert_eq!(editor.to_string(), once);

        let joined = Editor::new(&stream).join(editor.join(with(&stream, second)));
        assert!(joined.verify().is_err());
        assert_eq!(joined.to_string(), once);
    }
}

#[test]
fn edits_side_by_side_are_all_made() {
    let edits: [Edit; 6] = [
        |e, top| set(e, top, "a.b"),
        |e, top| set(e, top, "a.c"),
        |e, top| set(e, top, "a.d"),
        |e, top| set(e, top, "flow.z"),
        IN_FIRST_ITEM,
        APPEND,
    ];
    let stream = parse();
    let editor = edits.map(|edit| with(&stream, edit)).into_iter().reduce(Editor::join).unwrap();
    editor.verify().unwrap();
    assert_eq!(
        editor.to_string(),
        "a:\n  b: v\n  c: v\n  d: v\nflow: {z: v, x: 1, y: 2}\nempty: {}\nlist:\n- k: 1\n  z: v\n- k: 2\n- v\n"
    );
}

#[test]
fn an_edit_that_makes_no_sense_is_refused() {
    let edits: [Edit; 7] = [
        |e, top| e.set(top, &[], "v".into()),
        |e, top| e.set_list(top, &[], Vec::new()),
        |e, top| e.quote(top, &[]),
        |e, top| e.remove(top, &[]),
        |e, top| e.set_list(top, &["list"], (0..3).map(ListItem::Kept).collect()),
        |e, top| e.set_list(top, &["absent"], vec![ListItem::Kept(0)]),
        |e, top| e.set_fields(top, &["new"], vec![("k".into(), Value::from("v")); 2]),
    ];
    let (stream, other) = (parse(), parse());
    let mut editor = Editor::new(&stream);
    for edit in edits {
        assert!(edit(&mut editor, stream.items()[0]).is_err());
    }
    assert!(set(&mut editor, other.items()[0], "a").is_err());
    assert_eq!(editor.to_string(), TEXT);
}
