//! The editor against libyaml, on documents in every style: only the edited field may differ.

use krm_fn::{Editor, Fields, ListItem, Source, Stream, Value};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_yaml::Value as Yaml;

/// What may follow `key:` or `-`. A line break in it is followed by the indentation of the key.
const VALUES: &[&str] = &[
    " 1_000",
    " 'it''s' # comment",
    " \"two\n  # lines\"",
    " plain\n  folded",
    "",
    " # nothing",
    " &unused",
    " !!str",
    " !!null",
    " *shared",
    " |\n  text\n  # not a comment",
    " |+\n  text\n\n",
    " >-\n  text\n\n  more\n# comment",
    " |",
    " []",
    " {a: 1, b: }",
    " [a, {b: c},\n  d: e, # comment\n  ]",
    "\n  name: a\n  expr: >\n    b",
    "\n  name: é\n     # deep comment",
    "\n  - a\n  -",
    "\n  a:\n  ? b",
];
const BETWEEN: &[&str] = &["", "", "", "\n", "# comment\n", "        # deep\n"];

fn lines(indent: usize, head: &str, value: &str, before: &str) -> String {
    let pad = " ".repeat(indent);
    format!("{before}{pad}{head}{}\n", value.replace('\n', &format!("\n{pad}")))
}

fn field(indent: usize, head: &'static str) -> impl Strategy<Value = String> {
    (select(VALUES), select(BETWEEN))
        .prop_map(move |(value, before)| lines(indent, head, value, before))
}

fn list(indent: usize) -> impl Strategy<Value = String> {
    let block = select(&[0, 2, 4][..]).prop_flat_map(move |step| {
        (
            select(&["", " # c", " &list"][..]),
            prop::collection::vec(field(indent + step, "-"), 1..4),
        )
            .prop_map(move |(rest, items)| lines(indent, "list:", rest, "") + &items.concat())
    });
    prop_oneof![1 => Just(String::new()), 1 => field(indent, "list:"), 3 => block]
}

fn document() -> impl Strategy<Value = String> {
    let optional =
        |indent, head| prop::option::of(field(indent, head)).prop_map(Option::unwrap_or_default);
    let parts = select(&[1, 2, 4][..]).prop_flat_map(move |indent| {
        (optional(indent, "a:"), list(indent), optional(indent, "z:"), optional(0, "end:"))
    });
    (parts, any::<(bool, bool, bool)>()).prop_map(
        |((a, list, z, end), (crlf, bom, final_break))| {
            let text = format!("first: &shared {{k: v}}\nspec:\n{a}{list}{z}{end}");
            let text = if final_break { &text } else { &text[..text.len() - 1] };
            format!(
                "{}{}",
                if bom { "\u{feff}" } else { "" },
                text.replace('\n', if crlf { "\r\n" } else { "\n" })
            )
        },
    )
}

fn read(text: &str) -> Result<Yaml, serde_yaml::Error> {
    serde_yaml::from_str(text.trim_start_matches('\u{feff}'))
}

fn parse(text: &str) -> Stream {
    Stream::parse(Source::new("test", text), &Fields::of_items(&["spec.list", "added"])).unwrap()
}

fn set_list(text: &str, items: Vec<ListItem>) -> String {
    let stream = parse(text);
    let mut editor = Editor::new(&stream);
    editor.set_list(stream.items()[0], &["spec", "list"], items).unwrap();
    editor.to_string()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 2000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn only_the_list_differs(
        text in document(),
        kept in Just(vec![0, 1, 2]).prop_shuffle(),
        added in prop::collection::vec((0..4usize, any::<String>()), 0..3),
        keep_count in 0..4usize,
    ) {
        let Ok(mut expected) = read(&text) else { return Ok(()) };
        let old = expected["spec"]["list"].as_sequence().cloned().unwrap_or_default();
        let mut items: Vec<_> = (kept.into_iter().filter(|at| *at < old.len()).take(keep_count))
            .map(|at| (ListItem::Kept(at), old[at].clone()))
            .collect();
        for (at, name) in added {
            items.insert(at.min(items.len()), (ListItem::New(name.as_str().into()), name.into()));
        }
        let (items, values): (Vec<_>, Vec<_>) = items.into_iter().unzip();
        let count = items.len();
        expected["spec"]["list"] = Yaml::Sequence(values);

        let edited = set_list(&text, items);
        prop_assert_eq!(read(&edited).ok(), Some(expected), "{:?} became {:?}", text, edited);
        prop_assert_eq!(set_list(&edited, (0..count).map(ListItem::Kept).collect()), edited);
    }

    #[test]
    fn remove_undoes_set(text in document()) {
        let Ok(_) = read(&text) else { return Ok(()) };
        let stream = parse(&text);
        let mut editor = Editor::new(&stream);
        editor.set(stream.items()[0], &["added"], Value::List(vec!["x".into()])).unwrap();
        let stream = parse(&editor.to_string());
        let mut editor = Editor::new(&stream);
        editor.remove(stream.items()[0], &["added"]).unwrap();
        prop_assert_eq!(editor.to_string(), text);
    }

    #[test]
    fn a_copy_reads_as_its_original(text in document()) {
        let Ok(expected) = read(&text) else { return Ok(()) };
        let stream = Stream::parse(Source::new("test", text), &Fields::all()).unwrap();
        let copy = Value::copy_of(stream.items()[0]).unwrap();
        prop_assert_eq!(&read(&copy.to_string()).unwrap(), &expected);
        prop_assert_eq!(&read(&copy.to_flow()).unwrap(), &expected);
    }
}
