//! Each edit, byte for byte.

use krm_fn::{EditError, Editor, Fields, ListItem, Node, Source, Stream, Value};

const LIST: &[&str] = &["spec", "list"];

fn edited(
    text: &str,
    edit: impl for<'a> Fn(&mut Editor<'a>, Node<'a>) -> Result<(), EditError>,
) -> Result<String, String> {
    let stream =
        Stream::parse(Source::new("test", text), &Fields::of_items(&["spec.list"])).unwrap();
    let mut editor = Editor::new(&stream);
    edit(&mut editor, stream.items()[0]).map_err(|error| error.message)?;
    Ok(editor.to_string())
}

fn with_list(text: &str, items: &[ListItem]) -> Result<String, String> {
    edited(text, |editor, item| editor.set_list(item, LIST, items.to_vec()))
}

fn new(name: &str) -> ListItem {
    ListItem::New(Value::map([("name", name.into())]))
}

#[test]
fn a_list_is_written_in_the_style_around_it() {
    for (before, after) in [
        ("spec:\n  a: 1\n# end\n", "spec:\n  a: 1\n  list:\n    - name: x\n# end\n"),
        ("spec:\r\n  a: 1\r\n", "spec:\r\n  a: 1\r\n  list:\r\n    - name: x\r\n"),
        ("spec:\n  a: b\n   \t\n", "spec:\n  a: b\n   \t\n  list:\n    - name: x\n"),
        ("? |\n key", "spec:\n  list:\n    - name: x\n? |\n key"),
        ("a:\u{2028}", "a:\u{2028}spec:\n  list:\n    - name: x\n"),
        ("spec:\u{85}", "spec:\u{85}  list:\n    - name: x\n"),
        ("spec:\n  a: 1", "spec:\n  a: 1\n  list:\n    - name: x"),
        ("\u{feff}kind: K\n", "\u{feff}kind: K\nspec:\n  list:\n    - name: x\n"),
        ("spec: # none\nb: 1\n", "spec: # none\n  list:\n    - name: x\nb: 1\n"),
        ("spec:\n  list: ~ # c\n", "spec:\n  list: # c\n    - name: x\n"),
        ("spec:\n  list:\n  - name: old\n  b: 1\n", "spec:\n  list:\n  - name: x\n  b: 1\n"),
        ("spec:\n  list: [] # c\n", "spec:\n  list: [{name: x}] # c\n"),
        ("spec: {a: 1}\n", "spec: {list: [{name: x}], a: 1}\n"),
        (r#"{"spec": {}}"#, r#"{"spec": {"list": [{"name": "x"}]}}"#),
        ("spec:\n  a: |\n    text", "spec:\n  list:\n    - name: x\n  a: |\n    text"),
        (
            "spec:\n  a: |+\n    text\n\nb: 1\n",
            "spec:\n  a: |+\n    text\n\n  list:\n    - name: x\nb: 1\n",
        ),
        ("spec:\n  a: \"b\"# c\n", "spec:\n  a: \"b\"# c\n  list:\n    - name: x\n"),
        (
            "spec:\n  a: |\n    b\u{2028}c: 1\n",
            "spec:\n  a: |\n    b\u{2028}  list:\n    - name: x\nc: 1\n",
        ),
        ("a: &a [1]\nspec:\n  list: *a\n", "a: &a [1]\nspec:\n  list:\n    - name: x\n"),
        (
            "a: &a {list: [1]}\nspec:\n  <<: *a\n",
            "a: &a {list: [1]}\nspec:\n  <<: *a\n  list:\n    - name: x\n",
        ),
    ] {
        assert_eq!(with_list(before, &[new("x")]).as_deref(), Ok(after), "{before:?}");
    }
}

#[test]
fn kept_items_take_their_comments_along() {
    let before =
        "spec:\n  list: # why\n    # about a\n    - a # first\n    # about b\n    - b\n    - 'c'\n";
    let after = "spec:\n  list: # why\n    - 'c'\n    - name: x\n    # about a\n    - a # first\n";
    assert_eq!(
        with_list(before, &[ListItem::Kept(2), new("x"), ListItem::Kept(0)]).unwrap(),
        after
    );
}

#[test]
fn a_comment_never_passes_to_another_item() {
    for (before, items, after) in [
        ("\n  # about a\n  - a\n", vec![new("x")], "\n  - name: x\n"),
        ("\n  - name: a\n    # of a\n  - b\n", vec![ListItem::Kept(1)], "\n  - b\n"),
        (
            "\n  - name: a\n    # of a\n  # the end\n",
            vec![ListItem::Kept(0), new("x")],
            "\n  - name: a\n    # of a\n  - name: x\n  # the end\n",
        ),
        (
            "\n  # about it\n  - *a\n",
            vec![new("x"), ListItem::Kept(0)],
            "\n  - name: x\n  # about it\n  - shared\n",
        ),
        (" [\n    a, # about a\n  ]\n", vec![new("x")], " [{name: x}\n  ]\n"),
    ] {
        let document = |list| format!("a: &a shared\nspec:\n  list:{list}");
        assert_eq!(with_list(&document(before), &items), Ok(document(after)));
    }
}

#[test]
fn an_emptied_list_keeps_its_key() {
    assert_eq!(
        with_list("spec:\n  list: # c\n  - a\n  b: 1\n", &[]).unwrap(),
        "spec:\n  list: [] # c\n  b: 1\n"
    );
    assert_eq!(with_list("spec:\n  list: [a,\n    b,]\n", &[]).unwrap(), "spec:\n  list: []\n");
}

#[test]
fn an_edit_that_would_leak_through_an_alias_is_refused() {
    for text in [
        "spec: &s {a: 1}\nb: *s\n",
        "a: &s {a: 1}\nspec: *s\n",
        "spec:\n  list: &l [a]\n  b: *l\n",
        "spec:\n  list:\n  - name: &n a\n  b: {c: *n}\n",
        "a: &a {spec: {b: 1}}\n<<: *a\n",
    ] {
        assert!(with_list(text, &[new("x")]).unwrap_err().contains("alias"), "{text:?}");
    }
}

#[test]
fn an_anchor_that_nothing_uses_is_no_obstacle() {
    assert_eq!(
        with_list("spec: &s\n  list: &l [a]\n", &[new("x")]).unwrap(),
        "spec: &s\n  list: &l [{name: x}]\n"
    );
}

#[test]
fn a_merge_key_counts_also_as_kustomize_writes_it() {
    for (key, inherited) in [("<<", 1), ("!!merge <<", 1), ("'<<'", 0)] {
        let text = format!("a: &a {{list: [x]}}\nspec:\n  {key}: *a\n");
        let stream =
            Stream::parse(Source::new("test", text), &Fields::of_items(&["spec.list"])).unwrap();
        assert_eq!(
            stream.items()[0].at(LIST).into_iter().flat_map(Node::items).count(),
            inherited,
            "{key}"
        );
    }
}

#[test]
fn a_key_that_is_set_twice_is_refused() {
    assert_eq!(
        with_list("spec:\n  list: []\n  list: []\n", &[new("x")]).unwrap_err(),
        "`list` is set twice"
    );
}

#[test]
fn names_that_yaml_would_retype_are_quoted() {
    for name in [
        "on",
        "No",
        "123",
        "1e3",
        "2024-01-01",
        "0x1F",
        "1_000",
        "${A:=b}",
        "a: b",
        "~",
        "",
        ".inf",
        "=",
    ] {
        assert_eq!(Value::from(name).to_flow(), format!("\"{name}\""));
    }
}

#[test]
fn quoting_keeps_the_spelling_and_the_spacing() {
    let quoted =
        |text| edited(text, |editor, item| editor.quote(item, &["metadata", "w"])).unwrap();
    assert_eq!(quoted("metadata:\n  w:   010 # c\n"), "metadata:\n  w:   \"010\" # c\n");
    assert_eq!(quoted("metadata: {w: '1'}"), "metadata: {w: '1'}");
    assert_eq!(quoted("a: &a 1\nmetadata: {w: *a}"), "a: &a 1\nmetadata: {w: \"1\"}");
    assert_eq!(quoted("metadata:\n  w: !!int 1\n"), "metadata:\n  w: \"1\"\n");
}

#[test]
fn nested_aliases_are_never_expanded() {
    let mut text = "a0: &a0 {x: 1}\n".to_owned();
    for level in 1..30 {
        text += &format!(
            "a{level}: &a{level} {{<<: [{0}], y: [{0}]}}\n",
            format!("*a{}, ", level - 1).repeat(9)
        );
    }
    let stream = Stream::parse(Source::new("test", text), &Fields::all()).unwrap();
    let last = stream.items()[0].get("a29").unwrap();
    assert_eq!((last.text_at(&["x"]), last.text_at(&["absent"])), (Some("1"), None));
    assert!(Value::copy_of(last).is_err());
}

#[test]
fn deep_nesting_is_refused() {
    for text in
        ["[".repeat(300), "- ".repeat(300), "- ".repeat(200) + &"[".repeat(100) + &"]".repeat(100)]
    {
        let error = Stream::parse(Source::new("test", text), &Fields::all()).unwrap_err();
        assert_eq!(error.message, "nesting is over the limit of 256 levels");
    }
}
