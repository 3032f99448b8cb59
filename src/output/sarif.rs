//! Findings as SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::finding::{Code, Finding};
use flux_render::path;

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `root` is the path of the root from the top of the Git work tree.
pub(crate) fn write(out: &mut dyn Write, findings: &[Finding], root: &str) -> io::Result<()> {
    let codes = findings.iter().map(|finding| finding.code).sorted().dedup();
    let rules = codes.map(rule).collect_vec();
    let driver = json!({"name": "syncwaves", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let results = findings.iter().map(|finding| result(finding, root)).collect_vec();
    let run = json!({"tool": {"driver": driver}, "results": results});
    super::json::write_value(
        out,
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
    )
}

/// GitHub requires all four properties.
fn rule(code: Code) -> Value {
    let summary = code.summary();
    let help = format!(
        "{summary}. Each result says what to change. `{code}` is explained in docs/findings.md of syncwaves."
    );
    json!({
        "id": code,
        "shortDescription": {"text": summary},
        "fullDescription": {"text": format!("{summary}.")},
        "help": {"text": help},
    })
}

fn result(finding: &Finding, root: &str) -> Value {
    let uri = utf8_percent_encode(&place(finding, root), NOT_IN_A_PATH).to_string();
    let location = json!({"physicalLocation": {
        "artifactLocation": {"uri": uri},
        "region": {"startLine": finding.site.line().unwrap_or(1)},
    }});
    // Square brackets would make a link.
    let text = format!("{}\nhelp: {}", finding.whole_message(), finding.help)
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({
        "ruleId": finding.code,
        "level": finding.severity,
        "message": {"text": text},
        "locations": [location],
    })
}

/// Code scanning rejects the whole report if one result has no location.
fn place(finding: &Finding, root: &str) -> String {
    let path = match (finding.site.file(), &finding.cluster) {
        (Some(file), _) => file,
        (None, _) if finding.site.describe().is_some() => return "stdin".to_owned(),
        (None, Some(cluster)) => &cluster.bootstrap,
        (None, None) => "",
    };
    path::show(&path::child(root, path)).to_owned()
}
