//! Findings as JSON.

use std::io::{self, Write};

use serde_json::json;

use crate::finding::Finding;

pub(crate) fn write(out: &mut dyn Write, findings: &[Finding]) -> io::Result<()> {
    let one = |finding: &Finding| {
        json!({
            "code": finding.code,
            "severity": finding.severity,
            "message": finding.message,
            "help": finding.help,
            "cluster": finding.cluster,
            "file": finding.site.file(),
            "line": finding.site.line(),
            "object": finding.object.as_ref().map(|id| json!({"kind": id.kind, "namespace": id.namespace(), "name": id.name})),
        })
    };
    super::write_json(out, &json!({"findings": findings.iter().map(one).collect::<Vec<_>>()}))
}
