//! Findings as the `results` of a `ResourceList`.

use std::collections::HashMap;

use krm_fn::{FileRef, FunctionResult, Node, ResourceRef, Severity};

use crate::finding::Finding;
use crate::model::Id;

pub(crate) fn of(findings: &[Finding], items: &HashMap<&Id, Node<'_>>) -> Vec<FunctionResult> {
    let result = |finding: &Finding| {
        let item = finding.object.as_ref().and_then(|id| Some((id, *items.get(id)?)));
        FunctionResult {
            message: format!("{}\nhelp: {}", finding.message, finding.help),
            severity: if finding.is_error() { Severity::Error } else { Severity::Warning },
            resource_ref: item.map(|(id, item)| ResourceRef {
                api_version: item.text_at(&["apiVersion"]).unwrap_or_default().to_owned(),
                kind: id.kind.to_string(),
                namespace: id.namespace().map(str::to_owned),
                name: id.name.to_string(),
            }),
            file: finding.site.file().map(|path| FileRef { path: path.to_owned() }),
            tags: [("code".to_owned(), finding.code.to_string())].into(),
        }
    };
    findings.iter().map(result).collect()
}
