//! Headless Chromium. `browser.cjs` lists the steps.

use serde_json::Value;

use super::{Folder, project, run};

/// The answers to the `ask` steps. The page may raise no error and make no request.
#[track_caller]
pub(crate) fn browse(page: &str, steps: Value) -> Vec<Value> {
    let folder = Folder::with(&[("page.html", page)]);
    let mut node = folder.command("node");
    node.arg(project("tests/support/browser.cjs")).arg("page.html");
    let report = run(&mut node, steps.to_string()).succeeds("answers").json();
    assert_eq!(report["errors"], Value::Array(Vec::new()));
    assert_eq!(report["requests"].as_array().unwrap().len(), 1, "{:#}", report["requests"]);
    report["answers"].as_array().unwrap().clone()
}
