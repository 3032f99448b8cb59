//! Commented lines inside brackets and braces: how they look, and that they go without a trace.

use krm_fn::{Commented, Editor, Fields, LineEdit, Node, Source, Stream, Value};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_yaml::Value as Yaml;

fn parse(text: &str) -> Stream {
    let fields = Fields::of_items(&["spec.list", "spec.time"]);
    Stream::parse(Source::new("test", text), &fields)
        .unwrap_or_else(|error| panic!("{error}: {text}"))
}

fn edited(text: &str, key: &str, edit: LineEdit) -> String {
    let stream = parse(text);
    let mut editor = Editor::new(&stream);
    editor.edit_lines(stream.items()[0], &["spec"], &[(key, edit)]).expect(text);
    editor.to_string()
}

fn with_items(text: &str, remove: &[usize], append: &[&str]) -> String {
    let item = |name: &&str| Commented {
        value: Value::map([("k", (*name).into())]),
        comment: "why".into(),
    };
    let (remove, append) = (remove.to_vec(), append.iter().map(item).collect());
    edited(text, "list", LineEdit::Items { remove, append, key_comment: "new".into() })
}

fn with_time(text: &str, time: &str) -> String {
    edited(text, "time", LineEdit::Scalar(Commented { value: time.into(), comment: "why".into() }))
}

fn spec(list: &str) -> String {
    format!("spec:\n  list: {list}\n")
}

fn comments_of_items(text: &str) -> Vec<Option<String>> {
    let stream = parse(text);
    let list = stream.items()[0].at(&["spec", "list"]).unwrap();
    list.items().map(|item| item.comment().map(Into::into)).collect()
}

fn comment_of_key(text: &str, key: &str) -> Option<String> {
    let stream = parse(text);
    let keys = stream.items()[0].get("spec").unwrap().entries().into_iter().map(|(name, _)| name);
    keys.filter(|name| name.text() == Some(key)).find_map(Node::comment).map(Into::into)
}

#[test]
fn a_new_item_gets_a_line_of_its_own() {
    for (before, position, after) in [
        ("[]", 0, "[\n    {k: x},  # why\n  ]"),
        ("[a]  # own", 1, "[a,\n         {k: x}  # why\n  ]  # own"),
        ("[ a, b ]", 2, "[ a, b,\n          {k: x}  # why\n   ]"),
        ("[{ k: a },]", 1, "[{ k: a },\n         { k: x },  # why\n  ]"),
        ("[\n    a,\n  ]", 1, "[\n    a,\n    {k: x},  # why\n  ]"),
        ("[\n    a  # own\n  ]", 1, "[\n    a,  # own\n    {k: x}  # why\n  ]"),
        ("[  # own\n  ]", 0, "[  # own\n    {k: x},  # why\n  ]"),
        ("[\n  ]", 0, "[\n    {k: x},  # why\n\n  ]"),
    ] {
        assert_eq!(with_items(&spec(before), &[], &["x"]), spec(after));
        assert_eq!(with_items(&spec(after), &[position], &[]), spec(before));
    }
}

#[test]
fn a_new_field_gets_a_line_of_its_own() {
    let before = "spec: {a: 1}\n";
    let list = "list: [\n         {k: x},  # why\n       ]";
    let after = format!("spec: {{a: 1,\n       {list},  # new\n       time: soon  # why\n}}\n");
    assert_eq!(with_time(&with_items(before, &[], &["x"]), "soon"), after);
    assert_eq!(comment_of_key(&after, "list").as_deref(), Some("new"));
    assert_eq!(comment_of_key(&after, "time").as_deref(), Some("why"));
    assert_eq!(edited(&edited(&after, "list", LineEdit::Remove), "time", LineEdit::Remove), before);
}

