//! `plan --format html`, in each browser.

use itertools::Itertools;
use serde_json::json;

use crate::repositories::unpacked;
use crate::support::browser::{BROWSERS, browse_in};
use crate::support::{Folder, release};

/// Gives the time once all that came before it is on the screen.
const PAINTED: &str =
    "new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))))";

pub(crate) fn page() {
    let wave =
        |number: i64| release(&format!("team{}/r{number}", number % 50), Some(number / 20), "");
    let stream: String = (0..5000).map(wave).collect();
    report(
        "5,000 releases in waves of 20",
        &Folder::new().pipe("syncwaves plan - --format html", stream).ok(),
    );
    if let Ok(corpus) = std::env::var("SYNCWAVES_CORPUS") {
        report(
            "joryirving",
            &unpacked(&corpus, "joryirving").run("syncwaves plan --format html").ok(),
        );
    }
}

fn report(name: &str, page: &str) {
    BROWSERS.iter().for_each(|browser| report_on(browser, name, page));
}

fn report_on(browser: &str, name: &str, page: &str) {
    let click = |part: usize| {
        let all = "const all = document.querySelectorAll('.object'), start = performance.now()";
        let click = format!("all[Math.floor(all.length * {part} / 11)].click()");
        let chosen = "new Promise((done) => addEventListener('hashchange', done, {once: true}))";
        format!("{{ {all}; {click}; {chosen}.then(() => {PAINTED}).then((end) => end - start) }}")
    };
    let steps = [PAINTED.to_owned()].into_iter().chain((0..11).map(click));
    let answers = browse_in(browser, page, &steps.map(|ask| json!({"ask": ask})).collect());
    let times = answers.iter().map(|time| time.as_f64().unwrap()).collect_vec();
    let clicks = times[1..].iter().copied().sorted_by(f64::total_cmp).collect_vec();
    println!(
        "The page of {name} in {browser}: {:.2} MB, opens in {:.0} ms; a click takes {:.0} ms, at most {:.0}",
        page.len() as f64 / 1e6,
        times[0],
        clicks[5],
        clicks[10],
    );
}
