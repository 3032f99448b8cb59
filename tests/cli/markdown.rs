//! `--format markdown`, as a Markdown parser reads it.

use pulldown_cmark::{Event, Options, Parser, Tag};

use crate::support::{Folder, release};

const NAMES: [&str; 8] = [
    "[link](https://example.com)",
    "<img src=x>",
    "@team",
    "#12",
    "a``b`c",
    "a|b\\|c",
    "*bold*_x_~~y~~&amp;$z$",
    "two\n\n# lines",
];

fn markdown(command: &str, manifests: &str) -> String {
    Folder::new().pipe(&format!("syncwaves {command} - --format markdown"), manifests).stdout
}

/// The comment for the changes from `old` to `new`.
fn changes(old: &str, new: &str, status: i32) -> String {
    let saved = Folder::new().pipe("syncwaves plan - --format json", old).ok();
    let run = Folder::with(&[("saved", &saved)])
        .pipe("syncwaves plan - --diff saved --format markdown", new);
    run.ends(status, "### syncwaves plan").stdout
}

/// What a reader sees. GitHub looks for mentions and links in all text but code.
fn rendered(comment: &str) -> String {
    let mut seen = String::new();
    for event in Parser::new_ext(comment, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
        match event {
            Event::Code(text) => seen.push_str(&text),
            Event::Text(text) => {
                assert!(!text.contains(['@', '#', '/', '`']), "{text} is no code in {comment}");
                seen.push_str(&text);
            }
            Event::InlineHtml(html) => assert_eq!(&*html, "<br>"),
            Event::Html(_) | Event::Start(Tag::Link { .. } | Tag::Image { .. }) => {
                panic!("{event:?} in {comment}")
            }
            _ => seen.push(' '),
        }
    }
    seen
}

#[test]
fn findings_a_plan_and_its_changes_are_comments() {
    let old = release("db/pg", Some(1), "") + &release("web/ui", Some(3), "");
    let new = old.clone() + &release("web/api", Some(2), "");
    let cycle = release("web/a", None, "dependsOn: [{name: a}]");
    insta::assert_snapshot!(
        [markdown("check", &cycle), markdown("plan", &new), changes(&old, &new, 1)].join("\n")
    );
    assert_eq!(markdown("check", &new), "### syncwaves check: 0 errors, 0 warnings\n");
    assert_eq!(changes(&new, &new, 0), "### syncwaves plan: the order is unchanged\n");
}

#[test]
fn names_stay_text() {
    let before = release("web/a", None, "");
    for name in NAMES {
        let after = release("web/a", None, &format!("dependsOn: [{{name: {name:?}}}]"));
        for comment in
            [markdown("check", &after), markdown("plan", &after), changes(&before, &after, 1)]
        {
            let seen = rendered(&comment);
            assert!(name.lines().all(|line| seen.contains(line)), "{name} is lost in {comment}");
        }
    }
}

#[test]
fn a_comment_fits_however_much_there_is_to_say() {
    let spec = |at| format!("dependsOn: [{{name: '{at}{}'}}]", "`|".repeat(3000));
    let many: String = (0..60).map(|at| release(&format!("web/a{at}"), None, &spec(at))).collect();
    let few = release("web/a", None, "");
    for comment in [markdown("check", &many), markdown("plan", &many), changes(&few, &many, 1)] {
        assert!((40_000..65_536).contains(&comment.len()), "{}", comment.len());
        assert!(comment.lines().last().unwrap().contains("did not fit: run `syncwaves"));
    }
}