#[test]
fn an_item_takes_only_its_own_comment_with_it() {
    for (before, remove, after) in [
        ("[a, b, c]", &[1][..], "[a, c]"),
        ("[ a, b ]  # own", &[1], "[ a ]  # own"),
        ("[a, b]", &[1, 0, 1], "[]"),
        ("[a,\n    b]", &[1], "[a]"),
        ("[a, b,  # both\n    c]", &[1], "[a,  # both\n    c]"),
        ("[\n    a, b,  # both\n  ]", &[0, 1], "[\n    # both\n  ]"),
        ("[\n    {k: a,  # in\n     l: b},  # why\n    c\n  ]", &[0], "[\n    # in\n    c\n  ]"),
        ("[a, b # why\n  , c, # why\n  ]", &[1, 2], "[a,]"),
    ] {
        assert_eq!(with_items(&spec(before), remove, &[]), spec(after));
    }
}

#[test]
fn a_comment_belongs_to_one_item_or_to_none() {
    let prettier = "[\n      { k: a },\n      {\n        k: b,\n      }, # b\n    ] # list";
    let yamlfmt = "[{k: a}, {k: b} # b\n, {k: c}, # c\n  ]";
    for (list, of_key, of_items) in [
        ("[a] # c", Some("c"), &[None][..]),
        ("[a, b] # c", Some("c"), &[None, None]),
        ("[a, b, # c\n  ]", None, &[None, None]),
        ("[a, # c\n    b] # d", None, &[Some("c"), None]),
        ("[ # c\n    '#a', # d\n    # e\n    b\n  ]", Some("c"), &[Some("d"), None]),
        ("# c\n  - a, b # d\n  - {k: a, l: b} # e", Some("c"), &[Some("d"), Some("e")]),
        (prettier, None, &[None, Some("b")]),
        (yamlfmt, None, &[None, Some("b"), Some("c")]),
    ] {
        let found = comments_of_items(&spec(list));
        assert_eq!(found.iter().map(Option::as_deref).collect::<Vec<_>>(), of_items, "{list}");
        assert_eq!(comment_of_key(&spec(list), "list").as_deref(), of_key, "{list}");
    }
}

const VALUES: &[&str] = &[
    "a",
    "é b#c",
    "it's",
    "'a, ''b'' # ]'",
    "\"a\\\", # }\"",
    "two\n     lines",
    "{k: a}",
    "{ k: a, l: [b, c,] }",
    "{\"k\":\"a,]\"}",
    "{k: a, # inside\n     l: b}",
    "&unused !!str a",
    "*shared",
    "[]",
];
/// What may stand around a comma, and just inside the brackets.
const GAPS: &[&str] = &[
    "",
    "",
    "",
    " ",
    "\n    ",
    "\n    ",
    "\n  ",
    "\n\n    ",
    "\n\n\n  ",
    " \n    ",
    "\n \n    ",
    " # it's, [\n    ",
    "\n    # line\n\n    ",
];
const NAMES: &[&str] =
    &["x", "f(a, 'b') && c[\"d\"] ? {e: 1} : g #h", "on", "1_000", "${A}", "a\nb"];

/// The inside of a list, or with `keys` of a mapping.
fn inside(keys: bool) -> impl Strategy<Value = String> {
    let part = (select(GAPS), select(VALUES), select(GAPS));
    (prop::collection::vec(part, 0..4), any::<bool>(), select(GAPS)).prop_map(
        move |(parts, trailing_comma, end)| {
            let part = |(index, (before, value, after)): (usize, &(&str, &str, &str))| match keys {
                true => format!("{before}key{index}: {value}{after}"),
                false => format!("{before}{value}{after}"),
            };
            let comma = if trailing_comma && !parts.is_empty() { "," } else { "" };
            parts.iter().enumerate().map(part).collect::<Vec<_>>().join(",") + comma + end
        },
    )
}

fn document(spec: impl Strategy<Value = String>) -> impl Strategy<Value = String> {
    let ends = select(&["", "\n", "  # own", "  # own\nlast: 1\n"][..]);
    (spec, select(&["n", "'n'", "\"n\""][..]), ends, select(&["\n", "\r\n"][..])).prop_map(
        |(spec, name, end, newline)| {
            format!("metadata: &shared {{name: {name}}}\nspec:{spec}{end}").replace('\n', newline)
        },
    )
}

