//! Findings, or anything else, as JSON.

use std::io::{self, Write};

use serde_json::json;

use crate::finding::Finding;

pub(crate) fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let one = |finding: &Finding| {
        json!({
            "code": finding.code,
            "severity": finding.severity,
            "message": finding.whole_message(),
            "help": finding.help,
            "cluster": finding.cluster.as_ref().map(ToString::to_string),
            "clusters": finding.clusters().map(ToString::to_string).collect::<Vec<_>>(),
            "file": finding.site.file(),
            "line": finding.site.line(),
            "object": finding.object,
            "objects": finding.all_objects().collect::<Vec<_>>(),
            "about": finding.about,
            "missing": finding.missing,
            "fixable": finding.is_fixable,
        })
    };
    write_value(out, &json!({"findings": findings.iter().map(one).collect::<Vec<_>>()}))
}

pub(crate) fn write_value(out: &mut dyn Write, value: &impl serde::Serialize) -> io::Result<()> {
    serde_json::to_writer_pretty(&mut *out, value)?;
    writeln!(out)
}
