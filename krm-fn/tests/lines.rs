//! Edits by whole lines, byte for byte.

use krm_fn::{Commented, Editor, Fields, LineEdit, Source, Stream, Value};

fn parse(text: &str) -> Stream {
    Stream::parse(Source::new("test", text), &Fields::all()).unwrap()
}

fn edited(text: &str, edits: &[(&str, LineEdit)]) -> Result<String, String> {
    let stream = parse(text);
    let mut editor = Editor::new(&stream);
    editor.edit_lines(stream.items()[0], &["spec"], edits).map_err(|error| error.message)?;
    Ok(editor.to_string())
}

fn items(remove: &[usize], append: &[&[(&str, &str)]]) -> [(&'static str, LineEdit); 1] {
    let item = |fields: &&[(&str, &str)]| Commented {
        value: Value::map(fields.iter().map(|(key, text)| (*key, (*text).into()))),
        comment: "why".into(),
    };
    let (remove, append) = (remove.to_vec(), append.iter().map(item).collect());
    [("list", LineEdit::Items { remove, append, key_comment: "new".into() })]
}

#[test]
fn a_block_scalar_that_ends_the_file_keeps_its_value_even_if_it_was_not_read() {
    let source = Source::new("test", "spec:\n  script: |\n    run");
    let stream = Stream::parse(source, &Fields::of_items(&["spec.list"])).unwrap();
    let mut editor = Editor::new(&stream);
    editor.edit_lines(stream.items()[0], &["spec"], &items(&[], &[&[("k", "x")]])).unwrap();
    assert_eq!(
        editor.to_string(),
        "spec:\n  list:  # new\n    - k: x  # why\n  script: |\n    run"
    );
}

#[test]
fn a_new_field_follows_the_habits_of_its_file_and_goes_without_a_trace() {
    for (before, after) in [
        ("spec:\n  a: 1\n  z: 1\n", "spec:\n  a: 1\n  list:  # new\n    - k: x  # why\n  z: 1\n"),
        ("spec:\r\n  a: 1\r\n", "spec:\r\n  a: 1\r\n  list:  # new\r\n    - k: x  # why\r\n"),
        ("spec:\n  a: 1", "spec:\n  list:  # new\n    - k: x  # why\n  a: 1"),
        ("spec:\n    a: 1\n", "spec:\n    a: 1\n    list:  # new\n        - k: x  # why\n"),
        ("b:\n- 1\nspec:\n  a: 1\n", "b:\n- 1\nspec:\n  a: 1\n  list:  # new\n  - k: x  # why\n"),
        (
            "spec:\n  a:\n  -   b: 1\n",
            "spec:\n  a:\n  -   b: 1\n  list:  # new\n  -   k: x  # why\n",
        ),
        (
            "spec:\n  z: 1\n\n  # on b\n  b:\n    c: 1\n",
            "spec:\n  z: 1\n\n  list:  # new\n    - k: x  # why\n  # on b\n  b:\n    c: 1\n",
        ),
        (
            "spec:\n  a: |+\n    # text\n\n  z: 1\n",
            "spec:\n  a: |+\n    # text\n\n  list:  # new\n    - k: x  # why\n  z: 1\n",
        ),
        (
            "metadata: {name: 'n'}\nspec:\n  a: 1\n",
            "metadata: {name: 'n'}\nspec:\n  a: 1\n  list:  # new\n    - k: 'x'  # why\n",
        ),
        (
            "metadata: {name: \"n\"}\nspec:\n  a: 1\n",
            "metadata: {name: \"n\"}\nspec:\n  a: 1\n  list:  # new\n    - k: \"x\"  # why\n",
        ),
    ] {
        assert_eq!(edited(before, &items(&[], &[&[("k", "x")]])).as_deref(), Ok(after));
        assert_eq!(edited(after, &[("list", LineEdit::Remove)]).as_deref(), Ok(before));
    }
}

#[test]
fn items_come_and_go_at_the_end_of_a_list() {
    for (before, position, after) in [
        (
            "spec:\n  list:\n  - a # own\n  b: 1\n",
            1,
            "spec:\n  list:\n  - a # own\n  - k: x  # why\n    l: z\n  b: 1\n",
        ),
        ("spec:\n  list:\n   - a", 1, "spec:\n  list:\n   - a\n   - k: x  # why\n     l: z"),
        (
            "spec:\n  list: # c\n  b: 1\n",
            0,
            "spec:\n  list: # c\n    - k: x  # why\n      l: z\n  b: 1\n",
        ),
    ] {
        assert_eq!(edited(before, &items(&[], &[&[("k", "x"), ("l", "z")]])).as_deref(), Ok(after));
        assert_eq!(edited(after, &items(&[position], &[])).as_deref(), Ok(before));
    }
}

#[test]
fn a_comment_on_a_line_of_its_own_outlasts_its_item() {
    let before =
        "spec:\n  list:\n    # above\n    - k: x\n      # inside\n      l: z\n    -\n      k: w";
    let after = "spec:\n  list:\n    # above\n      # inside\n    - k: v  # why";
    assert_eq!(edited(before, &items(&[0, 1], &[&[("k", "v")]])).as_deref(), Ok(after));
}

#[test]
fn text_stays_text() {
    for text in ["f(a, 'b') || c", "${A}-b", "a: b", "a #b", "a b:", "yes", "1", "a\nb", "", "é b"]
    {
        for name in ["n", "'n'", "\"n\""] {
            let comment = format!("one\n{text}\u{2028}b: 1");
            let edit = LineEdit::Scalar(Commented { value: text.into(), comment });
            let before = format!("metadata: {{name: {name}}}\nspec:\n  a: old # gone\n");
            let stream = parse(&edited(&before, &[("a", edit)]).unwrap());
            let spec: serde_yaml::Value = serde_yaml::from_str(stream.source().text()).unwrap();
            let only_a = serde_yaml::Mapping::from_iter([("a".into(), text.into())]);
            assert_eq!(spec["spec"].as_mapping(), Some(&only_a));
            assert!(
                stream.items()[0]
                    .at(&["spec", "a"])
                    .unwrap()
                    .comment()
                    .unwrap()
                    .starts_with("one?")
            );
        }
    }
}

#[test]
fn what_cannot_be_edited_safely_is_refused() {
    for (text, saying) in [
        ("{\"spec\": {}}", "JSON"),
        ("kind: K\n", "no `spec`"),
        ("spec: {list: a}\n", "not a list"),
        ("spec:\n  list: [a: ]\n", "last value is empty"),
        ("spec:\n  list: [a\t]\n", "tab"),
        ("spec:\n  list: ['a'#c\n  ]\n", "no space before it"),
        ("spec:\n  list: null\n", "not a list"),
        ("a: &a\n  - b\nspec:\n  list: *a\n", "alias"),
        ("spec:\n  list: &a\n    - b\nc: *a\n", "alias"),
        ("a: &a\n  list: [b]\nspec:\n  <<: *a\n", "alias"),
        ("spec:\n  list:\n    - |\n      b", "block scalar"),
    ] {
        let refusal = edited(text, &items(&[], &[&[("k", "x")]])).unwrap_err();
        assert!(refusal.contains(saying), "{text:?}: {refusal}");
    }
}

#[test]
fn a_comment_is_what_follows_the_last_value_on_the_line() {
    for (text, comment) in [
        ("a: b # c # d\r\n", Some("c # d")),
        ("a: #c\n  - b # d\n", Some("c")),
        ("a: {b: '# c'} # d", Some("d")),
        ("a: 'b # c'\n# d", None),
        ("a: 'b # c\n  d' # e", None),
        ("a: b#c", None),
    ] {
        assert_eq!(parse(text).items()[0].comment(), comment, "{text:?}");
    }
}
