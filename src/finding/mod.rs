//! What syncwaves has to say about manifests. Findings are collected first and shown together.

mod known;
mod report;
mod table;

use std::collections::HashSet;
use std::fmt;

use flux_render::manifest::{Header, Id};
use flux_render::{ClusterName, Resource, Site};
use itertools::Itertools;
pub(crate) use known::KnownFaults;
pub(crate) use report::to_report;
use serde::Serialize;
pub(crate) use table::{About, Code, Scope};
use table::{Level, Stops};

/// A manifest that a finding can be about.
pub(crate) trait Subject {
    fn id(&self) -> &Id;
    fn site(&self) -> &Site;
    /// Whether an annotation on it ignores this code.
    fn ignores(&self, code: Code) -> bool;
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Severity {
    Error,
    Warning,
}

/// A resource of any kind.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Named {
    kind: String,
    namespace: Option<String>,
    name: String,
}

/// A dependency or a health check that would resolve a finding.
#[derive(Debug, Clone, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct MissingWait {
    pub(crate) object: Id,
    /// `dependsOn` or `healthChecks`.
    pub(crate) field: &'static str,
    pub(crate) target: Id,
    /// Whether the object waits for the target after `fix`.
    pub(crate) fixable: bool,
}

/// What a fault keeps from happening on a new cluster.
#[derive(Debug, Clone)]
pub(crate) enum Hold {
    Start(Id),
    Ready(Id),
    /// The bootstrap folder is not applied.
    Everything,
}

#[derive(Debug, Clone)]
pub(crate) struct Finding {
    pub(crate) code: Code,
    pub(crate) severity: Severity,
    /// The first line stands alone; any others are detail.
    pub(crate) message: String,
    /// Further lines, for what the message only counts.
    rest: Vec<String>,
    pub(crate) help: String,
    pub(crate) cluster: Option<ClusterName>,
    /// The other clusters that have the same cause.
    also_in: Vec<ClusterName>,
    /// How to tell that cause in another cluster, where its first line and its place may differ.
    cause: Option<String>,
    pub(crate) holds: Vec<Hold>,
    /// Whether they hold whatever is installed before Flux.
    holds_for_good: bool,
    /// How many objects lie behind the gravest of them.
    pub(crate) held_objects: usize,
    pub(crate) object: Option<Id>,
    pub(crate) site: Site,
    /// All that it is about, where the message may name only the first few.
    objects: Vec<Named>,
    pub(crate) about: About,
    pub(crate) missing: Vec<MissingWait>,
    /// Whether it would be gone after `fix`.
    pub(crate) is_fixable: bool,
    /// It would be there without the waves too.
    pub(crate) preexisting: bool,
    /// The single faults that it stands for, in words that stay the same when lines and files move.
    parts: Vec<String>,
    /// An annotation on its object ignores it.
    silenced: bool,
}

impl Named {
    fn path(&self) -> String {
        self.namespace.iter().chain([&self.name]).join("/")
    }
}

impl fmt::Display for Named {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} {}", self.kind, self.path())
    }
}

impl From<&Id> for Named {
    fn from(id: &Id) -> Self {
        let namespace = id.namespace().map(Into::into);
        Self { kind: id.kind.name().into(), namespace, name: id.name.to_string() }
    }
}

impl From<&Resource> for Named {
    fn from(resource: &Resource) -> Self {
        let Header { kind, namespace, name, .. } = resource.header();
        let namespace = Some(namespace.to_owned()).filter(|own| !own.is_empty());
        Self { kind: kind.into(), namespace, name: name.into() }
    }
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
            rest: Vec::new(),
            cluster: None,
            also_in: Vec::new(),
            cause: None,
            holds: Vec::new(),
            holds_for_good: false,
            held_objects: 0,
            object: None,
            site: Site::default(),
            objects: Vec::new(),
            about: if code.judges(About::Applied) { About::Applied } else { About::Wanted },
            missing: Vec::new(),
            is_fixable: false,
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
        self.on(subject).made_of([subject.id()]).caused_by(format!(
            "{} {:?}",
            subject.id(),
            subject.site().file()
        ))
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

    pub(crate) fn involving(mut self, objects: impl IntoIterator<Item = impl Into<Named>>) -> Self {
        let all = self.objects.into_iter().chain(objects.into_iter().map(Into::into));
        self.objects = all.unique().collect();
        self
    }

    pub(crate) fn caused_by(self, cause: String) -> Self {
        Self { cause: Some(cause), ..self }
    }

    pub(crate) fn with_rest(mut self, lines: impl IntoIterator<Item = impl ToString>) -> Self {
        self.rest.extend(lines.into_iter().map(|line| line.to_string()));
        self
    }

    /// For a fault that something supplied before Flux would get round, or that may be none.
    pub(crate) fn holding_up(self, holds: impl IntoIterator<Item = Hold>) -> Self {
        Self { holds: holds.into_iter().collect(), ..self }
    }

    pub(crate) fn stopping(self, holds: impl IntoIterator<Item = Hold>) -> Self {
        Self { holds_for_good: true, ..self.holding_up(holds) }
    }

    /// A code that can be an error is a warning only where it is in doubt.
    pub(crate) fn stops_a_cluster(&self) -> bool {
        self.holds_for_good && (self.is_error() || self.code.row().level == Level::Warning)
    }

    pub(crate) fn clusters(&self) -> impl Iterator<Item = &ClusterName> {
        self.cluster.iter().chain(&self.also_in)
    }

    /// The message, all that it only counts, and every object that neither names.
    pub(crate) fn whole_message(&self) -> String {
        const ON_A_LINE: usize = 4;
        let text = [&self.message].into_iter().chain(&self.rest).join("\n");
        let words: HashSet<_> =
            text.split(|next: char| next.is_whitespace() || ",;:()".contains(next)).collect();
        let is_named = |own: &Named| words.contains(&*own.path()) || words.contains(&*own.name);
        let unnamed = self.objects.iter().unique().filter(|own| !is_named(own)).collect_vec();
        let lines =
            unnamed.chunks(ON_A_LINE).map(|some| format!("\nalso {}", some.iter().format(", ")));
        format!("{text}{}", lines.format(""))
    }

    pub(crate) fn for_want_of(self, missing: Vec<MissingWait>) -> Self {
        Self { missing, ..self }
    }

    pub(crate) fn all_objects(&self) -> impl Iterator<Item = Named> {
        self.object.iter().map(Named::from).chain(self.objects.iter().cloned()).unique()
    }

    pub(crate) fn set_fixable(&mut self) {
        self.is_fixable = true;
        self.help.insert_str(0, "run `syncwaves fix`; or by hand: ");
    }

    /// As the error of a command that it keeps from writing.
    pub(crate) fn into_refusal(mut self) -> Self {
        if !self.is_error() {
            self.help += &format!("; to accept it, pass --ignore {}", self.code);
        }
        self.severity(Severity::Error)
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

    /// Call it before `strict` has made every finding an error.
    pub(crate) fn leaves_no_plan(&self) -> bool {
        self.is_error() && self.code.row().stops == Stops::Plan
    }

    /// How `--since` recognizes it in another revision.
    pub(crate) fn faults(&self) -> Vec<String> {
        if !self.parts.is_empty() {
            return self.parts.clone();
        }
        let first_line = self.message.lines().next().unwrap_or_default();
        vec![format!("{} {first_line}", self.object.iter().format(""))]
    }
}