fn with_a_list() -> impl Strategy<Value = String> {
    let around = [("\n  list: ", ""), ("\n  list:\n    ", ""), (" {a: 1, list: ", ", z: 1}")];
    let spec = (select(around.to_vec()), inside(false));
    document(spec.prop_map(|((before, after), list)| format!("{before}[{list}]{after}")))
}

/// As libyaml reads it. Our parser has to agree.
fn read(text: &str) -> Yaml {
    let theirs: Yaml = serde_yaml::from_str(text).expect(text);
    let stream = Stream::parse(Source::new("test", text), &Fields::all()).expect(text);
    let ours = Value::copy_of(stream.items()[0]).unwrap().to_string();
    assert_eq!(serde_yaml::from_str::<Yaml>(&ours).unwrap(), theirs, "{text}");
    theirs
}

fn item(name: &str) -> Yaml {
    Yaml::Mapping([("k".into(), name.into())].into_iter().collect())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn appended_items_are_known_again_and_go_without_a_trace(
        text in with_a_list(),
        first in select(NAMES),
        second in select(NAMES),
    ) {
        let mut expected = read(&text);
        let list = expected["spec"]["list"].as_sequence_mut().unwrap();
        let count = list.len();
        list.extend([item(first), item(second)]);

        let once = with_items(&text, &[], &[first]);
        let twice = with_items(&once, &[], &[second]);
        prop_assert_eq!(read(&twice), expected);
        prop_assert_eq!(&with_items(&text, &[], &[first, second]), &twice);
        let comments = comments_of_items(&twice);
        let is_new = comments.iter().map(|comment| comment.as_deref() == Some("why"));
        prop_assert!(is_new.eq((0..count + 2).map(|position| position >= count)), "{}", twice);

        prop_assert_eq!(&with_items(&twice, &[count, count + 1], &[]), &text);
        prop_assert_eq!(&with_items(&twice, &[count + 1], &[]), &once);
        let without_first = with_items(&twice, &[count], &[]);
        prop_assert_eq!(&with_items(&once, &[count], &[second]), &without_first);
        prop_assert_eq!(&with_items(&without_first, &[count], &[]), &text);
    }

    #[test]
    fn removing_items_loses_nothing_else(text in with_a_list(), goes in any::<[bool; 3]>()) {
        let mut expected = read(&text);
        let list = expected["spec"]["list"].as_sequence_mut().unwrap();
        let remove: Vec<_> = (0..list.len()).filter(|position| goes[*position]).collect();
        for position in remove.iter().rev() {
            list.remove(*position);
        }
        let after = with_items(&text, &remove, &[]);
        prop_assert_eq!(read(&after), expected);

        // An anchor or a tag in front of an item hides its comment from the reader.
        let comments = comments_of_items(&text);
        let own = remove.iter().filter(|position| comments[**position].is_some()).count();
        let lost = |comment: &str| text.matches(comment).count() - after.matches(comment).count();
        prop_assert_eq!(lost("# own") + lost("# line") + lost("# inside"), 0, "{}", after);
        prop_assert!(lost("# it's") == own || text.contains("&unused"), "{}", after);
    }

    #[test]
    fn added_fields_are_known_again_and_go_without_a_trace(
        text in document(inside(true).prop_map(|fields| format!(" {{{fields}}}"))),
        name in select(NAMES),
        order in Just(["list", "time"]).prop_shuffle(),
    ) {
        let mut expected = read(&text);
        expected["spec"]["list"] = vec![item(name), item("z")].into();
        expected["spec"]["time"] = name.into();

        let added = with_time(&with_items(&text, &[], &[name]), "old");
        let added = with_time(&with_items(&added, &[], &["z"]), name);
        prop_assert_eq!(read(&added), expected);
        prop_assert_eq!(comments_of_items(&added), vec![Some("why".to_owned()); 2]);
        prop_assert_eq!(comment_of_key(&added, "list"), Some("new".to_owned()));
        prop_assert_eq!(comment_of_key(&added, "time"), Some("why".to_owned()));
        let removed = order.iter().fold(added, |text, key| edited(&text, key, LineEdit::Remove));
        prop_assert_eq!(removed, text);
    }
}
