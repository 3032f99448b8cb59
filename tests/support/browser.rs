//! Headless Chromium and Firefox. `browser.cjs` lists the steps.

use serde_json::{Value, json};

use super::{Folder, project, run};

pub(crate) const BROWSERS: [&str; 2] = ["chromium", "firefox"];

/// The answers to the `ask` steps, on which all browsers have to agree.
#[track_caller]
pub(crate) fn browse(page: &str, steps: Value) -> Vec<Value> {
    let [chromium, firefox] = BROWSERS.map(|browser| browse_in(browser, page, &steps));
    assert_eq!(chromium, firefox, "Chromium and Firefox differ");
    chromium
}

/// The page may raise no error and make no request.
#[track_caller]
pub(crate) fn browse_in(browser: &str, page: &str, steps: &Value) -> Vec<Value> {
    let folder = Folder::with(&[("page.html", page)]);
    let mut node = folder.command("node");
    node.arg(project("tests/support/browser.cjs")).args([browser, "page.html"]);
    let report = run(&mut node, steps.to_string()).succeeds("answers").json();
    assert_eq!([&report["errors"], &report["requests"]], [&json!([]); 2], "in {browser}");
    report["answers"].as_array().unwrap().clone()
}
