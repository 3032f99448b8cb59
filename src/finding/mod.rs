//! What syncwaves has to say about manifests. Findings are collected first and shown together.

mod table;

use flux_render::manifest::Id;
use flux_render::{ClusterName, Site};
use itertools::Itertools;
use serde::Serialize;
pub(crate) use table::{Code, Scope};
use table::{Level, Stops};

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
    pub(crate) cluster: Option<ClusterName>,
    pub(crate) object: Option<Id>,
    pub(crate) site: Site,
    /// It would be there without the waves too.
    pub(crate) preexisting: bool,
    /// The single faults that it stands for, in words that stay the same when lines and files move.
    parts: Vec<String>,
    /// Its object asks not to hear of it.
    silenced: bool,
}

impl Finding {
    pub(crate) fn new(code: Code, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            code,
            severity: if code.row().level == Level::Warning {
                Severity::Warning
            } else {
                Severity::Error
            },
            message: message.into(),
            help: help.into(),
            cluster: None,
            object: None,
            site: Site::default(),
            preexisting: code.row().stops == Stops::Nothing,
            parts: Vec::new(),
            silenced: false,
        }
    }

    pub(crate) fn on(self, subject: &impl Subject) -> Self {
        let silenced = subject.ignores(self.code);
        Self { object: Some(subject.id().clone()), site: subject.site().clone(), silenced, ..self }
    }

    pub(crate) fn on_any(self, subject: Option<&impl Subject>) -> Self {
        subject.into_iter().fold(self, Self::on)
    }

    /// On an object that has no other finding of this code, however this one's words may change.
    pub(crate) fn once_on(self, subject: &impl Subject) -> Self {
        self.on(subject).made_of([subject.id()])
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

    /// For a finding whose first line holds a count, or does not tell it from others on its object.
    pub(crate) fn made_of(self, parts: impl IntoIterator<Item = impl ToString>) -> Self {
        Self { parts: parts.into_iter().map(|part| part.to_string()).collect(), ..self }
    }

    pub(crate) fn in_cluster(self, cluster: Option<&ClusterName>) -> Self {
        Self { cluster: cluster.cloned(), ..self }
    }

    pub(crate) fn is_error(&self) -> bool {
        self.severity == Severity::Error
    }

    /// A fault that was there before the waves is reported, and stops nothing.
    pub(crate) fn stops_a_write(&self) -> bool {
        !self.preexisting && (self.is_error() || self.code.row().stops == Stops::Write)
    }

    /// To be asked before `strict` has made every finding an error.
    pub(crate) fn leaves_no_plan(&self) -> bool {
        self.is_error() && self.code.row().stops == Stops::Plan
    }

    /// What `--since` knows it by.
    pub(crate) fn faults(&self) -> Vec<String> {
        if !self.parts.is_empty() {
            return self.parts.clone();
        }
        let first_line = self.message.lines().next().unwrap_or_default();
        vec![format!("{} {first_line}", self.object.iter().format(""))]
    }
}

/// Applies `ignore` and `strict`, drops what several clusters repeat, and puts errors first, led by
/// those that would lose data.
pub(crate) fn to_report(mut findings: Vec<Finding>, ignore: &[Code], strict: bool) -> Vec<Finding> {
    findings.retain(|finding| {
        let is_binding = finding.is_error() && finding.code.row().level != Level::Veto;
        is_binding || !(finding.silenced || ignore.contains(&finding.code))
    });
    findings.sort_by_cached_key(|finding| {
        (
            finding.severity,
            finding.code != Code::UnsafeRemoval,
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
