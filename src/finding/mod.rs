//! What syncwaves has to say about manifests. Findings are collected first and shown together.

mod code;
mod site;

pub(crate) use code::Code;
use itertools::Itertools;
use serde::Serialize;
pub(crate) use site::{STDIN, Site};

use crate::id::Id;

/// A manifest that a finding can be about.
pub(crate) trait Subject {
    fn id(&self) -> &Id;
    fn site(&self) -> &Site;
    /// Whether it asks not to hear of such warnings.
    fn ignores(&self, code: Code) -> bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub(crate) code: Code,
    pub(crate) severity: Severity,
    /// The first line stands alone; any others are detail.
    pub(crate) message: String,
    pub(crate) help: String,
    pub(crate) cluster: Option<String>,
    pub(crate) object: Option<Id>,
    pub(crate) site: Site,
    /// It would be there without the waves too.
    pub(crate) preexisting: bool,
    /// The members of waves that cause it by being waited for.
    pub(crate) awaited: Vec<Id>,
    /// The single faults that it stands for, in words that stay the same when lines and files move.
    pub(crate) parts: Vec<String>,
    /// Its object asks not to hear of it.
    silenced: bool,
}

impl Finding {
    pub(crate) fn new(code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            code,
            severity: if code.is_error() { Severity::Error } else { Severity::Warning },
            message: message.into(),
            help: help.into(),
            cluster: None,
            object: None,
            site: Site::default(),
            preexisting: false,
            awaited: Vec::new(),
            parts: Vec::new(),
            silenced: false,
        }
    }

    pub(crate) fn on(self, subject: &impl Subject) -> Self {
        let silenced = subject.ignores(self.code);
        Self { object: Some(subject.id().clone()), site: subject.site().clone(), silenced, ..self }
    }

    pub(crate) fn at(self, site: &Site) -> Self {
        Self { site: site.clone(), ..self }
    }

    pub(crate) fn severity(self, severity: Severity) -> Self {
        Self { severity, ..self }
    }

    pub(crate) fn preexisting(self, preexisting: bool) -> Self {
        Self { preexisting, ..self }
    }

    pub(crate) fn awaiting(self, awaited: impl IntoIterator<Item = Id>) -> Self {
        Self { awaited: awaited.into_iter().collect(), ..self }
    }

    pub(crate) fn made_of(self, parts: impl IntoIterator<Item = String>) -> Self {
        Self { parts: parts.into_iter().collect(), ..self }
    }

    pub(crate) fn in_cluster(self, cluster: Option<&str>) -> Self {
        Self { cluster: cluster.map(str::to_owned), ..self }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }
}

/// Applies `ignore` and `strict`, drops what several clusters repeat, and puts errors first.
pub(crate) fn judge(mut findings: Vec<Finding>, ignore: &[Code], strict: bool) -> Vec<Finding> {
    findings.retain(|finding| {
        finding.is_error() || !(finding.silenced || ignore.contains(&finding.code))
    });
    findings.sort_by_cached_key(|finding| {
        (
            finding.severity,
            finding.site.file().map(str::to_owned),
            finding.site.line(),
            finding.code,
        )
    });
    let distinct = findings
        .into_iter()
        .unique_by(|finding| (finding.message.clone(), finding.site.describe()));
    distinct
        .map(|finding| if strict { finding.severity(Severity::Error) } else { finding })
        .collect()
}
