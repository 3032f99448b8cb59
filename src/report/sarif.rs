//! Findings as SARIF 2.1.0, for code scanning.

use std::io::{self, Write};

use itertools::Itertools;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use crate::finding::Finding;

const NOT_IN_A_PATH: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

pub(crate) fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let codes = findings.iter().map(|finding| finding.code).sorted().dedup();
    let rules = codes
        .map(|code| json!({"id": code, "shortDescription": {"text": code.summary()}}))
        .collect_vec();
    let driver = json!({"name": "syncwaves", "version": env!("CARGO_PKG_VERSION"), "rules": rules});
    let run =
        json!({"tool": {"driver": driver}, "results": findings.iter().map(result).collect_vec()});
    super::write_json(
        out,
        &json!({"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}),
    )
}

fn result(finding: &Finding) -> Value {
    let location = finding.site.file().map(|file| {
        let uri = utf8_percent_encode(file, NOT_IN_A_PATH).to_string();
        json!({"physicalLocation": {"artifactLocation": {"uri": uri}, "region": {"startLine": finding.site.line().unwrap_or(1)}}})
    });
    // Square brackets would make a link.
    let text = format!("{}\nhelp: {}", finding.message, finding.help)
        .replace('[', "\\[")
        .replace(']', "\\]");
    json!({"ruleId": finding.code, "level": finding.severity, "message": {"text": text}, "locations": Vec::from_iter(location)})
}
