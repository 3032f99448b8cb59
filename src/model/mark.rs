//! The comments by which syncwaves knows what it wrote. Users store them, so their words are a
//! format. A comment in any other form is a person's.

use std::fmt;
use std::sync::Arc;

use flux_render::manifest::Id;
use itertools::Itertools;
use krm_fn::Node;

use super::reason::Reason;
use super::requirement::Requirement;

const PREFIX: &str = "syncwaves:";

/// On a dependency or a health check: `for the API group keda.sh (--charts)`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Mark {
    pub(crate) reason: Reason,
    /// A run without these may not see the reason.
    pub(crate) flags: Vec<Flag>,
}

/// A flag of the command line that makes a run read more.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Flag {
    Charts,
    Remote,
    Source(String),
    /// It holds the name alone, since the value may be a secret.
    Var(String),
}

/// The fields of `spec` that syncwaves writes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Key {
    DependsOn,
    HealthChecks,
    Timeout,
    RetryInterval,
}

impl Mark {
    /// The mark of an item in a list of the object `from`, which names `to`.
    pub(crate) fn on(item: Node<'_>, from: &Id, to: &Id) -> Option<Self> {
        Self::parse(item.comment()?.strip_prefix(PREFIX)?, from, to)
    }

    /// The reverse of its `Display`, whatever an editor has done to the spaces.
    pub(crate) fn parse(text: &str, from: &Id, to: &Id) -> Option<Self> {
        let text = text.split_whitespace().join(" ");
        let (words, flags) = match text.strip_suffix(')').and_then(|rest| rest.split_once(" (")) {
            Some((words, flags)) => (words, flags.split(", ").map(Flag::parse).collect()),
            None => (&*text, Some(Vec::new())),
        };
        let need = words.strip_prefix("for ").and_then(Requirement::from_description);
        let bridge = Reason::Bridge(Arc::new([from.clone(), to.clone()]));
        let reasons = [
            Reason::Wave,
            Reason::Root,
            Reason::MaxParallel,
            Reason::Upgrade,
            Reason::Workers,
            Reason::NextWave,
        ];
        let mut reasons =
            reasons.into_iter().chain([bridge]).chain(need.map(Arc::new).map(Reason::Need));
        Some(Self { reason: reasons.find(|reason| words_for(reason) == words)?, flags: flags? })
    }

    /// Whether the two would be written with the same reason.
    pub(crate) fn gives_the_reason_of(&self, other: &Self) -> bool {
        words_for(&self.reason) == words_for(&other.reason)
    }

    /// Without the `#`.
    pub(crate) fn comment(&self) -> String {
        format!("{PREFIX} {self}")
    }
}

impl fmt::Display for Mark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&words_for(&self.reason))?;
        if self.flags.is_empty() {
            return Ok(());
        }
        write!(formatter, " ({})", self.flags.iter().format(", "))
    }
}

/// They hold no wave's number, so that renumbering the waves changes no line.
fn words_for(reason: &Reason) -> String {
    let of_waves = || match reason {
        Reason::Root => "a root",
        Reason::MaxParallel => "to take turns",
        Reason::Bridge(_) => "to order waves across kinds",
        _ => "an earlier wave",
    };
    let words = reason.purpose().unwrap_or_else(|| of_waves().to_owned());
    words.replace(|next: char| !next.is_ascii_graphic() && next != ' ', "?")
}

impl Flag {
    pub(crate) fn source(name: &str) -> Self {
        Self::Source(as_one_word(name))
    }

    pub(crate) fn var(name: &str) -> Self {
        Self::Var(as_one_word(name))
    }

    fn parse(text: &str) -> Option<Self> {
        match text.split(' ').collect_vec()[..] {
            ["--charts"] => Some(Self::Charts),
            ["--remote"] => Some(Self::Remote),
            ["--source", name] => Some(Self::source(name)),
            ["--var", name] => Some(Self::var(name)),
            _ => None,
        }
    }
}

fn as_one_word(name: &str) -> String {
    let word = name.replace(|next: char| !next.is_ascii_graphic() || next == ',', "?");
    if word.is_empty() { "?".to_owned() } else { word }
}

impl fmt::Display for Flag {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Charts => write!(formatter, "--charts"),
            Self::Remote => write!(formatter, "--remote"),
            Self::Source(name) => write!(formatter, "--source {name}"),
            Self::Var(name) => write!(formatter, "--var {name}"),
        }
    }
}

impl Key {
    pub(crate) const ALL: [Self; 4] =
        [Self::DependsOn, Self::HealthChecks, Self::Timeout, Self::RetryInterval];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::DependsOn => "dependsOn",
            Self::HealthChecks => "healthChecks",
            Self::Timeout => "timeout",
            Self::RetryInterval => "retryInterval",
        }
    }

    /// The mark for the line of the key, without the `#`.
    pub(crate) fn comment(self) -> String {
        let words = match self {
            Self::DependsOn | Self::HealthChecks => "added",
            Self::Timeout => "ends the health check in time for the next commit",
            Self::RetryInterval => "repeats a failed health check soon",
        };
        format!("{PREFIX} {words}")
    }

    /// Whether a manifest has this key, with its mark.
    pub(crate) fn is_marked_in(self, manifest: Node<'_>) -> bool {
        let fields = manifest.get("spec").map(Node::entries).unwrap_or_default();
        let key = fields.into_iter().find(|(key, _)| key.text() == Some(self.name()));
        let comment = key.and_then(|(key, _)| key.comment());
        comment.is_some_and(|own| own.split_whitespace().eq(self.comment().split(' ')))
    }
}

#[cfg(test)]
mod tests {
    use flux_render::manifest::Kind;

    use super::*;

    fn pair() -> [Id; 2] {
        [Id::new(Kind::Kustomization, "a", "b"), Id::new(Kind::Kustomization, "a", "c")]
    }

    fn parse(text: &str) -> Option<Mark> {
        Mark::parse(text, &pair()[0], &pair()[1])
    }

    #[test]
    fn every_mark_reads_back_as_it_was_written() {
        let needs = [
            "keda.sh",
            "Namespace/web",
            "Secret/web/login",
            "CSIDriver/example.com/disk",
            "DefaultStorageClass",
            "Binding/web/deployer",
            "Operator/keda.sh",
            "Webhook/web/guard",
        ];
        let needs = needs.map(|need| Reason::Need(Arc::new(need.parse().unwrap())));
        let others =
            [Reason::Wave, Reason::Root, Reason::MaxParallel, Reason::Upgrade, Reason::Workers];
        let odd = [Flag::Remote, Flag::source("team-{a, b} (\n"), Flag::var("REGION")];
        for reason in needs.into_iter().chain(others).chain([Reason::Bridge(pair().into())]) {
            for flags in [Vec::new(), vec![Flag::Charts], odd.to_vec()] {
                let mark = Mark { reason: reason.clone(), flags };
                assert_eq!(parse(&mark.to_string()), Some(mark));
            }
        }
    }

    #[test]
    fn any_other_comment_is_a_persons() {
        for text in [
            "",
            "keep this",
            "for now, leave this alone",
            "for the API group",
            "for the namespace of the shop",
            "for Secret reasons",
            "an earlier wave, do not remove",
            "an earlier wave (see the wiki)",
            "An earlier wave",
            "added",
        ] {
            assert_eq!(parse(text), None, "{text}");
        }
    }
}
