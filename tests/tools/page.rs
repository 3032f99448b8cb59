//! `plan --format html`, in a browser.

use serde_json::{Value, json};

use crate::flux::{commit, example, one_build, pair};
use crate::support::browser::browse;
use crate::support::{Folder, release};

const PAGE: &str = "syncwaves plan --format html";
const DETAILS: &str = "document.getElementById('details').innerText";

/// Asks for the names of the objects that fit a selector.
fn names(selector: &str) -> Value {
    let all = format!("[...document.querySelectorAll('.object{selector} .name')]");
    json!({"ask": format!("{all}.map((name) => name.firstChild.data).sort().join(' ')")})
}

fn with_role(role: &str) -> Value {
    names(&format!("[data-role={role}]"))
}

fn three_waves() -> String {
    let releases = [("db/pg", 1), ("web/api", 2), ("web/api-docs", 2), ("web/ui", 3)];
    let stream = releases.map(|(id, wave)| release(id, Some(wave), "")).concat();
    Folder::new().pipe(&format!("{PAGE} -"), stream).ok()
}

#[track_caller]
fn assert_says(answer: &Value, part: &str) {
    assert!(answer.as_str().unwrap().contains(part), "{part:?} is not in {answer}");
}

#[test]
fn the_keyboard_finds_an_object_with_what_it_waits_for_and_blocks() {
    let steps = json!([
        {"press": "/"}, {"type": "API"}, with_role("match"),
        {"press": "Enter"}, with_role("chosen"), with_role("awaited"), with_role("blocked"),
        {"ask": DETAILS},
        {"press": "Tab"}, {"press": "Enter"}, with_role("chosen"),
        {"press": "Escape"}, with_role("chosen"),
    ]);
    let answers = browse(&three_waves(), steps);
    assert_eq!(answers[..4], ["api api-docs", "api", "pg", "ui"]);
    assert_says(&answers[4], "It starts after\nHelmRelease db/pg");
    assert_says(&answers[4], "It is waited for by\nHelmRelease web/ui");
    assert_eq!(answers[5..], ["api-docs", ""]);
}

#[test]
fn a_click_lights_up_parents_and_children_in_the_chosen_cluster() {
    let choose = "const picker = document.getElementById('cluster'); \
                  picker.selectedIndex = 1; picker.dispatchEvent(new Event('change'))";
    let steps = json!([
        {"ask": format!("{{ {choose} }}")}, {"ask": DETAILS},
        {"click": "document.querySelector('.object[title$=\"/apps\"]')"},
        with_role("awaited"), with_role("blocked"),
    ]);
    let answers = browse(&example("two-clusters").run(PAGE).ok(), steps);
    assert_says(&answers[1], "clusters/production");
    assert_eq!(answers[2..], ["cache cert-manager ingress platform shop", ""]);
}

#[test]
fn markup_stays_text() {
    let name = "</script><img src=//127.0.0.1:1/x onerror=alert(1)><!--<script>&amp;";
    let stream = format!("{}{}", release("web/NAME", Some(1), ""), release("web/ui", Some(2), ""))
        + &release("web/lost", None, "dependsOn: [{name: '<b>gone</b>'}]");
    let page = Folder::new().pipe(&format!("{PAGE} -"), stream.replace("NAME", name)).ok();
    let steps = json!([
        {"ask": DETAILS},
        {"press": "/"}, {"type": "ui"}, {"press": "Enter"}, with_role("awaited"),
        {"ask": "document.querySelectorAll('img, b b').length + document.scripts.length"},
    ]);
    let answers = browse(&page, steps);
    assert_says(&answers[0], "<b>gone</b>");
    assert_eq!(answers[1..], [json!(name), json!(2)]);
}

#[test]
fn findings_the_longest_chain_and_changes_have_signs() {
    let folder = one_build("", &[pair()]);
    commit(&folder);
    folder.write("cluster/lost.yaml", release("ns/lost", None, "dependsOn: [{name: gone}]"));
    let page = folder.run(&format!("{PAGE} --since HEAD")).fails(1, "<!doctype").stdout;
    // The wave of `b` is not written.
    let signs = ["finding", "change", "chain"].map(|sign| names(&format!(":has(.{sign})")));
    assert_eq!(browse(&page, json!(signs)), ["b lost", "lost", "a b"]);
}

#[test]
fn it_follows_a_dark_scheme() {
    let ground = json!({"ask": "getComputedStyle(document.body).backgroundColor"});
    let steps = json!([{"scheme": "light"}, ground, {"scheme": "dark"}, ground]);
    assert_eq!(browse(&three_waves(), steps), ["rgb(246, 247, 249)", "rgb(20, 23, 28)"]);
}
